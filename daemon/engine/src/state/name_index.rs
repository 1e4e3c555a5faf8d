//! Each scope's members, by the hashes of their names.
//!
//! A scope with many, such as a large project, spreads them over small groups. Finding one then waits for memory once,
//! and not at each level of a tree.

use super::{
    group_index::{Entry, FEW, GroupIndex, Search},
    id_map::IdMap,
};
use crate::model::SymbolId;

const GROUPS_IN_A_SCOPE: u64 = 1 << 10;

/// Which of the two has a scope depends only on how many members that has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameIndex {
    few: GroupIndex,
    many: IdMap<Spread, 0>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Spread {
    count: usize,
    groups: GroupIndex,
}

impl NameIndex {
    pub fn get(&self, scope: SymbolId, hash: u64) -> impl Iterator<Item = SymbolId> {
        let (index, group, _) = self.search(scope, hash);
        index.range(group, hash..=hash)
    }

    pub fn search(&self, SymbolId(scope): SymbolId, hash: u64) -> Search<'_> {
        self.many.get(scope).map_or((&self.few, scope, hash), |it| (&it.groups, hash % GROUPS_IN_A_SCOPE, hash))
    }

    pub fn insert(&mut self, SymbolId(scope): SymbolId, entry: Entry) {
        if let Some(spread) = self.many.get_mut(scope) {
            return spread.insert(entry);
        }
        self.few.insert(scope, entry);
        if self.few.count(scope) > FEW {
            let mut spread = Spread::default();
            self.few.take(scope).into_iter().for_each(|entry| spread.insert(entry));
            self.many.swap(scope, Some(spread));
        }
    }

    pub fn remove(&mut self, SymbolId(scope): SymbolId, entry: Entry) {
        let Some(spread) = self.many.get_mut(scope) else { return self.few.remove(scope, entry) };
        spread.change(entry, GroupIndex::remove);
        if spread.count <= FEW {
            spread.groups.entries().for_each(|entry| self.few.insert(scope, entry));
            self.many.swap(scope, None);
        }
    }
}

impl Spread {
    fn insert(&mut self, entry: Entry) {
        self.change(entry, GroupIndex::insert);
    }

    fn change(&mut self, entry @ (hash, _): Entry, change: fn(&mut GroupIndex, u64, Entry)) {
        let group = hash % GROUPS_IN_A_SCOPE;
        self.count -= self.groups.count(group);
        change(&mut self.groups, group, entry);
        self.count += self.groups.count(group);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// About half of the possible entries come to be present, so the count wanders across `FEW`.
        #[test]
        fn it_behaves_as_a_set_on_both_sides_of_few(
            edits in proptest::collection::vec((any::<bool>(), 0..FEW as u64, 1..3_u64), 1500),
        ) {
            let (scope, mut index, mut model) = (SymbolId(7), NameIndex::default(), BTreeSet::new());
            for (is_insert, name, member) in edits {
                let entry @ (hash, _) = (name * GROUPS_IN_A_SCOPE / 16, SymbolId(member));
                if is_insert { index.insert(scope, entry) } else { index.remove(scope, entry) }
                _ = if is_insert { model.insert(entry) } else { model.remove(&entry) };
                prop_assert!(index.get(scope, hash).eq(model.iter().filter(|it| it.0 == hash).map(|it| it.1)));
            }
            let mut afresh = NameIndex::default();
            model.iter().for_each(|entry| afresh.insert(scope, *entry));
            prop_assert_eq!(&index, &afresh);
            model.iter().for_each(|entry| index.remove(scope, *entry));
            prop_assert_eq!(index, NameIndex::default());
        }
    }
}
