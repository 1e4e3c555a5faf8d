//! The one way in which a state changes.

use std::{mem::replace, sync::Arc};

use imbl::OrdMap;

use super::{Effect, State};
use crate::model::*;

impl State {
    /// Applies an effect, keeping reference counts and the count of memory, and returns its inverse.
    ///
    /// `None` means that the effect was not made for this state, which is then of no further use.
    pub fn apply(&mut self, effect: Effect) -> Option<Effect> {
        effect.held(&mut |object| self.heap.count_reference(object, 1));
        let inverse = self.apply_uncounted(effect)?;
        inverse.held(&mut |object| self.heap.count_reference(object, -1));
        Some(inverse)
    }

    pub(super) fn apply_uncounted(&mut self, effect: Effect) -> Option<Effect> {
        let added = self.cell_weight(&effect).map_or_else(|| effect.weight() as i64, |before| -before);
        let inverse = self.swap(effect)?;
        let removed = self.cell_weight(&inverse).map_or_else(|| inverse.weight() as i64, |after| -after);
        self.bytes = self.bytes.saturating_add_signed(added - removed);
        Some(inverse)
    }

    /// A store into a compound may fill in or drop the parts on its way, so it is weighed by its whole cell.
    fn cell_weight(&self, effect: &Effect) -> Option<i64> {
        match effect {
            Effect::Store(place, _) if !place.path.is_empty() => Some(self.cell(&place.cell)?.weight() as i64),
            _ => None,
        }
    }

    fn swap(&mut self, effect: Effect) -> Option<Effect> {
        Some(match effect {
            Effect::Settings(settings) => Effect::Settings(replace(&mut self.settings, settings)),
            Effect::Writer(id, writer) => {
                if writer.is_some_and(|writer| writer.mirror) {
                    self.mirror = Some(id);
                } else {
                    self.mirror.take_if(|mirror| *mirror == id);
                }
                Effect::Writer(id, put(&mut self.writers, id, writer))
            }
            Effect::Runtime(runtime) => {
                let old = replace(&mut self.runtime, runtime.map(Arc::from));
                Effect::Runtime(old.map(|old| Box::new(Arc::unwrap_or_clone(old))))
            }
            Effect::Language(language) => {
                let old = replace(&mut self.language, language.map(Arc::from));
                Effect::Language(old.map(|old| Box::new(Arc::unwrap_or_clone(old))))
            }
            Effect::Lapse(lapse) => Effect::Lapse(replace(&mut self.lapse, lapse)),
            Effect::Lessons(revision, sealed) => Effect::Lessons(revision, put(&mut self.lessons, revision, sealed)),
            Effect::Sighting { .. } | Effect::Raise(_) => effect,
            Effect::Symbol(id, symbol) => Effect::Symbol(id, self.symbols.swap(id, symbol)),
            Effect::Store(place, value) => {
                let old = self.store(&place, value)?;
                Effect::Store(place, old)
            }
            Effect::Stack(id, stack) => Effect::Stack(id, put(&mut self.stacks, id, stack)),
            Effect::Frame(id, frame) => Effect::Frame(id, put(&mut self.frames, id, frame)),
            Effect::Local(id, symbol, local) => {
                Effect::Local(id, symbol, self.frame_mut(id)?.swap_local(symbol, local))
            }
            Effect::Location(id, range) => Effect::Location(id, replace(&mut self.frame_mut(id)?.location, range)),
            Effect::Object(id, object) => {
                let before = self.heap.overhead();
                let old = self.heap.swap(id, object.map(|object| *object));
                self.bytes = (self.bytes + self.heap.overhead()).saturating_sub(before);
                Effect::Object(id, old.map(Box::new))
            }
            Effect::Life(id, life) => {
                self.heap.set_waiting(id, life.is_waiting());
                Effect::Life(id, self.reshape(id, |object| Some(object.swap_life(life)))?)
            }
            Effect::Splice { list, start, remove, insert } => {
                let inserted = insert.len();
                let removed = self.reshape(list, |object| match &mut object.contents {
                    Contents::List(items) => items.splice(start, remove, insert),
                    _ => None,
                })?;
                Effect::Splice { list, start, remove: inserted, insert: removed }
            }
            Effect::Entry { map, ticket, entry } => {
                let old = self.reshape(map, |object| match &mut object.contents {
                    Contents::Map(entries) => Some(entries.swap(ticket, entry.map(|entry| *entry))),
                    _ => None,
                })?;
                Effect::Entry { map, ticket, entry: old.map(Box::new) }
            }
            Effect::Subscription(subscription, order) => {
                Effect::Subscription(subscription, put(&mut self.heap.subscriptions, subscription, order))
            }
        })
    }

    fn store(&mut self, place: &Place, value: Option<Value>) -> Option<Option<Value>> {
        match (&place.cell, place.path.is_empty()) {
            (Cell::Static(symbol), true) => Some(put(&mut self.statics, *symbol, value)),
            (Cell::Temporary(temporary), true) => Some(put(&mut self.temporaries, *temporary, value)),
            (Cell::Field(object, symbol), true) => self.reshape(*object, |it| Some(it.swap_field(*symbol, value))),
            (cell, true) => Some(Some(replace(self.cell_mut(cell)?, value?))),
            (cell, _) => Compound::swap(self.cell_mut(cell)?, &place.path, value?).map(Some),
        }
    }

    fn cell_mut(&mut self, cell: &Cell) -> Option<&mut Value> {
        match cell {
            Cell::Static(symbol) => self.statics.get_mut(symbol),
            Cell::Temporary(temporary) => self.temporaries.get_mut(temporary),
            Cell::Local(frame, symbol) => {
                let frame = self.frame_mut(*frame)?;
                let index = frame.find_local(*symbol).ok()?;
                if let Binding::Own(value) = &mut frame.locals[index].binding { Some(value) } else { None }
            }
            Cell::Field(object, symbol) => self.heap.get_mut(*object)?.field_mut(*symbol),
            Cell::Item(list, index) => match &mut self.heap.get_mut(*list)?.contents {
                Contents::List(items) => items.get_mut(*index),
                _ => None,
            },
            Cell::Entry(map, key) => match &mut self.heap.get_mut(*map)?.contents {
                Contents::Map(map) => map.get_mut(key),
                _ => None,
            },
        }
    }

    /// Changes an object in a way that may change what it takes beside its values.
    fn reshape<T>(&mut self, id: ObjectId, change: impl FnOnce(&mut Object) -> Option<T>) -> Option<T> {
        let object = self.heap.get_mut(id)?;
        let before = object.overhead();
        let outcome = change(object);
        self.bytes = (self.bytes + object.overhead()).saturating_sub(before);
        outcome
    }

    fn frame_mut(&mut self, id: FrameId) -> Option<&mut Frame> {
        self.frames.get_mut(&id).map(Arc::make_mut)
    }
}

fn put<K: Ord + Clone, V: Clone>(map: &mut OrdMap<K, V>, key: K, value: Option<V>) -> Option<V> {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    }
}
