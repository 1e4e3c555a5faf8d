//! Questions about a recording. Each passes over the segments that cannot hold its answer.

mod activation;
mod calls;
mod failure;
mod lines;
mod origin;
mod output;
mod steps;
mod timeline;
mod trace;

pub use calls::{Call, CallEnd, Calls};
pub use failure::Failure;
pub use lines::{Lack, LineCounts};
pub use origin::{Lead, Link, Passage, RESULT, Reason as OriginEnd, Trail};
pub use output::Written;
pub use steps::Assigned;
pub use timeline::{Event, Located, Span};
pub use trace::Trace;

use super::{Cursor, Doubts, Past, Position, Summary, commit::Mark};
use crate::{Result, model::*, state::State};

/// A position, with the frame that was running there.
#[derive(Clone, Debug)]
pub struct Spot {
    /// As a reader must see it.
    pub state: State,
    pub position: Position,
    pub frame: Option<FrameId>,
}

/// Takes one page of a list. A question that fills it gives the position that the next page starts from.
pub trait Sink<T> {
    /// How many more entries it takes.
    fn room(&self) -> usize;

    fn add(&mut self, entry: T);

    /// It has taken long enough, and should end with what it has.
    fn is_due(&self) -> bool;

    /// Even its entries should be left unfinished.
    fn is_overdue(&self) -> bool;
}

/// Reads the state at one mark after another.
struct Reader<'a> {
    past: Past<'a>,
    cursor: Cursor,
    doubts: Doubts,
}

impl<'a> Reader<'a> {
    fn new(past: Past<'a>) -> Self {
        Self::from(past, past.present())
    }

    fn from(past: Past<'a>, cursor: Cursor) -> Self {
        Self { past, cursor, doubts: Doubts::default() }
    }

    /// As it was recorded, which will do for all but values.
    fn state(&mut self, mark: Mark) -> Result<&State> {
        self.past.bring(&mut self.cursor, mark)?;
        self.cursor.state.patience = self.past.patience.clone();
        Ok(&self.cursor.state)
    }

    fn read<T>(&mut self, mark: Mark, read: impl FnOnce(&State) -> T) -> Result<T> {
        self.state(mark)?;
        self.past.reading(&mut self.cursor, &mut self.doubts, read)
    }

    fn running_frame(&mut self, mark: Mark) -> Result<Option<FrameId>> {
        self.state(mark)?;
        self.past.running_frame(&self.cursor)
    }

    fn spot_in(&mut self, mark: Mark, frame: Option<FrameId>) -> Result<Spot> {
        Ok(Spot { state: self.read(mark, State::clone)?, position: mark.position(), frame })
    }

    fn spot(&mut self, mark: Mark) -> Result<Spot> {
        let frame = self.running_frame(mark)?;
        self.spot_in(mark, frame)
    }
}

impl Past<'_> {
    /// Whether its runtime records. With none, statements can only have come by hand.
    pub fn is_recorded(self) -> Result<bool> {
        match self.present.runtime() {
            Some(runtime) => Ok(runtime.records),
            None => Ok(self.earlier(self.end()).find(Summary::has_statement, |it| it.advance())?.is_some()),
        }
    }

    pub fn spot(self, cursor: Cursor) -> Result<Spot> {
        let mark = cursor.mark;
        Reader::from(self, cursor).spot(mark)
    }

    fn beginning(self) -> Mark {
        Mark::after(self.history.oldest)
    }

    fn end(self) -> Mark {
        Mark::after(self.present.revision)
    }

    fn mark_or(self, position: Option<Position>, otherwise: Mark) -> Result<Mark> {
        position.map_or(Ok(otherwise), |position| self.mark(position))
    }

    /// Each segment's summary, between its first and last mark, oldest first.
    fn summaries(self) -> impl Iterator<Item = Result<(Mark, Summary, Mark)>> {
        let mut next = self.history.oldest + 1;
        let read = move |revision| {
            self.patience.check(0)?;
            let summary = match revision > self.last_ended() {
                true => Summary::of(&self.history.open, self.present),
                false => self.journal()?.summary(revision, self)?,
            };
            Ok((Mark::after(revision - 1), summary, Mark::after(*self.segment_around(revision)?.end())))
        };
        std::iter::from_fn(move || {
            let found: Result<(_, _, Mark)> = (next <= self.present.revision).then(|| read(next))?;
            next = found.as_ref().map_or(u64::MAX, |(_, _, last)| last.revision);
            Some(found)
        })
    }
}
