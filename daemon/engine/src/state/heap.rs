use std::ops::RangeInclusive;

use imbl::{OrdMap, OrdSet};

use super::{
    id_map::IdMap,
    objects::{Census, Objects, Read},
    page::IDS_A_PAGE,
};
use crate::model::{weight::ENTRY, *};

/// The objects, with the indexes over them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heap {
    pub(super) objects: Objects,
    pub subscriptions: OrdMap<Subscription, u64>,
    /// The objects whose life [`Life::is_waiting`].
    pub waiting: OrdSet<ObjectId>,
    /// For a symbol and a page's run of ids, how many are its objects. No entry is zero, or empty.
    by_symbol: IdMap<OrdMap<u64, u16>, 4>,
    runs: u64,
    /// The references that are [not stored](Hold::Unstored). Counted apart, they go when their holders do.
    unstored: OrdMap<ObjectId, u64>,
}

impl Heap {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(id)
    }

    pub fn count(&self) -> usize {
        self.objects.count()
    }

    /// In order, from an id on.
    pub fn objects(&self, start: ObjectId) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.objects.runs(start.0 / IDS_A_PAGE).flat_map(move |run| self.objects.of_run(run, start))
    }

    /// What its indexes take.
    #[inline]
    pub fn overhead(&self) -> u64 {
        let entries = self.runs + self.unstored.len() as u64;
        self.objects.overhead() + ENTRY as u64 * entries + 512 * self.by_symbol.count() as u64
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.objects(ObjectId::MIN).map(|(id, _)| id)
    }

    /// The objects of a class, or the environments of a procedure, from an id on.
    pub fn objects_of(&self, symbol: SymbolId, start: ObjectId) -> impl Iterator<Item = (ObjectId, &Object)> {
        let runs = self.by_symbol.get(symbol.0).into_iter().flat_map(move |runs| runs.range(start.0 / IDS_A_PAGE..));
        runs.flat_map(move |(run, count)| {
            self.objects.of_run(*run, start).filter(move |(_, object)| object.symbol == symbol).take((*count).into())
        })
    }

    pub fn count_of(&self, symbol: SymbolId) -> usize {
        self.by_symbol.get(symbol.0).into_iter().flat_map(OrdMap::values).map(|count| usize::from(*count)).sum()
    }

    pub fn references(&self, id: ObjectId, object: &Object) -> u64 {
        object.references.wrapping_add(self.unstored.get(&id).copied().unwrap_or(0))
    }

    pub fn subscribers(&self, sources: RangeInclusive<ObjectId>) -> impl Iterator<Item = (Subscription, u64)> {
        let first = Subscription { source: *sources.start(), listener: ObjectId::MIN, variable: SymbolId::MIN };
        let last = Subscription { source: *sources.end(), listener: ObjectId::MAX, variable: SymbolId::MAX };
        self.subscriptions.range(first..=last).map(|(subscription, order)| (*subscription, *order))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.objects.get_mut(id)
    }

    /// Stored references to a freed object are not counted. Undoing the free brings back the count that it had.
    pub(super) fn count_reference(&mut self, id: ObjectId, hold: Hold, change: i64) {
        // A file may bring a wrong count, and undoing must restore even that.
        let add = |count: u64| count.wrapping_add_signed(change);
        if hold == Hold::Unstored {
            match add(self.unstored.get(&id).copied().unwrap_or(0)) {
                0 => self.unstored.remove(&id),
                count => self.unstored.insert(id, count),
            };
        } else if let Some(object) = self.get_mut(id) {
            object.references = add(object.references);
        }
    }

    /// What held an object holds the one that takes its place.
    pub(super) fn swap(&mut self, id: ObjectId, object: Option<Object>) -> Option<Object> {
        let new = object.as_ref().map(|object| (object.symbol, object.life.is_waiting()));
        let old = self.objects.swap(id, object);
        if let Some(old) = &old {
            self.tally(old.symbol, id.0 / IDS_A_PAGE, -1);
            if let Some(new) = new.and_then(|_| self.get_mut(id)) {
                new.references = old.references;
            }
        }
        new.into_iter().for_each(|(symbol, _)| self.tally(symbol, id.0 / IDS_A_PAGE, 1));
        self.set_waiting(id, new.is_some_and(|(_, waiting)| waiting));
        old
    }

    pub(super) fn swap_class(&mut self, id: ObjectId, class: SymbolId) -> Option<SymbolId> {
        let old = self.get_mut(id)?.swap_class(class);
        self.tally(old, id.0 / IDS_A_PAGE, -1);
        self.tally(class, id.0 / IDS_A_PAGE, 1);
        Some(old)
    }

    /// Takes away the objects of a run, with no need to read them, and gives their weight.
    pub(super) fn clear(&mut self, run: u64) -> u64 {
        if !self.unstored.is_empty() && !self.objects.is_stored(run) {
            for (_, object) in self.objects.clone().of_run(run, ObjectId::MIN) {
                object.held(&mut |id, hold| self.count_unstored(id, hold, -1));
            }
        }
        let census = self.objects.census(run);
        self.objects.clear(run);
        self.index(run, &census, -1);
        census.weight
    }

    pub(super) fn count_unstored(&mut self, id: ObjectId, hold: Hold, change: i64) {
        if hold == Hold::Unstored {
            self.count_reference(id, hold, change);
        }
    }

    /// The run must have no objects yet.
    pub(super) fn put_stored(&mut self, run: u64, census: Census, read: Read) {
        self.index(run, &census, 1);
        self.objects.put_stored(run, census, read);
    }

    fn index(&mut self, run: u64, census: &Census, sign: i16) {
        census.counts.iter().for_each(|(symbol, count)| self.tally(*symbol, run, sign * count.cast_signed()));
        census.waiting.iter().for_each(|id| self.set_waiting(*id, sign > 0));
    }

    fn tally(&mut self, symbol: SymbolId, run: u64, change: i16) {
        let Some(runs) = self.by_symbol.get_mut(symbol.0) else {
            self.runs += 1;
            self.by_symbol.swap(symbol.0, Some(OrdMap::unit(run, change.cast_unsigned())));
            return;
        };
        match runs.get_mut(&run) {
            Some(count) if count.cast_signed() != -change => *count = count.wrapping_add_signed(change),
            Some(_) => self.runs -= u64::from(runs.remove(&run).is_some()),
            None => self.runs += u64::from(runs.insert(run, change.cast_unsigned()).is_none()),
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
