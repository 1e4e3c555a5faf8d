//! Following an exception from frame to frame, and showing where it came from.

use pyo3::{
    exceptions::{PyException, PyGeneratorExit, PyStopAsyncIteration, PyStopIteration, PySystemExit},
    prelude::*,
};
use stillframe_core::Course;

use super::Debugger;
use crate::{
    interpreter::{Frame, Obj, Thread},
    program::{
        code::{Code, Role},
        tracebacks::{self, Place},
    },
};

type Any<'py> = Bound<'py, PyAny>;

/// These are how `for`, `await` and `close` work.
pub(super) fn is_control_flow(error: &Any) -> bool {
    error.is_instance_of::<PyStopIteration>()
        || error.is_instance_of::<PyStopAsyncIteration>()
        || error.is_instance_of::<PyGeneratorExit>()
}

/// Unlike an exit, a cancellation or a skipped test.
fn is_failure(error: &Any) -> bool {
    match Obj::from(error).kind().name() {
        "SkipTest" => false,
        // That of `pytest.fail`.
        "Failed" => true,
        _ => error.is_instance_of::<PyException>(),
    }
}

impl Debugger {
    /// Hears that an exception has reached the frame on top.
    pub(super) fn follow_exception<'py>(
        &self,
        thread: Thread<'py>,
        frame: Frame<'py>,
        error: &Any<'py>,
        trace: Option<Any<'py>>,
    ) -> PyResult<()> {
        let (py, code, arming) = (thread.py(), self.codes.of(frame), self.link.arming(thread.py()));
        let inner = || tracebacks::walk(trace.clone()).skip(1).map(|(it, _)| it);
        let inner_codes = || inner().map(|it| self.codes.of((&it).into()));
        let is_first_own = || code.file.is_own() && !inner_codes().any(|it| it.file.is_own());
        if self.records(thread, frame, &code) {
            if !inner().any(|it| self.codes.was_recorded(Frame::from(&it).code())) {
                self.record(thread, |recorder, scribe| recorder.raise(scribe, &self.codes, frame, error.into()))?;
            } else {
                self.record(thread, |recorder, scribe| {
                    recorder.pass_on(scribe, error.into());
                    is_first_own().then(|| recorder.throw_below(scribe, error.into(), Course::Arriving))
                })?;
            }
        }
        // It stops once: in the first frame that a person would see.
        let is_first = || code.file.can_stop && !inner_codes().any(|it| it.file.can_stop);
        let stops = arming.exceptions.raised && if arming.spares_libraries() { is_first_own() } else { is_first() };
        let has_ended_thread = code.role == Role::ThreadRoot && inner().next().is_some();
        let escapes = (self.is_recording.get() || arming.exceptions.escaping)
            && may_catch_for_a_library(&code)
            && inner_codes().find(|it| it.file.can_stop).is_some_and(|it| it.file.is_own())
            && is_failure(error);
        if stops || has_ended_thread || escapes {
            tracebacks::attach(error, trace.as_ref());
        }
        stops.then(|| self.throw(thread, error, false)).transpose()?;
        escapes.then(|| self.escape(thread, error)).transpose()?;
        if has_ended_thread {
            let is_main = thread.id() == self.main.get();
            if is_main { self.conclude(py, Some(error)) } else { self.post_mortem(thread, error) }?;
            // From 3.13, printing the exception runs library code.
            self.link.dismiss(py);
        }
        Ok(())
    }

    /// It has left the person's own code for a library.
    fn escape(&self, thread: Thread, error: &Any) -> PyResult<()> {
        let py = error.py();
        let is_last = self.codes.files.is_testing.get() && self.silences.has(thread);
        is_last.then(|| self.check_all(py)).transpose()?;
        let places = self.own_places(error);
        self.record_failure(thread, error, &places, Course::Escaping)?;
        is_last.then(|| self.cut_test(py, error));
        if self.link.arming(py).exceptions.escaping { self.stop_at_failure(thread, error, places) } else { Ok(()) }
    }

    /// Stops where an exception has left the person's own code.
    pub fn stop_at_failure(&self, thread: Thread, error: &Any, places: Vec<Place>) -> PyResult<()> {
        let py = error.py();
        let Some((top, _)) = places.last().filter(|_| self.link.arming(py).is_attached).cloned() else { return Ok(()) };
        self.stop_in(thread, places, error, false)?;
        if !thread.frames().any(|it| it == (&top).into()) {
            self.link
                .lock(py)
                .into_iter()
                .for_each(|mut mirror| mirror.leave(Frame::from(&top).address() as u64, None));
            self.listen(py);
        }
        Ok(())
    }

    /// For an exception that nothing caught. Its traceback has kept its frames.
    pub(super) fn post_mortem(&self, thread: Thread, error: &Any) -> PyResult<()> {
        let (py, mut places) = (error.py(), self.places_of(error));
        places.extend(self.link.aside(py, || tracebacks::place_of_syntax_error(error)));
        if places.is_empty() || error.is_instance_of::<PySystemExit>() {
            return Ok(());
        }
        self.record_failure(thread, error, &places, Course::ProvedUncaught)?;
        if self.link.arming(py).exceptions.uncaught {
            self.stop_in(thread, places, error, true)?;
            self.end_step(py);
        }
        Ok(())
    }

    /// A `finally` block may have run since it was raised, with the frames that threw already gone.
    pub(super) fn record_failure(&self, thread: Thread, error: &Any, places: &[Place], course: Course) -> PyResult<()> {
        let places = Vec::from_iter(places.iter().map(|(it, line)| (it.into(), *line)));
        let recorded = self.record(thread, |recorder, scribe| {
            recorder.show(scribe, &self.codes, thread.id(), &places);
            recorder.mark_as_left(thread);
            recorder.throw(scribe, error.into(), course);
        });
        recorded.map(drop)
    }

    /// Those of its traceback, outermost first, on any frames that are still below them.
    fn places_of<'py>(&self, error: &Any<'py>) -> Vec<Place<'py>> {
        let (py, thrown) = (error.py(), tracebacks::places(error));
        let is_first = |it: &Bound<_>| thrown.first().is_some_and(|(first, _)| first.is(it));
        let below = Vec::from_iter(Thread::current(py).frame_objects(py).skip_while(|it| !is_first(it)).skip(1));
        let below = below.into_iter().rev().map(|it| (it.clone(), Frame::from(&it).line()));
        below.chain(thrown.clone()).filter(|(it, _)| !self.codes.of(it.into()).file.is_hidden).collect()
    }

    /// The same up to the last of the person's own, which for a test is its assertion.
    pub fn own_places<'py>(&self, error: &Any<'py>) -> Vec<Place<'py>> {
        let mut places = self.places_of(error);
        let last = places.iter().rposition(|(it, _)| self.codes.of(it.into()).file.is_own());
        places.truncate(last.map_or(usize::MAX, |it| it + 1));
        places
    }

    fn stop_in(&self, thread: Thread, places: Vec<Place>, error: &Any, uncaught: bool) -> PyResult<()> {
        let places = places.into_iter().rev().map(|(it, line)| (it.unbind(), line)).collect();
        let stopped = self.showing(thread, places, || self.throw(thread, error, uncaught));
        // The stop may have pushed the frames that have ended.
        self.record(thread, |recorder, _| recorder.mark_as_left(thread)).and(stopped)
    }

    fn throw(&self, thread: Thread, error: &Any, uncaught: bool) -> PyResult<()> {
        Python::attach(|_| {
            self.link.throw(self, thread.id(), error, || tracebacks::format(&self.codes, error), uncaught)
        })
    }
}

fn may_catch_for_a_library(code: &Code) -> bool {
    code.file.can_stop && code.file.is_library && code.role != Role::Relay
}
