//! The one way in which a state changes.

use std::{
    mem::{replace, swap, take},
    sync::Arc,
};

use arcstr::ArcStr;
use imbl::OrdMap;

use super::{Effect, Heap, State, own};
use crate::model::*;

impl State {
    /// Applies an effect, keeping reference counts and the count of memory, and returns its inverse.
    ///
    /// `None` means that the effect was not made for this state, which is then of no further use.
    pub fn apply(&mut self, mut effect: Effect) -> Option<Effect> {
        self.turn(&mut effect).map(|_| effect)
    }

    /// The same in place: the effect becomes its inverse. Gives the weight of what each holds.
    #[inline(always)]
    pub(crate) fn turn(&mut self, effect: &mut Effect) -> Option<(u64, u64)> {
        // Most effects move a frame or put one simple value in place of another.
        match effect {
            Effect::Location(id, range) => swap(&mut self.frame_mut(*id)?.location, range),
            Effect::Store(Place { cell, path }, Some(new))
                if path.is_empty()
                    && new.is_simple()
                    && let Some(old) = self.cell_mut(cell)
                    && old.is_simple() =>
            {
                swap(old, new);
                let [come, gone] = [&*old, new].map(|it| (it.weight() - size_of::<Value>() as u64, it.as_object()));
                return Some(self.count_simple(come, gone));
            }
            Effect::Seat(id, seat) => *seat = self.frame_mut(*id)?.swap_seat(*seat),
            Effect::Stack(id, Some(new))
                if let Some(old) = self.stacks.get_mut(id)
                    && ArcStr::ptr_eq(&old.name, &new.name) =>
            {
                swap(&mut old.top, &mut new.top);
                return Some((effect.overhead(), effect.overhead()));
            }
            _ => return self.turn_counting(effect),
        }
        Some((0, 0))
    }

    /// Counts a value that has come and one that has gone, each given by its weight beside its slot, and any object that it is.
    #[inline(always)]
    fn count_simple(&mut self, come: (u64, Option<ObjectId>), gone: (u64, Option<ObjectId>)) -> (u64, u64) {
        if let Some(object) = come.1 {
            self.heap.count_reference(object, Hold::Stored, 1);
        }
        if let Some(object) = gone.1 {
            self.heap.count_reference(object, Hold::Stored, -1);
        }
        self.bytes = (self.bytes + come.0).saturating_sub(gone.0);
        (come.0, gone.0)
    }

    fn turn_counting(&mut self, effect: &mut Effect) -> Option<(u64, u64)> {
        self.turn_with(effect, Heap::count_reference)
    }

    /// Applies one of the effects that make up a state, whose objects come with their counts of stored references.
    pub(super) fn place(&mut self, mut effect: Effect) -> Option<()> {
        self.turn_with(&mut effect, Heap::count_unstored).map(drop)
    }

    #[inline(always)]
    fn turn_with(
        &mut self,
        effect: &mut Effect,
        count: impl Fn(&mut Heap, ObjectId, Hold, i64) + Copy,
    ) -> Option<(u64, u64)> {
        let (written, cell_before) = (self.weigh_counting(effect, count, 1), self.cell_weight(effect));
        self.swap(effect)?;
        let removed = self.weigh_counting(effect, count, -1);
        let (added, taken) =
            cell_before.and_then(|before| Some((self.cell_weight(effect)?, before))).unwrap_or((written, removed));
        self.bytes = (self.bytes + added).saturating_sub(taken);
        Some((written, removed))
    }

    /// Gives an effect's weight, and counts what it holds, in one pass over its values.
    #[inline(always)]
    fn weigh_counting(
        &mut self,
        effect: &Effect,
        count: impl Fn(&mut Heap, ObjectId, Hold, i64) + Copy,
        change: i64,
    ) -> u64 {
        let (mut weight, hold) = (effect.overhead(), effect.hold());
        effect.values(&mut |value| {
            value.held_as(hold, &mut |object, hold| count(&mut self.heap, object, hold, change));
            weight += value.weight();
        });
        weight
    }

    /// A store into a compound may fill in or drop the parts on its way, so it is weighed by its whole cell.
    #[inline]
    fn cell_weight(&self, effect: &Effect) -> Option<u64> {
        match effect {
            Effect::Store(place, _) if !place.path.is_empty() => Some(self.cell(&place.cell)?.weight()),
            _ => None,
        }
    }

    /// Turns an effect into its inverse, and counts nothing.
    pub(crate) fn swap(&mut self, effect: &mut Effect) -> Option<()> {
        match effect {
            Effect::Settings(settings) => swap(&mut self.settings, settings),
            Effect::Writer(id, writer) => {
                if writer.is_some_and(|writer| writer.mirror) {
                    self.mirror = Some(*id);
                } else {
                    self.mirror.take_if(|mirror| mirror == id);
                }
                exchange(&mut self.writers, *id, writer);
            }
            Effect::Runtime(runtime) => exchange_shared(&mut self.runtime, runtime),
            Effect::Language(language) => exchange_shared(&mut self.language, language),
            Effect::Lapse(lapse) => swap(&mut self.lapse, lapse),
            Effect::Lateness(statements) => swap(&mut self.lateness, statements),
            Effect::Lessons(revision, sealed) => exchange(&mut self.lessons, *revision, sealed),
            Effect::Sighting { .. }
            | Effect::Late { .. }
            | Effect::Raise(_)
            | Effect::Output { .. }
            | Effect::Repeat => {}
            Effect::Symbol(id, symbol) => *symbol = self.symbols.swap(*id, symbol.take()),
            Effect::Store(place, value) => self.store(place, value)?,
            Effect::Stack(id, stack) => *stack = self.stacks.swap(*id, stack.take()),
            Effect::Frame(id, frame) => *frame = self.frames.swap(*id, frame.take()),
            Effect::Local(id, symbol, local) => *local = self.frame_mut(*id)?.locals.swap(*symbol, local.take()),
            Effect::Location(id, range) => swap(&mut self.frame_mut(*id)?.location, range),
            Effect::Seat(id, seat) => *seat = self.frame_mut(*id)?.swap_seat(*seat),
            Effect::Class(id, class) => *class = self.heap.swap_class(*id, *class)?,
            Effect::Object(id, object) => *object = self.heap.swap(*id, object.take().map(|it| *it)).map(Box::new),
            Effect::Life(id, life) => {
                self.heap.set_waiting(*id, life.is_waiting());
                *life = self.reshape(*id, |object| Some(object.swap_life(life.clone())))?;
            }
            Effect::Splice { list, start, remove, insert } => {
                let count = replace(remove, insert.len());
                *insert = self.reshape(*list, |object| match object.contents_mut()? {
                    Contents::List(items) => items.splice(*start, count, take(insert)),
                    _ => None,
                })?;
            }
            Effect::Entry { map, ticket, entry } => {
                let old = self.reshape(*map, |object| match object.contents_mut()? {
                    Contents::Map(entries) => Some(entries.swap(*ticket, entry.take().map(|entry| *entry))),
                    _ => None,
                })?;
                *entry = old.map(Box::new);
            }
            Effect::Subscription(subscription, order) => exchange(&mut self.heap.subscriptions, *subscription, order),
        }
        Some(())
    }

    fn store(&mut self, place: &Place, value: &mut Option<Value>) -> Option<()> {
        match (&place.cell, place.path.is_empty()) {
            (Cell::Static(symbol), true) => exchange(&mut self.statics, *symbol, value),
            (Cell::Temporary(temporary), true) => exchange(&mut self.temporaries, *temporary, value),
            (Cell::Field(id, symbol), true) => {
                *value = self.reshape(*id, |it| Some(it.swap_field(*symbol, value.take())))?
            }
            (cell, true) => swap(self.cell_mut(cell)?, value.as_mut()?),
            (cell, false) => *value = Some(Compound::swap(self.cell_mut(cell)?, &place.path, value.take()?)?),
        }
        Some(())
    }

    #[inline]
    fn cell_mut(&mut self, cell: &Cell) -> Option<&mut Value> {
        match cell {
            Cell::Static(symbol) => self.statics.get_mut(symbol),
            Cell::Temporary(temporary) => self.temporaries.get_mut(temporary),
            Cell::Local(frame, symbol) => self.frame_mut(*frame)?.locals.value_mut(*symbol),
            Cell::Field(object, symbol) => self.heap.get_mut(*object)?.field_mut(*symbol),
            Cell::Item(list, index) => match self.heap.get_mut(*list)?.contents_mut()? {
                Contents::List(items) => items.get_mut(*index),
                _ => None,
            },
            Cell::Entry(map, key) => match self.heap.get_mut(*map)?.contents_mut()? {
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

    #[inline(always)]
    fn frame_mut(&mut self, id: FrameId) -> Option<&mut Frame> {
        self.frames.get_mut(&id).map(own)
    }
}

fn exchange<K: Ord + Clone, V: Clone>(map: &mut OrdMap<K, V>, key: K, value: &mut Option<V>) {
    *value = match value.take() {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}

fn exchange_shared<T: Clone>(shared: &mut Option<Arc<T>>, own: &mut Option<Box<T>>) {
    *own = replace(shared, own.take().map(Arc::from)).map(|old| Box::new(Arc::unwrap_or_clone(old)));
}
