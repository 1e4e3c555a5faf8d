//! `python -m stillframe`: CPython itself as a mirrored runtime.

mod calls;
mod code;
mod debugger;
mod effects;
mod expressions;
mod files;
mod host;
mod launch;
mod options;
mod plan;
mod recorder;
mod scopes;
mod tracebacks;

pub use self::launch::main;
