//! Finding the operation that put a value in its place.

use super::{
    super::activation::{Activation, DeedKind},
    Held, Hunt,
    keys::Key,
};
use crate::{
    Result,
    history::{
        Late, Summary,
        commit::{Mark, Stride},
    },
    model::*,
    state::Effect,
};

pub(super) struct Store {
    /// An item may have moved in its list since.
    pub place: Place,
    pub from: Mark,
    pub to: Mark,
    pub way: Way,
}

pub(super) enum Way {
    Write,
    /// A frame has left this line, which may have assigned to the place with no change to show for it.
    Conditional(FrameId, u32),
    /// The place is a part of an object that the recording has just met.
    Filling,
    Sighting,
    Late(Late),
}

/// A local's frame and procedure.
type Owner = (FrameId, SymbolId);

impl Hunt<'_> {
    /// `None` if history does not reach back to it.
    pub(super) fn last_store(&mut self, held: &Held) -> Result<Option<Store>> {
        let (past, mut place) = (self.reader.past, held.place.clone());
        let (frame, assignments) = self.assignments_to(held)?.unzip();
        let assignments = assignments.unwrap_or_default();
        let may_assign = |summary: &Summary| {
            let mut own = summary.statements.iter().filter(|it| Some(it.procedure) == frame.map(|it| it.1));
            own.any(|pass| assignments.iter().any(|it| it.next_line == pass.line))
        };
        let mut walk = past.earlier(held.mark);
        while let Some(stride) = walk.next_where(|it| it.has_gap || it.may_write(&place.cell) || may_assign(it))? {
            if let Some(earlier) = moved_from(stride, &place.cell) {
                place.cell = earlier;
            } else if stride.changes(&place).is_some()
                && !stride.effects.contains(&Effect::Sighting { is_fleeting: true })
            {
                return self.store_by(stride, place).map(Some);
            } else if let Some(advance) = stride.advance().filter(|it| Some(it.frame) == frame.map(|it| it.0))
                && let Some(it) =
                    assignments.iter().find(|it| (it.line, it.next_line) == (advance.from.line, advance.to.line))
                && self.has_run(advance.frame, stride.from)?
            {
                let way = if it.is_conditional { Way::Conditional(advance.frame, it.line) } else { Way::Write };
                // A change that the line did make is the better witness.
                let made = if it.is_conditional { None } else { self.change_in_statement(stride.from, &place)? };
                return Ok(made.or(Some(Store { place, from: stride.from, to: stride.from, way })));
            }
            if stride.follows_gap {
                break;
            }
        }
        Ok(None)
    }

    /// Where a local's procedure assigns to it.
    fn assignments_to(&mut self, held: &Held) -> Result<Option<(Owner, Vec<Assignment>)>> {
        let (Cell::Local(id, variable), state) = (&held.place.cell, self.reader.state(held.mark)?) else {
            return Ok(None);
        };
        let frame = state.frame(*id)?;
        let Some((reads, local)) = frame.reads().zip(frame.local(*variable)) else { return Ok(None) };
        let own = reads.assignments.iter().filter(|it| it.name == local.symbol.name && *variable != frame.procedure.id);
        Ok(Some(((*id, frame.procedure.id), own.cloned().collect())))
    }

    /// Before its first statement, a frame stands at a line that it has not run.
    fn has_run(&mut self, id: FrameId, mark: Mark) -> Result<bool> {
        Ok(self.beginning(id, mark)?.is_none())
    }

    /// The mark before a frame began, unless it has run a statement since.
    fn beginning(&mut self, id: FrameId, mark: Mark) -> Result<Option<Mark>> {
        let (past, frame) = (self.reader.past, self.reader.state(mark)?.frame(id)?);
        if frame.location != frame.procedure.start() {
            return Ok(None);
        }
        let deed = Activation::before(past, mark, id, frame).next()?;
        Ok(deed.filter(|it| matches!(it.kind, DeedKind::Beginning)).map(|it| it.from))
    }

    fn change_in_statement(&mut self, end: Mark, place: &Place) -> Result<Option<Store>> {
        let mut walk = self.reader.past.earlier(end);
        while let Some(stride) = walk.next()?.filter(|it| it.advance().is_none()) {
            if stride.changes(place).is_some() {
                return self.store_by(stride, place.clone()).map(Some);
            }
        }
        Ok(None)
    }

    fn store_by(&mut self, stride: Stride, place: Place) -> Result<Store> {
        let past = self.reader.past;
        self.reader.state(stride.to)?;
        let way = match past.late(stride, &self.reader.cursor)? {
            Some(late) => Way::Late(late),
            None if past.fills_new_object(stride, &place.cell)? => Way::Filling,
            None if stride.is_sighting() => Way::Sighting,
            None => Way::Write,
        };
        Ok(Store { place, from: stride.from, to: stride.to, way })
    }

    /// For a part of a new object: the first store of that object, and the part's key in it.
    pub(super) fn holder(&mut self, part: &Store) -> Result<Option<(Store, Key)>> {
        let (past, object) = (self.reader.past, ObjectId(part.place.cell.owner()));
        let key = Key::of_cell(&part.place.cell, self.reader.state(part.to)?);
        let created =
            past.earlier(part.from).find(|it| it.has_born(object.0), |it| it.creates(object).then_some(it.to))?;
        let Some((key, created)) = key.zip(created) else { return Ok(None) };
        let (mut walk, mut entry) = (past.later(created), None);
        while let Some(stride) =
            walk.next()?.filter(|it| !it.moves_a_frame() || entry.is_none() && it.advance().is_none())
        {
            let Some(place) = stride.effects.iter().find_map(|it| place_given(it, object)) else { continue };
            match self.store_by(stride, place)? {
                // A map may only be another view of some variables or fields.
                store @ Store { place: Place { cell: Cell::Entry(..), .. }, way: Way::Write, .. } => {
                    entry = entry.or(Some(store))
                }
                store => return Ok(Some((store, key))),
            }
        }
        Ok(entry.map(|store| (store, key)))
    }

    /// If a store gives a frame an argument: that frame, and the mark before it began.
    pub(super) fn call_given(&mut self, store: &Store) -> Result<Option<(FrameId, Mark)>> {
        let Cell::Local(id, _) = store.place.cell else { return Ok(None) };
        Ok(self.beginning(id, store.to)?.map(|before| (id, before)))
    }
}

/// Where an item was, if a stride only shifts it along its list.
fn moved_from(stride: Stride, cell: &Cell) -> Option<Cell> {
    let Cell::Item(object, index) = *cell else { return None };
    stride.effects.iter().find_map(|effect| match effect {
        Effect::Splice { list, start, remove, insert } if *list == object && index >= start + insert.len() => {
            Some(Cell::Item(object, index - insert.len() + remove))
        }
        _ => None,
    })
}

/// Where an effect puts an object.
fn place_given(effect: &Effect, object: ObjectId) -> Option<Place> {
    let is_it = |value: &Value| value.as_object() == Some(object);
    match effect {
        Effect::Store(place, Some(value)) if is_it(value) => Some(place.clone()),
        Effect::Local(frame, symbol, Some(local)) if local.value().is_some_and(is_it) => {
            Some(Cell::Local(*frame, *symbol).into())
        }
        Effect::Splice { list, start, insert, .. } => {
            Some(Cell::Item(*list, start + insert.iter().position(is_it)?).into())
        }
        Effect::Entry { map, entry: Some(entry), .. } if is_it(&entry.value) => {
            Some(Cell::Entry(*map, entry.key.clone()).into())
        }
        _ => None,
    }
}
