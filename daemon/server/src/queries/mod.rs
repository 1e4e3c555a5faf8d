//! Each read, from its request to a view and back.

mod frames;
mod heap;
mod links;
mod symbols;
mod values;

pub use frames::glance;
use stillframe_engine::State;
use stillframe_proto as pb;

use crate::{failure::Result, hosted::Hosted};

pub trait Query {
    /// Its revision is left for the caller to fill in.
    type Response;

    fn answer(self, state: &State) -> Result<Self::Response>;
}

/// Also returns the revision that was read.
pub fn answer<Q: Query>(hosted: &Hosted, at: Option<pb::Position>, query: Q) -> Result<(Q::Response, u64)> {
    let state = hosted.view(at)?;
    Ok((query.answer(&state)?, state.revision()))
}
