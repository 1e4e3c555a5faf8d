//! Which frame was running at a point of the past, and where its statement began.

use super::{
    Cursor, Past, Summary,
    commit::{Mark, Stride},
};
use crate::{
    Result,
    model::*,
    state::{Effect, State},
};

/// What a frame last did.
enum Move {
    Advanced(Mark),
    Began,
    Resumed,
}

impl Past<'_> {
    pub(super) fn running_frame(self, cursor: &Cursor) -> Result<Option<FrameId>> {
        Ok(self.running_stack(cursor)?.and_then(|stack| cursor.state.stack(stack).ok()?.top))
    }

    /// The only stack with frames, or else the one that last advanced, or gained or lost a frame.
    pub(super) fn running_stack(self, Cursor { state, mark }: &Cursor) -> Result<Option<StackId>> {
        let mut busy = state.stacks(StackId::MIN).filter(|(_, stack)| stack.top.is_some()).map(|(id, _)| id);
        let first = busy.next();
        Ok(if busy.next().is_some() { self.last_moved(state, *mark)?.or(first) } else { first })
    }

    fn last_moved(self, state: &State, before: Mark) -> Result<Option<StackId>> {
        let moved = |effect: &Effect| match effect {
            Effect::Location(frame, _) => Some(state.frames.get(frame).filter(|it| it.is_pushed())?.stack),
            Effect::Stack(stack, _) => state.stacks.get(stack)?.top.map(|_| *stack),
            _ => None,
        };
        self.earlier(before).find(|it| !it.depths.is_empty(), |stride| stride.effects.iter().rev().find_map(moved))
    }

    /// The start of the statement that a stack is running, and the frame that runs it. For a frame that has run none
    /// yet it is the caller's, unless that has only resumed it.
    pub(super) fn statement_start(self, cursor: &Cursor, stack: StackId) -> Result<Option<(Mark, FrameId)>> {
        let mut walk = self.earlier(cursor.mark);
        for (id, frame) in cursor.state.frames(cursor.state.stack(stack)?) {
            let is_wanted =
                |it: &Summary| it.may_seat(id) || it.statements.iter().any(|it| it.procedure == frame.procedure.id);
            let mut was_suspended = false;
            loop {
                match walk.find(is_wanted, |stride| move_of(id, stride))? {
                    Some(Move::Advanced(start)) => return Ok(Some((start, id))),
                    Some(Move::Resumed) => was_suspended = true,
                    Some(Move::Began) if !was_suspended => break,
                    Some(Move::Began) | None => return Ok(None),
                }
            }
        }
        Ok(None)
    }
}

fn move_of(frame: FrameId, stride: Stride) -> Option<Move> {
    if stride.advance().is_some_and(|advance| advance.frame == frame) {
        Some(Move::Advanced(stride.to))
    } else if stride.begun().any(|(begun, _)| begun == frame) {
        Some(Move::Began)
    } else {
        stride.seats(frame).filter(|(before, _)| !before.is_on_stack()).map(|_| Move::Resumed)
    }
}
