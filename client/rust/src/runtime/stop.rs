//! Putting the core's questions to an inspector: those of a breakpoint's trial, and those of a stop.

use std::{cell::RefCell, ops::Range, task::Poll};

use stillframe_core::{
    self as core, Answer, Handle, Part, Parts, Question, Request, Subject, Trial, Verdict, is_same_key,
};

use super::{
    Description, Inspector, Slot,
    link::Link,
    program::Program,
    recording::{Cause, Recording},
};
use crate::proto::{Purpose, Value};

/// A debugger has only one thread.
const THREAD: Handle = 0;
const GONE: &str = "that is no longer part of the stopped program";

/// Tries breakpoints in the scope of the statement that is about to run.
pub(super) fn try_out<I: Inspector>(mut trial: Trial, scope: Option<&I::Scope>, inspector: &mut I) -> Verdict {
    while let Some(question) = trial.question() {
        match question {
            Question::Holds(condition) => {
                let value = inspector.evaluate(scope, condition, Purpose::Watch);
                trial.holds(value.map(|value| value.is_some_and(|it| inspector.is_true(&it))));
            }
            Question::Show(expression) => {
                let value = inspector.evaluate(scope, expression, Purpose::Watch);
                trial.shows(value.map(|value| value.map(|it| inspector.describe(&it).text).unwrap_or_default()));
            }
        }
    }
    trial.verdict()
}

/// Answers until the program is to run on, which is at once if it has not stopped.
pub(super) fn serve<I: Inspector<Scope: Clone>>(
    link: &Link,
    program: &RefCell<Program<I::Scope>>,
    recording: Option<Recording<I::Scope>>,
    inspector: &mut I,
) {
    link.lock().take_turn(THREAD);
    let mut stopped = Stopped { link, program, recording, inspector, values: Vec::new() };
    while let Some(request) = stopped.next_request() {
        let answer = stopped.answer(request);
        link.lock().answer(answer);
    }
}

struct Stopped<'a, I: Inspector> {
    link: &'a Link,
    program: &'a RefCell<Program<I::Scope>>,
    recording: Option<Recording<'a, I::Scope>>,
    inspector: &'a mut I,
    /// A value's handle is its index.
    values: Vec<I::Value>,
}

/// An inspector that panics ends the stop too, as the handles go with it.
impl<I: Inspector> Drop for Stopped<'_, I> {
    fn drop(&mut self) {
        self.link.lock().end_turn(THREAD);
    }
}

/// What a subject stands for.
enum Owner<S> {
    Scope(S),
    Value(usize),
    /// The interpreter gave it no scope.
    Empty,
}

impl<I: Inspector<Scope: Clone>> Stopped<'_, I> {
    fn next_request(&self) -> Option<Request> {
        self.link.lock().wait(None, |mirror| match mirror.next_request() {
            Poll::Ready(request) => Some(request),
            Poll::Pending => None,
        })?
    }

    fn answer(&mut self, request: Request) -> Result<Answer, String> {
        match request {
            Request::Stacks => Ok(Answer::Stacks(self.stacks())),
            Request::TopVariables(frame) => self.parts(Subject::Frame(frame), true, 0..0).map(Answer::Parts),
            Request::Parts { of, named, start, count } => {
                self.parts(of, named, start..start.saturating_add(count)).map(Answer::Parts)
            }
            Request::Evaluate { frame, expression, purpose: Purpose::Clipboard } => {
                let value = self.evaluate(frame, &expression, Purpose::Watch)?;
                let whole = value.map(|value| self.inspector.describe(&value));
                Ok(Answer::Value(whole.map(|it| core::Description::new(it.type_name, it.text))))
            }
            Request::Evaluate { frame, expression, purpose } => {
                let value = self.evaluate(frame, &expression, purpose)?;
                Ok(Answer::Value(value.map(|value| self.describe(value))))
            }
            Request::Assign { frame, slot, value } => {
                let held = self.assign(frame, slot, &value)?;
                Ok(Answer::Value(Some(self.describe(held))))
            }
            Request::Complete { .. } | Request::Jump { .. } | Request::Edit { .. } => {
                Err("this runtime does not answer that".into())
            }
        }
    }

    fn stacks(&mut self) -> Vec<core::Stack> {
        self.values.clear();
        self.catch_up();
        let mut mirror = self.link.lock();
        self.program.borrow().stacks().map(|stack| stack.show(&mut mirror.sources)).collect()
    }

    fn parts(&mut self, of: Subject, named: bool, range: Range<u64>) -> Result<Parts, String> {
        match self.owner(of)? {
            Owner::Scope(scope) if named => {
                let variables = self.inspector.variables(&scope);
                Ok(Parts { named: self.describe_all(variables), ..Default::default() })
            }
            Owner::Scope(_) | Owner::Empty => Ok(Parts::default()),
            Owner::Value(owner) => {
                let length = self.inspector.describe(&self.values[owner]).length.map(|length| length as u64);
                let fields = if named { self.inspector.fields(&self.values[owner]) } else { Vec::new() };
                let [start, end] = [range.start, range.end].map(|index| index.min(length.unwrap_or(0)) as usize);
                Ok(Parts { named: self.describe_all(fields), items: self.items(owner, start..end), length })
            }
        }
    }

    fn items(&mut self, owner: usize, range: Range<usize>) -> Vec<Part> {
        if range.is_empty() {
            return Vec::new();
        }
        let items = self.inspector.items(&self.values[owner], range.clone());
        let (mut items, keys) = (self.describe_all(items), self.keys(owner));
        items.iter_mut().zip(keys.into_iter().skip(range.start)).for_each(|(item, key)| item.key = key);
        items
    }

    fn evaluate(&mut self, frame: Option<Handle>, text: &str, purpose: Purpose) -> Result<Option<I::Value>, String> {
        let scope = frame.and_then(|frame| self.scope_of(frame));
        let value = self.inspector.evaluate(scope.as_ref(), text, purpose);
        self.catch_up();
        value
    }

    fn assign(&mut self, frame: Option<Handle>, slot: core::Slot, text: &str) -> Result<I::Value, String> {
        let scope = frame.and_then(|frame| self.scope_of(frame));
        let owner = match slot {
            core::Slot::Expression(_) => Owner::Empty,
            core::Slot::Member(of, _) | core::Slot::Item(of, _) | core::Slot::Entry(of, _) => self.owner(of)?,
        };
        let value = self.evaluate(frame, text, Purpose::Watch)?.ok_or_else(|| format!("`{text}` has no value"))?;
        let slot = match (&slot, &owner) {
            (core::Slot::Expression(expression), _) => Slot::Expression(scope.as_ref(), expression),
            (core::Slot::Member(_, name), Owner::Scope(scope)) => Slot::Variable(scope, name),
            (core::Slot::Member(_, name), &Owner::Value(owner)) => Slot::Field(&self.values[owner], name),
            (&core::Slot::Item(_, index), &Owner::Value(owner)) => Slot::Item(&self.values[owner], index as usize),
            (core::Slot::Entry(_, wanted), &Owner::Value(owner)) => {
                let position = self.keys(owner).iter().position(|key| key.iter().any(|it| is_same_key(it, wanted)));
                Slot::Item(&self.values[owner], position.ok_or(GONE)?)
            }
            _ => return Err(GONE.into()),
        };
        let held = self.inspector.assign(slot, value);
        self.catch_up();
        held
    }

    /// Records what the program's code may have done for a debugger.
    fn catch_up(&mut self) {
        if let Some(recording) = &self.recording {
            recording.catch_up(Cause::Sighting, self.inspector);
        }
    }

    fn owner(&mut self, subject: Subject) -> Result<Owner<I::Scope>, &'static str> {
        let scope = match subject {
            Subject::Frame(frame) => self.scope_of(frame),
            Subject::Module(source) => self.program.borrow().modules.by_source.get(&source).cloned(),
            Subject::Closure(_) | Subject::Globals => None,
            Subject::Value(handle) => return Ok(Owner::Value(handle as usize)),
            Subject::Recorded(id) => {
                let value = self.recording.as_ref().and_then(|it| it.find(id, self.inspector)).ok_or(GONE)?;
                return Ok(Owner::Value(self.keep(value)));
            }
        };
        Ok(scope.map_or(Owner::Empty, Owner::Scope))
    }

    fn scope_of(&self, frame: Handle) -> Option<I::Scope> {
        self.program.borrow().activations().find(|it| it.handle == frame)?.scope().cloned()
    }

    fn keys(&mut self, map: usize) -> Vec<Option<Value>> {
        self.recording.as_ref().map(|it| it.keys(&self.values[map], self.inspector)).unwrap_or_default()
    }

    fn describe_all(&mut self, parts: Vec<(String, I::Value)>) -> Vec<Part> {
        parts.into_iter().map(|(name, value)| Part::new(name, self.describe(value))).collect()
    }

    fn describe(&mut self, value: I::Value) -> core::Description {
        let recorded = self.recording.as_ref().and_then(|it| it.id_of(&value, self.inspector));
        let description = self.inspector.describe(&value).clipped();
        let handle = (description.expands() || recorded.is_some()).then(|| self.keep(value) as Handle);
        let Description { type_name, text, length, .. } = description;
        core::Description { type_name, text, handle, length: length.map(|it| it as u64), recorded, callable: None }
    }

    fn keep(&mut self, value: I::Value) -> usize {
        self.values.push(value);
        self.values.len() - 1
    }
}
