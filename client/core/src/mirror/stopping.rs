//! Deciding whether to stop, and staying stopped.
//!
//! Threads take turns to decide, and one that stops keeps its turn. So the others are held at the next statement that
//! they report.

use std::task::Poll;

use stillframe_proto::{RanOn, Resume, Stop, run_request::Kind as Message};

use super::Mirror;
use crate::{
    Answer, Arrival, Handle, Request, SourceId, Step, Verdict,
    stop::{Session, Visit},
};

impl Mirror {
    /// Joins the queue if need be, and says whether it is this thread's turn.
    pub fn take_turn(&mut self, thread: Handle) -> bool {
        if !self.is_held(thread) {
            self.held.push_back(thread);
        }
        self.held.front() == Some(&thread)
    }

    /// Also for a thread that gives up its wait, or its stop.
    pub fn end_turn(&mut self, thread: Handle) {
        if self.held.front() == Some(&thread) {
            self.abandon_stop();
            self.rearm().is_cancelled = false;
        }
        self.held.retain(|&it| it != thread);
    }

    /// Whether it has its turn, or waits for it.
    pub fn is_held(&self, thread: Handle) -> bool {
        self.held.contains(&thread)
    }

    /// Sends any log messages, and stops if there is a reason to. The thread has its turn.
    pub fn arrive(&mut self, arrival: Arrival, verdict: Verdict) {
        let why = self.arming.decide(arrival, self.sources.get(arrival.site.source).is_library, &verdict);
        verdict.logs.into_iter().for_each(|log| self.send(Message::Output(log)));
        if let Some(why) = why {
            self.stop(why, Some(arrival.stack));
        }
    }

    /// Stops, unless no debugger could hear of it. With no stack, the program was found blocked.
    pub fn stop(&mut self, why: Stop, stack: Option<Handle>) {
        let can_stop = self.presence.can_stop() && self.is_open();
        let arming = self.rearm();
        (arming.step, arming.is_pausing, arming.is_stopped) = (None, false, can_stop);
        self.visit = can_stop.then(|| Visit::new(why, stack, self.settings.runtime.records));
    }

    /// What to [`answer`](Self::answer) next, or `None` when the program is to run on.
    pub fn next_request(&mut self) -> Poll<Option<Request>> {
        if self.arming.is_cancelled {
            self.rearm().is_cancelled = false;
        }
        loop {
            let Some(visit) = &mut self.visit else { return Poll::Ready(None) };
            // A new session would not keep the stop for a debugger that has yet to find it.
            match self.awaits_debugger.is_none().then(|| visit.next(&self.sources)).flatten() {
                Some(Ok(request)) => return Poll::Ready(Some(request)),
                Some(Err(why)) => self.answer(Err(why)),
                None => return Poll::Pending,
            }
        }
    }

    pub fn answer(&mut self, answer: Result<Answer, String>) {
        let Some(mut visit) = self.visit.take() else { return };
        let message = self.fleetingly(|session| visit.answer(answer, session));
        self.visit = Some(visit);
        match message {
            Some(message) => self.send(message),
            None if self.settings.runtime.records => self.flush(),
            None => {}
        }
    }

    /// Notes that an activation has returned or thrown, to a caller if it has one. Only a step's own need be reported.
    pub fn leave(&mut self, activation: Handle, caller: Option<(Handle, SourceId)>) {
        let Some(step) = self.arming.step.filter(|_| self.arming.is_stepping_in(activation)) else { return };
        let is_passed_over = |source| self.arming.just_my_code && self.sources.get(source).is_library;
        let step = caller.map_or(Step::ANYWHERE, |(caller, source)| step.after_leaving(caller, is_passed_over(source)));
        self.rearm().step = Some(step);
    }

    /// Ends any step on a stack that has nothing more to run.
    pub fn give_up_step(&mut self, stack: Handle) {
        if self.arming.step.is_some_and(|step| step.stack.is_none_or(|own| own == stack)) {
            self.rearm().step = None;
        }
    }

    /// Leaves a stop unasked.
    pub(super) fn abandon_stop(&mut self) {
        let was_announced = self.is_announced();
        self.leave_stop(None);
        if was_announced {
            self.send(Message::RanOn(RanOn {}));
        }
    }

    pub(super) fn leave_stop(&mut self, resume: Option<&Resume>) {
        self.cancel(None);
        let Some(mut visit) = self.visit.take() else { return };
        // Unless the program is recorded, this travels with the next stop if that comes at once.
        self.fleetingly(|session| visit.withdraw(session.batch));
        if self.settings.runtime.records {
            self.flush();
        }
        self.rejections = if resume.is_some() { 0 } else { self.rejections };
        let arming = self.rearm();
        arming.is_stopped = false;
        arming.step = resume.and_then(|resume| visit.step(resume)).filter(|_| arming.is_attached);
        arming.just_my_code = resume.map_or(arming.just_my_code, |resume| resume.just_my_code);
    }

    /// Keeps what only a stop needs apart from a recording. The batch must be sent before more is added.
    fn fleetingly<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> T {
        let is_recorded = self.settings.runtime.records;
        if is_recorded {
            self.flush();
        }
        let Self { batch, sources, definitions, stacks, .. } = self;
        let outcome = work(&mut Session { batch, sources, definitions, stacks });
        if is_recorded {
            self.batch.mark_fleeting();
        }
        outcome
    }
}
