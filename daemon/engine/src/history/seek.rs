//! Stepping through history: from one statement to the one before or after.

use super::{Breakpoint, Cursor, Hit, Past, Printed, Summary, commit::Mark, search::Search};
use crate::{Result, model::*, state::State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Continue,
    Next,
    StepIn,
    StepOut,
}

#[derive(Debug)]
pub struct Seek {
    pub backwards: bool,
    pub motion: Motion,
    pub stack: StackId,
    pub breakpoints: Vec<Breakpoint>,
    pub filters: Filters,
    /// Steps pass over libraries.
    pub just_my_code: bool,
    /// It starts where a live program has stopped for an exception.
    pub starts_at_exception: bool,
}

/// The exceptions to stop on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filters {
    pub raised: bool,
    pub uncaught: bool,
    pub escaping: bool,
    /// `raised` passes over libraries.
    pub just_my_code: bool,
}

impl Filters {
    pub(super) fn has_any(self) -> bool {
        self.raised || self.uncaught || self.escaping
    }

    pub(super) fn stop(self, course: Course, is_in_library: bool) -> bool {
        let as_raised = self.raised && !(self.just_my_code && is_in_library);
        match course {
            Course::Raised => as_raised,
            Course::RaisedUncaught => as_raised || self.uncaught,
            Course::ProvedUncaught => self.uncaught,
            Course::Arriving => self.raised && self.just_my_code,
            Course::Escaping => self.escaping,
            Course::Passing => false,
        }
    }
}

/// Where a seek stops, and why.
#[derive(Debug)]
pub struct Landing {
    pub cursor: Cursor,
    /// The program has not moved since, so the present stands for it.
    pub is_present: bool,
    pub stack: StackId,
    pub cause: Cause,
    pub printed: Printed,
}

#[derive(Debug)]
pub enum Cause {
    Step,
    Breakpoints(Vec<Hit>),
    Exception(Exception),
    /// The recording first saw what a data breakpoint watches. It has the place's name.
    FirstSight(String),
    HistoryBegins,
    HistoryEnds,
}

impl Past<'_> {
    /// With no cursor, it starts from the present.
    pub fn seek(self, from: Option<Cursor>, seek: &Seek) -> Result<Landing> {
        let landing = Search::new(self, from.unwrap_or_else(|| self.present()), seek).run()?;
        let (cursor, top) = (&landing.cursor, |state: &State| state.stack(landing.stack).ok().and_then(|it| it.top));
        let is_present = !seek.backwards
            && top(&cursor.state) == top(self.present)
            && cursor.state.lapse == self.present.lapse
            && self.later(cursor.mark).find(Summary::has_statement, |stride| stride.advance())?.is_none();
        Ok(Landing { is_present: is_present || cursor.mark == Mark::after(self.present.revision), ..landing })
    }
}
