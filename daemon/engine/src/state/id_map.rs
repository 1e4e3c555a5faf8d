//! A persistent map from ids.
//!
//! Each writer's ids are consecutive, so a trie over their low bits is dense, and a lookup takes the same few steps
//! at any size. General persistent maps take several times as long, and symbols and objects are looked up constantly.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
// It has no weak references, so asking whether a node is shared takes no atomic write.
use triomphe::Arc;

use super::{own, tail_map::TailMap};

const BITS: u32 = 5;
const WIDTH: usize = 1 << BITS;
/// The shift that gives an id's slot in the root of its trie.
const TOP: u32 = 3 * BITS;
const NODE_BYTES: u64 = 320;
const LEAF_BYTES: u64 = 64;

/// A leaf holds up to `INLINE` values in itself, which saves a step for each lookup.
#[derive(Clone, Debug, PartialEq)]
pub struct IdMap<T: Clone, const INLINE: usize> {
    /// One trie for each value of the high bits. No node is empty.
    tries: TailMap<u64, Arc<Node<T, INLINE>>>,
    count: usize,
    /// What its nodes take beside the values.
    overhead: u64,
}

#[derive(Clone, Debug, PartialEq)]
enum Node<T, const INLINE: usize> {
    Branch([Option<Arc<Node<T, INLINE>>>; WIDTH]),
    Twig([Option<Arc<Leaf<T, INLINE>>>; WIDTH]),
}

/// All kinds of thing draw on one space of ids, so it keeps no room for those that it lacks.
#[derive(Clone, Debug, PartialEq)]
struct Leaf<T, const INLINE: usize> {
    /// A bit for each slot that has a value.
    present: u32,
    values: SmallVec<[T; INLINE]>,
}

impl<T: Clone, const INLINE: usize> Default for IdMap<T, INLINE> {
    fn default() -> Self {
        Self { tries: TailMap::default(), count: 0, overhead: 0 }
    }
}

fn trie(id: u64) -> u64 {
    id >> (TOP + BITS)
}

fn slot(id: u64, shift: u32) -> usize {
    (id >> shift) as usize % WIDTH
}

impl<T: Clone, const INLINE: usize> IdMap<T, INLINE> {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn overhead(&self) -> u64 {
        self.overhead
    }

    pub fn get(&self, id: u64) -> Option<&T> {
        self.leaf(id)?.get(id)
    }

    /// Those that it has of these ids. It takes each step for all before the next, so their waits for memory overlap.
    pub fn get_all(&self, ids: impl Iterator<Item = u64>) -> Vec<&T> {
        let leaves: Vec<_> = ids.filter_map(|id| Some((self.leaf(id)?, id))).collect();
        leaves.into_iter().filter_map(|(leaf, id)| leaf.get(id)).collect()
    }

    fn leaf(&self, id: u64) -> Option<&Arc<Leaf<T, INLINE>>> {
        let (mut node, mut shift) = (self.tries.get(&trie(id))?, TOP);
        loop {
            match &**node {
                Node::Twig(leaves) => return leaves[slot(id, BITS)].as_ref(),
                Node::Branch(children) => node = children[slot(id, shift)].as_ref()?,
            }
            shift -= BITS;
        }
    }

    pub fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        let (mut node, mut shift) = (self.tries.get_mut(&trie(id))?, TOP);
        loop {
            match own(node) {
                Node::Twig(leaves) => {
                    let leaf = own(leaves[slot(id, BITS)].as_mut()?);
                    return leaf.find(id).ok().and_then(|index| leaf.values.get_mut(index));
                }
                Node::Branch(children) => node = children[slot(id, shift)].as_mut()?,
            }
            shift -= BITS;
        }
    }

    /// Inserts or removes, and returns what was there.
    pub fn swap(&mut self, id: u64, value: Option<T>) -> Option<T> {
        self.change_leaf(id, |leaf| {
            let empty = || Arc::new(Leaf { present: 0, values: SmallVec::new() });
            let old = own(leaf.get_or_insert_with(empty)).swap(id, value);
            leaf.take_if(|leaf| leaf.present == 0);
            old
        })
    }

    /// Has some ids be as another map has them, and copies no value. They must fill whole leaves.
    pub fn share(&mut self, ids: RangeInclusive<u64>, other: &Self) {
        for id in ids.step_by(WIDTH) {
            if self.leaf(id).or(other.leaf(id)).is_some() {
                self.change_leaf(id, |leaf| *leaf = other.leaf(id).cloned());
            }
        }
    }

    fn change_leaf<R>(&mut self, id: u64, change: impl FnOnce(&mut Option<Arc<Leaf<T, INLINE>>>) -> R) -> R {
        if self.tries.get(&trie(id)).is_none() {
            self.overhead += NODE_BYTES;
            self.tries.swap(trie(id), Some(Node::empty(TOP)));
        }
        let root = own(self.tries.get_mut(&trie(id)).expect("it is there, or was just made"));
        let leaf = root.make_way(id, TOP, &mut self.overhead);
        let length = |leaf: &Option<Arc<Leaf<T, INLINE>>>| leaf.as_ref().map_or(0, |leaf| leaf.values.len());
        let (before, outcome, after) = (length(leaf), change(leaf), length(leaf));
        self.count = self.count + after - before;
        self.overhead = self.overhead + LEAF_BYTES * u64::from(after > 0) - LEAF_BYTES * u64::from(before > 0);
        if after == 0 && root.prune(id, TOP, &mut self.overhead) {
            self.tries.swap(trie(id), None);
        }
        outcome
    }

    /// The entries from an id on, in order.
    pub fn from(&self, start: u64) -> impl Iterator<Item = (u64, &T)> {
        self.tries.from(trie(start)).flat_map(move |(high, root)| root.entries(high << (TOP + BITS), TOP, start))
    }
}

impl<T: Clone, const INLINE: usize> Node<T, INLINE> {
    fn empty(shift: u32) -> Arc<Self> {
        Arc::new(if shift == BITS {
            Self::Twig([const { None }; WIDTH])
        } else {
            Self::Branch([const { None }; WIDTH])
        })
    }

    /// The place for an id's leaf, with the nodes that lead to it.
    fn make_way(&mut self, id: u64, shift: u32, overhead: &mut u64) -> &mut Option<Arc<Leaf<T, INLINE>>> {
        match self {
            Self::Twig(leaves) => &mut leaves[slot(id, shift)],
            Self::Branch(children) => {
                let child = children[slot(id, shift)].get_or_insert_with(|| {
                    *overhead += NODE_BYTES;
                    Self::empty(shift - BITS)
                });
                own(child).make_way(id, shift - BITS, overhead)
            }
        }
    }

    /// Removes the empty nodes on the way to an id, and says whether this one is to go too.
    fn prune(&mut self, id: u64, shift: u32, overhead: &mut u64) -> bool {
        let is_empty = match self {
            Self::Twig(leaves) => leaves.iter().all(Option::is_none),
            Self::Branch(children) => {
                children[slot(id, shift)].take_if(|child| own(child).prune(id, shift - BITS, overhead));
                children.iter().all(Option::is_none)
            }
        };
        *overhead -= NODE_BYTES * u64::from(is_empty);
        is_empty
    }

    fn entries(&self, base: u64, shift: u32, start: u64) -> Box<dyn Iterator<Item = (u64, &T)> + '_> {
        let skipped = start.saturating_sub(base) >> shift;
        let firsts = (skipped..WIDTH as u64).map(move |index| (base | index << shift, index as usize));
        match self {
            Self::Twig(leaves) => {
                let all = firsts.flat_map(|(first, index)| leaves[index].iter().flat_map(move |it| it.entries(first)));
                Box::new(all.skip_while(move |(id, _)| *id < start))
            }
            Self::Branch(children) => Box::new(firsts.flat_map(move |(first, index)| {
                children[index].iter().flat_map(move |child| child.entries(first, shift - BITS, start))
            })),
        }
    }
}

impl<T, const INLINE: usize> Leaf<T, INLINE> {
    fn get(&self, id: u64) -> Option<&T> {
        self.values.get(self.find(id).ok()?)
    }

    /// Where an id's value is, or would go.
    fn find(&self, id: u64) -> Result<usize, usize> {
        let bit = 1 << slot(id, 0);
        let index = (self.present & (bit - 1)).count_ones() as usize;
        if self.present & bit == 0 { Err(index) } else { Ok(index) }
    }

    fn swap(&mut self, id: u64, value: Option<T>) -> Option<T> {
        let (found, values) = (self.find(id), &mut self.values);
        let old = found.ok().map(|index| values.remove(index));
        self.present &= !(1 << slot(id, 0));
        if let Some(value) = value {
            values.reserve_exact(1);
            values.insert(found.unwrap_or_else(|index| index), value);
            self.present |= 1 << slot(id, 0);
        }
        if values.len() < values.capacity() / 4 * 3 {
            values.shrink_to_fit();
        }
        old
    }

    fn entries(&self, first: u64) -> impl Iterator<Item = (u64, &T)> {
        let slots = (0..WIDTH as u64).filter(|slot| self.present >> slot & 1 == 1);
        slots.map(move |slot| first | slot).zip(&self.values)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Ids on either side of the edges of leaves, branches, tries and the whole range.
    fn id() -> impl Strategy<Value = u64> {
        let edges = proptest::sample::select(&[0, 32, 1 << 10, 1 << 15, 1 << 20, 1 << 40, 1 << 63][..]);
        (edges, -3..3_i64).prop_map(|(edge, offset): (u64, _)| edge.wrapping_add_signed(offset))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_behaves_as_an_ordered_map_and_its_clones_do_not_change(
            swaps in proptest::collection::vec((id(), any::<Option<u8>>()), 0..60),
            start in id(),
        ) {
            let (mut map, mut model) = (IdMap::<_, 2>::default(), BTreeMap::new());
            let mut versions = Vec::new();
            for (id, value) in swaps {
                let old = if let Some(value) = value { model.insert(id, value) } else { model.remove(&id) };
                prop_assert_eq!(map.swap(id, value), old);
                prop_assert_eq!(map.get_mut(id).copied(), value);
                versions.push((map.clone(), model.clone()));
            }
            for (map, model) in versions {
                prop_assert_eq!((map.count(), map.get(start)), (model.len(), model.get(&start)));
                prop_assert!(map.from(start).eq(model.range(start..).map(|(id, value)| (*id, value))));
            }
            let mut shared = IdMap::default();
            model.keys().for_each(|id| shared.share(id & !63..=id | 63, &map));
            prop_assert_eq!(&shared, &map);
            model.keys().for_each(|id| shared.share(id & !63..=id | 63, &IdMap::default()));
            prop_assert_eq!(shared, IdMap::default());
            model.keys().for_each(|id| _ = map.swap(*id, None));
            prop_assert_eq!(map, IdMap::default());
        }
    }
}
