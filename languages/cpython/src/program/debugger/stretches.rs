//! Beginning to record in the middle of a program, and keeping a stretch of that.

use std::path::Path;

use pyo3::prelude::*;
use stillframe_core::Course;

use super::Debugger;
use crate::{
    interpreter::{Frame, Obj, Thread},
    program::{code::Role, files::Recording, options::Options, recorder::may_be_recorded},
};

impl Debugger {
    /// Drops any recording. The session has none of the program's frames or values.
    pub(super) fn record_from_here(&self, py: Python, records: bool, is_testing: bool) {
        self.is_recording.set(false);
        self.recording.take();
        self.codes.start_again(self.options.borrow().libraries.as_deref(), is_testing);
        self.silences.start_again(is_testing);
        for thread in Vec::from_iter(Thread::all(py).filter(|_| records && !is_testing)) {
            Vec::from_iter(thread.frame_objects(py)).iter().rev().for_each(|it| self.adopt(thread, it));
        }
        self.is_recording.set(records);
        records.then(|| self.link.outlast_crashes());
        self.listen_everywhere(py);
    }

    /// Does for a frame that has begun what its entry would have.
    fn adopt(&self, thread: Thread, object: &Bound<pyo3::types::PyFrame>) {
        let (frame, code) = (Frame::from(object), self.codes.of(object.into()));
        if self.silences.has(thread)
            && (code.file.recording.get() != Recording::Always || !self.silences.exempt(thread, frame))
        {
            return;
        }
        if code.role == Role::Import {
            self.silences.begin_import(thread, frame);
        } else if let Some(events) = self.events.get() {
            events.adopt(object, may_be_recorded(&code, frame), &code.told);
        }
    }

    /// Begins to record with these options in a session that is under way, or with none ceases to.
    pub fn switch_recording(&self, py: Python, wanted: Option<&Options>, is_testing: bool) {
        if let Some(Options { limit, libraries, .. }) = wanted.cloned() {
            let own = &mut *self.options.borrow_mut();
            (own.limit, own.libraries) = (limit.or(own.limit), libraries.or(own.libraries.take()));
        }
        self.between_stops(py, |mirror| {
            mirror.end_stretch();
            mirror.set_recording(wanted.is_some());
            self.is_recording.set(false);
        });
        self.insure(py, "", None);
        self.record_from_here(py, wanted.is_some(), is_testing);
    }

    /// If the process dies in it, it is kept, and written to any file.
    pub fn begin_stretch(&self, py: Python, name: String, file: Option<&Path>) {
        self.insure(py, &name, file);
        // The objects stay, as sending them again for each test would take far longer than most tests do.
        _ = self.record(Thread::current(py), |recorder, scribe| recorder.drop_last_state(scribe));
        self.between_stops(py, |mirror| mirror.begin_stretch(name));
        self.cut_at.set(None);
    }

    fn insure(&self, py: Python, name: &str, file: Option<&Path>) {
        // A courier that has gone fails the next order.
        self.courier.borrow().iter().for_each(|it| _ = it.insure(&self.link.session_id(py), name, file));
    }

    /// Gives the id of its session, or why it has none.
    pub fn keep_stretch(
        &self,
        py: Python,
        name: String,
        error: Option<&Bound<PyAny>>,
        (code, cause): (i32, String),
    ) -> PyResult<Result<String, String>> {
        if self.cut_at.take().is_none_or(|cut| error.is_none_or(|it| Obj::from(it).address() != cut)) {
            self.check_all(py)?;
            if let Some(error) = error {
                let thread = Thread::current(py);
                self.record_failure(thread, error, &self.own_places(error), Course::ProvedUncaught)?;
            }
            self.between_stops(py, |mirror| mirror.cut_stretch(false));
        }
        self.between_stops(py, |mirror| mirror.keep_stretch(name, code, cause));
        let kept = self.link.wait(py, |mirror| mirror.kept_stretch())?;
        Ok(kept.unwrap_or_else(|| Err("the daemon is lost".into())))
    }

    /// If the test fails of this exception, what it does to tidy up must not hide that.
    pub(super) fn cut_test(&self, py: Python, error: &Bound<PyAny>) {
        self.cut_at.set(Some(Obj::from(error).address()));
        self.link.lock(py).into_iter().for_each(|mut mirror| mirror.cut_stretch(true));
    }

    /// Sends every change that the recording has yet to find.
    pub fn check_all(&self, py: Python) -> PyResult<()> {
        let thread = Thread::current(py);
        let is_stopped = self.link.is_stopped(py);
        (!is_stopped).then(|| self.record(thread, |_, scribe| scribe.audit(usize::MAX, false))).transpose().map(drop)
    }

    /// A stop has frames of its own in the session.
    fn between_stops(&self, py: Python, work: impl FnOnce(&mut stillframe_core::Mirror)) {
        while self.link.is_stopped(py) && !self.link.is_busy(Thread::current(py)) && self.link.hold(py, self).is_ok() {}
        self.link.lock(py).into_iter().zip([work]).for_each(|(mut mirror, work)| work(&mut mirror));
    }
}
