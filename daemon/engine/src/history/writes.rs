//! Which operations wrote to a place, and which frames ran them.

use stillframe_expr::Patience;

use super::cursor::{Cursor, Mark, Stride, Watched};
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
    /// It is no write, and has no frame: a recording saw here what was already so.
    pub is_first_sight: bool,
}

/// What an operation did to a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Write,
    /// A recording saw what was there already.
    FirstSight,
}

impl Commit {
    pub fn writes(&self, place: &Place) -> bool {
        self.strides(0..usize::MAX).any(|stride| stride.changes(place).is_some() && !stride.is_sighting())
    }
}

impl<'a> Stride<'a> {
    /// The effect that changes a place, if one does.
    fn changes(&self, place: &Place) -> Option<&'a Effect> {
        self.effects.iter().zip(self.inverses).find(|(effect, inverse)| writes(effect, inverse, place)).map(|it| it.0)
    }

    fn is_sighting(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Sighting { .. }))
    }

    fn creates(&self, object: ObjectId) -> bool {
        self.inverses.iter().any(|inverse| matches!(inverse, Effect::Object(id, None) if *id == object))
    }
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
            let is_key = |it: &Value| it.as_key() == key.as_key() || key.only_sealed().as_ref() == Some(it);
            map == object && new.iter().chain(old).any(|entry| is_key(&entry.key))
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
    pub fn writes<'a>(
        &'a self,
        place: &'a Place,
        before: Position,
        patience: &'a Patience,
    ) -> Result<impl Iterator<Item = Result<Write>> + 'a> {
        let mut cursor = self.present();
        let mut write = move |stride: Stride| {
            let is_first_sight = self.touch(stride, place)? == Touch::FirstSight;
            let after = self.cursor_at_mark(stride.to, std::slice::from_ref(&cursor));
            cursor = after.clone();
            cursor.undo(stride);
            let top = self.running_stack(&cursor).and_then(|stack| cursor.state.stack(stack).ok()?.top);
            let frame = top.filter(|_| !is_first_sight).and_then(|top| cursor.state.frame(top).ok());
            let value = after.state.slot(place.clone()).ok().and_then(|slot| slot.value);
            Some(Write { after, value, frame: frame.map(|frame| Frame::clone(frame)), is_first_sight })
        };
        Ok(self
            .history
            .earlier(self.mark(before)?)
            .watched(patience)
            .filter_map(move |it| it.map(&mut write).transpose()))
    }

    pub(super) fn touch(&self, stride: Stride, place: &Place) -> Option<Touch> {
        let effect = stride.changes(place)?;
        if !stride.is_sighting() && !self.fills_new_object(stride, &place.cell) {
            return Some(Touch::Write);
        }
        // Losing sight of a value, or being lent one for a stop, tells nothing.
        let mut is_seen = false;
        effect.values(&mut |value| is_seen |= *value != Value::NotCaptured);
        (is_seen && !stride.effects.contains(&Effect::Sighting { is_fleeting: true })).then_some(Touch::FirstSight)
    }

    /// A recording meets an object when something comes to hold it, and cannot tell how old its parts are.
    fn fills_new_object(&self, stride: Stride, cell: &Cell) -> bool {
        let (Cell::Field(object, _) | Cell::Item(object, _) | Cell::Entry(object, _)) = cell else { return false };
        let mut in_statement = self.history.earlier(stride.from).take_while(|stride| stride.advance().is_none());
        self.state.mirror.is_some()
            && self.state.runtime().is_some_and(|runtime| runtime.records)
            && in_statement.any(|stride| stride.creates(*object))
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
