//! Which operations wrote to a place, and which frames ran them.

use super::{
    Commit, Cursor, Late, Past, Position,
    commit::{Mark, Stride},
};
use crate::{
    Result,
    model::*,
    state::{Effect, State},
};

/// One write to a place.
#[derive(Debug)]
pub struct Write {
    /// The session just after it.
    pub after: Cursor,
    /// `None` if the place was removed.
    pub value: Option<Value>,
    /// The same once a new object that it stored has its parts.
    pub shown: State,
    /// The frame that was running, as it was then.
    pub frame: Option<Frame>,
    /// It is no write, and has no frame: a recording saw here what was already so.
    pub is_first_sight: bool,
    /// It was found late, and so has no frame either.
    pub late: Option<Late>,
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
        (0..self.stride_count())
            .map(|step| self.stride(step))
            .any(|stride| stride.changes(place).is_some() && !stride.is_sighting() && !stride.is_repeat())
    }
}

impl<'a> Stride<'a> {
    /// The effect that changes a place, if one does.
    pub(super) fn changes(&self, place: &Place) -> Option<&'a Effect> {
        let found = self.effects.iter().zip(self.inverses).find(|(effect, inverse)| writes(effect, inverse, place));
        found.map(|it| it.0).filter(|_| self.recast().is_none())
    }

    /// The object that it gives another class, with that and the one before. The fields that this takes away come back.
    pub(super) fn recast(&self) -> Option<(ObjectId, SymbolId, SymbolId)> {
        self.effects.iter().zip(self.inverses).find_map(|pair| match pair {
            (Effect::Class(object, new), Effect::Class(_, old)) => Some((*object, *new, *old)),
            _ => None,
        })
    }

    pub(super) fn moves_a_frame(&self) -> bool {
        self.effects.iter().any(|it| matches!(it, Effect::Location(..) | Effect::Frame(..) | Effect::Seat(..)))
    }

    fn is_repeat(&self) -> bool {
        self.effects.first() == Some(&Effect::Repeat)
    }

    pub(super) fn is_sighting(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Sighting { .. }))
    }

    pub(super) fn creates(&self, object: ObjectId) -> bool {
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

impl Past<'_> {
    /// The kept writes to a place that came before a position, newest first.
    pub fn writes(self, place: &Place, before: Position) -> Result<impl Iterator<Item = Result<Write>>> {
        let (mut walk, mut cursor) = (self.earlier(self.mark(before)?), self.present());
        let mut next = move || {
            while let Some(stride) = walk.next_where(|summary| summary.may_write(&place.cell))? {
                if let Some(touch) = self.touch(stride, place)? {
                    return self.write(stride, place, touch, &mut cursor).map(Some);
                }
            }
            Ok(None)
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }

    fn write(self, stride: Stride, place: &Place, touch: Touch, cursor: &mut Cursor) -> Result<Write> {
        self.bring(cursor, stride.to)?;
        let (after, is_first_sight) = (cursor.clone(), touch == Touch::FirstSight);
        let late = if is_first_sight { None } else { self.late(stride, &after)? };
        cursor.undo(stride);
        let writer = if is_first_sight || late.is_some() { None } else { self.running_frame(cursor)? };
        let frame = writer.and_then(|top| cursor.state.frame(top).ok());
        let value = after.state.slot(place.clone()).ok().and_then(|slot| slot.value);
        let (frame, mut shown) = (frame.map(|frame| Frame::clone(frame)), after.clone());
        value.iter().try_for_each(|value| self.bring(&mut shown, self.filled(value, after.mark)?))?;
        Ok(Write { after, shown: shown.state, value, frame, is_first_sight, late })
    }

    /// Where a value that was stored by a mark has its parts, which a recording may send after the store.
    pub(super) fn filled(self, value: &Value, mut mark: Mark) -> Result<Mark> {
        if value.as_object().map_or(Ok(false), |object| self.is_new(object, mark))? {
            let mut walk = self.later(mark);
            while let Some(stride) = walk.next()?.filter(|it| !it.moves_a_frame()) {
                mark = stride.to;
            }
        }
        Ok(mark)
    }

    pub(super) fn touch(self, stride: Stride, place: &Place) -> Result<Option<Touch>> {
        let Some(effect) = stride.changes(place).filter(|_| !stride.is_repeat()) else { return Ok(None) };
        if !stride.is_sighting() && (stride.lateness().is_some() || !self.fills_new_object(stride, &place.cell)?) {
            return Ok(Some(Touch::Write));
        }
        // Losing sight of a value, or being lent one for a stop, tells nothing.
        let mut is_seen = false;
        effect.values(&mut |value| is_seen |= *value != Value::NotCaptured);
        Ok((is_seen && !stride.effects.contains(&Effect::Sighting { is_fleeting: true })).then_some(Touch::FirstSight))
    }

    /// A recording meets an object when something comes to hold it, and cannot tell how old its parts are.
    pub(super) fn fills_new_object(self, stride: Stride, cell: &Cell) -> Result<bool> {
        let (Cell::Field(object, _) | Cell::Item(object, _) | Cell::Entry(object, _)) = cell else { return Ok(false) };
        self.is_new(*object, stride.from)
    }

    /// Whether a recording has met it since the last statement began.
    fn is_new(self, object: ObjectId, mark: Mark) -> Result<bool> {
        if self.present.mirror.is_none() || !self.present.runtime().is_some_and(|runtime| runtime.records) {
            return Ok(false);
        }
        let is_new = |it: Stride| if it.advance().is_some() { Some(false) } else { it.creates(object).then_some(true) };
        let found = self.earlier(mark).find(|it| it.has_statement() || it.has_born(object.0), is_new)?;
        Ok(found == Some(true))
    }
}
