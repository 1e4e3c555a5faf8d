//! What the session was last told of a large set. Keeping Python's order would move half its items for each new one, so
//! the session has them in no order, and its dialect knows that.

use foldhash::HashMap;
use pyo3::prelude::*;
use stillframe_core::Packed;

use super::{Part, Scribe, entries::Digest, rows::Row, values::Reach};
use crate::interpreter::Obj;

/// A set of at most this many is kept in order.
pub(super) const MOST_ORDERED: usize = 128;

#[derive(Default)]
pub(super) struct Members {
    pub row: Row,
    digests: Vec<u64>,
    places: HashMap<u64, usize>,
}

/// A value that is about to be added. It is packed now, as it may be gone afterwards.
pub(super) struct Candidate(Digest, Part, Packed);

impl Members {
    /// For a set that has outgrown its order.
    pub fn from_row(row: Row) -> Self {
        Self { digests: vec![0; row.len()], row, places: HashMap::default() }
    }
}

impl<'py> Scribe<'_, 'py> {
    pub(super) fn update_members(&mut self, list: u64, members: &mut Members, set: Obj<'py>) {
        let mut present: HashMap<_, _> = set.members().map(|it| (it.address(), it.own())).collect();
        members.places.clear();
        for place in (0..members.row.len()).rev() {
            let part = &members.row[place];
            let found = present.remove_entry(&part.address(self.py, &self.heap.registry));
            match found {
                Some((_, member)) if self.is_same(part, Some((&member).into())) => {
                    members.digests[place] = Digest::of((&member).into()).number;
                    members.places.insert(members.digests[place], place);
                }
                _ => {
                    present.extend(found);
                    self.remove_member(list, members, place);
                }
            }
        }
        let added = Vec::from_iter(set.members().filter_map(|it| present.remove(&it.address())));
        for member in &added {
            let candidate = self.candidate(member);
            self.add_member(list, members, candidate);
        }
    }

    /// Those that are not members already, as far as can be told.
    pub(super) fn candidates(&mut self, members: &Members, values: &[Bound<'py, PyAny>]) -> Vec<Candidate> {
        let mut seen = foldhash::HashSet::default();
        let is_new = |value: &&Bound<PyAny>| {
            let number = Digest::of((*value).into()).number;
            !members.places.contains_key(&number) && seen.insert(number)
        };
        values.iter().filter(is_new).map(|value| self.candidate(value)).collect()
    }

    /// These say whether they have accounted for everything.
    pub(super) fn patch_added(&mut self, list: u64, members: &mut Members, set: Obj, added: Vec<Candidate>) -> bool {
        if set.set_len() == Some(members.row.len() + added.len()) {
            added.into_iter().for_each(|candidate| self.add_member(list, members, candidate));
        }
        set.set_len() == Some(members.row.len())
    }

    pub(super) fn patch_removed(&mut self, list: u64, members: &mut Members, set: Obj, removed: Digest) -> bool {
        if set.set_len().map(|it| it + 1) == Some(members.row.len())
            && let Some(place) = members.places.remove(&removed.number)
        {
            self.remove_member(list, members, place);
        }
        set.set_len() == Some(members.row.len())
    }

    fn candidate(&mut self, value: &Bound<'py, PyAny>) -> Candidate {
        let (part, packed) = self.pack(value, Reach::Deep);
        Candidate(Digest::of(value.into()), part, packed)
    }

    fn add_member(&mut self, list: u64, members: &mut Members, Candidate(digest, part, packed): Candidate) {
        let end = members.row.len();
        members.row.push_back(part);
        members.digests.push(digest.number);
        members.places.insert(digest.number, end);
        self.changing(list, None).splice_packed(list, end, 0, [packed].into_iter());
        self.breathe();
    }

    /// The last takes its place, unless that cannot be had again from its address alone.
    fn remove_member(&mut self, list: u64, members: &mut Members, place: usize) {
        let last = members.row.len() - 1;
        if let Some(packed) = (place < last).then(|| self.repack(&members.row[last])).flatten() {
            members.row.swap_remove_back(place);
            members.digests.swap_remove(place);
            members.places.insert(members.digests[place], place);
            self.changing(list, None).store_item(list, place, packed);
            self.changing(list, None).splice(list, last, 1, Vec::new());
        } else {
            members.row.remove(place);
            members.digests.remove(place);
            members.places.extend(members.digests[place..].iter().copied().zip(place..));
            self.changing(list, None).splice(list, place, 1, Vec::new());
        }
        self.breathe();
    }

    fn repack(&mut self, part: &Part) -> Option<Packed> {
        let value = match part {
            Part::Held(held) => held.get(self.py),
            Part::Followed(handle) => self.heap.registry.object(self.py, *handle)?,
            Part::Printed(..) | Part::Unbound => return None,
        };
        Some(self.pack(&value.own(), Reach::Deep).1)
    }
}
