//! Letting a binding keep a stream's file descriptors where its program cannot close them.

use std::{
    io::{self, Write},
    task::Waker,
};

/// Each function is called on the stream's thread. The default shares the program's descriptors.
#[derive(Clone, Copy, Debug)]
pub struct Annex {
    /// Called before the thread opens anything.
    pub enter: fn() -> io::Result<()>,
    /// Gives what the program's threads are to use in place of this waker, which needs a descriptor of the stream's.
    pub relay: fn(Waker) -> io::Result<Waker>,
    /// Writes to the program's standard error.
    pub write: fn(String),
}

impl Default for Annex {
    fn default() -> Self {
        // Unlike `eprint!`, this survives a closed standard error.
        Self { enter: || Ok(()), relay: Ok, write: |text| _ = io::stderr().write_all(text.as_bytes()) }
    }
}
