//! The debugger of a Python process. It has one session at a time.

mod edits;
mod events;
mod exceptions;
mod recording;
mod session;
mod silences;
mod stops;
mod stretches;

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use foldhash::HashSet;
use pyo3::{prelude::*, types::PyFrame};
use stillframe_core::Arming;

use self::silences::Silences;
use super::{
    code::Codes, courier::Courier, effects::Effects, expressions::Expressions, options::Options, recorder::Recorder,
    results::Results, tasks::Task,
};
use crate::{
    interpreter::{Events, Frame, Thread, Wanted},
    link::Link,
    recording::Heap,
};

/// A frame to show, with its line.
pub type Shown = (Py<PyFrame>, u32);

pub struct Debugger {
    pub(super) link: Link,
    pub(super) codes: Codes,
    pub(super) expressions: Expressions,
    pub(super) options: RefCell<Options>,
    pub(super) main: Cell<u64>,
    events: OnceCell<Events>,
    focus: RefCell<Focus>,
    /// The frames that may have a function breakpoint, until their first lines.
    entering: RefCell<Vec<usize>>,
    /// Where a thread is shown, innermost first, if not where it is.
    pub(super) shown: RefCell<Vec<(u64, Vec<Shown>)>>,
    pub(super) results: Results,
    /// What runs meanwhile is only a part of some module.
    is_editing: Cell<bool>,
    /// The program's exit status and what ended it, once those are known.
    ending: RefCell<Option<(i32, String)>>,
    pub(super) courier: RefCell<Option<Courier>>,
    /// The options of the child that a fork under way will make.
    bequest: RefCell<Option<Options>>,
    /// The threads whose forks are not followed.
    spawning: RefCell<Vec<u64>>,
    /// What the console has been told of children.
    remarks: RefCell<HashSet<String>>,

    pub(super) is_recording: Cell<bool>,
    recording: RefCell<Option<(Recorder, Heap)>>,
    effects: Effects,
    silences: Silences,
    /// The address of the exception that the test under way has been cut at.
    cut_at: Cell<Option<usize>>,
    /// For the tests: where to list what a look at everything finds before each statement.
    #[cfg(debug_assertions)]
    misses: Option<std::fs::File>,
}

/// What decides which places are switched off.
#[derive(Clone, Default)]
struct Focus {
    arming: Rc<Arming>,
    /// The address of the code that its step is in.
    stepped: usize,
    began_in_comprehension: bool,
}

impl Debugger {
    fn new(py: Python, link: Link) -> Self {
        let (expressions, options, main, events, focus, entering, shown, results, is_editing, ending) =
            Default::default();
        let (courier, bequest, spawning, is_recording, recording, effects, silences, cut_at) = Default::default();
        Self {
            link,
            codes: Codes::new(py),
            expressions,
            options,
            main,
            events,
            focus,
            entering,
            shown,
            results,
            is_editing,
            ending,
            courier,
            remarks: RefCell::default(),
            bequest,
            spawning,
            is_recording,
            recording,
            effects,
            silences,
            cut_at,
            #[cfg(debug_assertions)]
            misses: std::env::var_os("STILLFRAME_TEST_MISSES").and_then(|it| std::fs::File::create(it).ok()),
        }
    }

    /// Chooses again which events to hear.
    pub(super) fn listen(&self, py: Python) {
        self.refocus(py, false);
    }

    /// The same, when places that were switched off may matter though the arming is as it was.
    fn listen_everywhere(&self, py: Python) {
        self.refocus(py, true);
    }

    fn refocus(&self, py: Python, must_restart: bool) {
        let (arming, before) = (self.link.arming(py), self.focus.borrow().clone());
        self.is_recording
            .update(|it| it && !self.link.is_forked() && self.link.lock(py).is_none_or(|mirror| mirror.is_open()));
        let activation = arming.step.and_then(|it| it.activation);
        let frame = activation
            .and_then(|it| Thread::all(py).flat_map(Thread::frames).find(|frame| frame.address() as u64 == it));
        // A generator that waits is on no stack.
        let waiting = || self.waiting_code(py, activation?).or(Some(before.stepped));
        let stepped = frame.map(|it| it.code().address()).or_else(waiting).unwrap_or(0);
        let began_in_comprehension = frame.is_some_and(|it| self.codes.of(it).comprehension_at(it).is_some());
        let (records, may_stop, filters) =
            (self.is_recording.get(), arming.is_attached || arming.is_alert(), arming.exceptions);
        let wanted = Wanted {
            entries: records || may_stop,
            lines: may_stop,
            exits: records || arming.step.is_some(),
            exceptions: records || filters.raised || filters.uncaught || filters.escaping,
        };
        let restart = must_restart || (may_stop && arming.revision != before.arming.revision);
        self.focus.replace(Focus { arming, stepped, began_in_comprehension });
        self.events.get().into_iter().for_each(|events| events.listen(py, wanted, restart));
    }

    /// The address of the code of a waiting task's frame, if a step has just begun in that.
    fn waiting_code(&self, py: Python, activation: u64) -> Option<usize> {
        let is_new = self.focus.borrow().arming.step.is_none_or(|it| it.activation != Some(activation));
        let tasks = is_new.then(|| Task::all(py))?;
        let mut frames = tasks.iter().flat_map(|it| it.frames()).map(|(_, frame)| frame);
        let object = frames.find(|it| Frame::from(it).address() as u64 == activation)?;
        Some(Frame::from(&object).code().address())
    }
}
