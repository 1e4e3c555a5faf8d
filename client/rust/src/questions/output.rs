//! `output`.

use std::mem::take;

use serde::Serialize;

use super::{Extent, Rest, Spot};
use crate::{
    Error, Session,
    proto::{self, ListOutputRequest, WrittenText},
};

/// What a program wrote, oldest first.
#[derive(Clone, Debug, Serialize)]
pub struct Output {
    pub output: Vec<Piece>,
    #[serde(flatten)]
    pub rest: Rest,
}

/// A piece of output, with its own line ends.
#[derive(Clone, Debug, Serialize)]
pub struct Piece {
    #[serde(flatten)]
    pub spot: Spot,
    pub text: String,
    pub channel: Channel,
}

/// Where a program wrote.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Stdout,
    Stderr,
}

/// What the program wrote, and when.
pub async fn output(session: &Session, request: ListOutputRequest, extent: Extent) -> Result<Output, Error> {
    let (output, rest) = extent.read(session, request, |page| take(&mut page.notice)).await?;
    Ok(Output { output, rest })
}

impl From<WrittenText> for Piece {
    fn from(written: WrittenText) -> Self {
        let channel = if written.channel() == proto::Channel::Stderr { Channel::Stderr } else { Channel::Stdout };
        Self { spot: written.spot.into(), text: written.text, channel }
    }
}
