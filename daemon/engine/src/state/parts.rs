//! A heavy effect as several light ones. Whoever stores or reads an effect holds all its bytes at once, so a large
//! array, object or frame comes empty, and is then filled.

use std::mem::take;

use super::Effect;
use crate::model::*;

/// An effect that weighs more than this is given in parts of about this weight.
const HEAVY: u64 = 64 << 10;

type Give<'a, E> = &'a mut dyn FnMut(Effect) -> Result<(), E>;

impl Effect {
    /// Gives effects that together do what this one of a page does.
    pub fn in_parts<E>(self, give: Give<E>) -> Result<(), E> {
        match &self {
            _ if self.weight() <= HEAVY => give(self),
            Self::Store(place, Some(value)) => store(place, value, give),
            Self::Frame(id, Some(frame)) => frame_in_parts(*id, frame, give),
            Self::Object(id, Some(object)) => object_in_parts(*id, object, give),
            _ => give(self),
        }
    }
}

fn frame_in_parts<E>(id: FrameId, frame: &Frame, give: Give<E>) -> Result<(), E> {
    give(Effect::Frame(id, Some(Frame { locals: Locals::default(), ..frame.clone() }.into())))?;
    frame.locals.iter().try_for_each(|Local { symbol, binding }| {
        let bind = |binding| Effect::Local(id, symbol.id, Some(Local { symbol: symbol.clone(), binding }));
        let Binding::Own(value) = binding else { return give(bind(binding.clone())) };
        give(bind(Binding::Own(shell(value))))?;
        fill(&Cell::Local(id, symbol.id).into(), value, give)
    })
}

fn object_in_parts<E>(id: ObjectId, object: &Object, give: Give<E>) -> Result<(), E> {
    let empty = match object.contents() {
        Contents::List(_) => Contents::List(List::default()),
        Contents::Map(_) => Contents::Map(Map::default()),
        contents => contents.clone(),
    };
    give(Effect::Object(id, Some(object.holding(empty).into())))?;
    object.fields().try_for_each(|(field, value)| store(&Cell::Field(id, field).into(), value, give))?;
    match object.contents() {
        Contents::List(items) => add_items(id, items, give),
        Contents::Map(entries) => add_entries(id, entries, give),
        _ => Ok(()),
    }
}

fn add_items<E>(list: ObjectId, items: &List, give: Give<E>) -> Result<(), E> {
    let (mut run, mut weight) = (Vec::new(), 0);
    for (index, item) in items.items().enumerate() {
        run.push(shell(item));
        weight += item.weight();
        // A heavy item ends its run, and so is there to be filled.
        if weight > HEAVY || index + 1 == items.count() {
            give(Effect::Splice { list, start: index + 1 - run.len(), remove: 0, insert: take(&mut run).into() })?;
            fill(&Cell::Item(list, index).into(), item, give)?;
            weight = 0;
        }
    }
    Ok(())
}

fn add_entries<E>(map: ObjectId, entries: &Map, give: Give<E>) -> Result<(), E> {
    entries.with_tickets().try_for_each(|(ticket, Entry { key, value })| {
        let add = |value| Effect::Entry { map, ticket, entry: Some(Entry { key: key.clone(), value }.into()) };
        // Another kind of key may not be stored as it is, and then would not lead to its entry.
        let (Value::Scalar(_) | Value::Object(_)) = key else { return give(add(value.clone())) };
        give(add(shell(value)))?;
        fill(&Cell::Entry(map, key.clone()).into(), value, give)
    })
}

fn store<E>(place: &Place, value: &Value, give: Give<E>) -> Result<(), E> {
    give(Effect::Store(place.clone(), Some(shell(value))))?;
    fill(place, value, give)
}

/// The value, less what [`fill`] gives.
fn shell(value: &Value) -> Value {
    heavy_compound(value).map_or_else(|| value.clone(), |compound| Compound::new(compound.layout.clone()).into())
}

fn fill<E>(place: &Place, value: &Value, give: Give<E>) -> Result<(), E> {
    let Some(compound) = heavy_compound(value) else { return Ok(()) };
    compound.stored().try_for_each(|(offset, part)| {
        let path = place.path.iter().cloned().chain([compound.part(offset)]).collect();
        store(&Place { cell: place.cell.clone(), path }, part, give)
    })
}

fn heavy_compound(value: &Value) -> Option<&Compound> {
    value.as_compound().filter(|_| value.weight() > HEAVY)
}
