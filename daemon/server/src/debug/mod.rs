//! Debug control: between one runtime and any number of debuggers.
//!
//! The daemon decides no live stop. It tells the runtime what is armed, and tells the debuggers what the runtime reports.
//! `control` is that state, under the session's lock; the other modules wait on the network outside it.

mod breakpoint;
mod control;
mod debugger;
mod inspect;
mod link;
pub mod packed;
mod runtime;

use std::time::Duration;

pub use control::Control;
pub use debugger::{attach, configure, detach, pause, resume, set_breakpoints, terminate};
pub use inspect::{assign, complete, evaluate, list_variables};
pub use runtime::run;

/// How long the daemon waits for others.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a runtime to answer a callback.
    pub callback: Duration,
    /// For a debugger to come back to a stopped program.
    pub grace: Duration,
}
