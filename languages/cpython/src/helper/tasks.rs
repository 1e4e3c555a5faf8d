//! The calls that an interpreter has reported, on its threads and coroutines.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use pyo3::prelude::*;
use stillframe_core::{Handle, Routine, Site, SourceId};

use crate::recording::Fields;

/// One call. The one at the root of a task has no routine, and takes the statements that are in no frame.
pub struct Activation {
    pub handle: Handle,
    pub routine: Option<Routine>,
    pub variables: Py<PyAny>,
    pub site: Cell<Option<Site>>,
    /// What a recording has of it.
    pub recorded: RefCell<Option<(u64, Fields)>>,
}

/// The stack of a thread or a coroutine.
pub struct Task {
    pub handle: Handle,
    pub name: String,
    /// The thread that it is, unless it is a coroutine.
    pub thread: Option<u64>,
    pub is_main: bool,
    /// Outermost first, from its root on.
    pub calls: RefCell<Vec<Rc<Activation>>>,
    /// The frames that have ended and that a recording still has, innermost first.
    pub left: RefCell<Vec<u64>>,
}

impl Activation {
    pub fn new(handle: Handle, routine: Option<Routine>, variables: Py<PyAny>) -> Rc<Self> {
        Rc::new(Self { handle, routine, variables, site: Cell::new(None), recorded: RefCell::new(None) })
    }

    /// `None` for a root that has had no statement.
    pub fn running(&self) -> Option<Routine> {
        self.routine.or_else(|| Some(self.site.get()?.source.top_level()))
    }

    pub fn source(&self) -> Option<SourceId> {
        self.running().map(|it| it.source)
    }
}

impl Task {
    #[inline]
    pub fn top(&self) -> Rc<Activation> {
        self.calls.borrow().last().cloned().expect("a task keeps its root")
    }

    /// The session has started afresh.
    pub fn forget(&self) {
        self.left.take();
        self.calls.borrow().iter().for_each(|call| _ = call.recorded.take());
    }

    /// Those that are shown.
    pub fn frames(&self) -> Vec<(Rc<Activation>, Routine)> {
        self.calls.borrow().iter().filter_map(|it| Some((it.clone(), it.running()?))).collect()
    }
}
