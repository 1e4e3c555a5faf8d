//! A state that moves through history, one operation at a time.

use std::ops::RangeInclusive;

use super::{
    Past, Position,
    commit::{Mark, Stride},
};
use crate::{Result, state::State};

/// A session as it was at one position.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub(super) state: State,
    pub(super) mark: Mark,
}

impl Cursor {
    fn at_end_of(state: State) -> Self {
        Self { mark: Mark::after(state.revision), state }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn position(&self) -> Position {
        self.mark.position()
    }

    fn redo(&mut self, stride: Stride) {
        stride.effects.iter().for_each(|effect| _ = self.state.apply(effect.clone()));
        self.arrive(stride.to);
    }

    pub(super) fn undo(&mut self, stride: Stride) {
        stride.inverses.iter().rev().for_each(|inverse| _ = self.state.apply(inverse.clone()));
        self.arrive(stride.from);
    }

    fn arrive(&mut self, mark: Mark) {
        self.mark = mark;
        self.state.revision = mark.position().revision;
    }
}

impl Past<'_> {
    /// The session at a position. It starts from the present, one of `recent` or the journal, whichever is near.
    pub fn cursor_at(self, position: Position, recent: &[Cursor]) -> Result<Cursor> {
        self.cursor_at_mark(self.mark(position)?, recent)
    }

    pub fn state_at(self, position: Position) -> Result<State> {
        Ok(self.cursor_at(position, &[])?.state)
    }

    pub(super) fn present(self) -> Cursor {
        Cursor::at_end_of(self.present.clone())
    }

    /// Fails unless the session can be read at a position.
    pub fn check(self, Position { revision, step }: Position) -> Result<()> {
        let (oldest, newest) = (self.history.oldest, self.present.revision);
        let is_kept = (oldest + u64::from(step.is_some())..=newest).contains(&revision);
        ensure!(
            is_kept,
            PositionNotKept,
            "revision {revision} is not kept; history has {oldest} to {newest}, so give a position between those"
        );
        Ok(())
    }

    pub(super) fn mark(self, position @ Position { revision, step }: Position) -> Result<Mark> {
        self.check(position)?;
        let Some(step) = step.map(|step| step as usize) else { return Ok(Mark::after(revision)) };
        let last = self.earlier(Mark::after(revision)).next()?.map_or(0, |stride| stride.from.step);
        Ok(if step <= last { Mark { revision, step } } else { Mark::after(revision) })
    }

    fn cursor_at_mark(self, goal: Mark, recent: &[Cursor]) -> Result<Cursor> {
        let (present, reach) = (self.present(), self.reach(goal)?);
        let distance =
            |start: &&Cursor| (start.mark.revision.abs_diff(goal.revision), start.mark.step.abs_diff(goal.step));
        let mut cursor =
            match recent.iter().chain([&present]).filter(|it| reach.contains(&it.mark)).min_by_key(distance) {
                Some(nearest) => nearest.clone(),
                None => Cursor::at_end_of(self.journal()?.state_after(goal.revision, self)?),
            };
        self.walk(&mut cursor, goal)?;
        Ok(cursor)
    }

    /// Moves a cursor, by way of the journal if it has far to go.
    pub(super) fn bring(self, cursor: &mut Cursor, goal: Mark) -> Result<()> {
        if cursor.mark.revision != goal.revision && !self.reach(goal)?.contains(&cursor.mark) {
            *cursor = self.cursor_at_mark(goal, &[])?;
        }
        self.walk(cursor, goal)
    }

    /// From where it is quicker to walk to a mark than to ask the journal: its segment, and those on either side.
    fn reach(self, goal: Mark) -> Result<RangeInclusive<Mark>> {
        let own = self.segment_around(goal.revision)?;
        // Damage next door is no reason to fail.
        let [before, after] =
            [own.start() - 1, own.end() + 1].map(|next| self.segment_around(next).unwrap_or(own.clone()));
        Ok(Mark::after(before.start() - 1)..=Mark::after(*after.end()))
    }

    fn walk(self, cursor: &mut Cursor, goal: Mark) -> Result<()> {
        let backwards = goal < cursor.mark;
        let mut walk = if backwards { self.earlier(cursor.mark) } else { self.later(cursor.mark) };
        while cursor.mark != goal {
            let stride = walk.next()?.ok_or_else(|| error!(PositionNotKept, "history no longer has that position"))?;
            if backwards { cursor.undo(stride) } else { cursor.redo(stride) }
        }
        Ok(())
    }
}
