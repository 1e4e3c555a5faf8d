//! Objects by their ids. Those of a stored page are read when one is first needed, so a large heap opens at once.

use std::{
    hint::black_box,
    iter::successors,
    panic::resume_unwind,
    sync::{Arc, LazyLock},
};

use super::{
    id_map::IdMap,
    page::{IDS_A_PAGE, ids},
};
use crate::{Result, model::*};

/// The most that the nodes around one page's objects take.
const UNREAD_BYTES: u64 = 3 << 10;

type ById = IdMap<Object, 0>;

/// Gives a page's objects, and their weight.
pub(super) type Read = Box<dyn FnOnce() -> Result<(ById, u64)> + Send>;

#[derive(Clone, Debug, Default)]
pub(super) struct Objects {
    own: ById,
    /// By their runs of ids. A page stays here until one of its objects changes.
    stored: IdMap<Arc<StoredPage>, 4>,
    stored_count: usize,
    /// How much less its own proved to weigh than their censuses said, as some values are not stored.
    pub excess: i64,
}

/// All that a state needs to know of a page's objects before it reads them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    /// How many each symbol has, in the order of the symbols.
    pub counts: Vec<(SymbolId, u16)>,
    pub waiting: Vec<ObjectId>,
    pub weight: u64,
}

#[derive(Debug)]
struct StoredPage {
    census: Census,
    objects: LazyLock<Result<(ById, u64)>, Read>,
}

impl Objects {
    #[inline]
    pub fn get(&self, ObjectId(id): ObjectId) -> Option<&Object> {
        self.own.get(id).or_else(|| self.stored.get(id / IDS_A_PAGE)?.read().0.get(id))
    }

    #[inline]
    pub fn get_mut(&mut self, ObjectId(id): ObjectId) -> Option<&mut Object> {
        self.owning(id / IDS_A_PAGE).get_mut(id)
    }

    pub fn swap(&mut self, ObjectId(id): ObjectId, object: Option<Object>) -> Option<Object> {
        self.owning(id / IDS_A_PAGE).swap(id, object)
    }

    pub fn count(&self) -> usize {
        self.own.count() + self.stored_count
    }

    pub fn overhead(&self) -> u64 {
        self.own.overhead() + UNREAD_BYTES * self.stored.count() as u64
    }

    /// The runs of ids that have any, from one on.
    pub fn runs(&self, first: u64) -> impl Iterator<Item = u64> {
        let next = |first: u64| {
            let own = self.own.from(first.checked_mul(IDS_A_PAGE)?).next().map(|(id, _)| id / IDS_A_PAGE);
            own.into_iter().chain(self.stored.from(first).next().map(|(run, _)| run)).min()
        };
        successors(next(first), move |run| next(run + 1))
    }

    /// Those of a run, from an id on.
    pub fn of_run(&self, run: u64, start: ObjectId) -> impl Iterator<Item = (ObjectId, &Object)> {
        let (first, last) = ids(run).into_inner();
        let objects = self.stored.get(run).map_or(&self.own, |page| &page.read().0).from(first.max(start.0));
        objects.take_while(move |(id, _)| *id <= last).map(|(id, object)| (ObjectId(id), object))
    }

    pub fn lacks(&self, run: u64) -> bool {
        self.runs(run).next() != Some(run)
    }

    pub fn is_stored(&self, run: u64) -> bool {
        self.stored.get(run).is_some()
    }

    pub fn census(&self, run: u64) -> Census {
        self.stored.get(run).map_or_else(|| self.of_run(run, ObjectId::MIN).collect(), |page| page.census.clone())
    }

    pub fn clear(&mut self, run: u64) {
        self.take_stored(run);
        self.own.share(ids(run), &ById::default());
    }

    /// The run must have none yet.
    pub fn put_stored(&mut self, run: u64, census: Census, read: Read) {
        self.stored_count += census.count();
        self.stored.swap(run, Some(Arc::new(StoredPage { census, objects: LazyLock::new(read) })));
    }

    pub fn into_own(self) -> ById {
        self.own
    }

    pub fn prefetch(&self, ids: impl Iterator<Item = u64>) {
        let objects = self.own.get_all(ids);
        black_box(objects.iter().fold(0, |all, object| all | object.references | object.fields().len() as u64));
        black_box(objects.iter().fold(false, |any, object| any | object.touch()));
    }

    /// Its own, with those of a run among them.
    #[inline]
    fn owning(&mut self, run: u64) -> &mut ById {
        if self.stored_count > 0
            && let Some(page) = self.take_stored(run)
        {
            let (objects, weight) = page.read();
            self.own.share(ids(run), objects);
            self.excess += page.census.weight.wrapping_sub(*weight).cast_signed();
        }
        &mut self.own
    }

    fn take_stored(&mut self, run: u64) -> Option<Arc<StoredPage>> {
        self.stored.get(run)?;
        self.stored.swap(run, None).inspect(|page| self.stored_count -= page.census.count())
    }
}

impl PartialEq for Objects {
    fn eq(&self, other: &Self) -> bool {
        let is_alike = |run| self.of_run(run, ObjectId::MIN).eq(other.of_run(run, ObjectId::MIN));
        self.count() == other.count() && self.runs(0).all(is_alike)
    }
}

impl StoredPage {
    /// Its bytes have passed their checksum, so only a forged file or a fault of the writer's fails here. No lookup can
    /// give a true answer then, so the error unwinds to whoever made the request.
    fn read(&self) -> &(ById, u64) {
        self.objects.as_ref().unwrap_or_else(|error| resume_unwind(Box::new(error.clone())))
    }
}

impl Census {
    /// Whether the objects of a run could have it.
    pub(super) fn fits(&self, run: u64) -> bool {
        (1..=IDS_A_PAGE as usize).contains(&self.count())
            && self.counts.is_sorted_by(|a, b| a.0 < b.0)
            && self.counts.iter().all(|(_, count)| *count > 0)
            && self.waiting.iter().all(|id| ids(run).contains(&id.0))
    }

    fn count(&self) -> usize {
        self.counts.iter().map(|(_, count)| usize::from(*count)).sum()
    }
}

impl<'a> FromIterator<(ObjectId, &'a Object)> for Census {
    fn from_iter<I: IntoIterator<Item = (ObjectId, &'a Object)>>(objects: I) -> Self {
        let mut census = Self::default();
        for (id, object) in objects {
            match census.counts.binary_search_by_key(&object.symbol, |(symbol, _)| *symbol) {
                Ok(index) => census.counts[index].1 += 1,
                Err(index) => census.counts.insert(index, (object.symbol, 1)),
            }
            census.waiting.extend(object.life.is_waiting().then_some(id));
            census.weight += object.weight();
        }
        census
    }
}
