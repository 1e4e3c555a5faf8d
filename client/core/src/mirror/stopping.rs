//! Deciding whether to stop, and staying stopped.
//!
//! Threads take turns to decide, and one that stops keeps its turn. So the others are held at the next statement that
//! they report.

use std::task::Poll;

use stillframe_proto::{Motion, RanOn, Resume, Stop, run_request::Kind as Message};

use super::Mirror;
use crate::{
    Answer, Arrival, Chore, Handle, Request, SourceId, Step, Verdict,
    stop::{Next, Session, Visit},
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
            self.end_cancellation();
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
        // No one would end a stop of a program that is already being ended.
        let is_unwinding = self.arming.must_terminate && !self.settings.does_chores;
        let can_stop = self.presence().can_stop() && self.is_open() && !is_unwinding;
        let arming = self.rearm();
        (arming.step, arming.is_pausing, arming.is_stopped) = (None, false, can_stop);
        self.visit = can_stop.then(|| Visit::new(why, stack, self.records()));
    }

    /// What to [`answer`](Self::answer) next, or `None` when the program is to run on.
    pub fn next_request(&mut self) -> Poll<Option<Request>> {
        self.end_cancellation();
        let can_show = self.receipts.is_settled() && self.contact.would_keep_stop();
        while let Some(visit) = &mut self.visit {
            match can_show.then(|| visit.next(&self.sources)).flatten() {
                Some(Next::Ask(request)) => return Poll::Ready(Some(request)),
                Some(Next::Send(message)) => self.send(message),
                Some(Next::Fail(why)) => self.answer(Err(why)),
                None => return Poll::Pending,
            }
        }
        Poll::Ready(None)
    }

    pub fn answer(&mut self, answer: Result<Answer, String>) {
        let Some(mut visit) = self.visit.take() else { return };
        let message = self.fleetingly(|session| visit.answer(answer, session));
        self.visit = Some(visit);
        self.end_showing(message);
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

    pub(super) fn resume(&mut self, resume: Resume) {
        if resume.motion() == Motion::Goto {
            self.cancel(None);
            self.visit.iter_mut().for_each(|visit| visit.jump(resume));
        } else if let Some(visit) = self.leave_stop() {
            self.receipts.rejections = 0;
            let arming = self.rearm();
            arming.step = visit.step(&resume).filter(|_| arming.is_attached);
            arming.just_my_code = resume.just_my_code;
        }
    }

    /// Leaves a stop unasked.
    pub(super) fn abandon_stop(&mut self) {
        if self.leave_stop().is_some_and(|visit| visit.was_announced()) {
            self.send(Message::RanOn(RanOn {}));
        }
    }

    /// Gives up one callback, or all.
    pub(super) fn cancel(&mut self, callback: Option<u64>) {
        if self.visit.as_mut().is_some_and(|visit| visit.cancel(callback)) {
            self.rearm().is_cancelled = true;
            self.chores.assign(Chore::Cancel);
        }
    }

    fn end_cancellation(&mut self) {
        if self.arming.is_cancelled {
            self.rearm().is_cancelled = false;
        }
    }

    fn leave_stop(&mut self) -> Option<Visit> {
        self.cancel(None);
        let mut visit = self.visit.take()?;
        // Unless the program is recorded, this travels with the next stop if that comes at once.
        self.fleetingly(|session| visit.withdraw(session.batch));
        self.end_showing(None);
        self.rearm().is_stopped = false;
        Some(visit)
    }

    /// Keeps what only a stop needs apart from a recording. `end_showing` must follow.
    fn fleetingly<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> T {
        if self.records() {
            self.flush();
        }
        let Self { batch, sources, definitions, stacks, .. } = self;
        work(&mut Session { batch, sources, definitions, stacks })
    }

    fn end_showing(&mut self, message: Option<Message>) {
        if self.records() {
            self.batch.mark_fleeting();
        }
        match message {
            Some(message) => self.send(message),
            None if self.records() => self.flush(),
            None => {}
        }
    }
}
