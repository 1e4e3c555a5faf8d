//! The debugger of a Python program, from its start to its end.

mod events;
mod recording;
mod silences;
mod stops;

use std::{
    cell::{Cell, OnceCell, RefCell},
    path::Path,
    rc::Rc,
};

use pyo3::{prelude::*, types::PyFrame};
use stillframe_core::{Arming, Settings};

use self::silences::Silences;
use super::{
    code::Codes, effects::Effects, expressions::Expressions, files::Files, options::Options, recorder::Recorder,
};
use crate::{
    interpreter::{Events, Thread, Wanted},
    link::Link,
    recording::Heap,
};

/// A frame to show, with its line.
pub type Shown = (Py<PyFrame>, u32);

pub struct Debugger {
    pub(super) link: Link,
    pub(super) codes: Codes,
    pub(super) expressions: Expressions,
    pub(super) main: u64,
    events: OnceCell<Events>,
    /// The arming that decides which places are switched off, and the address of the code that its step is in.
    focus: RefCell<(Rc<Arming>, usize)>,
    /// The frames that may have a function breakpoint, until their first lines.
    entering: RefCell<Vec<usize>>,
    /// Where a thread is shown, innermost first, if not where it is.
    pub(super) shown: RefCell<Vec<(u64, Vec<Shown>)>>,
    /// The program's exit status, and what ended it.
    ending: RefCell<(i32, String)>,

    pub(super) is_recording: Cell<bool>,
    recording: RefCell<Option<(Recorder, Heap)>>,
    limit: Option<usize>,
    effects: Effects,
    silences: Silences,
    /// For the tests: where to list what a look at everything finds before each statement.
    #[cfg(debug_assertions)]
    misses: Option<std::fs::File>,
}

impl Debugger {
    pub fn new(py: Python, link: Link, options: &Options, settings: &Settings) -> Self {
        let (expressions, events, focus, entering, shown, ending, recording, effects, silences) = Default::default();
        Self {
            link,
            codes: Codes::new(py, Files::new(py, options.libraries.as_deref())),
            main: Thread::current(py).id(),
            is_recording: Cell::new(settings.runtime.records),
            limit: options.limit,
            expressions,
            events,
            focus,
            entering,
            shown,
            ending,
            recording,
            effects,
            silences,
            #[cfg(debug_assertions)]
            misses: std::env::var_os("STILLFRAME_TEST_MISSES").and_then(|it| std::fs::File::create(it).ok()),
        }
    }

    pub fn start(&'static self, py: Python) -> PyResult<()> {
        self.events.set(Events::start(py, self)?).or(Ok(()))
    }

    /// Defines a file that a breakpoint waits for, if it is there and is Python.
    pub fn load(&self, py: Python, path: &Path) {
        let file = self.codes.files.at(path, false);
        let source = (file.can_stop && file.source.get().is_none() && path.is_file())
            .then(|| file.analyse(py))
            .filter(|it| !it.statements.is_empty());
        if let Some((source, mut mirror)) = source.zip(self.link.lock(py)).filter(|_| file.source.get().is_none()) {
            file.source.set(Some(mirror.define(source)));
        }
    }

    /// Chooses again which events to hear.
    pub(super) fn listen(&self, py: Python) {
        let (arming, before) = (self.link.arming(py), self.focus.borrow().clone());
        self.is_recording
            .update(|it| it && !self.link.is_forked() && self.link.lock(py).is_none_or(|mirror| mirror.is_open()));
        let activation = arming.step.and_then(|it| it.activation);
        let frame = activation
            .and_then(|it| Thread::all(py).flat_map(Thread::frames).find(|frame| frame.address() as u64 == it));
        // A generator that waits is on no stack.
        let stepped = frame.map_or(if activation.is_some() { before.1 } else { 0 }, |it| it.code().address());
        let (records, may_stop) = (self.is_recording.get(), arming.is_attached || arming.is_alert());
        let wanted = Wanted {
            entries: records || may_stop,
            lines: may_stop,
            exits: records || arming.step.is_some(),
            exceptions: records || arming.exceptions.raised || arming.exceptions.uncaught,
        };
        let restart = may_stop && arming.revision != before.0.revision;
        self.focus.replace((arming, stepped));
        self.events.get().into_iter().for_each(|events| events.listen(py, wanted, restart));
    }

    /// Hears that the main thread has nothing more of the script to run.
    pub fn end_script(&self, py: Python, error: Option<&Bound<PyAny>>, ending: (i32, String)) -> PyResult<()> {
        self.ending.replace(ending);
        self.record(Thread::current(py), |_, scribe| scribe.audit(usize::MAX, false))?;
        self.end_step(py);
        let stopped = error.map_or(Ok(()), |error| self.post_mortem(Thread::current(py), error));
        // What the interpreter runs on its way out would hide the program's last state.
        self.silences.end_script(self.main);
        stopped
    }

    #[cold]
    fn go_deaf(&self, py: Python) {
        self.events.get().into_iter().for_each(|events| events.stop(py));
    }

    pub fn close(&self, py: Python) -> PyResult<()> {
        self.go_deaf(py);
        let (code, cause) = self.ending.take();
        self.link.close(py, code, cause)
    }
}
