//! Where a statement had a value from.

use super::{
    super::Reader,
    Held, Next, Quarry, Reason, Root,
    keys::Key,
    parts::{add_parts, may_be_same},
    statement::Statement,
};
use crate::{
    Reason as Refusal, Result,
    history::commit::Mark,
    model::*,
    view::{Origin, Target},
};

/// Terms can share operands, and so stand for far more than they are.
const MOST_VISITS: u32 = 400;
pub(super) const MOST_LEADS: usize = 20;

pub(super) enum Source<'r> {
    Quarry(Quarry),
    /// It is unlikely if its text comes to another value, or if it calls recorded code that did not run.
    Made {
        term: &'r Term,
        is_unlikely: bool,
    },
    Unknown,
}

pub(super) struct Inquiry<'h, 'a> {
    pub reader: &'h mut Reader<'a>,
    pub statement: Statement,
    /// Only places that hold this count.
    wanted: Value,
    visits: u32,
}

type Sources<'r> = Result<Vec<Source<'r>>>;

impl<'h, 'a> Inquiry<'h, 'a> {
    pub fn new(reader: &'h mut Reader<'a>, statement: Statement, wanted: Value) -> Self {
        Self { reader, statement, wanted, visits: 0 }
    }

    pub fn may_give(&mut self, roots: &[Root]) -> Result<bool> {
        let reads = self.statement.reads.clone();
        let sources = self.sources_of(&reads, roots)?;
        self.visits = 0;
        Ok(sources.iter().any(|it| !matches!(it, Source::Made { is_unlikely: true, .. })))
    }

    /// `is_unknown` says that it may also have come from elsewhere.
    pub fn conclude(mut self, roots: &[Root], mut is_unknown: bool) -> Result<Next> {
        let reads = self.statement.reads.clone();
        let (mut quarries, mut made, mut unlikely) = (Vec::new(), Vec::new(), Vec::new());
        for source in self.sources_of(&reads, roots)? {
            match source {
                Source::Quarry(Quarry::Held(new)) if held(&quarries).any(|it| it.place == new.place) => {}
                Source::Quarry(quarry) => quarries.push(quarry),
                Source::Made { term, is_unlikely } => if is_unlikely { &mut unlikely } else { &mut made }.push(term),
                Source::Unknown => is_unknown = true,
            }
        }
        // Only a call can give an object that was there before.
        let is_old_object = !quarries.is_empty() && self.wanted.as_object().is_some();
        made.retain(|it| !is_old_object || it.kind == TermKind::Call);
        let all = || match roots {
            [] => Vec::from_iter(
                reads.terms.iter().filter(|it| it.kind == TermKind::Call && it.line == self.statement.line),
            ),
            _ => roots.iter().map(|it| reads.term(it.0)).collect(),
        };
        let (reason, terms) = match quarries.len() {
            1 if made.is_empty() && !is_unknown => return Ok(Next::Quarry(quarries.remove(0))),
            1.. => (Reason::Ambiguous, made),
            0 if is_unknown || made.is_empty() && unlikely.is_empty() => (Reason::Unexplained, all()),
            0 => (Reason::Made, if made.is_empty() { unlikely } else { made }),
        };
        let mut leads = Vec::from_iter(held(&quarries).cloned());
        self.visits = 0;
        terms.into_iter().try_for_each(|term| self.add_leads(&reads, term, &mut leads))?;
        leads.truncate(MOST_LEADS);
        Ok(Next::End(reason, leads))
    }

    fn sources_of<'r>(&mut self, reads: &'r Reads, roots: &[Root]) -> Sources<'r> {
        let each = roots.iter().map(|(term, path)| self.sources(reads, reads.term(*term), path));
        Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Those of a part of a term's value.
    fn sources<'r>(&mut self, reads: &'r Reads, term: &'r Term, path: &[Key]) -> Sources<'r> {
        self.visits += 1;
        let (first, within) = (reads.first_operand(term), |key| [&[key], path].concat());
        match (term.kind, path) {
            _ if self.visits > MOST_VISITS => Ok(vec![Source::Unknown]),
            (TermKind::Unknown, _) => Ok(vec![Source::Unknown]),
            (TermKind::Made, _) | (TermKind::Display | TermKind::Collection, []) => self.made(term, path),
            (TermKind::Collection, [_, rest @ ..]) => self.sources(reads, first, rest),
            (TermKind::Display, [key, rest @ ..]) => {
                let mut parts = Vec::new();
                for (label, index) in &term.operands {
                    let is_it = self.key(term, label)?.is_none_or(|own| key.is(&own));
                    parts.extend(is_it.then(|| (*index, rest.to_vec())));
                }
                self.sources_of(reads, &parts)
            }
            (TermKind::Choice, _) => {
                self.sources_of(reads, &Vec::from_iter(term.operands.iter().map(|it| (it.1, path.to_vec()))))
            }
            (TermKind::Part, _) => {
                let key = self.key(term, reads.operands(term).next().map_or("", |it| it.0))?;
                self.sources(reads, first, &within(key.unwrap_or(Key::AnyItem)))
            }
            (TermKind::Each, _) if first.line == term.line && self.is_rebound(first)? => Ok(vec![Source::Unknown]),
            (TermKind::Each, _) => self.sources(reads, first, &within(Key::Each)),
            (TermKind::AnyItem, _) => self.sources(reads, first, &within(Key::AnyItem)),
            (TermKind::Place | TermKind::Import, _) => self.read(reads, term, path),
            (TermKind::Call, _) => self.call(reads, term, path),
        }
    }

    fn made<'r>(&mut self, term: &'r Term, path: &[Key]) -> Sources<'r> {
        let value = self.value(term)?.filter(|it| path.is_empty() && matches!(it.meaning(), Value::Scalar(_)));
        Ok(vec![Source::Made { term, is_unlikely: value.is_some_and(|it| !may_be_same(&it, &self.wanted)) }])
    }

    fn read<'r>(&mut self, reads: &'r Reads, term: &'r Term, path: &[Key]) -> Sources<'r> {
        let refusal = match self.held(term)? {
            Ok(Some(held)) => return self.parts(term, held, path),
            // It is a character of a string, say.
            Ok(None) => return self.made(term, path),
            Err(refusal) => refusal,
        };
        let label = reads.operands(term).next().map(|it| it.0);
        if let Some(result) = self.getter_result(term, label)? {
            return self.parts(term, result, path);
        }
        match (label, refusal) {
            (_, Refusal::Raises | Refusal::UnboundName | Refusal::NoValue | Refusal::OutOfBounds) => Ok(Vec::new()),
            (Some(label), _) => {
                let key = self.key(term, label)?.unwrap_or(Key::AnyItem);
                self.sources(reads, reads.first_operand(term), &[&[key], path].concat())
            }
            (None, _) => Ok(vec![Source::Unknown]),
        }
    }

    fn call<'r>(&mut self, reads: &'r Reads, term: &'r Term, path: &[Key]) -> Sources<'r> {
        let mut sources = Vec::new();
        let mut returns = self.returns_of(reads, term)?;
        if returns.is_empty() && matches!(path, [Key::Each, ..]) {
            returns.extend(self.return_to_loop(reads, term)?);
        }
        for &(frame, mark) in &returns {
            match (self.result(term, frame, mark)?, path) {
                // A loop takes each item as it then is.
                (Some(held), [Key::Each, ..]) => sources.extend(self.parts(
                    term,
                    Held { mark: mark.max(self.statement.start_of(term)), ..held },
                    path,
                )?),
                (Some(held), _) => sources.extend(self.parts(term, held, path)?),
                (None, [Key::Each, rest @ ..]) => {
                    sources.push(Source::Quarry(Quarry::Yielded(frame, mark, rest.into())))
                }
                (None, _) => sources.push(Source::Unknown),
            }
        }
        if !returns.is_empty() {
            return Ok(sources);
        }
        if self.calls_recorded_code(reads, term)? {
            let made = Source::Made { term, is_unlikely: true };
            return Ok(vec![if self.statement.is_cut { Source::Unknown } else { made }]);
        }
        for (_, otherwise) in reads.operands(term).filter(|it| it.0 == "=") {
            sources.extend(self.sources(reads, otherwise, path)?);
        }
        if sources.is_empty() || sources.iter().any(|it| matches!(it, Source::Unknown)) {
            sources.retain(|it| !matches!(it, Source::Unknown));
            sources.extend(self.made(term, path)?);
        }
        Ok(sources)
    }

    /// The parts of a value that a path leads to, of those that hold what is wanted.
    fn parts<'r>(&mut self, term: &'r Term, whole: Held, path: &[Key]) -> Sources<'r> {
        self.visits += 1;
        if self.visits > MOST_VISITS {
            return Ok(vec![Source::Unknown]);
        }
        if let [Key::Each, rest @ ..] = path
            && let Some((frame, mark)) = self.yielder(&whole)?
        {
            return Ok(vec![Source::Quarry(Quarry::Yielded(frame, mark, rest.into()))]);
        }
        if let [Key::Each | Key::AnyItem | Key::Value(_), rest @ ..] = path
            && let returns @ [_, ..] = &*self.returns_from_methods_of(&whole, term.line)?
        {
            let mut sources = Vec::new();
            for &(frame, mark) in returns {
                match self.reader.read(mark, |state| Held::result_of(frame, state, mark))? {
                    Some(item) => sources.extend(self.parts(term, item, rest)?),
                    None => sources.push(Source::Quarry(Quarry::Yielded(frame, mark, rest.into()))),
                }
            }
            return Ok(sources);
        }
        let (mut sources, wanted) = (Vec::new(), &self.wanted);
        self.reader.read(whole.mark, |state| add_parts(term, &whole, path, wanted, state, &mut sources))?;
        Ok(sources)
    }

    /// A loop goes on through what it began with, so its variable no longer says what that is.
    fn is_rebound(&mut self, list: &Term) -> Result<bool> {
        let (TermKind::Place, Ok(Some(held))) = (list.kind, self.held(list)?) else { return Ok(false) };
        let (past, frame) = (self.reader.past, self.statement.frame);
        let changes = |it: crate::history::commit::Stride| it.changes(&held.place).map(|_| it.from);
        let Some(stored) = past.earlier(held.mark).find(|it| it.may_write(&held.place.cell), changes)? else {
            return Ok(false);
        };
        Ok(self.reader.state(stored)?.frame(frame).is_ok_and(|it| it.location.line > list.line))
    }

    /// What a term names. `None` if it has a value but is no place, and else why it cannot be read.
    fn held(&mut self, term: &Term) -> Result<Result<Option<Held>, Refusal>> {
        let (is_own, frame) = (term.kind != TermKind::Import, self.statement.frame);
        // A module may run only as it is imported.
        let mark = if is_own { self.statement.start_of(term) } else { self.statement.end };
        let found = self.reader.read(mark, |state| {
            let origin = if is_own { Origin::Frame(frame) } else { Origin::Debugger };
            match state.target_named(&term.text, origin)? {
                Target::Slot(slot) => Ok(Some(Held {
                    value: state.gathered(state.slot_value(&slot)?),
                    place: slot.place,
                    mark,
                    name: term.text.to_string(),
                    expression: is_own.then(|| term.text.to_string()),
                    frame: Some(frame),
                })),
                Target::Value(Value::NotCaptured | Value::Withheld(_)) => Err(error!(NotCaptured, "")),
                _ => Ok(None),
            }
        })?;
        self.reader.past.patience.check(0)?;
        Ok(found.map_err(|error| error.reason))
    }

    pub fn value(&mut self, term: &Term) -> Result<Option<Value>> {
        let (mark, frame) = (self.statement.start_of(term), self.statement.frame);
        self.reader.read(mark, |state| state.evaluate(&term.text, Origin::Frame(frame)).ok())
    }

    fn key(&mut self, term: &Term, label: &str) -> Result<Option<Key>> {
        let (mark, frame) = (self.statement.start_of(term), self.statement.frame);
        self.reader.read(mark, |state| Key::parse(label, state, frame))
    }

    /// That of a frame which is about to end, under the name that the term gives it.
    pub fn result(&mut self, term: &Term, frame: FrameId, mark: Mark) -> Result<Option<Held>> {
        let held = self.reader.read(mark, |state| Held::result_of(frame, state, mark))?;
        Ok(held.map(|it| if term.text.is_empty() { it } else { Held { name: term.text.to_string(), ..it } }))
    }

    /// Adds the places and results that a term reads, but for those that only lead to others.
    fn add_leads(&mut self, reads: &Reads, term: &Term, leads: &mut Vec<Held>) -> Result<()> {
        self.visits += 1;
        let mut found = Vec::new();
        match term.kind {
            _ if self.visits > MOST_VISITS || leads.len() >= MOST_LEADS => return Ok(()),
            TermKind::Place => match self.held(term)? {
                Ok(held) => found.extend(held),
                Err(_) => found.extend(self.getter_result(term, reads.operands(term).next().map(|it| it.0))?),
            },
            TermKind::Call => {
                for (frame, mark) in self.returns_of(reads, term)? {
                    found.extend(self.result(term, frame, mark)?);
                }
            }
            _ => {}
        }
        found.retain(|it| it.value.is_data());
        if found.is_empty() {
            return reads
                .operands(term)
                .filter(|it| it.0 != "=")
                .try_for_each(|(_, it)| self.add_leads(reads, it, leads));
        }
        found.retain(|new| leads.iter().all(|it| it.place != new.place));
        leads.extend(found);
        Ok(())
    }
}

fn held(quarries: &[Quarry]) -> impl Iterator<Item = &Held> {
    quarries.iter().filter_map(|it| if let Quarry::Held(held) = it { Some(held) } else { None })
}
