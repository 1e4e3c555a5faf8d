//! Which of a call's operands a parameter was given.

use stillframe_expr::Scalar;

use super::{Hunt, Next, Reason, Root, callees::Callee, keys::Key, sources::Inquiry};
use crate::{Result, history::commit::Mark, model::*};

/// What tells the arguments of a call apart.
enum Parameter {
    /// Its position among the callee's parameters, if it has one, and its name.
    Named(Option<usize>, String),
    /// One of those that are left over.
    Position(usize),
}

impl Hunt<'_> {
    /// `before` is the mark before the callee began, and `given` one at which it has the argument.
    pub(super) fn explain_argument(
        &mut self,
        caller: Option<FrameId>,
        before: Mark,
        (callee, given): (FrameId, Mark),
        name: &str,
        mut path: Vec<Key>,
    ) -> Result<Next> {
        let no_reads = Ok(Next::End(Reason::NoReads, Vec::new()));
        let state = self.reader.state(given)?;
        let (callee, caller) = (state.frame(callee)?.clone(), caller.and_then(|id| Some((id, state.frame(id).ok()?))));
        let Some(((caller, frame), own)) = caller.zip(callee.reads()) else { return no_reads };
        let Some((reads, line)) = frame.reads().cloned().zip(Some(frame.location.line)) else { return no_reads };
        let receiver = own.parameters.first().and_then(|it| callee.locals.named(it, state.profile)?.value()).cloned();
        let class = receiver.as_ref().and_then(Value::as_object).and_then(|it| state.heap.get(it)).map(|it| it.symbol);

        let position = own.parameters.iter().position(|it| it == name);
        let mut parameters = vec![(Parameter::Named(position, name.into()), path.clone())];
        if position.is_none() && !path.is_empty() {
            // It may gather the arguments that no other parameter takes.
            let key = path.remove(0);
            let left_over = match (&key, key.as_index()) {
                (_, Some(index)) => Some(Parameter::Position(own.parameters.len() + index as usize)),
                (Key::Value(key), _) => key.bare_text().map(|name| Parameter::Named(None, name.into())),
                _ => None,
            };
            parameters.extend(left_over.map(|it| (it, path)));
        }

        let is_call = |(_, it): &(u32, &Term)| it.kind == TermKind::Call && it.line == line;
        let calls = Vec::from_iter((0..).zip(&reads.terms).filter(is_call));
        let all = Vec::from_iter(calls.iter().map(|(index, _)| (*index, Vec::new())));
        let Some(mut inquiry) = self.inquire(caller, before, &all)? else { return no_reads };
        let (mut roots, mut is_called) = (Vec::new(), false);
        for (index, call) in calls {
            let target = inquiry.callee(&reads, call)?;
            let is_constructor = matches!(&target, Callee::Other(_, Some(it)) if Some(it.meaning()) == class.map(Value::Symbol).as_ref());
            let is_receiver = matches!(&target, Callee::Other(_, it @ Some(_)) if *it == receiver);
            if !(target.runs(&callee.procedure) || own.takes_receiver && (is_constructor || is_receiver)) {
                continue;
            }
            is_called = true;
            let is_bound = matches!(target, Callee::Procedure(_, true)) || is_constructor || is_receiver;
            let skipped =
                usize::from(is_bound || own.takes_receiver && !inquiry.lists(&reads, call, receiver.as_ref())?);
            for (parameter, path) in &parameters {
                match parameter {
                    Parameter::Named(Some(0), _) if skipped == 1 => {
                        let owner =
                            reads.first_operand(call).operands.first().filter(|_| !is_constructor && !is_receiver);
                        let other = if is_receiver { call.operands.first().map_or(index, |it| it.1) } else { index };
                        roots.push((owner.map_or(other, |it| it.1), path.clone()));
                    }
                    _ => roots.extend(operands_for(call, parameter, skipped, path)),
                }
            }
        }
        // An argument that is only looked for in a list or a map of them may be absent too.
        let is_spread = roots.iter().all(|(_, own)| parameters.iter().all(|(_, path)| own.len() > path.len()));
        if is_called && is_spread && !inquiry.may_give(&roots)? {
            return Ok(Next::End(Reason::Default, Vec::new()));
        }
        inquiry.conclude(&roots)
    }
}

impl Inquiry<'_, '_> {
    /// Whether a call gives a method its receiver as its first argument, as one through the class does.
    fn lists(&mut self, reads: &Reads, call: &Term, receiver: Option<&Value>) -> Result<bool> {
        let first = reads.operands(call).nth(1);
        Ok(match first {
            Some(("", term)) => receiver.is_some() && self.value(term)?.as_ref() == receiver,
            Some(("*", _)) => reads.first_operand(call).operands.is_empty(),
            _ => false,
        })
    }
}

/// `skipped` is how many parameters take no argument of the call's.
fn operands_for(call: &Term, parameter: &Parameter, skipped: usize, path: &[Key]) -> Vec<Root> {
    let (position, name) = match parameter {
        Parameter::Named(position, name) => (*position, Some(name.as_str())),
        Parameter::Position(position) => (Some(*position), None),
    };
    let within = |key| [&[key], path].concat();
    let (position, mut passed, mut roots) = (position.and_then(|it| it.checked_sub(skipped)), Some(0), Vec::new());
    for (label, term) in call.operands.iter().skip(1) {
        let rest = position.and_then(|position| position.checked_sub(passed.unwrap_or(0)));
        match (label.as_str(), rest, passed) {
            ("", Some(0), Some(_)) => return vec![(*term, path.into())],
            ("", _, Some(count)) => passed = Some(count + 1),
            // After a list of arguments, positions are no longer known.
            ("", Some(_), None) => roots.push((*term, path.into())),
            ("*", Some(rest), _) => {
                roots.push((*term, within(if passed.is_some() { Key::index(rest as i64) } else { Key::AnyItem })));
                passed = None;
            }
            ("**", ..) => {
                roots.extend(name.map(|name| (*term, within(Key::Value(Scalar::String(name.into()).into())))))
            }
            (label, ..) if Some(label) == name => return vec![(*term, path.into())],
            _ => {}
        }
    }
    roots
}
