//! What one batch did, and what each of its operations did.

use std::{iter::once_with, mem::take};

use super::Position;
use crate::{
    model::*,
    state::{Effect, State},
};

const PREFETCHED: usize = 128;

/// What one batch did.
#[derive(Debug, Default)]
pub struct Commit {
    pub revision: u64,
    pub effects: Vec<Effect>,
    /// A mirror started afresh here, so what came just before is missing.
    pub gap: bool,
    /// For each operation, how many effects came before it.
    pub steps: Vec<u32>,
    /// The inverse of each effect, once it has been applied.
    pub(crate) inverses: Vec<Effect>,
    /// The weight of all that its effects have put in place.
    pub written: u64,
    /// The same for their inverses.
    removed: u64,
    /// Most commits change no symbol, and then need not be searched for one.
    pub(crate) changes_symbols: bool,
}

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

/// A frame's move to a statement.
#[derive(Clone, Copy)]
pub(super) struct Advance {
    pub frame: FrameId,
    pub from: Range,
    pub to: Range,
}

impl Commit {
    /// No session comes near it, and a file that claims more would leave no room to go on.
    pub const LAST_REVISION: u64 = u64::MAX / 2 - 1;

    pub fn new(revision: u64, effects: Vec<Effect>, steps: Vec<u32>, gap: bool) -> Self {
        Self { revision, effects, gap, steps, ..Self::default() }
    }

    /// Takes a state from the revision before to this one, and so finds the inverses. It runs no rules.
    /// `None` means that the commit was not made for this state, which is then of no further use.
    pub fn replayed(mut self, state: &mut State) -> Option<Self> {
        self.inverses = self.effects.clone();
        self.turn(state).map(|()| self)
    }

    /// The same for one who needs only the state.
    pub fn pass(mut self, state: &mut State) -> Option<()> {
        self.inverses = take(&mut self.effects);
        self.turn(state)
    }

    /// Applies the effects that stand in place of its inverses, and so turns them into those.
    fn turn(&mut self, state: &mut State) -> Option<()> {
        let is_next = Some(self.revision) == state.revision.checked_add(1) && self.revision <= Self::LAST_REVISION;
        let fits = self.steps.is_sorted() && self.steps.last().is_none_or(|last| *last as usize <= self.inverses.len());
        (is_next && fits).then(|| state.revision = self.revision)?;
        for effects in self.inverses.chunks_mut(PREFETCHED) {
            state.prefetch_objects(effects.iter().filter_map(Effect::stored_object));
            for effect in effects {
                self.changes_symbols |= matches!(effect, Effect::Symbol(..));
                let (written, removed) = state.admits(effect).then(|| state.turn(effect))??;
                (self.written, self.removed) = (self.written + written, self.removed + removed);
            }
        }
        // A commit records its writers last.
        self.inverses.iter().all(|inverse| state.has_issued(inverse)).then_some(())
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        let lists =
            size_of::<Effect>() * (self.effects.capacity() + self.inverses.capacity()) + size_of_val(&*self.steps);
        (2 * size_of::<Self>() + lists) as u64 + self.written + self.removed
    }

    /// Adds an effect and applies it. `make` gives it twice, as a copy becomes its inverse, which is returned.
    #[inline(always)]
    pub(crate) fn record<T>(
        &mut self,
        [one, other]: [T; 2],
        make: impl Fn(T) -> Effect,
        state: &mut State,
    ) -> Option<&Effect> {
        // Made once it has its room, it is written there, where `push` would copy it.
        self.effects.extend(once_with(|| make(one)));
        self.inverses.extend(once_with(|| make(other)));
        let inverse = self.inverses.last_mut()?;
        let (written, removed) = state.turn(inverse)?;
        (self.written, self.removed) = (self.written + written, self.removed + removed);
        Some(inverse)
    }

    pub(crate) fn reserve(&mut self, effects: usize) {
        self.effects.reserve_exact(effects);
        self.inverses.reserve_exact(effects);
    }

    /// One with no operation has a stride all the same.
    pub(super) fn stride_count(&self) -> usize {
        self.steps.len().max(1)
    }

    /// The last operation of a batch also has the effects that ended the batch.
    pub(super) fn stride(&self, step: usize) -> Stride<'_> {
        let from = Mark { revision: self.revision, step };
        let start = if step == 0 { 0 } else { self.steps[step] as usize };
        let (end, to) = match self.steps.get(step + 1) {
            Some(end) => (*end as usize, Mark { step: step + 1, ..from }),
            None => (self.effects.len(), Mark::after(self.revision)),
        };
        let (effects, inverses) = (&self.effects[start..end], &self.inverses[start..end]);
        Stride { from, to, effects, inverses, follows_gap: self.gap && step == 0 }
    }
}

impl Mark {
    pub const FIRST: Self = Self { revision: 0, step: 0 };
    pub const LAST: Self = Self { revision: u64::MAX, step: 0 };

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

impl<'a> Stride<'a> {
    pub fn exception(&self) -> Option<&'a Exception> {
        self.effects.iter().find_map(|effect| if let Effect::Raise(it) = effect { Some(&**it) } else { None })
    }

    /// Whether it is an error, and the text.
    pub fn output(&self) -> Option<(bool, &'a Value)> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::Output { is_error, text } => Some((*is_error, text)),
            _ => None,
        })
    }

    /// The frames that it removes, suspended ones too, each as it last was.
    pub fn removed(&self) -> impl Iterator<Item = (FrameId, &'a SharedFrame)> + use<'a> {
        self.effects.iter().zip(self.inverses).filter_map(|pair| match pair {
            (Effect::Frame(id, None), Effect::Frame(_, Some(frame))) => Some((*id, frame)),
            _ => None,
        })
    }

    pub fn advance(&self) -> Option<Advance> {
        self.effects.iter().zip(self.inverses).find_map(|pair| match pair {
            (Effect::Location(frame, to), Effect::Location(_, from)) => {
                Some(Advance { frame: *frame, from: *from, to: *to })
            }
            _ => None,
        })
    }

    /// Its advance, if that begins a run of a line.
    pub fn run(&self) -> Option<Advance> {
        self.advance().filter(|it| it.to.has_breakpoints() && !self.is_sighting())
    }

    /// A frame's seats before and after it, if it suspends or resumes that frame.
    pub fn seats(&self, frame: FrameId) -> Option<(Seat, Seat)> {
        self.effects.iter().zip(self.inverses).find_map(|pair| match pair {
            (Effect::Seat(id, after), Effect::Seat(_, before)) if *id == frame => Some((*before, *after)),
            _ => None,
        })
    }

    /// The frames that it begins, each as it begins.
    pub fn begun(&self) -> impl Iterator<Item = (FrameId, &Frame)> {
        appearances(self.effects, self.inverses)
    }

    /// The frames that it ends, each with its last seat.
    pub fn ended(&self) -> impl Iterator<Item = (FrameId, Seat)> {
        appearances(self.inverses, self.effects).map(|(id, frame)| (id, frame.seat()))
    }

    /// Whether a stack is empty, or not there, on either side of it.
    pub fn borders_empty(&self, stack: StackId) -> bool {
        self.effects.iter().chain(self.inverses).any(|effect| effect.emptied_stack() == Some(stack))
    }
}

/// The frames that some effects put on a stack, and that had not begun for their opposites.
fn appearances<'a>(effects: &'a [Effect], opposites: &'a [Effect]) -> impl Iterator<Item = (FrameId, &'a Frame)> {
    effects.iter().zip(opposites).filter_map(|pair| match pair {
        (Effect::Frame(id, Some(frame)), Effect::Frame(_, other))
            if frame.is_pushed() && !other.as_deref().is_some_and(Frame::has_begun) =>
        {
            Some((*id, &**frame))
        }
        _ => None,
    })
}
