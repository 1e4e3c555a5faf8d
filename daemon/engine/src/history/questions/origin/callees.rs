//! Which of the frames that ran above a statement was the call that one of its terms made.

use super::{Held, sources::Inquiry};
use crate::{
    Result,
    history::{
        Summary,
        commit::{Mark, Stride},
    },
    model::*,
    state::Effect,
};

/// The body of a loop may call the same procedure as its head.
const MOST_OTHER_CALLS: usize = 100;

/// What a call's first operand comes to.
pub(super) enum Callee<'r> {
    /// A procedure that has a source, and whether it is bound to a receiver.
    Procedure(SymbolId, bool),
    /// Anything else, which goes by its last name.
    Other(&'r str, Option<Value>),
}

impl Callee<'_> {
    pub fn runs(&self, procedure: &Symbol) -> bool {
        match self {
            Self::Procedure(id, _) => *id == procedure.id,
            Self::Other(own, _) => {
                // A private name may have its class's before it.
                let name = name::without_repeat(&procedure.name);
                *own == name || name.starts_with("__") && own.ends_with(name)
            }
        }
    }
}

impl Inquiry<'_, '_> {
    pub(super) fn callee<'r>(&mut self, reads: &'r Reads, call: &Term) -> Result<Callee<'r>> {
        let term = reads.first_operand(call);
        let (value, present) = (self.value(term)?, self.reader.past.present);
        let has_source = |id| present.symbols.get(id).and_then(|it| present.symbols.get(it.module)?.source()).is_some();
        Ok(match value.as_ref().map(Value::meaning) {
            Some(Value::Callable(it)) if has_source(it.procedure) => {
                Callee::Procedure(it.procedure, it.context.is_some())
            }
            _ => {
                let field = reads.operands(term).next().and_then(|(label, _)| label.strip_prefix('.'));
                let is_built_in = field.is_some() && self.is_collection(reads.first_operand(term))?;
                Callee::Other(if is_built_in { "" } else { field.unwrap_or(&term.text) }, value)
            }
        })
    }

    /// The methods of one have no frames, whatever else has their names.
    fn is_collection(&mut self, term: &Term) -> Result<bool> {
        let Some(id) = self.value(term)?.and_then(|it| it.as_object()) else { return Ok(false) };
        let state = self.reader.state(self.statement.start_of(term))?;
        Ok(state.heap.get(id).is_some_and(|it| it.length().is_some()))
    }

    pub(super) fn calls_recorded_code(&mut self, reads: &Reads, call: &Term) -> Result<bool> {
        let (callee, present) = (self.callee(reads, call)?, self.reader.past.present);
        let module = |id| present.symbols.get(present.symbols.get(id)?.module);
        Ok(matches!(callee, Callee::Procedure(id, _) if module(id).is_some_and(|it| !it.is(Modifiers::LIBRARY))))
    }

    /// The frames that may be a call's, each with the mark before it returned or yielded.
    pub(super) fn returns_of(&mut self, reads: &Reads, call: &Term) -> Result<Vec<(FrameId, Mark)>> {
        let callee = self.callee(reads, call)?;
        let returns = self.returns_at(call.line, |frame| callee.runs(&frame.procedure))?;
        // Calls that look alike are made in the order of their terms.
        let text = &reads.first_operand(call).text;
        let is_alike =
            |it: &&Term| it.kind == TermKind::Call && it.line == call.line && reads.first_operand(it).text == *text;
        let alike = Vec::from_iter(reads.terms.iter().filter(is_alike));
        let rank = alike.iter().position(|it| std::ptr::eq(*it, call)).filter(|_| alike.len() == returns.len());
        Ok(rank.map_or_else(|| returns.clone(), |rank| vec![returns[rank]]))
    }

    /// Those of the last run of a line that had any, oldest first. One that has yielded more than once counts once.
    fn returns_at(&mut self, line: u32, is_it: impl Fn(&Frame) -> bool) -> Result<Vec<(FrameId, Mark)>> {
        let mut found = Vec::<(FrameId, Mark)>::new();
        for run in self.statement.runs.iter().filter(|it| it.line == line) {
            for &(id, mark) in &run.returns {
                if found.iter().all(|it| it.0 != id) && is_it(self.reader.state(mark)?.frame(id)?) {
                    found.insert(0, (id, mark));
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        Ok(found)
    }

    /// The result of the procedure that stands for a field, as a property's does.
    pub(super) fn getter_result(&mut self, term: &Term, label: Option<&str>) -> Result<Option<Held>> {
        let Some(field) = label.and_then(|it| it.strip_prefix('.')) else { return Ok(None) };
        match self.returns_at(term.line, |it| name::without_repeat(&it.procedure.name) == field)?[..] {
            [(frame, mark)] => self.result(term, frame, mark),
            _ => Ok(None),
        }
    }

    /// An instance has no items but those that its methods give.
    pub(super) fn returns_from_methods_of(&mut self, owner: &Held, line: u32) -> Result<Vec<(FrameId, Mark)>> {
        let state = self.reader.state(owner.mark)?;
        let (object, profile) = (owner.value.as_object().and_then(|it| state.heap.get(it)), state.profile);
        if !object.is_some_and(|it| matches!(it.contents(), Contents::Instance)) {
            return Ok(Vec::new());
        }
        self.returns_at(line, |frame| {
            let receiver = frame.reads().and_then(|reads| frame.locals.named(reads.parameters.first()?, profile));
            receiver.and_then(Local::value) == Some(&owner.value)
        })
    }

    /// The frame that has just yielded, if a value is its generator, whose words then name it.
    pub(super) fn yielder(&mut self, generator: &Held) -> Result<Option<(FrameId, Mark)>> {
        let Some(&(id, mark)) = self.statement.runs.first().and_then(|run| run.returns.first()) else {
            return Ok(None);
        };
        let state = self.reader.state(mark)?;
        let (frame, object) = (state.frame(id)?, generator.value.as_object().and_then(|it| state.heap.get(it)));
        if frame.result().is_some()
            || object.is_some_and(|it| it.length().is_some())
            || generator.value.bare_text().is_some()
        {
            return Ok(None);
        }
        let words = state.spell(&generator.value, 200).map(|it| it.text).unwrap_or_default();
        let is_named = words.split([' ', '.']).any(|word| word == name::without_repeat(&frame.procedure.name));
        Ok(is_named.then_some((id, mark)))
    }

    /// The call in the head of a loop, which was made only on the way in.
    pub(super) fn return_to_loop(&mut self, reads: &Reads, call: &Term) -> Result<Option<(FrameId, Mark)>> {
        let Callee::Procedure(procedure, _) = self.callee(reads, call)? else { return Ok(None) };
        let (past, caller) = (self.reader.past, self.statement.frame);
        let calls_it = |it: &Summary| it.has_born(caller.0) || it.calls.iter().any(|(called, _)| *called == procedure);
        let is_it = |frame: &Frame| frame.procedure.id == procedure && frame.caller == Some(caller);
        let push = |stride: Stride| {
            stride.effects.iter().find_map(|effect| match effect {
                Effect::Frame(id, Some(frame)) if is_it(frame) || *id == caller => Some((*id, stride.from)),
                _ => None,
            })
        };
        let mut walk = past.earlier(self.statement.end);
        for _ in 0..MOST_OTHER_CALLS {
            let Some((id, before)) = walk.find(calls_it, push)?.filter(|it| it.0 != caller) else { break };
            if self.reader.state(before)?.frame(caller)?.location.line == call.line {
                let end = |stride: Stride| stride.removed().any(|it| it.0 == id).then_some((id, stride.from));
                let found = past.later(before).find(|it| it.has_born(id.0) || it.events.ended.contains(&id), end)?;
                return Ok(found.filter(|(_, end)| *end < self.statement.end));
            }
        }
        Ok(None)
    }
}
