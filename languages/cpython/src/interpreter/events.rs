//! What a program does, whichever way CPython says it.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use pyo3::prelude::*;

use super::{Frame, Gil, Obj, Thread, holding_signals};

static LISTENER: Gil<Cell<Option<&'static dyn Listener>>> = Gil::new(Cell::new(None));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Call,
    Resumption,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Return,
    Yield,
    Throw,
}

/// The events to hear from all code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Wanted {
    pub entries: bool,
    pub lines: bool,
    pub exits: bool,
    pub exceptions: bool,
}

/// Each method is called on the thread of its frame, which is on top. No event comes of what it runs, and its error
/// is raised in the program. One that returns `false` may hear nothing more from that place until a restart.
pub trait Listener {
    fn enter<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, how: Entry) -> PyResult<bool>;

    fn line<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, line: u32) -> PyResult<bool>;

    /// A jump back, which is a line too if it stays in one. Before 3.12 it comes as such.
    #[cfg(Py_3_12)]
    fn turn<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, from: usize, to: usize) -> PyResult<bool>;

    /// Only for a frame that is followed closely. The instruction is about to run.
    fn instruction<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, offset: usize) -> PyResult<bool>;

    /// A return comes with its result.
    fn exit<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, how: Exit, result: Option<Obj<'py>>) -> PyResult<bool>;

    /// It comes in each frame that the exception reaches.
    fn exception<'py>(
        &self,
        thread: Thread<'py>,
        frame: Frame<'py>,
        error: Obj<'py>,
        trace: Option<Obj<'py>>,
    ) -> PyResult<()>;

    /// It has panicked, and will hear nothing more.
    fn break_down(&self, py: Python);
}

pub fn set_listener(py: Python, listener: Option<&'static dyn Listener>) {
    LISTENER.get(py).set(listener);
}

/// A panic must not reach the program. Not every event can be switched off, so one that no one hears is not.
#[inline]
pub(super) fn tell(py: Python, event: impl FnOnce(&dyn Listener) -> PyResult<bool>) -> PyResult<bool> {
    let Some(listener) = LISTENER.get(py).get() else { return Ok(true) };
    catch_unwind(AssertUnwindSafe(|| holding_signals(Thread::current(py), || event(listener)))).unwrap_or_else(|_| {
        set_listener(py, None);
        _ = catch_unwind(AssertUnwindSafe(|| listener.break_down(py)));
        Ok(true)
    })
}
