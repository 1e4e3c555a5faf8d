//! Breakpoints in the past: what each waits for, and whether it then stops, prints or is passed.

use stillframe_expr::{
    Scalar,
    trigger::{HitTest, Piece},
};

use super::{
    Late, Summary,
    commit::{Advance, Mark},
};
use crate::{
    Error, Reason, Result,
    model::*,
    state::State,
    view::{Expression, Origin, Route},
};

/// One seek prints at most this much, and counts the rest.
const MOST_PRINTED_BYTES: usize = 1 << 20;
const LONGEST_PRINTED_VALUE: usize = 10_000;

#[derive(Debug)]
pub struct Breakpoint {
    pub id: u64,
    pub trap: Trap,
    pub condition: Option<Result<Expression>>,
    pub hit_test: Option<HitTest>,
    /// If it has any pieces, it prints and never stops.
    pub log_message: Vec<Piece>,
}

/// What a breakpoint waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum Trap {
    /// One of a module's present statements.
    Statement(SymbolId, Range),
    /// The first statement of a procedure whose path ends in these names.
    Function(String),
    Data(Place),
}

#[derive(Debug)]
pub struct Hit {
    pub id: u64,
    pub trap: Trap,
    /// Why it cannot be known whether it should stop. It then does, so that someone hears of it.
    pub problem: Option<Error>,
    /// For a change that was found late, the name of its place and when it was made.
    pub late: Option<(String, Late)>,
}

/// Where to test a breakpoint that has caught something, or why it is not known whether it has.
pub(super) type Catch = Result<Origin>;

/// What log messages printed.
#[derive(Debug, Default)]
pub struct Printed {
    /// Each with the id of its breakpoint.
    pub lines: Vec<(u64, String)>,
    pub left_out: u64,
    bytes: usize,
}

/// Where one breakpoint's condition has held, since the recording began.
#[derive(Clone, Default)]
pub(super) struct Tally {
    hits: Vec<Mark>,
    /// From here on, some hits may be missing.
    unsure_from: Option<Mark>,
}

impl Trap {
    pub(super) fn place(&self) -> Option<&Place> {
        if let Self::Data(place) = self { Some(place) } else { None }
    }

    /// As far as can be told from a segment's summary. A symbol may have moved since, but it has kept its name.
    pub(super) fn may_catch_in(&self, summary: &Summary, present: &State) -> bool {
        let may_be_named = |procedure: SymbolId, path: &str| {
            present.symbols.get(procedure).is_none_or(|it| path.to_lowercase().contains(&it.name.to_lowercase()))
        };
        match self {
            Self::Statement(module, at) => {
                summary.statements.iter().any(|it| (it.module, it.line) == (*module, at.line))
            }
            Self::Function(path) => {
                let mut procedures =
                    summary.statements.chunk_by(|a, b| a.procedure == b.procedure).flat_map(<[_]>::first);
                procedures.any(|it| may_be_named(it.procedure, path))
            }
            Self::Data(place) => summary.may_write(&place.cell),
        }
    }

    /// As far as can be told without the state of the time.
    pub(super) fn may_catch(&self, Advance { to, .. }: Advance) -> bool {
        match self {
            Self::Statement(_, at) => {
                to.line == at.line
                    && to.has_breakpoints()
                    && (to.column == at.column || to.column == 0 || at.column == 0)
            }
            Self::Function(_) => true,
            Self::Data(_) => false,
        }
    }

    /// `frame` and `then` are as the advance left them.
    pub(super) fn catches(&self, advance: Advance, frame: &Frame, then: &State, present: &State) -> bool {
        match self {
            _ if !self.may_catch(advance) => false,
            Self::Statement(module, _) => frame.procedure.module == *module && !present.is_stale(frame),
            Self::Function(name) => {
                advance.from == frame.procedure.start() && then.path_ends_with(&frame.procedure, name)
            }
            Self::Data(_) => false,
        }
    }
}

impl Breakpoint {
    /// Tests its condition at a mark, and counts the hit. `state` is the one there.
    pub(super) fn count(&self, state: &State, catch: &Catch, mark: Mark, tally: &mut Tally) -> Result<bool> {
        let holds = catch.clone().and_then(|origin| match &self.condition {
            None => Ok(true),
            Some(condition) => state.holds(condition.as_ref().map_err(Error::clone)?, origin),
        });
        match &holds {
            Ok(true) if self.hit_test.is_some() && tally.hits.last() < Some(&mark) => tally.hits.push(mark),
            // One that raises is no hit in a live program either.
            Err(error) if error.reason != Reason::Raises => tally.doubt(mark),
            _ => {}
        }
        holds
    }

    /// Whether it stops at a mark that it has caught.
    pub(super) fn meet(
        &self,
        state: &State,
        catch: &Catch,
        mark: Mark,
        tally: &mut Tally,
        printed: &mut Printed,
    ) -> Option<Hit> {
        let is_due = self.count(state, catch, mark, tally).and_then(|holds| match self.hit_test {
            Some(test) if holds => Ok(test.passes(tally.number_of(mark)?)),
            _ => Ok(holds),
        });
        match (&is_due, catch) {
            (Ok(false), _) => None,
            (Ok(true), Ok(origin)) if !self.log_message.is_empty() => {
                printed.add(self.id, || self.log_message.iter().map(|piece| print(piece, state, *origin)).collect());
                None
            }
            _ => Some(Hit { id: self.id, trap: self.trap.clone(), problem: is_due.err(), late: None }),
        }
    }
}

impl Tally {
    pub fn doubt(&mut self, mark: Mark) {
        self.unsure_from = Some(self.unsure_from.map_or(mark, |earlier| earlier.min(mark)));
    }

    fn number_of(&self, mark: Mark) -> Result<u64> {
        let is_sure = self.unsure_from.is_none_or(|unsure| mark < unsure);
        ensure!(is_sure, NoValue, "its hit count is not known, as the recording lacks some of the earlier passes");
        Ok(self.hits.partition_point(|hit| *hit <= mark) as u64)
    }
}

impl Printed {
    fn add(&mut self, breakpoint: u64, text: impl FnOnce() -> String) {
        if self.bytes >= MOST_PRINTED_BYTES {
            self.left_out += 1;
            return;
        }
        let line = text();
        self.bytes += size_of::<(u64, String)>() + line.len();
        self.lines.push((breakpoint, line));
    }
}

/// A string is printed bare, and any other value as it is shown.
fn print(piece: &Piece, state: &State, origin: Origin) -> String {
    let read =
        |text| state.read(&Route { origin, expression: Some(state.parse(text, state.dialect())?), ..Route::default() });
    match piece {
        Piece::Text(text) => text.clone(),
        Piece::Expression(expression) => match read(expression) {
            Ok((value, _)) => match value.meaning() {
                Value::Scalar(Scalar::String(text)) => text.chars().take(LONGEST_PRINTED_VALUE).collect(),
                _ => state.spell(&value, LONGEST_PRINTED_VALUE).map_or_else(|| state.brief(&value), |it| it.text),
            },
            Err(error) => format!("<{error}>"),
        },
    }
}
