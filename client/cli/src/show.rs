//! The answers about a recording, for people. What to type next is left to the caller, as a prompt has its own commands.

mod calls;
mod failure;
mod lines;
mod origin;
mod output;
pub mod parts;
mod trace;

pub use self::{calls::calls, failure::failure, lines::lines, origin::origin, output::output, trace::trace};
