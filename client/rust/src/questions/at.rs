//! Positions and ids as text.

use std::{
    fmt::{self, Display, Formatter},
    num::ParseIntError,
    str::FromStr,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::proto::Position;

/// A position, which is written `REVISION` or `REVISION.STEP`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct At(pub Position);

/// A frame's id, or the start of a page. JSON has it as a string, since it can exceed 53 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Id(pub u64);

/// Text that is not what [`At`] or [`Id`] is written as.
#[derive(Debug, thiserror::Error)]
pub enum Misspelt {
    #[error("`{0}` is not a position. Write REVISION or REVISION.STEP, such as 12.340, as an answer gives it.")]
    At(String),
    #[error("`{0}` is not a whole number. Write it as an answer gives it.")]
    Id(String),
}

impl Id {
    /// The contract says "none" with zero.
    pub fn new(id: u64) -> Option<Self> {
        (id != 0).then_some(Self(id))
    }
}

impl From<At> for Position {
    fn from(at: At) -> Self {
        at.0
    }
}

impl Display for At {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Position { revision, step: Some(step) } => write!(f, "{revision}.{step}"),
            Position { revision, step: None } => write!(f, "{revision}"),
        }
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for At {
    type Err = Misspelt;

    fn from_str(text: &str) -> Result<Self, Misspelt> {
        let (revision, step) = text.split_once('.').map_or((text, None), |(revision, step)| (revision, Some(step)));
        let parse = || Ok(Position { revision: revision.parse()?, step: step.map(str::parse).transpose()? });
        parse().map(Self).map_err(|_: ParseIntError| Misspelt::At(text.into()))
    }
}

impl FromStr for Id {
    type Err = Misspelt;

    fn from_str(text: &str) -> Result<Self, Misspelt> {
        text.parse().map(Self).map_err(|_| Misspelt::Id(text.into()))
    }
}

macro_rules! as_strings {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}

as_strings!(At, Id);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_reads_back_as_it_is_written() {
        for text in ["0", "12", "12.0", "12.340"] {
            assert_eq!(text.parse::<At>().unwrap().to_string(), text);
        }
        for text in ["", ".", "12.", ".3", "1.2.3", "-1", "1.4294967296", "now"] {
            assert!(text.parse::<At>().is_err(), "{text}");
        }
    }
}
