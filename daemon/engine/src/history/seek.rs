//! Stepping through history: from one statement to the one before or after.

use stillframe_expr::{Expr, Scalar, ScalarType};

use super::{
    cursor::{Advance, Cursor, Mark},
    search::Search,
};
use crate::*;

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
}

#[derive(Debug)]
pub struct Breakpoint {
    pub id: u64,
    pub trap: Trap,
    pub condition: Option<Result<Expr>>,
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

/// Where a seek stops, and why.
#[derive(Debug)]
pub struct Landing {
    pub cursor: Cursor,
    /// The program has not moved since, so the present stands for it.
    pub is_present: bool,
    pub stack: StackId,
    pub cause: Cause,
}

#[derive(Debug)]
pub enum Cause {
    Step,
    Breakpoints(Vec<Hit>),
    HistoryBegins,
    HistoryEnds,
}

#[derive(Debug)]
pub struct Hit {
    pub id: u64,
    pub trap: Trap,
    /// Why its condition could not be evaluated.
    pub problem: Option<Error>,
}

impl Session {
    /// With no cursor, it starts from the present.
    pub fn seek(&self, from: Option<Cursor>, seek: &Seek) -> Landing {
        let (cursor, stack, cause) = Search::new(self, from.unwrap_or_else(|| self.present()), seek).run();
        let top = |state: &State| state.stack(stack).ok().and_then(|stack| stack.top);
        let is_present = !seek.backwards
            && top(&cursor.state) == top(&self.state)
            && !self.history.later(cursor.mark).any(|stride| stride.advance().is_some());
        Landing { is_present: is_present || cursor.mark == Mark::after(self.state.revision), cursor, stack, cause }
    }
}

impl Trap {
    /// As far as can be told without the state of the time.
    pub(super) fn may_catch(&self, Advance { to, .. }: Advance) -> bool {
        match self {
            Self::Statement(_, at) => {
                to.line == at.line && (to.column == at.column || to.column == 0 || at.column == 0)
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
    /// A condition that fails counts as true, so that someone hears of it.
    pub(super) fn check(&self, state: &State, origin: Origin) -> Option<Hit> {
        let holds = self.condition.clone().map_or(Ok(true), |condition| {
            let (value, _) = state.read(&Route { origin, expression: Some(condition?), ..Route::default() })?;
            Ok(state.conform(value, &Shape::Scalar(ScalarType::Boolean))? == Scalar::Boolean(true).into())
        });
        (holds != Ok(false)).then(|| Hit { id: self.id, trap: self.trap.clone(), problem: holds.err() })
    }
}
