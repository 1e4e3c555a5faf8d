//! The life of one stop: showing it, turning the daemon's callbacks into requests, and answers into replies.

use std::{collections::VecDeque, ops::Range};

use stillframe_proto::{
    AssignCallback, Callback, ListCallback, ListVariablesResponse, Motion, PartGroup, Place, Reply,
    ResetSessionRequest, Resume, Stop, StopReason, Stopped, callback::Kind as Question, run_request::Kind as Message,
    step,
};

use super::showing::{Session, Showing, with_unique_names};
use crate::{Answer, Batch, Handle, Parts, Request, Slot, Sources, Stack, Step, text::LONGEST_COPY};

const GONE: &str = "that is not part of the present stop.";
const MOST_COMPLETIONS: usize = 1000;

pub(crate) struct Visit {
    why: Stop,
    /// The stack that stopped. `None` for a program that was found blocked.
    stack: Option<Handle>,
    is_recorded: bool,
    showing: Option<Showing>,
    /// The id, key and top activation of each stack.
    tops: Vec<(u64, Handle, Option<Handle>)>,
    /// The last is next. They come before any callback.
    duties: Vec<Duty>,
    callbacks: VecDeque<Callback>,
    asked: Option<Duty>,
}

/// Why a request is made.
enum Duty {
    Show,
    CaptureTop(u64),
    Jump(Resume),
    Answer(Callback),
    /// Counts the variables and fields, which come before the items in a listing of both.
    Count(u64, ListCallback),
    /// With those that are on the page, and how many there are.
    Finish(u64, ListCallback, ListVariablesResponse),
}

impl Visit {
    pub fn new(why: Stop, stack: Option<Handle>, is_recorded: bool) -> Self {
        let (showing, tops, callbacks, asked) = Default::default();
        Self { why, stack, is_recorded, showing, tops, duties: vec![Duty::Show], callbacks, asked }
    }

    pub fn is_announced(&self) -> bool {
        self.showing.is_some() && !self.duties.iter().chain(&self.asked).any(|it| matches!(it, Duty::CaptureTop(_)))
    }

    pub fn enqueue(&mut self, callback: Callback) {
        self.callbacks.push_back(callback);
    }

    /// Drops one callback, or all. Says whether the binding is working on one of those.
    pub fn cancel(&mut self, callback: Option<u64>) -> bool {
        let is_meant = |id: u64| callback.is_none_or(|it| it == id);
        self.callbacks.retain(|it| !is_meant(it.id));
        self.duties.retain(|duty| !duty.callback().is_some_and(is_meant));
        self.asked.take_if(|duty| duty.callback().is_some_and(is_meant)).is_some()
    }

    /// The session was emptied, and the stop with it.
    pub fn start_again(&mut self) {
        self.asked.take_if(|duty| duty.callback().is_none());
        (self.showing, self.duties) = (None, vec![Duty::Show]);
    }

    pub fn jump(&mut self, resume: Resume) {
        self.duties = vec![Duty::Jump(resume)];
    }

    /// The step that a debugger asks for as it ends the stop.
    pub fn step(&self, resume: &Resume) -> Option<Step> {
        let top = self.tops.iter().find(|(id, ..)| *id == resume.stack);
        match (resume.motion(), top) {
            (Motion::Continue | Motion::Unspecified, _) => None,
            (motion @ (Motion::Next | Motion::StepIn | Motion::StepOut), Some(&(_, key, activation @ Some(_)))) => {
                Some(Step { motion, stack: Some(key), activation })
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

    pub fn announcement(&self, captured: Vec<u64>) -> Message {
        let contexts = self.showing.iter().flat_map(|it| it.contexts.clone()).collect();
        Message::Stopped(Stopped { stop: Some(self.why.clone()), captured, contexts })
    }

    /// The next thing to ask, if there is one. A request that fails at once must be answered with that failure.
    pub fn next(&mut self, sources: &Sources) -> Option<Result<Request, String>> {
        let duty = self.duties.pop().or_else(|| self.callbacks.pop_front().map(Duty::of))?;
        let request = self.request(&duty, sources);
        self.asked = Some(duty);
        Some(request)
    }

    fn request(&self, duty: &Duty, sources: &Sources) -> Result<Request, String> {
        let activation = |frame| self.showing.as_ref().and_then(|it| it.activation(frame)).ok_or(GONE);
        let subject = |place: &Option<Place>| {
            self.showing.as_ref().zip(place.as_ref()).and_then(|(it, place)| it.subject(place, sources)).ok_or(GONE)
        };
        Ok(match duty {
            Duty::Show => Request::Stacks,
            Duty::CaptureTop(frame) => Request::TopVariables(activation(*frame)?),
            Duty::Jump(Resume { stack, statement, .. }) => {
                let top = self.tops.iter().find(|(id, ..)| id == stack && *id == self.why.stack);
                let frame = top.and_then(|top| top.2).ok_or("only the thread that stopped can jump.")?;
                let statement = statement.unwrap_or_default();
                Request::Jump { frame, line: statement.line, column: statement.column }
            }
            Duty::Count(_, list) => Request::Parts { of: subject(&list.place)?, named: true, start: 0, count: 0 },
            Duty::Finish(_, list, so_far) => {
                let Range { start, end } = items_of(list, so_far);
                Request::Parts { of: subject(&list.place)?, named: false, start, count: end - start }
            }
            Duty::Answer(Callback { frame, kind, .. }) => {
                let frame = (*frame != 0).then(|| activation(*frame)).transpose()?;
                match kind.clone() {
                    Some(Question::Capture(it)) => Request::Parts {
                        of: subject(&it.place)?,
                        named: it.named,
                        start: it.start,
                        count: it.count.into(),
                    },
                    Some(Question::Evaluate(it)) => {
                        Request::Evaluate { frame, purpose: it.purpose(), expression: it.expression }
                    }
                    Some(Question::Complete(it)) => Request::Complete { frame, text: it.text },
                    Some(Question::Assign(AssignCallback { place, value })) => {
                        let Place { expression, path, .. } = place.clone().unwrap_or_default();
                        let slot = match path.into_iter().next().and_then(|step| step.into) {
                            None => Slot::Expression(expression),
                            Some(step::Into::Member(name)) => Slot::Member(subject(&place)?, name),
                            Some(step::Into::Key(key)) => Slot::Entry(subject(&place)?, *key),
                            Some(step::Into::Index(it)) => {
                                let index = it.indices.first().and_then(|&index| index.try_into().ok());
                                Slot::Item(subject(&place)?, index.ok_or(GONE)?)
                            }
                            Some(step::Into::Symbol(_)) => return Err(GONE.into()),
                        };
                        Request::Assign { frame, slot, value }
                    }
                    Some(Question::List(_)) | None => return Err("this runtime does not know that question.".into()),
                }
            }
        })
    }

    /// Puts in the batch what an answer refers to, and returns what to send with that.
    pub fn answer(&mut self, answer: Result<Answer, String>, session: &mut Session) -> Option<Message> {
        match (self.asked.take()?, answer) {
            (Duty::Show, answer) => {
                self.show(if let Ok(Answer::Stacks(it)) = answer { it } else { Vec::new() }, session)
            }
            (Duty::CaptureTop(frame), Ok(Answer::Parts(parts))) => {
                self.showing.as_mut()?.capture(Place::frame(frame), 0, parts, session);
                Some(self.announcement(vec![frame]))
            }
            (Duty::CaptureTop(_), _) => Some(self.announcement(Vec::new())),
            (Duty::Jump(_), answer) => {
                let description = answer.err().map(|why| format!("The program stays where it was: {why}"));
                let (reason, description) = (StopReason::Goto.into(), description.unwrap_or_default());
                self.why = Stop { reason, description, ..Default::default() };
                self.withdraw(session.batch);
                self.duties = vec![Duty::Show];
                None
            }
            (duty, answer) => {
                let id = duty.callback()?;
                // An empty error would mean success.
                let failure = |why: String| Reply {
                    error: if why.is_empty() { "it failed.".into() } else { why },
                    ..Default::default()
                };
                let reply = answer
                    .and_then(|answer| self.reply(duty, answer, session))
                    .unwrap_or_else(|why| Some(failure(why)))?;
                Some(Message::Reply(Reply { id, ..reply }))
            }
        }
    }

    fn show(&mut self, stacks: Vec<Stack>, session: &mut Session) -> Option<Message> {
        let (mut showing, mut top) = (Showing::default(), None);
        let stopped = self.stack.or(stacks.first().map(|stack| stack.key));
        session.stacks.retain(|key| stacks.iter().any(|stack| stack.key == key), session.batch);
        self.tops.clear();
        for stack in &stacks {
            let id = session.stacks.ensure(stack.key, &stack.name, stack.is_main, session.batch);
            let frame = showing.stack(stack, id, session);
            self.tops.push((id, stack.key, stack.frames.last().map(|frame| frame.activation)));
            if Some(stack.key) == stopped {
                (self.why.stack, top) = (id, frame);
            }
        }
        self.showing = Some(showing);
        // Every debugger asks for these at once.
        self.duties.extend(top.filter(|_| !self.is_recorded).map(Duty::CaptureTop));
        self.duties.is_empty().then(|| self.announcement(Vec::new()))
    }

    /// `None` if there is more to ask first.
    fn reply(&mut self, duty: Duty, answer: Answer, session: &mut Session) -> Result<Option<Reply>, String> {
        let (showing, mut reply) = (self.showing.as_mut().ok_or(GONE)?, Reply::default());
        match (duty, answer) {
            (Duty::Count(id, list), Answer::Parts(Parts { named, length, .. })) => {
                let (count, indexed) = (named.len() as u64, length.unwrap_or(0));
                let wanted = if list.only() == PartGroup::Indexed { 0 } else { list.count as usize };
                let page = with_unique_names(named).into_iter().skip(list.start as usize).take(wanted).collect();
                let variables = showing.variables(page, Vec::new(), 0, session);
                let listing = ListVariablesResponse { variables, named: count, indexed, ..Default::default() };
                if !items_of(&list, &listing).is_empty() {
                    self.duties.push(Duty::Finish(id, list, listing));
                    return Ok(None);
                }
                reply.listing = Some(listing);
            }
            (Duty::Finish(_, list, mut listing), Answer::Parts(Parts { items, .. })) => {
                let start = items_of(&list, &listing).start;
                listing.variables.extend(showing.variables(Vec::new(), items, start, session));
                reply.listing = Some(listing);
            }
            (Duty::Answer(Callback { kind: Some(Question::Capture(it)), .. }), Answer::Parts(parts)) => {
                showing.capture(it.place.unwrap_or_default(), it.start, parts, session);
            }
            (_, Answer::Value(value)) => reply.value = value.map(|it| showing.value(it, LONGEST_COPY, session)),
            (_, Answer::Names(mut names)) => {
                names.sort();
                names.dedup();
                names.truncate(MOST_COMPLETIONS);
                reply.completions = names;
            }
            _ => return Err("the runtime gave the wrong kind of answer.".into()),
        }
        Ok(Some(reply))
    }
}

impl Duty {
    fn of(callback: Callback) -> Self {
        match callback.kind {
            Some(Question::List(list)) => Self::Count(callback.id, list),
            _ => Self::Answer(callback),
        }
    }

    fn callback(&self) -> Option<u64> {
        match self {
            Self::Answer(Callback { id, .. }) | Self::Count(id, _) | Self::Finish(id, ..) => Some(*id),
            Self::Show | Self::CaptureTop(_) | Self::Jump(_) => None,
        }
    }
}

/// The items that a page still has room for, after its variables and fields.
fn items_of(list: &ListCallback, so_far: &ListVariablesResponse) -> Range<u64> {
    let start = match list.only() {
        PartGroup::Named => return 0..0,
        PartGroup::Indexed => list.start,
        PartGroup::Unspecified => list.start.saturating_sub(so_far.named),
    };
    start..so_far.indexed.min(start.saturating_add(u64::from(list.count) - so_far.variables.len() as u64))
}
