//! The past of a session, as the effects that made it.
//!
//! Commits come in runs, which are called segments. The open one is in memory. Those before it are in a [`Journal`],
//! each with a [`Summary`] by which a search can pass over it unread.

mod breakpoint;
mod commit;
mod cursor;
mod doubts;
mod editions;
mod home;
mod late;
pub mod questions;
mod relinks;
mod running;
mod search;
mod seek;
mod summary;
mod walk;
mod writes;

use std::{fmt::Debug, ops::RangeInclusive, sync::Arc};

pub use breakpoint::{Breakpoint, Hit, Printed, Trap};
pub use commit::Commit;
pub use cursor::Cursor;
pub use doubts::Doubts;
use foldhash::HashSet;
use imbl::Vector;
pub use late::{Landmark, Late};
pub use relinks::Revised;
pub use seek::{Cause, Filters, Landing, Motion, Seek};
use stillframe_expr::Patience;
pub use summary::{Events, Passes, Summary};
pub use writes::Write;

use crate::{
    Result,
    state::{Effect, Page, State},
};

/// A revision, and how many operations of its batch have run. `None` means all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub revision: u64,
    pub step: Option<u32>,
}

/// The commits of one segment, in order and with their inverses.
pub type Segment = Vector<Arc<Commit>>;

/// Where the segments that have ended are. Each method names one by any of its revisions.
pub trait Journal: Debug + Send + Sync {
    fn revisions(&self, revision: u64) -> Result<RangeInclusive<u64>>;

    fn summary(&self, revision: u64, past: Past) -> Result<Summary>;

    fn segment(&self, revision: u64, reader: Past) -> Result<Segment>;

    /// The state after its last commit.
    fn state_after(&self, revision: u64, reader: Past) -> Result<State>;
}

/// A session's history, as one caller reads it.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub present: &'a State,
    pub history: &'a History,
    pub patience: &'a Patience,
}

/// A clone takes constant time.
#[derive(Clone, Debug)]
pub struct History {
    oldest: u64,
    journal: Option<Arc<dyn Journal>>,
    open: Segment,
    open_effects: u64,
    open_bytes: u64,
}

impl History {
    pub(crate) fn starting_at(oldest: u64) -> Self {
        Self { oldest, journal: None, open: Segment::new(), open_effects: 0, open_bytes: 0 }
    }

    /// The oldest revision that can still be read.
    pub fn oldest_revision(&self) -> u64 {
        self.oldest
    }

    pub fn open_segment(&self) -> &Segment {
        &self.open
    }

    pub fn open_effects(&self) -> u64 {
        self.open_effects
    }

    /// The memory that the open segment takes.
    pub fn bytes(&self) -> u64 {
        self.open_bytes
    }

    /// The pages that the open segment has changed.
    pub fn changed_pages(&self) -> HashSet<Page> {
        let mut pages = HashSet::default();
        self.open.iter().for_each(|commit| commit.add_pages_to(&mut pages));
        pages
    }

    /// Says where the segments before the open one are, and at which revision they now begin.
    pub fn rest_on(&mut self, journal: Arc<dyn Journal>, oldest: u64) {
        (self.journal, self.oldest) = (Some(journal), oldest);
    }

    /// Lets go of the open segment, which a journal must then have.
    pub fn end_segment(&mut self) {
        (self.open, self.open_effects, self.open_bytes) = Default::default();
    }

    pub(crate) fn push(&mut self, mut commit: Commit) {
        commit.effects.shrink_to_fit();
        commit.inverses.shrink_to_fit();
        self.open_effects += commit.effects.len() as u64;
        self.open_bytes += commit.bytes();
        self.open.push_back(Arc::new(commit));
    }
}

impl Commit {
    fn add_pages_to(&self, pages: &mut HashSet<Page>) {
        // Most effects change the stacks, or one of the few pages that those before them did.
        let (mut has_stacks, mut recent) = (false, [None; 16]);
        let visit = &mut |page| match page {
            Page::Stacks => has_stacks = true,
            Page::Values(run) if recent[run as usize % recent.len()].replace(run) == Some(run) => {}
            _ => _ = pages.insert(page),
        };
        for (effect, inverse) in self.effects.iter().zip(&self.inverses) {
            if let Effect::Location(..) | Effect::Stack(..) = effect {
                visit(Page::Stacks);
            } else {
                effect.own_pages(visit);
                effect.held_pages(visit);
                inverse.held_pages(visit);
            }
        }
        pages.extend(has_stacks.then_some(Page::Stacks));
    }
}

impl Past<'_> {
    /// The last revision before the open segment.
    fn last_ended(self) -> u64 {
        self.present.revision - self.history.open.len() as u64
    }

    /// The revisions of the segment that has one. There are none before the oldest.
    fn segment_around(self, revision: u64) -> Result<RangeInclusive<u64>> {
        match self.history.oldest {
            _ if revision > self.last_ended() => Ok(self.last_ended() + 1..=self.present.revision),
            oldest if revision <= oldest => Ok(oldest + 1..=oldest),
            _ => self.journal()?.revisions(revision),
        }
    }

    fn journal(&self) -> Result<&dyn Journal> {
        self.history.journal.as_deref().ok_or_else(|| error!(PositionNotKept, "the session has no journal"))
    }
}
