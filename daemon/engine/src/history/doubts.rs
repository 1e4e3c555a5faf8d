//! What is not known at a position, because a change that was found later may have been made by then.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    Commit, Cursor, Past, Position, Summary,
    commit::{Mark, Stride},
    summary::part_of,
};
use crate::{
    Reason, Result,
    model::*,
    state::{Effect, State},
};

/// Those of one segment. Keep it between reads, as finding them takes a walk.
#[derive(Clone, Debug, Default)]
pub struct Doubts {
    /// The first and last mark of the segment, and the revision that the session had come to.
    scope: Option<(Mark, Mark, u64)>,
    /// Each cell is in doubt between its two marks, and known at both.
    spans: Vec<(Cell, Mark, Mark)>,
}

impl Past<'_> {
    /// Whether any change was found late.
    pub fn has_doubts(self) -> bool {
        self.present.lateness > 0
    }

    /// A cursor's state as a reader must see it: what may have changed by then is not captured.
    pub fn view(self, cursor: &Cursor, doubts: &mut Doubts) -> Result<State> {
        self.reading(&mut cursor.clone(), doubts, State::clone)
    }

    /// The same in place, for one who reads at many positions.
    pub(super) fn reading<T>(
        self,
        Cursor { state, mark }: &mut Cursor,
        doubts: &mut Doubts,
        read: impl FnOnce(&State) -> T,
    ) -> Result<T> {
        let revision = self.present.revision;
        if !self.has_doubts() || mark.revision > revision {
            return Ok(read(state));
        }
        if !doubts.scope.is_some_and(|(first, last, then)| then == revision && first < *mark && *mark <= last) {
            *doubts = self.doubts_around(mark.position().revision)?;
        }
        let mut inverses = Vec::new();
        for (cell, ..) in doubts.spans.iter().filter(|(_, since, found)| *since < *mark && *mark < *found) {
            for mut effect in hiding(cell, state, self.present) {
                inverses.extend(state.admits(&effect).then(|| state.swap(&mut effect)).flatten().map(|()| effect));
            }
        }
        let outcome = read(state);
        inverses.iter_mut().rev().for_each(|inverse| _ = state.swap(inverse));
        Ok(outcome)
    }

    fn doubts_around(self, revision: u64) -> Result<Doubts> {
        let own = self.segment_around(revision)?;
        let (first, last) = (Mark::after(own.start() - 1), Mark::after(*own.end()));
        let (mut starts, mut spans, mut walk) = (Vec::new(), Vec::new(), self.later(first));
        let back = |starts: &[Mark], count: u64| {
            let index = (starts.len() as u64).checked_sub(count);
            index.map_or(Mark::FIRST, |index| starts[index as usize])
        };
        while walk.mark < last
            && let Some(stride) = walk.next()?
        {
            spans.extend(stride.doubts().map(|(cell, count)| (cell, back(&starts, count), stride.to)));
            starts.extend(stride.advance().map(|_| stride.to));
        }
        let mut later = Vec::new();
        self.add_doubts_after(*own.end(), &mut later)?;
        spans.extend(later.into_iter().map(|(cell, count)| (cell, back(&starts, count), Mark::LAST)));
        Ok(Doubts { scope: Some((first, last, self.present.revision)), spans })
    }

    /// Adds the cells that later changes put in doubt at a revision, each with for how many statements.
    fn add_doubts_after(self, revision: u64, doubts: &mut Vec<(Cell, u64)>) -> Result<()> {
        let (mut next, mut passed) = (self.segment_around(revision)?.end() + 1, 0);
        let mut walk = self.later(Mark::after(revision));
        while walk.mark.revision < next
            && let Some(stride) = walk.next()?
        {
            doubts.extend(reaching(stride.doubts(), passed));
            passed += u64::from(stride.advance().is_some());
        }
        while passed < self.present.lateness && next <= self.present.revision {
            self.patience.check(0)?;
            let summary = match next > self.last_ended() {
                true => Summary::of(&self.history.open, self.present),
                false => self.journal()?.summary(next, self)?,
            };
            doubts.extend(reaching(summary.doubts.iter().cloned(), passed));
            (next, passed) = (self.segment_around(next)?.end() + 1, passed.saturating_add(summary.statement_count()));
        }
        Ok(())
    }

    /// What a copy that ends at a revision must add, as it lacks the changes that were found later, and the state then.
    ///
    /// Each place in doubt has a late change of its own, which leaves it not captured.
    pub fn coda(self, revision: u64) -> Result<Option<(Commit, State)>> {
        let mut doubts = Vec::new();
        match self.has_doubts().then(|| self.add_doubts_after(revision, &mut doubts)) {
            // A copy is how one goes on from before damage.
            Some(Err(error)) if error.reason != Reason::Damaged => return Err(error),
            _ if doubts.is_empty() => return Ok(None),
            _ => {}
        }
        // An object that is hidden whole has no parts left to hide.
        doubts.sort_by_key(|(cell, _)| matches!(cell, Cell::Field(_, Object::WORDS)));
        let mut state = self.state_at(Position { revision, step: None })?;
        let mut commit = Commit::new(revision + 1, Vec::new(), Vec::new(), false);
        for (cell, statements) in doubts {
            let marks = [Effect::Lateness(self.present.lateness), Effect::Late { statements }];
            let effects = Vec::from_iter(marks.into_iter().chain(hiding(&cell, &state, self.present)));
            let mut after = state.clone();
            if effects.iter().all(|it| after.admits(it) && after.apply(it.clone()).is_some())
                && effects.iter().any(|it| changed(it).is_some())
            {
                commit.steps.push(commit.effects.len() as u32);
                commit.effects.extend(effects);
                state = after;
            }
        }
        Ok((!commit.steps.is_empty()).then_some((commit, state)))
    }
}

/// Those that reach back past so many statements, each with how much further.
fn reaching(doubts: impl Iterator<Item = (Cell, u64)>, passed: u64) -> impl Iterator<Item = (Cell, u64)> {
    doubts.filter(move |(_, count)| *count > passed).map(move |(cell, count)| (cell, count - passed))
}

/// The cells that a segment's late changes put in doubt before it, each with for how many statements.
pub(super) fn doubts_before<'a>(segment: impl Iterator<Item = &'a Commit>) -> Vec<(Cell, u64)> {
    let (mut doubts, mut passed) = (HashMap::<_, (Cell, u64)>::default(), 0);
    for stride in segment.flat_map(|commit| (0..commit.stride_count()).map(|step| commit.stride(step))) {
        for (cell, count) in reaching(stride.doubts(), passed) {
            let key = (cell.owner(), matches!(cell, Cell::Item(..)), part_of(&cell));
            let (_, most) = doubts.entry(key).or_insert((cell, 0));
            *most = count.max(*most);
        }
        passed += u64::from(stride.advance().is_some());
    }
    let mut doubts = Vec::from_iter(doubts);
    doubts.sort_unstable_by_key(|(key, _)| *key);
    doubts.into_iter().map(|(_, doubt)| doubt).collect()
}

impl Stride<'_> {
    /// What it changes, if that was found late, each with how many statements may have made the change.
    fn doubts(&self) -> impl Iterator<Item = (Cell, u64)> {
        let changes = |count: u64| self.effects.iter().filter_map(changed).map(move |cell| (cell, count.max(1)));
        self.lateness().into_iter().flat_map(changes)
    }
}

/// An object's words stand for all of it. So does any entry of a map, as a summary must not hold its key.
fn changed(effect: &Effect) -> Option<Cell> {
    match effect {
        Effect::Store(Place { cell: Cell::Entry(id, _), .. }, _)
        | Effect::Entry { map: id, .. }
        | Effect::Splice { list: id, .. }
        | Effect::Class(id, _) => Some(Cell::Field(*id, Object::WORDS)),
        Effect::Object(id, Some(object)) if object.sketch().is_some_and(Sketch::is_blank) => {
            Some(Cell::Field(*id, Object::WORDS))
        }
        Effect::Store(place, _) => Some(place.cell.clone()),
        Effect::Local(frame, symbol, _) => Some(Cell::Local(*frame, *symbol)),
        _ => None,
    }
}

/// The effects that make a cell not captured. Its variable may have been defined only when the change was found.
fn hiding(cell: &Cell, state: &State, present: &State) -> impl Iterator<Item = Effect> + use<> {
    let variable = match cell {
        Cell::Static(id) | Cell::Local(_, id) | Cell::Field(_, id) => {
            state.symbols.get(*id).or(present.symbols.get(*id))
        }
        _ => None,
    };
    let definition = variable.filter(|it| state.symbols.get(it.id).is_none());
    let effect = match *cell {
        Cell::Field(id, Object::WORDS) => state.heap.get(id).map(|object| {
            let blank = Sketch::blank(state.type_name(object));
            Effect::Object(id, Some(object.holding(Contents::Sketch(blank.into())).into()))
        }),
        Cell::Local(frame, id) => variable.map(|symbol| {
            Effect::Local(frame, id, Some(Local { symbol: symbol.clone(), binding: Binding::Own(Value::NotCaptured) }))
        }),
        _ => Some(Effect::Store(cell.clone().into(), Some(Value::NotCaptured))),
    };
    let define = |symbol: &Arc<Symbol>| {
        let id = WriterId::of(symbol.id.0);
        let writer = state.writers.get(&id).copied().unwrap_or_default();
        let writer = Writer { last_id: writer.last_id.max(symbol.id.0), ..writer };
        [Effect::Writer(id, Some(writer)), Effect::Symbol(symbol.id, Some(symbol.clone()))]
    };
    definition.map(define).into_iter().flatten().chain(effect)
}
