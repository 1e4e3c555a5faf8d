//! Groups of symbols, such as the members of each scope, sorted by a number.
//!
//! Most groups are small, and keep theirs side by side. Work in one then touches little memory, however large the
//! session is.

use std::{hint::black_box, ops::RangeInclusive, sync::Arc};

use imbl::OrdSet;

use super::id_map::IdMap;
use crate::model::SymbolId;

pub const FEW: usize = 128;

pub type Entry = (u64, SymbolId);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupIndex(IdMap<Members, 4>);

/// Which form it has depends only on its length, which is never zero.
#[derive(Clone, Debug, PartialEq)]
enum Members {
    Few(Arc<[Entry]>),
    Many(Arc<OrdSet<Entry>>),
}

/// An index, a group and a key.
pub type Search<'a> = (&'a GroupIndex, u64, u64);

/// The first that each search finds. It has all their groups fetched before it looks in any.
pub fn find_all<'a>(searches: impl Iterator<Item = Search<'a>>) -> Vec<Option<SymbolId>> {
    const ENTRIES_A_CACHE_LINE: usize = 4;
    let searches = Vec::from_iter(searches);
    let groups = Vec::from_iter(searches.iter().filter_map(|(index, group, _)| index.0.get(*group)));
    let lists = groups.iter().filter_map(|members| if let Members::Few(all) = members { Some(all) } else { None });
    let lists = Vec::from_iter(lists.map(|all| &**all));
    black_box(lists.iter().flat_map(|all| all.iter().step_by(ENTRIES_A_CACHE_LINE)).fold(0, |any, (key, _)| any | key));
    searches.into_iter().map(|(index, group, key)| index.range(group, key..=key).next()).collect()
}

impl GroupIndex {
    pub fn range(&self, group: u64, keys: RangeInclusive<u64>) -> impl DoubleEndedIterator<Item = SymbolId> {
        let (first, last) = ((*keys.start(), SymbolId::MIN), (*keys.end(), SymbolId::MAX));
        let (few, many) = match self.0.get(group) {
            Some(Members::Few(all)) => {
                // A binary search would wait for each part of memory in turn, where this asks for all at once.
                let rest = &all[all.iter().filter(|(key, _)| *key < first.0).count()..];
                let is_all = rest.last().is_some_and(|entry| *entry <= last);
                (if is_all { rest } else { &rest[..rest.iter().take_while(|entry| **entry <= last).count()] }, None)
            }
            Some(Members::Many(all)) => (&[][..], Some(all.range(first..=last))),
            None => (&[][..], None),
        };
        few.iter().chain(many.into_iter().flatten()).map(|(_, member)| *member)
    }

    pub fn count(&self, group: u64) -> usize {
        match self.0.get(group) {
            Some(Members::Few(all)) => all.len(),
            Some(Members::Many(all)) => all.len(),
            None => 0,
        }
    }

    /// Those of every group.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.from(0).flat_map(|(_, members)| members.iter())
    }

    /// Removes a whole group.
    pub fn take(&mut self, group: u64) -> Vec<Entry> {
        self.0.swap(group, None).iter().flat_map(Members::iter).collect()
    }

    pub fn insert(&mut self, group: u64, entry: Entry) {
        match self.0.get_mut(group) {
            None => _ = self.0.swap(group, Some(Members::Few([entry].into()))),
            Some(Members::Many(all)) => _ = Arc::make_mut(all).insert(entry),
            Some(members @ Members::Few(_)) => members.insert_among_few(entry),
        }
    }

    pub fn remove(&mut self, group: u64, entry: Entry) {
        match self.0.get_mut(group) {
            None => {}
            Some(Members::Few(all)) if **all == [entry] => _ = self.0.swap(group, None),
            Some(Members::Many(all)) if all.len() > FEW + 1 => _ = Arc::make_mut(all).remove(&entry),
            Some(members) => *members = Members::of(members.iter().filter(|other| *other != entry).collect()),
        }
    }
}

impl Members {
    fn of(entries: Arc<[Entry]>) -> Self {
        if entries.len() <= FEW { Self::Few(entries) } else { Self::Many(Arc::new(entries.iter().copied().collect())) }
    }

    fn iter(&self) -> Box<dyn Iterator<Item = Entry> + '_> {
        match self {
            Self::Few(all) => Box::new(all.iter().copied()),
            Self::Many(all) => Box::new(all.iter().copied()),
        }
    }

    fn insert_among_few(&mut self, entry: Entry) {
        if let Self::Few(all) = self
            && let Err(index) = all.binary_search(&entry)
        {
            *self = Self::of(all[..index].iter().chain([&entry]).chain(&all[index..]).copied().collect());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// About half of the possible entries come to be present, so the length wanders across `FEW`.
        #[test]
        fn it_behaves_as_a_sorted_set_on_both_sides_of_few(
            edits in proptest::collection::vec((any::<bool>(), 0..FEW as u64, 1..3_u64), 1500),
        ) {
            let (group, mut index, mut model) = (7, GroupIndex::default(), BTreeSet::new());
            for (is_insert, key, member) in edits {
                let entry = (key, SymbolId(member));
                if is_insert { index.insert(group, entry) } else { index.remove(group, entry) }
                _ = if is_insert { model.insert(entry) } else { model.remove(&entry) };
                let expected = model.iter().filter(|it| (key / 2..=key).contains(&it.0)).map(|it| it.1);
                prop_assert!(index.range(group, key / 2..=key).rev().eq(expected.rev()));
            }
            let mut afresh = GroupIndex::default();
            model.iter().for_each(|entry| afresh.insert(group, *entry));
            prop_assert_eq!(&index, &afresh);
            model.iter().for_each(|entry| index.remove(group, *entry));
            prop_assert_eq!(index, GroupIndex::default());
        }
    }
}
