//! Each read, from its request to a view and back.

mod frames;
mod heap;
mod links;
mod symbols;
mod values;

pub use frames::{GLANCED_VARIABLES, glance};
use stillframe_engine::State;

use crate::failure::Result;

pub trait Query {
    /// Its revision is left for the caller to fill in.
    type Response;

    fn answer(self, state: &State) -> Result<Self::Response>;
}
