//! Which operations wrote to a place, and which frames ran them.

use super::cursor::{Cursor, Mark, Stride};
use crate::*;

/// How many operations back to look for the stack that was running.
const LOOKBACK: usize = 10_000;

/// One write to a place.
#[derive(Debug)]
pub struct Write {
    /// The session just after it.
    pub after: Cursor,
    /// `None` if the place was removed.
    pub value: Option<Value>,
    /// The frame that was running, as it was then.
    pub frame: Option<Frame>,
}

impl Commit {
    pub fn writes(&self, place: &Place) -> bool {
        any_writes(&self.effects, &self.inverses, place)
    }
}

impl Stride<'_> {
    pub(super) fn writes(&self, place: &Place) -> bool {
        any_writes(self.effects, self.inverses, place)
    }
}

fn any_writes(effects: &[Effect], inverses: &[Effect], place: &Place) -> bool {
    effects.iter().zip(inverses).any(|(effect, inverse)| writes(effect, inverse, place))
}

fn writes(effect: &Effect, inverse: &Effect, place: &Place) -> bool {
    match (effect, inverse, &place.cell) {
        (Effect::Store(target, new), Effect::Store(_, old), cell) if target.cell == *cell => {
            match place.path.strip_prefix(&target.path[..]) {
                // A store to the whole counts only for the parts that it changes.
                Some(rest @ [_, ..]) => stored_part(old, rest) != stored_part(new, rest),
                _ => target.path.starts_with(&place.path),
            }
        }
        (Effect::Local(id, variable, _), _, Cell::Local(frame, symbol)) => (id, variable) == (frame, symbol),
        (Effect::Frame(id, Some(new)), _, Cell::Local(frame, symbol)) => id == frame && new.local(*symbol).is_some(),
        (Effect::Splice { list, start, remove, insert }, _, Cell::Item(object, index)) => {
            list == object && index >= start && (*remove != insert.len() || index - start < *remove)
        }
        (Effect::Entry { map, entry: new, .. }, Effect::Entry { entry: old, .. }, Cell::Entry(object, key)) => {
            map == object && new.iter().chain(old).any(|entry| entry.key == *key)
        }
        _ => false,
    }
}

/// `None` while the part has its initial value.
fn stored_part<'a>(whole: &'a Option<Value>, path: &[Part]) -> Option<&'a Value> {
    path.iter().try_fold(whole.as_ref()?, |value, part| value.as_compound()?.stored_part(part))
}

impl Session {
    /// The kept writes to a place that came before a position, newest first.
    pub fn writes<'a>(&'a self, place: &'a Place, before: Position) -> Result<impl Iterator<Item = Write> + 'a> {
        let strides = self.history.earlier(self.mark(before)?).filter(|stride| stride.writes(place));
        Ok(strides.scan(self.present(), |cursor, stride| {
            let after = self.cursor_at_mark(stride.to, std::slice::from_ref(cursor));
            *cursor = after.clone();
            cursor.undo(stride);
            let top = self.running_stack(cursor).and_then(|stack| cursor.state.stack(stack).ok()?.top);
            let frame = top.and_then(|top| cursor.state.frame(top).ok()).map(|frame| Frame::clone(frame));
            let value = after.state.slot(place.clone()).ok().and_then(|slot| slot.value);
            Some(Write { after, value, frame })
        }))
    }

    /// The only stack with frames, or else the one that last advanced, pushed or popped.
    pub(super) fn running_stack(&self, Cursor { state, mark }: &Cursor) -> Option<StackId> {
        let mut busy = state.stacks(StackId::MIN).filter(|(_, stack)| stack.top.is_some()).map(|(id, _)| id);
        let first = busy.next()?;
        Some(busy.next().and_then(|_| self.last_moved(state, *mark)).unwrap_or(first))
    }

    fn last_moved(&self, state: &State, before: Mark) -> Option<StackId> {
        let mut effects = self.history.earlier(before).take(LOOKBACK).flat_map(|stride| stride.effects.iter().rev());
        effects.find_map(|effect| match effect {
            Effect::Location(frame, _) => Some(state.frame(*frame).ok()?.stack),
            Effect::Stack(stack, _) => state.stack(*stack).ok()?.top.map(|_| *stack),
            _ => None,
        })
    }
}
