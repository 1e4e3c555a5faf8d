//! The recent past of a session, as the effects that made it.

use std::sync::Arc;

use imbl::Vector;

use crate::{Effect, Result, State};

/// A revision, and how many operations of its batch have run. `None` means all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub revision: u64,
    pub step: Option<u32>,
}

/// What one batch did.
#[derive(Debug, Default)]
pub struct Commit {
    pub revision: u64,
    pub effects: Vec<Effect>,
    /// A mirror started afresh here, so what came just before is missing.
    pub gap: bool,
    /// The inverse of each effect.
    pub(crate) inverses: Vec<Effect>,
    /// For each operation, how many effects came before it.
    pub(crate) steps: Vec<usize>,
}

/// The latest commits, as many as fit a budget. A clone takes constant time.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Each with its weight.
    commits: Vector<(Arc<Commit>, u64)>,
    gaps: Vector<u64>,
    bytes: u64,
}

impl Commit {
    /// Takes the state from the revision before to this one. It runs no rules. `None` means the wrong state.
    pub fn replay(&self, state: &mut State) -> Option<()> {
        for effect in &self.effects {
            state.apply(effect.clone())?;
        }
        state.revision = self.revision;
        Some(())
    }
}

impl History {
    pub fn commits(&self) -> impl DoubleEndedIterator<Item = &Commit> {
        self.commits.iter().map(|(commit, _)| commit.as_ref())
    }

    /// The revisions of the kept commits that follow a gap.
    pub fn gaps(&self) -> impl Iterator<Item = u64> {
        self.gaps.iter().copied()
    }

    pub(crate) fn oldest_revision(&self, present: &State) -> u64 {
        present.revision - self.commits.len() as u64
    }

    /// `contents` is the weight of all that its effects and their inverses hold.
    pub(crate) fn push(&mut self, commit: Commit, contents: u64, budget: u64) {
        let lists = 2 * size_of_val(&*commit.effects) + size_of_val(&*commit.steps);
        let weight = (size_of::<Commit>() + lists) as u64 + contents;
        self.bytes += weight;
        self.gaps.extend(commit.gap.then_some(commit.revision));
        self.commits.push_back((Arc::new(commit), weight));
        while self.bytes > budget
            && let Some((oldest, weight)) = self.commits.pop_front()
        {
            self.bytes -= weight;
            if oldest.gap {
                self.gaps.pop_front();
            }
        }
    }

    /// Undoes what came after a position, on a clone of the present.
    pub(crate) fn rewind(&self, mut state: State, Position { revision, step }: Position) -> Result<State> {
        let (oldest, newest) = (self.oldest_revision(&state), state.revision);
        let missing = || error!(PositionNotKept, "revision {revision} is not kept; history has {oldest} to {newest}");
        if !(oldest + u64::from(step.is_some())..=newest).contains(&revision) {
            return Err(missing());
        }
        for commit in self.commits().rev().take_while(|commit| commit.revision >= revision) {
            let kept = match step {
                _ if commit.revision > revision => 0,
                Some(step) if (step as usize) < commit.steps.len() => commit.steps[step as usize],
                _ => break,
            };
            for inverse in commit.inverses[kept..].iter().rev() {
                state.apply(inverse.clone()).ok_or_else(missing)?;
            }
        }
        state.revision = revision;
        Ok(state)
    }
}
