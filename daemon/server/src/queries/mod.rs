//! Each read, from its request to a view and back.

mod frames;
mod heap;
mod symbols;
mod values;

use stillframe_engine::{Position, State};
use stillframe_proto as pb;

use crate::{failure::Result, registry::Hosted};

pub trait Query {
    /// Its revision is left for the caller to fill in.
    type Response;

    fn answer(self, state: &State) -> Result<Self::Response>;
}

/// Answers from a snapshot, so the session's writer never waits for a reader. Also returns the revision read.
pub fn answer<Q: Query>(hosted: &Hosted, at: Option<pb::Position>, query: Q) -> Result<(Q::Response, u64)> {
    let snapshot = hosted.live.lock().session.snapshot();
    let state = snapshot.at(at.map(|pb::Position { revision, step }| Position { revision, step }))?;
    Ok((query.answer(&state)?, state.revision()))
}
