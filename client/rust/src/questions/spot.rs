//! What all the answers are made of.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::{At, Id};
use crate::{Literal, proto};

/// A position, with the statement that was running there.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Spot {
    pub at: At,
    #[serde(flatten)]
    pub statement: Statement,
    #[serde(skip)]
    pub stack: u64,
}

/// Where a frame is.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Statement {
    /// Its path.
    pub procedure: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The line's text.
    pub source: Option<String>,
    pub frame: Option<Id>,
    pub library: bool,
}

/// A variable or an expression, with its value or else why it has none.
#[derive(Clone, Debug, Serialize)]
pub struct Named {
    pub name: String,
    pub value: Option<String>,
    pub problem: Option<String>,
}

/// It displays as `Type: message`.
#[derive(Clone, Debug, Serialize)]
pub struct Exception {
    pub r#type: String,
    pub message: String,
}

impl Named {
    /// The value, or else `<why>`.
    pub fn text(&self) -> String {
        self.value.clone().unwrap_or_else(|| format!("<{}>", self.problem.as_deref().unwrap_or("no value")))
    }
}

impl From<Option<proto::Spot>> for Spot {
    fn from(spot: Option<proto::Spot>) -> Self {
        let spot = spot.unwrap_or_default();
        let statement = Statement {
            procedure: nonempty(spot.procedure_path),
            file: nonempty(spot.file),
            line: line(spot.location),
            source: nonempty(spot.source),
            frame: Id::new(spot.frame),
            library: spot.library,
        };
        Self { at: At(spot.position.unwrap_or_default()), statement, stack: spot.stack }
    }
}

impl From<proto::NamedValue> for Named {
    fn from(proto::NamedValue { name, value, problem }: proto::NamedValue) -> Self {
        Self { name, value: text(value), problem: nonempty(problem) }
    }
}

impl From<proto::Thrown> for Exception {
    fn from(thrown: proto::Thrown) -> Self {
        Self { r#type: thrown.type_name, message: thrown.message }
    }
}

impl Display for Exception {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let colon = if self.r#type.is_empty() || self.message.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.r#type, self.message)
    }
}

/// An object goes without its id, which says nothing to a person.
pub(super) fn text(value: Option<proto::Value>) -> Option<String> {
    value.map(|value| format!("{:#}", Literal(&value)))
}

pub(super) fn line(range: Option<proto::Range>) -> Option<u32> {
    range.map(|range| range.line).filter(|line| *line > 0)
}

pub(super) fn nonempty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

pub(super) fn each<T: From<P>, P>(parts: Vec<P>) -> Vec<T> {
    parts.into_iter().map(T::from).collect()
}
