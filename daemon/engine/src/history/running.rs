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

    /// Where a stack took up the statement that it is running: its start, or else where its frame was last resumed, as
    /// much may have happened while that waited. A frame that has run no statement yet leaves it to its caller.
    pub(super) fn statement_start(self, cursor: &Cursor, stack: StackId) -> Result<Option<Mark>> {
        let mut walk = self.earlier(cursor.mark);
        for (id, frame) in cursor.state.frames(cursor.state.stack(stack)?) {
            let is_wanted =
                |it: &Summary| it.may_seat(id) || it.statements.iter().any(|it| it.procedure == frame.procedure.id);
            let last_move = |stride: Stride| match stride.takes_up(id) {
                true => Some(Some(stride.to)),
                false => stride.begun().any(|(begun, _)| begun == id).then_some(None),
            };
            if let Some(start) = walk.find(is_wanted, last_move)?.flatten() {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }
}

impl Stride<'_> {
    fn takes_up(&self, frame: FrameId) -> bool {
        self.advance().is_some_and(|advance| advance.frame == frame)
            || self.seats(frame).is_some_and(|(before, _)| !before.is_on_stack())
    }
}
