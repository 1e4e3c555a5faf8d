//! Ending code that the debugger runs, whether it computes or is blocked.

use std::{
    ffi::c_ulong,
    ptr,
    sync::atomic::{AtomicBool, Ordering},
};

use pyo3::{create_exception, exceptions::PyBaseException, ffi, prelude::*, types::PyTuple};

use super::{Builtins, Thread, signals::swap_main};

/// Ignored by default, and hardly used.
const SIGNAL: i32 = libc::SIGURG;

static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);

create_exception!(stillframe, Interrupted, PyBaseException, "No `Exception`, so that it is not caught by accident.");

/// A wait for a lock, a sleep or a read ends only if a signal's handler raises, and only the main thread runs those.
/// So the thread that is interrupted counts as the main one until this [ends](Self::end).
pub struct Interruption {
    ident: c_ulong,
    /// The program's handler, if ours has taken its place.
    displaced: Option<Py<PyAny>>,
}

impl Interruption {
    /// For a thread that cannot end before this does.
    pub fn begin(py: Python, ident: c_ulong) -> Self {
        let (main, own) = (Builtins::main_ident(py), Thread::current(py).ident());
        IS_UNDER_WAY.store(true, Ordering::Relaxed);
        let displaced = swap_main(main, own).then(|| {
            let displaced = wrap_pyfunction!(raise, py).and_then(|raise| set_handler(&raise)).ok();
            swap_main(own, if displaced.is_some() { ident } else { main });
            displaced
        });
        Self { ident, displaced: displaced.flatten().map(Bound::unbind) }
    }

    /// It can be repeated, for code that catches it or was just about to block.
    pub fn strike(&self, py: Python) {
        // SAFETY: the thread is alive, and the signal has a handler.
        unsafe {
            ffi::PyThreadState_SetAsyncExc(self.ident as _, py.get_type::<Interrupted>().as_ptr());
            if self.displaced.is_some() {
                libc::pthread_kill(self.ident as libc::pthread_t, SIGNAL);
            }
        }
    }

    /// On the thread that was interrupted. Nothing lands after this.
    pub fn end(self, py: Python) {
        IS_UNDER_WAY.store(false, Ordering::Relaxed);
        // SAFETY: null takes back what has not yet been raised.
        unsafe { ffi::PyThreadState_SetAsyncExc(self.ident as _, ptr::null_mut()) };
        if let Some(displaced) = self.displaced {
            _ = py.check_signals();
            _ = set_handler(displaced.bind(py));
            swap_main(self.ident, Builtins::main_ident(py));
        }
    }
}

#[pyfunction(signature = (*_arguments))]
fn raise(_arguments: &Bound<PyTuple>) -> PyResult<()> {
    if IS_UNDER_WAY.load(Ordering::Relaxed) { Err(Interrupted::new_err(())) } else { Ok(()) }
}

fn set_handler<'py>(handler: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    Builtins::get(handler.py()).set_handler.bind(handler.py()).call1((SIGNAL, handler))
}
