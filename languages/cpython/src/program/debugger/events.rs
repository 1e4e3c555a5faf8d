//! What each of the program's events means for the debugger, and for a recording.

use std::{
    io::{self, Write},
    path::Path,
};

use pyo3::prelude::*;

use super::{Debugger, exceptions::is_control_flow};
use crate::{
    interpreter::{Entry, Exit, Frame, Listener, Obj, Thread},
    program::{
        code::{Role, source_of},
        effects::Expected,
        files::Recording,
    },
    recording::Change,
};

impl Debugger {
    /// Whether what a thread runs is the program, in the process that is debugged.
    #[inline(always)]
    fn hears(&self, thread: Thread) -> PyResult<bool> {
        if self.link.is_forked() {
            self.go_deaf(thread.py());
            return Ok(false);
        }
        let is_program = !self.link.is_busy(thread);
        // A stop has frames of its own on the recording's stacks, so nothing can be recorded until it is over.
        if is_program && self.is_recording.get() && self.link.is_stopped(thread.py()) {
            self.hold()?;
        }
        Ok(is_program)
    }

    #[cold]
    fn hold(&self) -> PyResult<()> {
        Python::attach(|py| self.link.hold(py, self))
    }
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
        Ok(self.is_recording.get() || self.may_stop(frame, &code) || self.is_armed(frame, &code, code.first_line))
    }

    fn line<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, line: u32) -> PyResult<bool> {
        if !self.hears(thread)? {
            return Ok(true);
        }
        let code = self.codes.of(frame);
        let has_written = self.records(thread, frame, &code) && self.record_line(thread, frame, line)?;
        let is_armed = self.is_armed(frame, &code, line);
        let may_stop = is_armed || self.may_stop(frame, &code);
        if may_stop || has_written {
            self.reach(thread, frame, &code, line, is_armed, has_written)?;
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
        let Some(step) = plan.step(offset) else { return Ok(false) };
        if !self.is_recording.get() {
            // Before 3.12, an instruction that is switched off stays so for a later recording.
            return Ok(cfg!(not(Py_3_12)));
        }
        if self.silences.has(thread) || !self.hears(thread)? {
            return Ok(true);
        }
        let matters = plan.foresee(step, frame, &self.effects, &mut expected);
        if let [(file, Change::Write(bytes))] = expected[..] {
            self.write_bytes(file, bytes)?;
        } else if !expected.is_empty() {
            self.record(thread, |recorder, scribe| {
                recorder.expect(scribe, &self.codes, (frame, step.offset), &code, expected)
            })?;
        }
        Ok(matters)
    }

    fn exit<'py>(&self, thread: Thread<'py>, frame: Frame<'py>, how: Exit, result: Option<Obj<'py>>) -> PyResult<bool> {
        if !self.hears(thread)? {
            return Ok(true);
        }
        let code = self.codes.of(frame);
        if self.is_recording.get() {
            self.record_exit(thread, frame, &code, how, result)?;
            if code.role == Role::Script && frame.caller().is_none() && thread.id() == self.main.get() {
                self.end_script(thread.py())?;
            }
        }
        let stepped = self.focus.borrow().stepped;
        if let Some(result) = result.filter(|_| stepped != 0 && how == Exit::Return) {
            self.note_result(frame, &code, result);
        }
        if stepped == frame.code().address() {
            self.leave(thread, frame, &code, how)?;
        }
        Ok(stepped != 0 || self.is_recording.get())
    }

    fn exception<'py>(
        &self,
        thread: Thread<'py>,
        frame: Frame<'py>,
        error: Obj<'py>,
        trace: Option<Obj<'py>>,
    ) -> PyResult<()> {
        let (error, trace) = (error.own(), trace.map(Obj::own));
        if is_control_flow(&error) || !self.hears(thread)? {
            return Ok(());
        }
        self.follow_exception(thread, frame, &error, trace)
    }

    fn break_down(&self, py: Python) {
        _ = writeln!(io::stderr(), "stillframe: the debugger has failed. The program runs on without a debugger.");
        self.ending.replace(Some((0, "the debugger failed".into())));
        _ = self.close(py, None);
    }
}
