//! The life of one stop: showing it, announcing it, and answering callbacks until it ends.

use std::collections::VecDeque;

use foldhash::HashSet;
use stillframe_proto::{
    Callback, FrameContext, ListCallback, Motion, Place, ResetSessionRequest, Resume, Stop, StopReason, Stopped,
    run_request::Kind as Message,
};

use super::{
    callback::Inquiry,
    listing::Listing,
    showing::{GONE, Session, Showing},
};
use crate::{Answer, Batch, Handle, Parts, Request, Sources, Stack, Step};

/// As many as the daemon passes on with a stop.
const GLANCED_VARIABLES: u32 = 100;

pub(crate) struct Visit {
    why: Stop,
    /// The stack that stopped. `None` for a program that was found blocked.
    stack: Option<Handle>,
    is_recorded: bool,
    was_announced: bool,
    showing: Option<Showing>,
    tops: Vec<Top>,
    /// It comes before any callback.
    duty: Option<Duty>,
    inquiries: VecDeque<Inquiry>,
    /// What the binding is working on.
    asked: Option<Asked>,
}

/// What a visit needs next.
pub(crate) enum Next {
    Ask(Request),
    Send(Message),
    /// A request cannot be made, and must be answered with this failure.
    Fail(String),
}

/// Where a step on a stack begins.
struct Top {
    id: u64,
    stack: Handle,
    activation: Handle,
}

/// What is left to do before the daemon knows of the stop.
#[derive(Clone, Copy)]
enum Duty {
    Jump(Resume),
    Show,
    /// Every debugger asks for this frame's variables at once.
    Glance(u64),
    Announce,
}

enum Asked {
    Duty(Duty),
    Inquiry(Box<Inquiry>),
}

impl Visit {
    pub fn new(why: Stop, stack: Option<Handle>, is_recorded: bool) -> Self {
        let (was_announced, showing, tops, inquiries, asked) = Default::default();
        Self { why, stack, is_recorded, was_announced, showing, tops, duty: Some(Duty::Show), inquiries, asked }
    }

    pub fn was_announced(&self) -> bool {
        self.was_announced
    }

    pub fn enqueue(&mut self, callback: Callback) {
        self.inquiries.push_back(Inquiry::new(callback));
    }

    /// Drops one callback, or all. Says whether the binding is working on one of those.
    pub fn cancel(&mut self, callback: Option<u64>) -> bool {
        let is_meant = |inquiry: &Inquiry| callback.is_none_or(|id| id == inquiry.id());
        self.inquiries.retain(|inquiry| !is_meant(inquiry));
        self.asked.take_if(|asked| matches!(asked, Asked::Inquiry(inquiry) if is_meant(inquiry))).is_some()
    }

    /// Another daemon has the session, without the values that were shown with the stop.
    pub fn announce_again(&mut self) {
        match self.asked {
            Some(Asked::Duty(Duty::Jump(_))) => {}
            Some(Asked::Duty(duty)) => (self.duty, self.asked) = (Some(duty), None),
            _ => self.duty = self.duty.or(Some(Duty::Announce)),
        }
    }

    /// The session was emptied, and the stop with it. A jump shows it again by itself.
    pub fn start_again(&mut self) {
        self.showing = None;
        self.asked.take_if(|asked| matches!(asked, Asked::Duty(Duty::Show | Duty::Glance(_))));
        if !matches!(self.duty, Some(Duty::Jump(_))) {
            self.duty = Some(Duty::Show);
        }
    }

    pub fn jump(&mut self, resume: Resume) {
        self.duty = Some(Duty::Jump(resume));
    }

    /// The step that a debugger asks for as it ends the stop.
    pub fn step(&self, resume: &Resume) -> Option<Step> {
        match (resume.motion(), self.top(resume.stack)) {
            (Motion::Continue | Motion::Unspecified, _) => None,
            (motion @ (Motion::Next | Motion::StepIn | Motion::StepOut), Some(top)) => {
                // A coroutine that runs is shown on its thread too, which comes first and is where it arrives.
                let top = self.tops.iter().find(|it| it.activation == top.activation).unwrap_or(top);
                Some(Step { motion, stack: Some(top.stack), activation: Some(top.activation) })
            }
            _ => Some(Step::ANYWHERE),
        }
    }

    /// Removes what will not stay true.
    pub fn withdraw(&mut self, batch: &mut Batch) {
        match self.showing.take() {
            Some(showing) if self.is_recorded => showing.withdraw(batch),
            Some(_) => batch.add(ResetSessionRequest { keep_stacks: true, ..Default::default() }),
            None => {}
        }
    }

    /// `None` while there is nothing to do.
    pub fn next(&mut self, sources: &Sources) -> Option<Next> {
        let showing = self.showing.as_ref().ok_or(GONE);
        let (request, asked) = match self.duty.take() {
            Some(Duty::Announce) => return Some(Next::Send(self.announce())),
            Some(duty @ Duty::Jump(resume)) => (self.request_jump(resume), Asked::Duty(duty)),
            Some(duty @ Duty::Show) => (Ok(Request::Stacks), Asked::Duty(duty)),
            Some(duty @ Duty::Glance(frame)) => {
                (showing.and_then(|it| it.activation(frame)).map(Request::TopVariables), Asked::Duty(duty))
            }
            None => {
                let inquiry = self.inquiries.pop_front()?;
                (showing.and_then(|it| inquiry.request(it, sources)), Asked::Inquiry(inquiry.into()))
            }
        };
        self.asked = Some(asked);
        Some(request.map_or_else(|why| Next::Fail(why.into()), Next::Ask))
    }

    /// Puts in the batch what an answer refers to, and returns what to send with that.
    pub fn answer(&mut self, answer: Result<Answer, String>, session: &mut Session) -> Option<Message> {
        match (self.asked.take()?, answer) {
            (Asked::Inquiry(inquiry), answer) => return self.reply(*inquiry, answer, session),
            (Asked::Duty(Duty::Jump(_)), answer) => self.land(answer.err(), session.batch),
            (Asked::Duty(Duty::Show), Ok(Answer::Stacks(stacks))) => self.show(&stacks, session),
            (Asked::Duty(Duty::Show), _) => self.show(&[], session),
            (Asked::Duty(Duty::Glance(frame)), Ok(Answer::Parts(parts))) => return self.glance(frame, parts, session),
            (Asked::Duty(Duty::Glance(_) | Duty::Announce), _) => {}
        }
        self.duty.is_none().then(|| self.announce())
    }

    fn top(&self, stack: u64) -> Option<&Top> {
        self.tops.iter().find(|top| top.id == stack)
    }

    fn request_jump(&self, Resume { stack, statement, .. }: Resume) -> Result<Request, &'static str> {
        let top = self.top(stack).filter(|_| stack == self.why.stack);
        let frame = top.ok_or("only the thread that stopped can jump.")?.activation;
        let statement = statement.unwrap_or_default();
        Ok(Request::Jump { frame, line: statement.line, column: statement.column })
    }

    /// Whether or not a jump has worked, a new stop follows it.
    fn land(&mut self, failure: Option<String>, batch: &mut Batch) {
        let description = failure.map(|why| format!("The program stays where it was: {why}")).unwrap_or_default();
        self.why = Stop { reason: StopReason::Goto.into(), description, ..Default::default() };
        self.withdraw(batch);
        self.duty = Some(Duty::Show);
    }

    fn show(&mut self, stacks: &[Stack], session: &mut Session) {
        let keys = HashSet::from_iter(stacks.iter().map(|stack| stack.key));
        session.stacks.retain(|key| keys.contains(&key), session.batch);
        let stopped = self.stack.or(stacks.first().map(|stack| stack.key));
        let showing = self.showing.insert(Showing::default());
        self.tops.clear();
        for stack in stacks {
            let id = session.stacks.ensure(stack.key, &stack.name, stack.is_main, session.batch);
            let frame = showing.stack(stack, id, session);
            self.tops.extend(stack.frames.last().map(|top| Top { id, stack: stack.key, activation: top.activation }));
            if Some(stack.key) == stopped {
                self.why.stack = id;
                self.duty = self.duty.or(frame.map(Duty::Glance));
            }
        }
    }

    fn glance(&mut self, frame: u64, parts: Parts, session: &mut Session) -> Option<Message> {
        let showing = self.showing.as_mut()?;
        let mut stopped = Stopped { contexts: showing.contexts.clone(), ..Default::default() };
        if self.is_recorded {
            let first_page = ListCallback { count: GLANCED_VARIABLES, ..Default::default() };
            let around = stopped.contexts.extract_if(.., |context| context.frame == frame).next();
            let locals = Listing::new(first_page).add(parts, showing, session);
            stopped.contexts.push(FrameContext { frame, locals, ..around.unwrap_or_default() });
        } else {
            showing.capture(Place::frame(frame), 0, parts, session);
            stopped.captured.push(frame);
        }
        Some(self.announce_with(stopped))
    }

    fn announce(&mut self) -> Message {
        let contexts = self.showing.iter().flat_map(|showing| showing.contexts.clone()).collect();
        self.announce_with(Stopped { contexts, ..Default::default() })
    }

    fn announce_with(&mut self, stopped: Stopped) -> Message {
        self.was_announced = true;
        Message::Stopped(Stopped { stop: Some(self.why.clone()), ..stopped })
    }

    fn reply(
        &mut self,
        mut inquiry: Inquiry,
        answer: Result<Answer, String>,
        session: &mut Session,
    ) -> Option<Message> {
        let reply = match (answer, &mut self.showing) {
            (Ok(answer), Some(showing)) => inquiry.reply(answer, showing, session),
            (Ok(_), None) => Some(inquiry.failure(GONE.into())),
            (Err(why), _) => Some(inquiry.failure(why)),
        };
        if reply.is_none() {
            self.inquiries.push_front(inquiry);
        }
        reply.map(Message::Reply)
    }
}
