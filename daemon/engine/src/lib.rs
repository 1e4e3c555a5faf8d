//! One session as a state machine: a symbol table, call stacks and an object heap.
//!
//! The engine knows no protocol, clock, file or random number, and never calls out. Each layer uses only those
//! above it:
//!
//! - `model`: plain data, such as values, symbols, frames and objects.
//! - `state`: the [`State`] and the reversible [`Effect`]s that change it. It holds no language rule.
//! - `view`: every read, as a method of `&State`, which may be the present or a point in the past.
//! - `history`: the commits that made the state, and the searches through them.
//! - `write`: every operation, as a method of [`Transaction`] that checks the rules and records effects.

#[macro_use]
mod error;
mod history;
mod model;
mod session;
mod state;
mod view;
mod write;

pub use error::{Error, Reason, Result};
pub use history::*;
pub use model::*;
pub use session::Session;
pub use state::{Census, Effect, Page, State};
pub use view::*;
pub use write::*;
