use std::{hint::black_box, ops::RangeInclusive};

use imbl::{OrdMap, OrdSet};

use super::id_map::IdMap;
use crate::model::*;

/// The objects, with the indexes over them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heap {
    objects: IdMap<Object, 0>,
    pub subscriptions: OrdMap<Subscription, u64>,
    /// The objects whose life [`Life::is_waiting`].
    pub waiting: OrdSet<ObjectId>,
    /// For a symbol and a run of 64 ids, a bit for each that is one of its objects. No entry is zero, or empty.
    by_symbol: IdMap<OrdMap<u64, u64>, 4>,
    runs: u64,
}

impl Heap {
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(id.0)
    }

    pub fn count(&self) -> usize {
        self.objects.count()
    }

    /// In order, from an id on.
    pub fn objects(&self, start: ObjectId) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.objects.from(start.0).map(|(id, object)| (ObjectId(id), object))
    }

    pub fn prefetch(&self, ids: impl Iterator<Item = u64>) {
        let objects = self.objects.get_all(ids);
        black_box(objects.iter().fold(0, |all, object| all | object.references | object.fields().len() as u64));
        black_box(objects.iter().fold(false, |any, object| any | object.touch()));
    }

    /// What its indexes take.
    pub fn overhead(&self) -> u64 {
        self.objects.overhead() + 48 * self.runs + 512 * self.by_symbol.count() as u64
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.objects(ObjectId::MIN).map(|(id, _)| id)
    }

    /// The objects of a class, or the environments of a procedure, from an id on.
    pub fn objects_of(&self, symbol: SymbolId, start: ObjectId) -> impl Iterator<Item = ObjectId> {
        let runs = self.by_symbol.get(symbol.0).into_iter().flat_map(move |runs| runs.range(start.0 / 64..));
        let ids = runs
            .flat_map(|(&run, &bits)| (0..64).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| run * 64 + bit));
        ids.map(ObjectId).filter(move |id| *id >= start)
    }

    pub fn subscribers(&self, sources: RangeInclusive<ObjectId>) -> impl Iterator<Item = (Subscription, u64)> {
        let first = Subscription { source: *sources.start(), listener: ObjectId::MIN, variable: SymbolId::MIN };
        let last = Subscription { source: *sources.end(), listener: ObjectId::MAX, variable: SymbolId::MAX };
        self.subscriptions.range(first..=last).map(|(subscription, order)| (*subscription, *order))
    }

    pub(super) fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.objects.get_mut(id.0)
    }

    /// References to a freed object are not counted. Undoing the free brings back the count that it had.
    pub(super) fn count_reference(&mut self, id: ObjectId, change: i64) {
        if let Some(object) = self.get_mut(id) {
            // A file may bring a wrong count, and undoing must restore even that.
            object.references = object.references.wrapping_add_signed(change);
        }
    }

    pub(super) fn swap(&mut self, id: ObjectId, object: Option<Object>) -> Option<Object> {
        let new = object.as_ref().map(|object| (object.symbol, object.life.is_waiting()));
        let old = self.objects.swap(id.0, object);
        for symbol in old.iter().map(|old| old.symbol).chain(new.map(|(symbol, _)| symbol)) {
            self.toggle(symbol, id);
        }
        self.set_waiting(id, new.is_some_and(|(_, waiting)| waiting));
        old
    }

    fn toggle(&mut self, symbol: SymbolId, ObjectId(id): ObjectId) {
        let (run, bit) = (id / 64, 1 << (id % 64));
        let Some(runs) = self.by_symbol.get_mut(symbol.0) else {
            self.runs += 1;
            self.by_symbol.swap(symbol.0, Some(OrdMap::unit(run, bit)));
            return;
        };
        match runs.get_mut(&run) {
            Some(bits) if *bits != bit => *bits ^= bit,
            Some(_) => self.runs -= u64::from(runs.remove(&run).is_some()),
            None => self.runs += u64::from(runs.insert(run, bit).is_none()),
        }
        if runs.is_empty() {
            self.by_symbol.swap(symbol.0, None);
        }
    }

    pub(super) fn set_waiting(&mut self, id: ObjectId, waiting: bool) {
        if waiting {
            self.waiting.insert(id);
        } else if !self.waiting.is_empty() {
            self.waiting.remove(&id);
        }
    }
}
