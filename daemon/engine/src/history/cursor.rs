//! A state that moves through history, one operation at a time.

use super::{History, Position};
use crate::*;

/// The point just before one operation. Unlike a [`Position`], each point has only one mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mark {
    pub revision: u64,
    pub step: usize,
}

/// What one operation did.
#[derive(Clone, Copy)]
pub(super) struct Stride<'a> {
    pub from: Mark,
    pub to: Mark,
    pub effects: &'a [Effect],
    pub inverses: &'a [Effect],
    /// What came before it is missing.
    pub follows_gap: bool,
}

/// A session as it was at one position.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub(super) state: State,
    pub(super) mark: Mark,
}

impl Mark {
    pub fn after(revision: u64) -> Self {
        Self { revision: revision.saturating_add(1), step: 0 }
    }

    pub fn position(self) -> Position {
        match self.step {
            0 => Position { revision: self.revision - 1, step: None },
            step => Position { revision: self.revision, step: Some(step as u32) },
        }
    }
}

impl Stride<'_> {
    /// The frame that it moved to a statement, and where from.
    pub fn advance(&self) -> Option<(FrameId, Range)> {
        self.inverses.iter().find_map(|inverse| match inverse {
            Effect::Location(frame, from) => Some((*frame, *from)),
            _ => None,
        })
    }
}

impl Cursor {
    pub(super) fn at_end_of(state: State) -> Self {
        Self { mark: Mark::after(state.revision), state }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn position(&self) -> Position {
        self.mark.position()
    }

    pub(super) fn redo(&mut self, stride: Stride) {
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

impl History {
    /// The operations after a mark, in order.
    pub(super) fn later(&self, mark: Mark) -> impl Iterator<Item = Stride<'_>> {
        std::iter::successors(self.stride(mark), |stride| self.stride(stride.to))
    }

    /// The operations before a mark, newest first.
    pub(super) fn earlier(&self, mark: Mark) -> impl Iterator<Item = Stride<'_>> {
        let before = |Mark { revision, step }: Mark| match step.checked_sub(1) {
            Some(step) => self.stride(Mark { revision, step }),
            None => {
                let commit = &self.kept(revision.checked_sub(1)?)?.commit;
                self.stride(Mark { revision: commit.revision, step: commit.steps.len().saturating_sub(1) })
            }
        };
        std::iter::successors(before(mark), move |stride| before(stride.from))
    }

    /// The last operation of a batch also has the effects that ended the batch.
    fn stride(&self, from: Mark) -> Option<Stride<'_>> {
        let commit = &self.kept(from.revision)?.commit;
        let start = if from.step == 0 { 0 } else { *commit.steps.get(from.step)? };
        let (end, to) = match commit.steps.get(from.step + 1) {
            Some(end) => (*end, Mark { step: from.step + 1, ..from }),
            None => (commit.effects.len(), Mark::after(from.revision)),
        };
        let (effects, inverses) = (commit.effects.get(start..end)?, commit.inverses.get(start..end)?);
        Some(Stride { from, to, effects, inverses, follows_gap: commit.gap && from.step == 0 })
    }

    /// How many effects came before a mark, if it is kept or is the present.
    fn offset(&self, Mark { revision, step }: Mark) -> Option<u64> {
        match self.kept(revision) {
            Some(kept) => Some(kept.effects_before + kept.commit.steps.get(step).map_or(0, |start| *start as u64)),
            None => self.kept(revision - 1).map(|last| last.effects_before + last.commit.effects.len() as u64),
        }
    }
}

impl Session {
    /// The session at a position. It starts from the present, a checkpoint or one of `recent`, whichever is nearest.
    pub fn cursor_at(&self, position: Position, recent: &[Cursor]) -> Result<Cursor> {
        Ok(self.cursor_at_mark(self.mark(position)?, recent))
    }

    /// Whether one of this session's cursors is at a position.
    pub fn is_at(&self, cursor: &Cursor, position: Position) -> bool {
        self.mark(position) == Ok(cursor.mark)
    }

    pub(super) fn present(&self) -> Cursor {
        Cursor::at_end_of(self.state.clone())
    }

    pub(super) fn mark(&self, Position { revision, step }: Position) -> Result<Mark> {
        let (oldest, newest) = (self.oldest_revision(), self.state.revision);
        let is_kept = (oldest + u64::from(step.is_some())..=newest).contains(&revision);
        ensure!(is_kept, PositionNotKept, "revision {revision} is not kept; history has {oldest} to {newest}");
        let steps = self.history.kept(revision).map_or(0, |kept| kept.commit.steps.len());
        let step = step.map(|step| step as usize).filter(|step| *step < steps);
        Ok(step.map_or(Mark::after(revision), |step| Mark { revision, step }))
    }

    pub(super) fn cursor_at_mark(&self, goal: Mark, recent: &[Cursor]) -> Cursor {
        let (history, present) = (&self.history, self.present());
        let checkpoints = [history.checkpoints.get_prev(&goal), history.checkpoints.get_next(&goal)];
        let starts = checkpoints.into_iter().flatten().map(|(_, cursor)| cursor).chain(recent).chain([&present]);
        let distance = |start: &Cursor| Some(history.offset(start.mark)?.abs_diff(history.offset(goal)?));
        let nearest = starts.min_by_key(|start| distance(start).unwrap_or(u64::MAX));
        let mut cursor = nearest.filter(|start| distance(start).is_some()).unwrap_or(&present).clone();
        for stride in history.later(cursor.mark).take_while(|stride| stride.to <= goal) {
            cursor.redo(stride);
        }
        for stride in history.earlier(cursor.mark).take_while(|stride| stride.from >= goal) {
            cursor.undo(stride);
        }
        cursor
    }
}
