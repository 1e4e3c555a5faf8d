//! The streams and calls of those who hold references into a session: its compiler and its watchers.

mod compiler;
mod watch;

pub use compiler::{compile, compiling, force};
pub use watch::{plan_access, subscribe, watch};
