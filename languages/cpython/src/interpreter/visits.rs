//! Letting the debugger's own threads into Python, and keeping them out as it ends.
//!
//! A thread that comes for the GIL while Python is finalizing crashes the process, and asking first leaves a gap. So
//! Python waits for the visits that have begun, and no other begins.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    thread,
    time::Duration,
};

use pyo3::prelude::*;

use super::Builtins;

const SHUT: u32 = u32::MAX;

/// How many there are, or else `SHUT`.
static VISITS: AtomicU32 = AtomicU32::new(SHUT);

/// Does work with the GIL, from a thread that is not Python's. Says whether it was let in.
pub fn visit(work: impl FnOnce(Python)) -> bool {
    if VISITS.fetch_update(SeqCst, SeqCst, |count| count.checked_add(1)).is_err() {
        return false;
    }
    let was_let_in = Python::try_attach(|py| _ = catch_unwind(AssertUnwindSafe(|| work(py)))).is_some();
    _ = VISITS.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1).filter(|_| count != SHUT));
    was_let_in
}

/// Allows visits, until Python's exit handlers have run.
pub fn admit_visits(py: Python) -> PyResult<()> {
    if VISITS.compare_exchange(SHUT, 0, SeqCst, SeqCst).is_ok() {
        Builtins::borrow_module(py, "atexit")?.call_method1("register", (Porter::default(),))?;
    }
    Ok(())
}

/// A forked child has none of its parent's visitors.
pub(super) fn forget_visits() {
    _ = VISITS.fetch_update(SeqCst, SeqCst, |count| (count != SHUT).then_some(0));
}

/// An exit handler that acts when it is dropped, which is after all the others have run.
#[derive(Default)]
#[pyclass(frozen)]
struct Porter {
    /// `multiprocessing` drops the handlers uncalled as a child starts.
    is_called: AtomicBool,
}

#[pymethods]
impl Porter {
    fn __call__(&self) {
        self.is_called.store(true, SeqCst);
    }
}

impl Drop for Porter {
    fn drop(&mut self) {
        if self.is_called.load(SeqCst) {
            Python::attach(shut);
        }
    }
}

/// A visit that serves a stop lasts as long as that, so Ctrl-C ends the wait.
fn shut(py: Python) {
    while VISITS.compare_exchange(0, SHUT, SeqCst, SeqCst).is_err() && py.check_signals().is_ok() {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
    VISITS.store(SHUT, SeqCst);
}
