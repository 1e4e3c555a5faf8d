//! A persistent ordered map whose greatest keys are the quickest to reach.
//!
//! Ids grow, and nearly every operation is on one of the newest few frames, stacks or runs of objects.

use imbl::OrdMap;
use triomphe::Arc;

use super::own;

const LONGEST_TAIL: usize = 32;

#[derive(Clone, Debug)]
pub struct TailMap<K: Ord + Clone, V: Clone> {
    body: OrdMap<K, V>,
    /// Sorted, and after all of the body.
    tail: Arc<Vec<(K, V)>>,
}

impl<K: Ord + Clone, V: Clone> Default for TailMap<K, V> {
    fn default() -> Self {
        Self { body: OrdMap::new(), tail: Arc::default() }
    }
}

impl<K: Ord + Copy, V: Clone + PartialEq> PartialEq for TailMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<K: Ord + Copy, V: Clone> TailMap<K, V> {
    pub fn len(&self) -> usize {
        self.body.len() + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(&self, key: &K) -> Option<&V> {
        match self.tail.last() {
            Some((last, value)) if last == key => Some(value),
            _ => self.search(key),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        match self.tail.last() {
            Some((last, _)) if last == key => own(&mut self.tail).last_mut().map(|(_, value)| value),
            _ => self.search_mut(key),
        }
    }

    /// Inserts or removes, and returns what was there.
    pub fn swap(&mut self, key: K, value: Option<V>) -> Option<V> {
        let found = self.place_of(&key);
        let is_in_body = found == Err(0) && self.body.get_max().is_some_and(|(last, _)| key <= *last);
        match (found, value) {
            (_, Some(value)) if is_in_body => self.body.insert(key, value),
            (_, None) if is_in_body => self.body.remove(&key),
            (Ok(index), Some(value)) => Some(std::mem::replace(&mut own(&mut self.tail)[index].1, value)),
            (Ok(index), None) => Some(own(&mut self.tail).remove(index).1),
            (Err(index), Some(value)) => {
                let tail = own(&mut self.tail);
                tail.insert(index, (key, value));
                if tail.len() == LONGEST_TAIL {
                    self.body.extend(tail.drain(..LONGEST_TAIL / 2));
                }
                None
            }
            (Err(_), None) => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.body.iter().chain(self.tail.iter().map(|(key, value)| (key, value)))
    }

    /// The entries from a key on.
    pub fn from(&self, start: K) -> impl Iterator<Item = (&K, &V)> {
        let (Ok(index) | Err(index)) = self.place_of(&start);
        self.body.range(start..).chain(self.tail[index..].iter().map(|(key, value)| (key, value)))
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    /// Where in the tail a key is, or would go.
    #[inline(always)]
    fn place_of(&self, key: &K) -> Result<usize, usize> {
        match self.tail.iter().rposition(|(own, _)| own <= key) {
            Some(index) if self.tail[index].0 == *key => Ok(index),
            before => Err(before.map_or(0, |index| index + 1)),
        }
    }

    fn search(&self, key: &K) -> Option<&V> {
        match self.place_of(key) {
            Ok(index) => Some(&self.tail[index].1),
            Err(0) => self.body.get(key),
            Err(_) => None,
        }
    }

    fn search_mut(&mut self, key: &K) -> Option<&mut V> {
        match self.place_of(key) {
            Ok(index) => Some(&mut own(&mut self.tail)[index].1),
            Err(0) => self.body.get_mut(key),
            Err(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_behaves_as_an_ordered_map_and_its_clones_do_not_change(
            swaps in proptest::collection::vec((0..80_u8, proptest::option::weighted(0.7, any::<u8>())), 0..300),
            start in 0..80_u8,
        ) {
            let (mut map, mut model, mut versions) = (TailMap::default(), BTreeMap::new(), Vec::new());
            for (key, value) in swaps {
                let old = if let Some(value) = value { model.insert(key, value) } else { model.remove(&key) };
                prop_assert_eq!(map.swap(key, value), old);
                prop_assert_eq!(map.get_mut(&start), model.get_mut(&start));
                versions.push((map.clone(), model.clone()));
            }
            for (map, model) in versions {
                prop_assert_eq!((map.len(), map.get(&start)), (model.len(), model.get(&start)));
                prop_assert!(map.iter().eq(&model) && map.from(start).eq(model.range(start..)));
            }
        }
    }
}
