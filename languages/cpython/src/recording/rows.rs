//! What the session was last told of the items of a list, or of anything else that has an order.

use std::{collections::VecDeque, ops::Range};

use pyo3::prelude::*;
use smallvec::SmallVec;

use super::{Part, Scribe, values::Reach};
use crate::interpreter::Obj;

/// A long list is sent in stretches of this many items.
const STRETCH: usize = 2048;

pub(super) type Row = VecDeque<Part>;

impl<'py> Scribe<'_, 'py> {
    pub(super) fn update_row(&mut self, list: u64, row: &mut Row, present: &[Option<Obj<'py>>]) {
        let is_same = |(part, value): &(&Part, &Option<Obj>)| self.is_same(part, **value);
        if row.len() == present.len() {
            let differing = row.iter().zip(present).enumerate().filter(|(_, pair)| !is_same(pair));
            let changed = Vec::from_iter(differing.map(|(index, (_, value))| (index, self.owned(*value))));
            return changed.into_iter().for_each(|(index, value)| self.put(list, row, index, &value));
        }
        let start = row.iter().zip(present).take_while(is_same).count();
        let kept = row.range(start..).rev().zip(present[start..].iter().rev()).take_while(is_same).count();
        let items = Vec::from_iter(present[start..present.len() - kept].iter().map(|&it| self.owned(it)));
        self.splice(list, row, start..row.len() - kept, &items);
    }

    pub(super) fn put(&mut self, list: u64, row: &mut Row, index: usize, value: &Bound<'py, PyAny>) {
        if !self.is_same(&row[index], Some(value.into())) {
            let packed;
            (row[index], packed) = self.pack(value, Reach::Deep);
            self.changing(list, None).store_item(list, index, packed);
            self.breathe();
        }
    }

    pub(super) fn splice(&mut self, list: u64, row: &mut Row, removed: Range<usize>, items: &[Bound<'py, PyAny>]) {
        let (mut at, mut count) = (removed.start, removed.len());
        row.drain(removed);
        // Inserting many, one by one, would move what follows them as often.
        let mut after = if items.len() > 1 { row.split_off(at) } else { Row::new() };
        if row.is_empty() {
            row.reserve_exact(items.len());
        }
        for stretch in items.chunks(STRETCH).chain((items.is_empty() && count > 0).then_some(items)) {
            let mut insert = SmallVec::<[_; 4]>::with_capacity(stretch.len());
            for (index, item) in (at..).zip(stretch) {
                let (part, packed) = self.pack(item, Reach::Deep);
                row.insert(index, part);
                insert.push(packed);
            }
            self.changing(list, None).splice_packed(list, at, count, insert.into_iter());
            (at, count) = (at + stretch.len(), 0);
            self.breathe();
        }
        row.append(&mut after);
    }

    /// After a heap's sift, which changes one path from its root. An item may have moved up into an identical one.
    pub(super) fn update_heap(&mut self, list: u64, row: &mut Row, heap: Obj<'py>) {
        let mut places = vec![0];
        while let Some(place) = places.pop() {
            let Some(&Some(item)) = heap.array().get(place).filter(|_| place < row.len()) else { continue };
            let children = [2 * place + 1, 2 * place + 2].into_iter().filter(|&it| it < row.len());
            let has_risen = |child: &usize| self.is_same(&row[*child], Some(item));
            if self.is_same(&row[place], Some(item)) {
                places.extend(children.filter(has_risen))
            } else {
                places.extend(children)
            }
            self.put(list, row, place, &item.own());
        }
    }

    /// Only a list that C code is still filling lacks an item.
    pub(super) fn owned(&self, item: Option<Obj<'py>>) -> Bound<'py, PyAny> {
        item.map_or_else(|| self.py.None().into_bound(self.py), Obj::own)
    }
}
