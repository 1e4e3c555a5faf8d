//! Which of a call's operands a parameter was given.

use stillframe_expr::Scalar;

use super::{Hunt, Next, Reason, Root, callees::Callee, keys::Key, sources::Inquiry};
use crate::{Result, history::commit::Mark, model::*, state::State};

/// What the callee has the value in.
enum Parameter<'a> {
    /// It may be given by either.
    One { position: Option<usize>, name: Option<&'a str> },
    /// All the arguments that are left over, which the call puts together.
    Gatherer,
}

/// The frame that was called, as far as the calls of its caller's line are told apart by it.
struct Called<'a> {
    procedure: &'a Symbol,
    takes_receiver: bool,
    /// Its first argument, with that object's class.
    first: Option<&'a Value>,
    class: Option<&'a Symbol>,
}

/// Where a call has its callee's first argument from.
#[derive(Clone, Copy, PartialEq)]
enum First {
    Listed,
    /// It is the object whose method is called.
    Owner,
    /// It is itself called.
    Callee,
    /// The call makes it.
    New,
}

impl Hunt<'_> {
    /// `before` is the mark before the callee began, and `given` one at which it has the argument.
    pub(super) fn explain_argument(
        &mut self,
        (callee, before, given): (FrameId, Mark, Mark),
        name: &str,
        path: &[Key],
    ) -> Result<Next> {
        let no_reads = Ok(Next::End(Reason::NoReads, Vec::new()));
        let state = self.reader.state(given)?.clone();
        let callee = state.frame(callee)?;
        let caller = callee.caller.and_then(|id| Some((id, state.frame(id).ok()?)));
        let (Some(own), Some((id, caller))) = (callee.reads(), caller) else { return no_reads };
        let Some(reads) = caller.reads() else { return no_reads };
        let (called, (parameter, path)) = (Called::new(callee, own, &state), Parameter::of(own, name, path));

        let is_here = |(_, it): &(u32, &Term)| it.kind == TermKind::Call && it.line == caller.location.line;
        let calls = Vec::from_iter((0..).zip(&reads.terms).filter(is_here));
        let all = Vec::from_iter(calls.iter().map(|(index, _)| (*index, Vec::new())));
        let Some(mut inquiry) = self.inquire(id, before, &all)? else { return no_reads };
        let (mut candidates, mut roots, mut may_be_absent) = (Vec::new(), Vec::new(), false);
        for (index, call) in calls {
            candidates.extend(inquiry.first_argument(reads, call, &called)?.map(|first| (index, call, first)));
        }
        // In `Box().put(n)`, it is the call that names the procedure.
        let names_it = |it: &(_, _, First)| matches!(it.2, First::Listed | First::Owner);
        if candidates.iter().any(names_it) {
            candidates.retain(names_it);
        }
        for (index, call, first) in candidates {
            let operand = |of: &Term| of.operands.first().map(|it| (it.1, path.to_vec()));
            match (&parameter, first) {
                (Parameter::Gatherer, _) | (Parameter::One { position: Some(0), .. }, First::New) => {
                    roots.push((index, Vec::new()))
                }
                (Parameter::One { position: Some(0), .. }, First::Callee) => roots.extend(operand(call)),
                (Parameter::One { position: Some(0), .. }, First::Owner) => {
                    roots.extend(operand(reads.first_operand(call)))
                }
                (&Parameter::One { position, name }, _) => {
                    let position = position.and_then(|it| it.checked_sub(usize::from(first != First::Listed)));
                    let found = operands_for(call, position, name, path);
                    // It may only be looked for in a list or a map of arguments.
                    may_be_absent |=
                        found.iter().all(|(_, own)| own.len() > path.len()) && !inquiry.may_give(&found)?;
                    roots.extend(found);
                }
            }
        }
        if may_be_absent && !inquiry.may_give(&roots)? {
            return Ok(Next::End(Reason::Default, Vec::new()));
        }
        // One call may give the very value that another leaves to the default.
        inquiry.conclude(&roots, may_be_absent)
    }
}

impl<'a> Parameter<'a> {
    /// Also gives the part of it that the value is.
    fn of(reads: &Reads, name: &'a str, path: &'a [Key]) -> (Self, &'a [Key]) {
        let after_the_named = |key: &Key| reads.parameters.len().checked_add(key.as_index()?.try_into().ok()?);
        match path {
            _ if reads.gatherers.iter().all(|it| it != name) => {
                (Self::One { position: reads.parameters.iter().position(|it| it == name), name: Some(name) }, path)
            }
            [key @ Key::Value(value), rest @ ..] => {
                (Self::One { position: after_the_named(key), name: value.bare_text() }, rest)
            }
            _ => (Self::Gatherer, path),
        }
    }
}

impl<'a> Called<'a> {
    fn new(frame: &'a Frame, reads: &Reads, state: &'a State) -> Self {
        let first = reads.parameters.first().and_then(|it| frame.locals.named(it, state.profile)?.value());
        let class = first.and_then(|it| state.symbols.get(state.heap.get(it.as_object()?)?.symbol));
        Self { procedure: &frame.procedure, takes_receiver: reads.takes_receiver, first, class: class.map(|it| &**it) }
    }
}

impl Inquiry<'_, '_> {
    /// `None` if the call is of something else.
    fn first_argument(&mut self, reads: &Reads, call: &Term, called: &Called) -> Result<Option<First>> {
        let callee = self.callee(reads, call)?;
        let is_class = |name: &str, value: &Option<Value>| {
            let is_named = |class: &Symbol| name == name::without_repeat(&class.name);
            called
                .class
                .is_some_and(|it| is_named(it) || value.as_ref().map(Value::meaning) == Some(&Value::Symbol(it.id)))
        };
        Ok(match &callee {
            Callee::Procedure(_, true) if callee.runs(called.procedure) => Some(First::Owner),
            _ if callee.runs(called.procedure) => {
                let is_listed = !called.takes_receiver || self.lists(reads, call, called.first)?;
                Some(if is_listed { First::Listed } else { First::Owner })
            }
            _ if !called.takes_receiver => None,
            Callee::Other(_, Some(value)) if Some(value) == called.first => Some(First::Callee),
            Callee::Other(name, value) if is_class(name, value) => Some(First::New),
            _ => None,
        })
    }

    /// Whether a call gives a method its receiver as its first argument, as one through the class does.
    fn lists(&mut self, reads: &Reads, call: &Term, receiver: Option<&Value>) -> Result<bool> {
        Ok(match reads.operands(call).nth(1) {
            Some(("", term)) => receiver.is_some() && self.value(term)?.as_ref() == receiver,
            Some(("*", _)) => reads.first_operand(call).operands.is_empty(),
            _ => false,
        })
    }
}

/// The position is among the call's own arguments.
fn operands_for(call: &Term, position: Option<usize>, name: Option<&str>, path: &[Key]) -> Vec<Root> {
    let within = |key| [&[key], path].concat();
    // After a list of arguments, positions are no longer known.
    let (mut passed, mut is_counted, mut roots) = (0, true, Vec::new());
    for (label, term) in call.operands.iter().skip(1) {
        match (label.as_str(), position.and_then(|position| position.checked_sub(passed))) {
            ("", Some(0)) if is_counted => return vec![(*term, path.into())],
            ("", _) if is_counted => passed += 1,
            ("", Some(_)) => roots.push((*term, path.into())),
            ("*", Some(left)) => {
                roots.push((*term, within(if is_counted { Key::index(left as i64) } else { Key::AnyItem })));
                is_counted = false;
            }
            ("**", _) => roots.extend(name.map(|name| (*term, within(Key::Value(Scalar::String(name.into()).into()))))),
            (label, _) if Some(label) == name => return vec![(*term, path.into())],
            _ => {}
        }
    }
    roots
}
