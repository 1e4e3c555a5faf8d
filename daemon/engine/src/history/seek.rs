//! Stepping through history: from one statement to the one before or after.

use stillframe_expr::{Expr, Scalar, ScalarType};

use super::cursor::{Cursor, Mark, Stride};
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

/// The statements at which a step ends, given the state that it began in.
struct Goal {
    origin: State,
    motion: Motion,
    stack: StackId,
}

impl Goal {
    fn top(&self) -> Option<FrameId> {
        self.origin.stack(self.stack).ok()?.top
    }

    fn ends_in(&self, id: FrameId, frame: &Frame) -> bool {
        // Ids never repeat, so a frame that the origin had is the same activation or one of its callers.
        let is_around = self.origin.frame(id).is_ok();
        match self.motion {
            Motion::Continue => false,
            _ if self.top().is_none() => true,
            _ if frame.stack != self.stack => false,
            Motion::StepIn => true,
            Motion::Next => is_around || frame.depth == 1,
            Motion::StepOut => (is_around || frame.depth == 1) && self.top() != Some(id),
        }
    }
}

impl Session {
    /// With no cursor, it starts from the present.
    pub fn seek(&self, from: Option<Cursor>, seek: &Seek) -> Landing {
        let cursor = from.unwrap_or_else(|| self.present());
        let goal = Goal { origin: cursor.state.clone(), motion: seek.motion, stack: seek.stack };
        let (cursor, stack, cause) =
            if seek.backwards { self.seek_back(cursor, &goal, seek) } else { self.seek_on(cursor, &goal, seek) };
        let has_moved = |stride: Stride| stride.advance().is_some();
        let top = |state: &State| state.stack(stack).ok().and_then(|stack| stack.top);
        let is_present = !seek.backwards
            && top(&cursor.state) == top(&self.state)
            && !self.history.later(cursor.mark).any(has_moved);
        Landing { is_present: is_present || cursor.mark == Mark::after(self.state.revision), cursor, stack, cause }
    }

    fn seek_on(&self, mut cursor: Cursor, goal: &Goal, seek: &Seek) -> (Cursor, StackId, Cause) {
        let mut written = Vec::new();
        for stride in self.history.later(cursor.mark) {
            cursor.redo(stride);
            if written.is_empty() {
                written = self.data_hits(&cursor, stride, seek);
            }
            if let Some((stack, cause)) = self.stop_after(stride, &cursor, goal, seek, &mut written) {
                return (cursor, stack, cause);
            }
        }
        (cursor, seek.stack, if written.is_empty() { Cause::HistoryEnds } else { Cause::Breakpoints(written) })
    }

    fn seek_back(&self, mut cursor: Cursor, goal: &Goal, seek: &Seek) -> (Cursor, StackId, Cause) {
        let (start, mut earliest) = (cursor.mark, (cursor.mark, seek.stack));
        let (mut has_seen_any, mut has_seen_own) = (false, false);
        for stride in self.history.earlier(start) {
            if let Some((id, frame)) = advanced(stride, &cursor) {
                // The statement that the seek starts in is no step back.
                let is_latest = !has_seen_any || !has_seen_own && frame.stack == seek.stack;
                let is_current = is_latest && goal.origin.stack(frame.stack).is_ok_and(|stack| stack.top == Some(id));
                (has_seen_any, earliest) = (true, (cursor.mark, frame.stack));
                has_seen_own |= frame.stack == seek.stack;
                if !is_current
                    && let Some((stack, cause)) = self.stop_after(stride, &cursor, goal, seek, &mut Vec::new())
                {
                    return (cursor, stack, cause);
                }
            }
            if stride.follows_gap {
                break;
            }
            let written = self.data_hits(&cursor, stride, seek);
            cursor.undo(stride);
            if !written.is_empty() {
                let (cursor, stack) = self.start_of_statement(cursor);
                return (cursor, stack, Cause::Breakpoints(written));
            }
        }
        (self.cursor_at_mark(earliest.0, &[cursor]), earliest.1, Cause::HistoryBegins)
    }

    /// Goes back to the start of the statement that was running, if history has it.
    fn start_of_statement(&self, cursor: Cursor) -> (Cursor, StackId) {
        let Some(stack) = self.running_stack(&cursor) else { return (cursor, StackId::MAIN) };
        let is_running = |(frame, _)| cursor.state.frame(frame).is_ok_and(|frame| frame.stack == stack);
        let start = self.history.earlier(cursor.mark).find(|stride| stride.advance().is_some_and(is_running));
        (self.cursor_at_mark(start.map_or(cursor.mark, |stride| stride.to), &[cursor]), stack)
    }

    /// Whether to stop at a cursor that is just after this operation.
    fn stop_after(
        &self,
        stride: Stride,
        cursor: &Cursor,
        goal: &Goal,
        seek: &Seek,
        written: &mut Vec<Hit>,
    ) -> Option<(StackId, Cause)> {
        let (id, frame) = advanced(stride, cursor)?;
        let is_entry = stride.advance().is_some_and(|(_, from)| from == frame.procedure.start());
        let is_reached = |breakpoint: &&Breakpoint| match &breakpoint.trap {
            Trap::Statement(module, statement) => {
                let at = frame.location;
                let same_column = at.column == statement.column || at.column == 0 || statement.column == 0;
                at.line == statement.line
                    && same_column
                    && frame.procedure.module == *module
                    && !self.state.is_stale(frame)
            }
            Trap::Function(name) => is_entry && cursor.state.path_ends_with(&frame.procedure, name),
            Trap::Data(_) => false,
        };
        let reached = seek.breakpoints.iter().filter(is_reached);
        written.extend(reached.filter_map(|breakpoint| breakpoint.check(&cursor.state, Origin::Frame(id))));
        match written.is_empty() {
            true => goal.ends_in(id, frame).then_some((frame.stack, Cause::Step)),
            false => Some((frame.stack, Cause::Breakpoints(std::mem::take(written)))),
        }
    }

    /// The data breakpoints that an operation hit, given a cursor just after it.
    fn data_hits(&self, cursor: &Cursor, stride: Stride, seek: &Seek) -> Vec<Hit> {
        let is_written = |it: &&Breakpoint| matches!(&it.trap, Trap::Data(place) if stride.writes(place));
        let origin = || {
            let top = self.running_stack(cursor).and_then(|stack| cursor.state.stack(stack).ok()?.top);
            top.map_or(Origin::Debugger, Origin::Frame)
        };
        seek.breakpoints.iter().filter(is_written).filter_map(|it| it.check(&cursor.state, origin())).collect()
    }
}

fn advanced<'a>(stride: Stride, after: &'a Cursor) -> Option<(FrameId, &'a Frame)> {
    let (id, _) = stride.advance()?;
    Some((id, after.state.frame(id).ok()?))
}

impl Breakpoint {
    /// A condition that fails counts as true, so that someone hears of it.
    fn check(&self, state: &State, origin: Origin) -> Option<Hit> {
        let holds = self.condition.clone().map_or(Ok(true), |condition| {
            let (value, _) = state.read(&Route { origin, expression: Some(condition?), steps: Vec::new() })?;
            Ok(state.conform(value, &Shape::Scalar(ScalarType::Boolean))? == Scalar::Boolean(true).into())
        });
        (holds != Ok(false)).then(|| Hit { id: self.id, trap: self.trap.clone(), problem: holds.err() })
    }
}
