//! Those who hold references into a session: its compiler and its watchers.
//!
//! `tickets` and `watchers` are their state, under the session's lock; the other modules wait on the network outside it.

mod compiler;
mod post;
mod tickets;
mod watch;
mod watchers;

pub use compiler::{compile, compiling, force};
pub use tickets::Tickets;
pub use watch::{plan_access, subscribe, watch};
pub use watchers::Watchers;
