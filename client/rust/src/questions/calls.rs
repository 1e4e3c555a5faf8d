//! `calls`.

use std::mem::take;

use serde::Serialize;

use super::{
    At, Exception, Extent, Named, Rest, Spot,
    spot::{each, text},
};
use crate::{
    Error, Session,
    proto::{self, Invocation, ListCallsRequest},
};

/// Calls, in the order that they began.
#[derive(Clone, Debug, Serialize)]
pub struct Calls {
    pub calls: Vec<Call>,
    #[serde(flatten)]
    pub rest: Rest,
}

/// An [`Invocation`].
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    #[serde(flatten)]
    pub spot: Spot,
    pub level: u32,
    pub arguments: Vec<Named>,
    /// How many it had besides.
    pub more_arguments: u32,
    pub result: Option<String>,
    /// `Type: message`.
    pub exception: Option<String>,
    pub end: CallEnd,
    pub end_at: Option<At>,
    pub time: u64,
    pub end_time: u64,
    pub began_earlier: bool,
}

/// As [`proto::CallEnd`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CallEnd {
    Open,
    Ended,
    Raised,
    Unread,
}

/// The calls of one procedure, or else a tree of calls.
pub async fn calls(session: &Session, request: ListCallsRequest, extent: Extent) -> Result<Calls, Error> {
    let (calls, rest) = extent.read(session, request, |page| take(&mut page.notice)).await?;
    Ok(Calls { calls, rest })
}

impl From<Invocation> for Call {
    fn from(call: Invocation) -> Self {
        Self {
            end: match call.end() {
                proto::CallEnd::Open => CallEnd::Open,
                proto::CallEnd::Ended => CallEnd::Ended,
                proto::CallEnd::Raised => CallEnd::Raised,
                proto::CallEnd::Unread | proto::CallEnd::Unspecified => CallEnd::Unread,
            },
            spot: call.spot.into(),
            level: call.level,
            arguments: each(call.arguments),
            more_arguments: call.more_arguments,
            result: text(call.result),
            exception: call.exception.map(|thrown| Exception::from(thrown).to_string()),
            end_at: call.end_position.map(At),
            time: call.time,
            end_time: call.end_time,
            began_earlier: call.began_earlier,
        }
    }
}
