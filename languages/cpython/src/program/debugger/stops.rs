//! Finding the statements and exceptions that may stop, and following steps.

use pyo3::{exceptions::PySystemExit, prelude::*, types::PyFrame};
use stillframe_client::proto::Motion;
use stillframe_core::{Arming, Arrival, Course, Site};

use super::{Debugger, Shown};
use crate::{
    interpreter::{Exit, Frame, Thread},
    program::{
        code::{Code, source_of},
        files::File,
        tracebacks,
    },
};

impl Debugger {
    /// Whether any frame of any thread could stop here.
    #[inline(always)]
    pub(super) fn may_stop(&self, frame: Frame, code: &Code, line: u32) -> bool {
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
    pub(super) fn reach(
        &self,
        thread: Thread,
        frame: Frame,
        code: &Code,
        line: u32,
        has_written: bool,
    ) -> PyResult<()> {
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
    pub(super) fn leave(&self, thread: Thread, frame: Frame, code: &Code, how: Exit) -> PyResult<()> {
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
    pub(super) fn end_step(&self, py: Python) {
        self.link.lock(py).into_iter().for_each(|mut mirror| mirror.give_up_step(Thread::current(py).id()));
        self.listen(py);
    }

    /// For an exception that nothing caught. Its traceback has kept its frames.
    pub(super) fn post_mortem(&self, thread: Thread, error: &Bound<PyAny>) -> PyResult<()> {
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

    pub(super) fn throw(&self, thread: Thread, error: &Bound<PyAny>, uncaught: bool) -> PyResult<()> {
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
}

fn is_armed(arming: &Arming, code: &Code, line: u32) -> bool {
    code.file.source.get().is_some_and(|source| arming.breakpoints.is_armed(Site { source, line, column: 0 }))
}

/// Whether a step or an exception stops there.
pub(super) fn shows(arming: &Arming, file: &File) -> bool {
    file.can_stop && !(arming.just_my_code && file.is_library)
}
