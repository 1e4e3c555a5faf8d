//! The outline of a recording, and the way between times and positions.

use serde::Serialize;

use super::{
    Spot,
    spot::{each, nonempty},
};
use crate::{
    Error, Session,
    proto::{self, GetTimelineRequest, LocateRequest},
};

/// An outline. A time is the number of statements that history has up to some point.
#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub end_time: u64,
    pub spans: Vec<Span>,
}

/// As [`proto::Span`].
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Span {
    pub time: u64,
    pub statements: u64,
    pub calls: u64,
    pub outputs: u64,
    pub exceptions: u64,
}

/// A position and its time.
#[derive(Clone, Debug, Serialize)]
pub struct Located {
    #[serde(flatten)]
    pub spot: Spot,
    pub time: u64,
    /// For an event, the output or the exception.
    pub text: Option<String>,
}

/// In at most so many spans. Zero leaves that to the daemon.
pub async fn timeline(session: &Session, spans: u32) -> Result<Timeline, Error> {
    let outline = session.call(GetTimelineRequest { spans, ..Default::default() }).await?;
    Ok(Timeline { end_time: outline.end_time, spans: each(outline.spans) })
}

/// None if there is no such event.
pub async fn locate(session: &Session, request: LocateRequest) -> Result<Option<Located>, Error> {
    let proto::LocateResponse { spot, time, text, .. } = session.call(request).await?;
    Ok(spot.is_some().then(|| Located { spot: spot.into(), time, text: nonempty(text) }))
}

impl From<proto::Span> for Span {
    fn from(proto::Span { time, statements, calls, outputs, exceptions }: proto::Span) -> Self {
        Self { time, statements, calls, outputs, exceptions }
    }
}
