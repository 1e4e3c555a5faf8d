//! A persistent map from ids.
//!
//! Each writer's ids are consecutive, so a trie over their low bits is dense, and a lookup takes the same few steps
//! at any size. General persistent maps take several times as long, and symbols and objects are looked up constantly.

use std::sync::Arc;

use imbl::OrdMap;

const BITS: u32 = 5;
const WIDTH: usize = 1 << BITS;
/// The shift that gives an id's slot in the root of its trie.
const TOP: u32 = 3 * BITS;

#[derive(Clone, Debug, PartialEq)]
pub struct IdMap<T> {
    /// One trie for each value of the high bits. No node is empty.
    tries: OrdMap<u64, Arc<Node<T>>>,
    count: usize,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "both are about the same size, as `T` is a pointer")]
enum Node<T> {
    Branch([Option<Arc<Node<T>>>; WIDTH]),
    Leaf([Option<T>; WIDTH]),
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { tries: OrdMap::new(), count: 0 }
    }
}

fn trie(id: u64) -> u64 {
    id >> (TOP + BITS)
}

fn slot(id: u64, shift: u32) -> usize {
    (id >> shift) as usize % WIDTH
}

impl<T: Clone> IdMap<T> {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn get(&self, id: u64) -> Option<&T> {
        let (mut node, mut shift) = (self.tries.get(&trie(id))?, TOP);
        loop {
            match &**node {
                Node::Leaf(values) => return values[slot(id, 0)].as_ref(),
                Node::Branch(children) => node = children[slot(id, shift)].as_ref()?,
            }
            shift -= BITS;
        }
    }

    pub fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        let (mut node, mut shift) = (self.tries.get_mut(&trie(id))?, TOP);
        loop {
            match Arc::make_mut(node) {
                Node::Leaf(values) => return values[slot(id, 0)].as_mut(),
                Node::Branch(children) => node = children[slot(id, shift)].as_mut()?,
            }
            shift -= BITS;
        }
    }

    /// Inserts or removes, and returns what was there.
    pub fn swap(&mut self, id: u64, value: Option<T>) -> Option<T> {
        let is_removal = value.is_none();
        let root = self.tries.entry(trie(id)).or_insert_with(|| Node::empty(TOP));
        let old = Arc::make_mut(root).swap(id, TOP, value);
        if is_removal && root.is_empty() {
            self.tries.remove(&trie(id));
        }
        self.count = self.count + usize::from(!is_removal) - usize::from(old.is_some());
        old
    }

    /// The entries from an id on, in order.
    pub fn from(&self, start: u64) -> impl Iterator<Item = (u64, &T)> {
        self.tries.range(trie(start)..).flat_map(move |(high, root)| root.entries(high << (TOP + BITS), TOP, start))
    }
}

impl<T: Clone> Node<T> {
    fn empty(shift: u32) -> Arc<Self> {
        Arc::new(if shift == 0 { Self::Leaf([const { None }; WIDTH]) } else { Self::Branch([const { None }; WIDTH]) })
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Leaf(values) => values.iter().all(Option::is_none),
            Self::Branch(children) => children.iter().all(Option::is_none),
        }
    }

    fn swap(&mut self, id: u64, shift: u32, value: Option<T>) -> Option<T> {
        match self {
            Self::Leaf(values) => std::mem::replace(&mut values[slot(id, 0)], value),
            Self::Branch(children) => {
                let (child, is_removal) = (&mut children[slot(id, shift)], value.is_none());
                let old =
                    Arc::make_mut(child.get_or_insert_with(|| Self::empty(shift - BITS))).swap(id, shift - BITS, value);
                child.take_if(|child| is_removal && child.is_empty());
                old
            }
        }
    }

    fn entries(&self, base: u64, shift: u32, start: u64) -> Box<dyn Iterator<Item = (u64, &T)> + '_> {
        let skipped = start.saturating_sub(base) >> shift;
        let firsts = (skipped..WIDTH as u64).map(move |index| (base | index << shift, index as usize));
        match self {
            Self::Leaf(values) => Box::new(firsts.filter_map(|(id, index)| Some((id, values[index].as_ref()?)))),
            Self::Branch(children) => Box::new(firsts.flat_map(move |(first, index)| {
                children[index].iter().flat_map(move |child| child.entries(first, shift - BITS, start))
            })),
        }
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
            let (mut map, mut model) = (IdMap::default(), BTreeMap::new());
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
            model.keys().for_each(|id| _ = map.swap(*id, None));
            prop_assert_eq!(map, IdMap::default());
        }
    }
}
