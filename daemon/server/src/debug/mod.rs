//! Debug control: between one runtime and any number of debuggers.
//!
//! The daemon decides no live stop. It tells the runtime what is armed, and tells the debuggers what the runtime reports.

mod children;
mod debugger;
mod excerpts;
mod frames;
mod inspect;
mod intake;
pub mod literals;
pub mod packed;
mod runtime;

pub use debugger::{attach, configure, detach, pause, resume, set_breakpoints, terminate};
pub use frames::{get_frame, list_frames};
pub use inspect::{assign, complete, evaluate, list_variables, replace_module};
pub use runtime::run;
