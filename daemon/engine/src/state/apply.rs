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
            Effect::Object(id, object) => Effect::Object(id, self.heap.swap(id, object)),
            Effect::Life(id, life) => Effect::Life(id, self.heap.swap_life(id, life)?),
            Effect::Splice { list, start, remove, insert } => {
                let Contents::List(items) = &mut self.heap.get_mut(list)?.contents else { return None };
                let inserted = insert.len();
                Effect::Splice { list, start, remove: inserted, insert: splice(items, start, remove, insert)? }
            }
            Effect::Entry { map, ticket, entry } => {
                let Contents::Map(entries) = &mut self.heap.get_mut(map)?.contents else { return None };
                Effect::Entry { map, ticket, entry: entries.swap(ticket, entry.map(|entry| *entry)).map(Box::new) }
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
            (Cell::Field(object, symbol), true) => {
                let object = self.heap.get_mut(*object)?;
                Some(match (object.find_field(*symbol), value) {
                    (Ok(index), Some(value)) => Some(replace(&mut object.fields[index].1, value)),
                    (Ok(index), None) => Some(object.fields.remove(index).1),
                    (Err(index), Some(value)) => {
                        object.fields.insert(index, (*symbol, value));
                        None
                    }
                    (Err(_), None) => None,
                })
            }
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
            Cell::Field(object, symbol) => {
                let object = self.heap.get_mut(*object)?;
                let index = object.find_field(*symbol).ok()?;
                Some(&mut object.fields[index].1)
            }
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

/// Returns the items that it removed.
fn splice(items: &mut imbl::Vector<Value>, start: usize, remove: usize, insert: Box<[Value]>) -> Option<Box<[Value]>> {
    (start.checked_add(remove)? <= items.len()).then(|| {
        let after = items.split_off(start + remove);
        let removed = items.split_off(start);
        items.extend(insert);
        items.append(after);
        removed.into_iter().collect()
    })
}
