//! `stillframe._native`: the debugger of `python -m stillframe`, and the one that `connect` gives an interpreter.
//!
//! Only `interpreter` holds `unsafe`. `showing`, `link` and `recording` serve both debuggers, which are `program` and
//! `helper`.

#![deny(unsafe_code)]

#[cfg(known_build)]
#[allow(unsafe_code)]
#[macro_use]
mod interpreter;

#[cfg(known_build)]
mod helper;
#[cfg(known_build)]
mod link;
#[cfg(known_build)]
mod program;
#[cfg(known_build)]
mod recording;
#[cfg(known_build)]
mod showing;
#[cfg(known_build)]
mod stream;

use pyo3::{exceptions::PyImportError, prelude::*};

/// A recording makes many small values on the program's thread, which another frees.
#[cfg(not(debug_assertions))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn unknown_build() -> PyErr {
    PyImportError::new_err("Stillframe cannot debug this build of Python. It needs CPython 3.10 to 3.15, with the GIL.")
}

#[cfg(known_build)]
#[pymodule(gil_used = true)]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    if !interpreter::is_as_compiled(module.py()) {
        return Err(unknown_build());
    }
    interpreter::Builtins::capture(module)?;
    // PyO3 releases the GIL as it makes a type, which must not happen in the middle of a recording's work.
    module.py().get_type::<showing::Unread>();
    program::register(module)?;
    module.add_class::<stream::Stream>()?;
    helper::register(module)
}

#[cfg(not(known_build))]
#[pymodule]
fn _native(_: &Bound<PyModule>) -> PyResult<()> {
    Err(unknown_build())
}
