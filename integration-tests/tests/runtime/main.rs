//! The Rust runtime helper against the daemon: mostly through the toy interpreter, as a debugger drives it.

mod breakpoints;
mod embedding;
mod hosted;
mod ide;
mod lifecycle;
mod stepping;
mod toy;
mod values;
