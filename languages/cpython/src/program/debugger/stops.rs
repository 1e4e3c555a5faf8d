//! Finding the statements that may stop, and following steps.

use std::rc::Rc;

use pyo3::{prelude::*, types::PyFrame};
use stillframe_client::proto::Motion;
use stillframe_core::{Arming, Arrival};

use super::{Debugger, Focus, Shown};
use crate::{
    interpreter::{Exit, Frame, Obj, Thread},
    program::code::{Code, source_of},
};

impl Debugger {
    /// A comprehension has met any breakpoint on its first line before it began.
    #[inline(always)]
    pub(super) fn is_armed(&self, frame: Frame, code: &Code, line: u32) -> bool {
        let (arming, site) = (&self.focus.borrow().arming, |source| code.site(source, line));
        arming.is_attached
            && code.file.source.get().is_some_and(|source| arming.breakpoints.is_armed(site(source)))
            && code.comprehension_at(frame) != Some(line)
    }

    /// Whether any frame of any thread could stop in this code, on a line that is not armed.
    #[inline(always)]
    pub(super) fn may_stop(&self, frame: Frame, code: &Code) -> bool {
        let Focus { arming, stepped, .. } = &*self.focus.borrow();
        let is_passed_over = || arming.just_my_code && code.file.is_library;
        let steps_in = || arming.step.is_some_and(|it| it.motion == Motion::StepIn) && !is_passed_over();
        (arming.is_attached || arming.is_alert())
            && code.file.can_stop
            && (*stepped == frame.code().address()
                || arming.is_halting()
                || steps_in()
                || arming.breakpoints.may_name(&code.name))
    }

    /// Reports a statement that may stop.
    pub(super) fn reach(
        &self,
        thread: Thread,
        frame: Frame,
        code: &Code,
        line: u32,
        is_armed: bool,
        has_written: bool,
    ) -> PyResult<()> {
        let (py, arming) = (thread.py(), self.link.arming(thread.py()));
        let is_first = self.entering.borrow_mut().extract_if(.., |it| *it == frame.address()).count() > 0;
        let ends_step = || {
            arming.ends_step(thread.id(), frame.address() as u64, code.file.is_library)
                && (code.comprehension_at(frame).is_none() || !self.passes_comprehensions(&arming))
        };
        let has_breakpoint = is_armed && !self.is_stepped_over(&arming, thread, code, line);
        if !(has_breakpoint || is_first || has_written || arming.is_halting() || ends_step())
            || line == 0
            || code.is_repeat(frame)
        {
            return Ok(());
        }
        let Some(object) = thread.frame_objects(py).next() else { return Ok(()) };
        // No breakpoint is at line zero.
        self.reach_at(thread, &object, if has_breakpoint { line } else { 0 }, is_first, has_written)
    }

    /// Before 3.12 they are calls, and a step passes over them as such.
    fn passes_comprehensions(&self, arming: &Arming) -> bool {
        arming.step.is_some_and(|it| it.motion == Motion::Next) && !self.focus.borrow().began_in_comprehension
    }

    /// Whether it is a lambda on the very line that a step is to get past.
    fn is_stepped_over(&self, arming: &Arming, thread: Thread, code: &Code, line: u32) -> bool {
        let is_there = |it: Frame| it.line() == line && Rc::ptr_eq(&self.codes.of(it).file, &code.file);
        code.name == "<lambda>"
            && arming.step.is_some_and(|it| it.motion == Motion::Next)
            && thread.frames().skip(1).any(|it| arming.is_stepping_in(it.address() as u64) && is_there(it))
    }

    /// Keeps what a call has returned, if a step has passed over it or is leaving it.
    pub(super) fn note_result(&self, frame: Frame, code: &Code, result: Obj) {
        let arming = self.focus.borrow().arming.clone();
        let is_stepped = |it: Frame| arming.is_stepping_in(it.address() as u64);
        let caller = frame.caller().filter(|&caller| is_stepped(caller) || is_stepped(frame));
        if let Some(caller) = caller.filter(|_| code.is_function() && code.comprehension_at(frame).is_none()) {
            Python::attach(|_| self.results.add(caller.address(), &code.qualified_name(frame), result));
        }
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
        let site = code.site(code.file.source.get().unwrap_or(routine.source), line);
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
        self.showing(thread, places, || self.reach_at(thread, caller, 0, false, false))
    }

    /// Gives up this thread's step, as what is left for it to run is not the program.
    pub(super) fn end_step(&self, py: Python) {
        self.link.lock(py).into_iter().for_each(|mut mirror| mirror.give_up_step(Thread::current(py).id()));
        self.listen(py);
    }

    pub(super) fn showing<T>(&self, thread: Thread, places: Vec<Shown>, work: impl FnOnce() -> T) -> T {
        Python::attach(|_| {
            self.shown.borrow_mut().push((thread.id(), places));
            let outcome = work();
            let places = Vec::from_iter(self.shown.borrow_mut().extract_if(.., |it| it.0 == thread.id()));
            drop(places);
            outcome
        })
    }
}
