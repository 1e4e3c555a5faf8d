//! What the program's events mean for the debugger, and for a recording.

use std::{
    cell::{Cell, OnceCell, RefCell},
    io::{self, Write},
    path::Path,
    rc::Rc,
};

use pyo3::{
    exceptions::{PyGeneratorExit, PyStopAsyncIteration, PyStopIteration, PySystemExit},
    prelude::*,
    types::PyFrame,
};
use stillframe_client::proto::Motion;
use stillframe_core::{Arming, Arrival, Course, Settings, Site};

use super::{
    code::{Code, Codes, Role, source_of},
    effects::{Effects, Expected},
    expressions::Expressions,
    files::{File, Files, Recording},
    options::Options,
    recorder::{Recorder, may_be_recorded},
    tracebacks,
};
use crate::{
    interpreter::{Entry, Events, Exit, Frame, Listener, Obj, Thread, Wanted, without_collecting},
    link::Link,
    recording::{Heap, Scribe},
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
    /// The frames in which a thread has ceased to be recorded, or with `false` is recorded again, innermost last.
    silences: RefCell<Vec<(u64, usize, bool)>>,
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
        let source = (file.can_stop && file.source.get().is_none())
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
        self.silences.borrow_mut().push((self.main, 0, true));
        stopped
    }

    pub fn close(&self, py: Python) -> PyResult<()> {
        self.events.get().into_iter().for_each(|events| events.stop(py));
        let (code, cause) = self.ending.take();
        self.link.close(py, code, cause)
    }

    /// Does a recording's work for an event of this thread's.
    #[inline]
    pub(super) fn record<'py, T>(
        &self,
        thread: Thread<'py>,
        work: impl FnOnce(&mut Recorder, &mut Scribe<'_, 'py>) -> T,
    ) -> PyResult<Option<T>> {
        self.with_recorder(thread.py(), |recorder, scribe| {
            recorder.turn_to(scribe, thread);
            work(recorder, scribe)
        })
    }

    #[inline]
    pub(super) fn with_recorder<'py, T>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut Recorder, &mut Scribe<'_, 'py>) -> T,
    ) -> PyResult<Option<T>> {
        let Some(mirror) = self.is_recording.get().then(|| self.link.lock(py)).flatten() else { return Ok(None) };
        let (outcome, is_behind) = without_collecting(py, || {
            let (mut recording, epoch) = (self.recording.borrow_mut(), mirror.epoch());
            let is_fresh = recording.take_if(|(_, heap)| heap.epoch != epoch).is_some() || recording.is_none();
            let (recorder, heap) =
                recording.get_or_insert_with(|| (Recorder::new(self.main), Heap::new(py, epoch, self.limit)));
            let mut scribe = Scribe::new(py, heap, mirror, &self.codes);
            if is_fresh {
                scribe.note_environment();
                scribe.house_builtins();
                scribe.state_facts();
            }
            let outcome = work(recorder, &mut scribe);
            recorder.repair(&mut scribe);
            (outcome, scribe.finish())
        });
        if is_behind? {
            self.link.make_room(py)?;
        }
        Ok(Some(outcome))
    }

    pub(super) fn with_heap<T>(&self, read: impl FnOnce(&Heap) -> T) -> Option<T> {
        self.recording.try_borrow().ok()?.as_ref().map(|(_, heap)| read(heap))
    }

    /// Whether a thread is importing a library, or is done with the script.
    #[inline]
    fn is_silent(&self, thread: Thread) -> bool {
        self.silences.borrow().iter().rfind(|it| it.0 == thread.id()).is_some_and(|it| it.2)
    }

    #[inline]
    fn records(&self, thread: Thread, frame: Frame, code: &Code) -> bool {
        self.is_recording.get() && may_be_recorded(code, frame) && !self.is_silent(thread)
    }

    #[inline]
    fn has_marks(&self) -> bool {
        self.recording.try_borrow().ok().is_none_or(|it| it.as_ref().is_some_and(|(recorder, _)| recorder.has_marks()))
    }

    fn record_entry<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, code: &Rc<Code>, how: Entry) -> PyResult<()> {
        if self.is_silent(thread) {
            if code.is_top_level()
                && code.file.recording.get() == Recording::WhenCalled
                && code.file.source.get().is_none()
            {
                code.file.top_level.borrow_mut().get_or_insert_with(|| frame.code().keep());
            }
            if code.file.recording.get() != Recording::Always
                || self.silences.borrow().contains(&(thread.id(), 0, true))
            {
                return Ok(());
            }
            self.silences.borrow_mut().push((thread.id(), frame.address(), false));
        }
        let is_recorded = may_be_recorded(code, frame);
        if is_recorded {
            self.record(thread, |recorder, scribe| recorder.enter(scribe, &self.codes, frame, code.clone(), how))?;
        } else if code.role == Role::Import || self.has_marks() {
            self.record(thread, |recorder, scribe| recorder.lend(scribe, &self.codes, frame))?;
        }
        if code.role == Role::Import {
            self.silences.borrow_mut().push((thread.id(), frame.address(), true));
        } else if let Some(events) = self.events.get() {
            events.follow(frame, is_recorded, &code.told);
        }
        Ok(())
    }

    fn record_exit<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, code: &Code, how: Exit) -> PyResult<()> {
        if code.role == Role::Environ && matches!(code.name.as_str(), "__setitem__" | "__delitem__") {
            self.with_recorder(thread.py(), |_, scribe| scribe.note_environment())?;
        }
        let is_heard = !self.is_silent(thread) && (code.was_recorded.get() || self.has_marks());
        let outcome =
            is_heard.then(|| self.record(thread, |recorder, scribe| recorder.exit(scribe, &self.codes, frame, how)));
        let mut silences = self.silences.borrow_mut();
        if let Some(last) =
            silences.iter().rposition(|it| it.0 == thread.id()).filter(|&it| silences[it].1 == frame.address())
        {
            let (.., was_import) = silences.remove(last);
            let has_ended = was_import && !silences.iter().rfind(|it| it.0 == thread.id()).is_some_and(|it| it.2);
            drop(silences);
            // Nothing foretold what the import has changed.
            has_ended.then(|| self.record(thread, |_, scribe| scribe.audit(usize::MAX, false))).transpose()?;
        }
        outcome.transpose().map(drop)
    }

    /// Says whether a data breakpoint may have been hit.
    #[inline]
    fn record_line<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, line: u32) -> PyResult<bool> {
        let has_written = self.record(thread, |recorder, scribe| {
            if !recorder.settle(scribe, &self.codes, frame) {
                return false;
            }
            #[cfg(debug_assertions)]
            if let Some(mut misses) = self.misses.as_ref() {
                let place = format!("{}:{line}", self.codes.of(frame).file.path.display());
                scribe.find_a_miss().into_iter().for_each(|miss| _ = writeln!(misses, "before {place}: {miss}"));
            }
            recorder.advance(scribe, frame, line);
            scribe.take_written()
        });
        Ok(has_written? == Some(true))
    }

    /// Whether any frame of any thread could stop here.
    #[inline]
    fn may_stop(&self, frame: Frame, code: &Code, line: u32) -> bool {
        let (arming, stepped) = &*self.focus.borrow();
        let steps_in = || arming.step.is_some_and(|it| it.motion == Motion::StepIn) && shows(arming, &code.file);
        if !arming.is_attached && !arming.is_alert() {
            return false;
        }
        is_armed(arming, code, line)
            || (code.file.can_stop
                && (*stepped == frame.code().address()
                    || arming.is_halting()
                    || steps_in()
                    || arming.breakpoints.may_name(&code.name)))
    }

    /// Reports a statement that may stop.
    fn reach(&self, thread: Thread, frame: Frame, code: &Code, line: u32, has_written: bool) -> PyResult<()> {
        let (py, arming) = (thread.py(), self.link.arming(thread.py()));
        let is_first = self.entering.borrow_mut().extract_if(.., |it| *it == frame.address()).count() > 0;
        let ends_step = || arming.ends_step(thread.id(), frame.address() as u64, code.file.is_library);
        if !(is_armed(&arming, code, line) || is_first || has_written || arming.is_halting() || ends_step())
            || line == 0
            || code.is_repeat(frame)
        {
            return Ok(());
        }
        let Some(object) = thread.frame_objects(py).next() else { return Ok(()) };
        self.reach_at(thread, &object, line, is_first, has_written)
    }

    fn reach_at(
        &self,
        thread: Thread,
        object: &Bound<PyFrame>,
        line: u32,
        is_first: bool,
        has_written: bool,
    ) -> PyResult<()> {
        let (py, frame) = (object.py(), Frame::from(object));
        let code = self.codes.of(frame);
        let Some(routine) = code.known_routine().or_else(|| Some(code.routine(py, &mut *self.link.lock(py)?))) else {
            return Ok(());
        };
        let site = Site { source: routine.source, line, column: 0 };
        let arrival = Arrival { site, stack: thread.id(), activation: frame.address() as u64 };
        Python::attach(|_| self.link.reach(self, arrival, object, is_first.then_some(routine), has_written))
    }

    /// Follows a step out of its frame.
    fn leave(&self, thread: Thread, frame: Frame, code: &Code, how: Exit) -> PyResult<()> {
        let (py, arming) = (thread.py(), self.link.arming(thread.py()));
        let is_stepping_out = arming.step.is_some_and(|it| it.motion == Motion::StepOut);
        // A step waits for its frame to be resumed. Only a generator has a caller worth stepping out to.
        if !arming.is_stepping_in(frame.address() as u64) || (how == Exit::Yield && (code.awaits() || !is_stepping_out))
        {
            return Ok(());
        }
        let outward =
            Vec::from_iter(thread.frame_objects(py).skip(1).skip_while(|it| !self.codes.of(it.into()).file.can_stop));
        let Some(caller) = outward.first() else {
            self.end_step(py);
            return Ok(());
        };
        if let Some(mut mirror) = self.link.lock(py) {
            let source = source_of(py, &self.codes.of(caller.into()).file, &mut mirror);
            mirror.leave(frame.address() as u64, Some((Frame::from(caller).address() as u64, source)));
        }
        self.listen(py);
        if !is_stepping_out || how == Exit::Throw {
            return Ok(());
        }
        // The caller may have more calls to make on its line, so it is shown there and not at its next one.
        let places = outward.iter().map(|it| (it.clone().unbind(), Frame::from(it).line())).collect();
        // No breakpoint is at line zero, so none of its line's is tried again.
        self.showing(thread, places, || self.reach_at(thread, caller, 0, false, false))
    }

    /// Gives up this thread's step, as what is left for it to run is not the program.
    fn end_step(&self, py: Python) {
        self.link.lock(py).into_iter().for_each(|mut mirror| mirror.give_up_step(Thread::current(py).id()));
        self.listen(py);
    }

    /// For an exception that nothing caught. Its traceback has kept its frames.
    fn post_mortem(&self, thread: Thread, error: &Bound<PyAny>) -> PyResult<()> {
        let py = error.py();
        let mut places = Vec::from_iter(
            tracebacks::places(error).into_iter().filter(|(it, _)| !self.codes.of(it.into()).file.is_hidden),
        );
        places.extend(self.link.aside(py, || tracebacks::place_of_syntax_error(error)));
        if places.is_empty() || error.is_instance_of::<PySystemExit>() {
            return Ok(());
        }
        // A thread's first frames are still there, and its traceback begins above them.
        let below = Vec::from_iter(thread.frame_objects(py).skip(1).filter(|_| thread.id() != self.main));
        let live = thread
            .frames()
            .filter(|&it| thread.id() != self.main && self.records(thread, it, &self.codes.of(it)))
            .count();
        places.splice(..0, below.into_iter().rev().map(|it| (it.clone(), Frame::from(&it).line())));
        // A `finally` block may have run since, with the frames that threw already gone.
        self.record(thread, |recorder, scribe| {
            recorder.show(
                scribe,
                &self.codes,
                thread.id(),
                &Vec::from_iter(places.iter().map(|(it, line)| (it.into(), *line))),
            );
            recorder.mark_as_left(live);
            recorder.throw(scribe, error.into(), Course::ProvedUncaught);
        })?;
        if self.link.arming(py).exceptions.uncaught {
            self.showing(thread, places.into_iter().rev().map(|(it, line)| (it.unbind(), line)).collect(), || {
                self.throw(thread, error, true)
            })?;
            self.end_step(py);
        }
        Ok(())
    }

    fn throw(&self, thread: Thread, error: &Bound<PyAny>, uncaught: bool) -> PyResult<()> {
        Python::attach(|_| {
            self.link.throw(self, thread.id(), error, || tracebacks::format(&self.codes, error), uncaught)
        })
    }

    fn showing<T>(&self, thread: Thread, places: Vec<Shown>, work: impl FnOnce() -> T) -> T {
        Python::attach(|_| {
            self.shown.borrow_mut().push((thread.id(), places));
            let outcome = work();
            let places = Vec::from_iter(self.shown.borrow_mut().extract_if(.., |it| it.0 == thread.id()));
            drop(places);
            outcome
        })
    }

    /// Whether what a thread runs is the program, in the process that is debugged.
    #[inline]
    fn hears(&self, thread: Thread) -> PyResult<bool> {
        if self.link.is_forked() {
            self.events.get().into_iter().for_each(|events| events.stop(thread.py()));
            return Ok(false);
        }
        let is_program = !self.link.is_busy(thread);
        // A stop has frames of its own on the recording's stacks, so nothing can be recorded until it is over.
        if is_program && self.is_recording.get() && self.link.is_stopped(thread.py()) {
            Python::attach(|py| self.link.hold(py, self))?;
        }
        Ok(is_program)
    }
}

fn is_armed(arming: &Arming, code: &Code, line: u32) -> bool {
    code.file.source.get().is_some_and(|source| arming.breakpoints.is_armed(Site { source, line, column: 0 }))
}

/// Whether a step or an exception stops there.
fn shows(arming: &Arming, file: &File) -> bool {
    file.can_stop && !(arming.just_my_code && file.is_library)
}

impl Listener for Debugger {
    fn enter<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, how: Entry) -> PyResult<bool> {
        if !self.hears(thread)? {
            return Ok(true);
        }
        let (py, code, arming) = (thread.py(), self.codes.of(frame), self.link.arming(thread.py()));
        let is_it = |path: &String| Path::new(path).file_name() == code.file.path.file_name();
        // The file did not exist yet when its breakpoint was set.
        let is_sought = code.file.can_stop && code.file.source.get().is_none() && arming.wanted.iter().any(is_it);
        if let Some(mut mirror) = is_sought.then(|| self.link.lock(py)).flatten() {
            source_of(py, &code.file, &mut mirror);
            drop(mirror);
            self.link.sync(py)?;
            self.listen(py);
        }
        if self.is_recording.get() {
            self.record_entry(thread, frame, &code, how)?;
        }
        if how == Entry::Call
            && arming.breakpoints.has_functions()
            && code.file.can_stop
            && arming.breakpoints.may_name(&code.name)
        {
            self.entering.borrow_mut().push(frame.address());
        }
        // From 3.14, a function on one line has a line event only while its start has an event too.
        Ok(self.is_recording.get() || self.may_stop(frame, &code, code.first_line))
    }

    fn line<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, line: u32) -> PyResult<bool> {
        if !self.hears(thread)? {
            return Ok(true);
        }
        let code = self.codes.of(frame);
        let has_written = self.records(thread, frame, &code) && self.record_line(thread, frame, line)?;
        let may_stop = self.may_stop(frame, &code, line);
        if may_stop || has_written {
            self.reach(thread, frame, &code, line, has_written)?;
        }
        Ok(may_stop || (self.is_recording.get() && code.file.recording.get() != Recording::Never))
    }

    /// A loop on one line has no line event of its own when it turns.
    #[cfg(Py_3_12)]
    fn turn<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, from: usize, to: usize) -> PyResult<bool> {
        let code = self.codes.of(frame);
        match code.line_at(frame, to) {
            line if line > 0 && line == code.line_at(frame, from) => self.line(thread, frame, line),
            _ => Ok(false),
        }
    }

    fn instruction<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, offset: usize) -> PyResult<bool> {
        let code = self.codes.of(frame);
        let (plan, mut expected) = (code.plan(frame), Expected::new());
        let Some(step) = plan.step(offset).filter(|_| self.is_recording.get()) else { return Ok(false) };
        if self.is_silent(thread) || !self.hears(thread)? {
            return Ok(true);
        }
        let matters = plan.foresee(step, frame, &self.effects, &mut expected);
        if !expected.is_empty() {
            self.record(thread, |recorder, scribe| {
                recorder.expect(scribe, &self.codes, (frame, step.offset), &code, expected)
            })?;
        }
        Ok(matters)
    }

    fn exit<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, how: Exit) -> PyResult<bool> {
        if !self.hears(thread)? {
            return Ok(true);
        }
        let code = self.codes.of(frame);
        if self.is_recording.get() {
            self.record_exit(thread, frame, &code, how)?;
        }
        let is_stepped = self.focus.borrow().1 == frame.code().address();
        if is_stepped {
            self.leave(thread, frame, &code, how)?;
        }
        Ok(is_stepped || self.is_recording.get())
    }

    fn exception<'py>(
        &self,
        thread: Thread<'py>,
        frame: Frame<'py>,
        error: Obj<'py>,
        trace: Option<Obj<'py>>,
    ) -> PyResult<()> {
        let (py, error, trace) = (thread.py(), error.own(), trace.map(Obj::own));
        // These are how `for`, `await` and `close` work, not errors.
        let is_control_flow = error.is_instance_of::<PyStopIteration>()
            || error.is_instance_of::<PyStopAsyncIteration>()
            || error.is_instance_of::<PyGeneratorExit>();
        if is_control_flow || !self.hears(thread)? {
            return Ok(());
        }
        let (code, arming) = (self.codes.of(frame), self.link.arming(py));
        let inner = || tracebacks::walk(trace.clone()).skip(1).map(|(it, _)| it);
        if self.records(thread, frame, &code) && !inner().any(|it| self.codes.was_recorded(Frame::from(&it).code())) {
            self.record(thread, |recorder, scribe| {
                recorder
                    .settle(scribe, &self.codes, frame)
                    .then(|| recorder.throw(scribe, (&error).into(), Course::Raised))
            })?;
        }
        // It stops once: in the first frame that a person would see.
        let stops = arming.exceptions.raised
            && shows(&arming, &code.file)
            && !inner().any(|it| shows(&arming, &self.codes.of((&it).into()).file));
        let has_ended_thread = code.role == Role::ThreadRoot && inner().next().is_some();
        if stops || has_ended_thread {
            tracebacks::attach(&error, trace.as_ref());
        }
        stops.then(|| self.throw(thread, &error, false)).transpose()?;
        if has_ended_thread {
            self.post_mortem(thread, &error)?;
            // From 3.13, printing the exception runs library code.
            self.link.dismiss(py);
        }
        Ok(())
    }

    fn break_down(&self, py: Python) {
        _ = writeln!(io::stderr(), "stillframe: the debugger has failed. The program runs on without a debugger.");
        self.is_recording.set(false);
        self.ending.replace((0, "the debugger failed".into()));
        _ = self.close(py);
    }
}
