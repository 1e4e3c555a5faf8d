//! Keeping the program's signal handlers out of the debugger's work.
//!
//! Any call of Python's can run a handler, even `repr` of a number. What the handler raised would then be taken for
//! that call's failure, and a Ctrl-C or a timeout would be lost. Only the main thread runs handlers, so while they are
//! held no thread counts as that.

use std::ffi::c_ulong;

use pyo3::Python;

use super::{Thread, internals::sf_swap_main_thread};

/// The handlers of signals that come meanwhile run when the program goes on.
#[inline(always)]
pub fn holding_signals<T>(thread: Thread, work: impl FnOnce() -> T) -> T {
    // No thread has the complement of another's number.
    let _swap = Swap::new(thread.ident(), !thread.ident());
    work()
}

/// For a wait, or for code that a person has asked to run, either of which Ctrl-C must be able to end.
pub fn taking_signals<T>(py: Python, work: impl FnOnce() -> T) -> T {
    let ident = Thread::current(py).ident();
    let _swap = Swap::new(!ident, ident);
    work()
}

/// It is undone when it is dropped, so that a panic leaves the program its signals.
struct Swap {
    from: c_ulong,
    to: c_ulong,
}

impl Swap {
    #[inline(always)]
    fn new(from: c_ulong, to: c_ulong) -> Option<Self> {
        swap_main(from, to).then(|| Self { from, to })
    }
}

impl Drop for Swap {
    #[inline(always)]
    fn drop(&mut self) {
        swap_main(self.to, self.from);
    }
}

/// Changes which thread handles signals, if it is the one that is expected.
#[inline(always)]
pub(super) fn swap_main(expected: c_ulong, ident: c_ulong) -> bool {
    // SAFETY: the GIL is held, and the field is written only if it holds what it should.
    unsafe { sf_swap_main_thread(expected, ident) != 0 }
}
