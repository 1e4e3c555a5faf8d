//! Choosing what to record, and handing it to the recorder.

use std::rc::Rc;

use pyo3::prelude::*;

use super::Debugger;
use crate::{
    interpreter::{Entry, Exit, Frame, Obj, Thread, holding_signals, without_collecting},
    program::{
        code::{Code, Role},
        files::Recording,
        recorder::{Recorder, may_be_recorded},
    },
    recording::{Heap, Scribe},
};

impl Debugger {
    /// Does a recording's work for an event of this thread's.
    #[inline]
    pub(in crate::program) fn record<'py, T>(
        &self,
        thread: Thread<'py>,
        work: impl FnOnce(&mut Recorder, &mut Scribe<'_, 'py>) -> T,
    ) -> PyResult<Option<T>> {
        self.with_recorder(thread, |recorder, scribe| {
            recorder.turn_to(scribe, thread);
            work(recorder, scribe)
        })
    }

    #[inline]
    pub(in crate::program) fn with_recorder<'py, T>(
        &self,
        thread: Thread<'py>,
        work: impl FnOnce(&mut Recorder, &mut Scribe<'_, 'py>) -> T,
    ) -> PyResult<Option<T>> {
        let py = thread.py();
        let Some(mirror) = self.is_recording.get().then(|| self.link.lock_for(thread)).flatten() else {
            return Ok(None);
        };
        let record = || {
            let (mut recording, epoch) = (self.recording.borrow_mut(), mirror.epoch());
            let is_fresh = recording.take_if(|(_, heap)| heap.epoch != epoch).is_some() || recording.is_none();
            let (recorder, heap) = recording.get_or_insert_with(|| {
                (Recorder::new(self.main.get()), Heap::new(py, epoch, self.options.borrow().limit))
            });
            let mut scribe = Scribe::new(py, heap, mirror, &self.codes);
            if is_fresh {
                scribe.note_environment();
                scribe.house_builtins();
                scribe.state_facts();
            }
            let outcome = work(recorder, &mut scribe);
            recorder.repair(&mut scribe);
            (outcome, scribe.finish())
        };
        let (outcome, is_behind) = holding_signals(thread, || without_collecting(py, record));
        if is_behind {
            self.link.make_room(py)?;
        }
        Ok(Some(outcome))
    }

    pub(in crate::program) fn with_heap<T>(&self, read: impl FnOnce(&Heap) -> T) -> Option<T> {
        self.recording.try_borrow().ok()?.as_ref().map(|(_, heap)| read(heap))
    }

    #[inline]
    pub(super) fn records(&self, thread: Thread, frame: Frame, code: &Code) -> bool {
        self.is_recording.get() && may_be_recorded(code, frame) && !self.silences.has(thread)
    }

    #[inline]
    fn has_marks(&self) -> bool {
        self.recording.try_borrow().ok().is_none_or(|it| it.as_ref().is_some_and(|(recorder, _)| recorder.has_marks()))
    }

    pub(super) fn record_entry<'py>(
        &self,
        thread: Thread<'py>,
        frame: Frame<'py>,
        code: &Rc<Code>,
        how: Entry,
    ) -> PyResult<()> {
        if self.silences.has(thread) {
            if code.is_top_level()
                && code.file.recording.get() == Recording::WhenCalled
                && code.file.source.get().is_none()
            {
                code.file.top_level.borrow_mut().get_or_insert_with(|| frame.code().keep());
            }
            let is_exempt = code.file.recording.get() == Recording::Always
                || code.role == Role::Patch && self.codes.files.is_testing.get();
            if !is_exempt || !self.silences.exempt(thread, frame) {
                return Ok(());
            }
        }
        let is_recorded = may_be_recorded(code, frame);
        if is_recorded {
            self.record(thread, |recorder, scribe| recorder.enter(scribe, &self.codes, frame, code.clone(), how))?;
        } else if code.role == Role::Import || self.has_marks() {
            self.record(thread, |recorder, scribe| recorder.lend(scribe, &self.codes, frame))?;
        }
        if code.role == Role::Import {
            self.silences.begin_import(thread, frame);
        } else if let Some(events) = self.events.get() {
            events.follow(frame, is_recorded, &code.told);
        }
        Ok(())
    }

    pub(super) fn record_exit<'py>(
        &self,
        thread: Thread<'py>,
        frame: Frame<'py>,
        code: &Code,
        how: Exit,
        result: Option<Obj<'py>>,
    ) -> PyResult<()> {
        if code.role == Role::Environ && matches!(code.name.as_str(), "__setitem__" | "__delitem__") {
            self.with_recorder(thread, |_, scribe| scribe.note_environment())?;
        }
        let is_heard = !self.silences.has(thread) && (code.was_recorded.get() || self.has_marks());
        let outcome = is_heard
            .then(|| self.record(thread, |recorder, scribe| recorder.exit(scribe, &self.codes, frame, how, result)));
        if let Some(root) = (code.awaits() && !self.silences.has(thread)).then(|| self.root_of_task(frame)).flatten() {
            self.record(thread, |recorder, scribe| match how {
                Exit::Yield => recorder.park(scribe, root),
                Exit::Return | Exit::Throw => recorder.end_task(scribe, root),
            })?;
        }
        if self.silences.leave(thread, frame) {
            self.record(thread, |_, scribe| scribe.audit_after_import())?;
        }
        outcome.transpose().map(drop)
    }

    /// Its coroutine, if that may be a task's own.
    fn root_of_task<'py>(&self, frame: Frame<'py>) -> Option<Obj<'py>> {
        frame.generator().filter(|_| frame.caller().is_none_or(|caller| !self.codes.of(caller).awaits()))
    }

    /// Says whether a data breakpoint may have been hit.
    #[inline]
    pub(super) fn record_line<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, line: u32) -> PyResult<bool> {
        let has_written = self.record(thread, |recorder, scribe| {
            if !recorder.settle(scribe, &self.codes, frame) {
                return false;
            }
            #[cfg(debug_assertions)]
            if let Some(mut misses) = self.misses.as_ref() {
                use std::io::Write;
                let place = format!("{}:{line}", self.codes.of(frame).file.path.display());
                scribe.find_a_miss().into_iter().for_each(|miss| _ = writeln!(misses, "before {place}: {miss}"));
            }
            recorder.advance(scribe, frame, line);
            scribe.take_written()
        });
        Ok(has_written? == Some(true))
    }
}
