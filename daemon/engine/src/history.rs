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
    /// For each operation, how many effects came before it.
    pub steps: Vec<usize>,
    /// The inverse of each effect, once it has been applied.
    pub(crate) inverses: Vec<Effect>,
}

/// The latest commits, as many as fit a budget. A clone takes constant time.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Each with its weight.
    commits: Vector<(Arc<Commit>, u64)>,
    gaps: Vector<u64>,
    bytes: u64,
    dropped_bytes: u64,
}

impl Commit {
    pub fn new(revision: u64, effects: Vec<Effect>, steps: Vec<usize>, gap: bool) -> Self {
        Self { revision, effects, gap, steps, inverses: Vec::new() }
    }

    /// Takes a state from the revision before to this one, and returns the inverses. It runs no rules.
    /// `None` means that the commit was not made for this state, which is then of no further use.
    pub fn replay(&self, state: &mut State) -> Option<Vec<Effect>> {
        let is_next = Some(self.revision) == state.revision.checked_add(1) && self.revision < u64::MAX / 2;
        if !is_next || self.steps.iter().any(|step| *step > self.effects.len()) {
            return None;
        }
        state.revision = self.revision;
        self.effects.iter().map(|effect| state.admits(effect).then(|| state.apply(effect.clone()))?).collect()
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

    /// The weight of all the commits that no longer fit.
    pub fn dropped_bytes(&self) -> u64 {
        self.dropped_bytes
    }

    /// Forgets the commits after a revision.
    pub(crate) fn truncate(&mut self, revision: u64) {
        while let Some((_, weight)) = self.commits.back().filter(|(commit, _)| commit.revision > revision) {
            self.bytes -= weight;
            self.commits.pop_back();
        }
        self.gaps.retain(|gap| *gap <= revision);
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
            self.dropped_bytes += weight;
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
