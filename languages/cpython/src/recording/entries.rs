//! What the session was last told of a dict. Keys are told apart by identity, as comparing them could run the program's
//! code.

use foldhash::HashMap;
use pyo3::prelude::*;
use stillframe_client::proto::Value;
use stillframe_core::Packed;

use super::{
    Part, Scribe,
    values::{NOT_CAPTURED, Reach, as_value, hash, literal},
};
use crate::interpreter::{Obj, Registry};

#[derive(Default)]
pub(super) struct Entries {
    /// Each is at its place in the dict's own table, with gaps where that has them.
    table: Vec<Entry>,
    pub count: usize,
    ranks: u64,
    /// The place of each key's digest, once that has been needed.
    index: Option<HashMap<u64, usize>>,
}

#[derive(Default)]
struct Entry {
    key: Part,
    /// How the key was sent, unless it is a plain scalar.
    sent: Option<Box<Packed>>,
    value: Part,
    /// The session has its entries in this order.
    rank: u64,
}

/// Equal keys have the same one. If it is not exact, that holds only for identical keys.
#[derive(Clone, Copy)]
pub(super) struct Digest {
    pub number: u64,
    pub is_exact: bool,
}

pub(super) type Placed<'py> = (usize, Obj<'py>, Obj<'py>);

impl Digest {
    pub fn of(key: Obj) -> Self {
        Self::within(key, 4)
    }

    /// Python's own hash is the same for -1 and -2.
    fn within(key: Obj, depth: u8) -> Self {
        let whole = key
            .int()
            .or(key.truth().map(Into::into))
            .or(key.float().filter(|it| it.fract() == 0.0).map(|it| it as i64));
        match (whole, key.array()) {
            (Some(integer), _) => Self { number: hash(integer), is_exact: true },
            (_, parts @ [_, ..]) if depth > 0 => {
                parts.iter().flatten().fold(Self { number: 1, is_exact: true }, |all, &part| {
                    let part = Self::within(part, depth - 1);
                    Self { number: hash((all.number, part.number)), is_exact: all.is_exact && part.is_exact }
                })
            }
            _ => key.plain_hash().map_or(Self { number: key.address() as u64, is_exact: false }, |number| Self {
                number,
                is_exact: true,
            }),
        }
    }
}

impl Entry {
    fn sent_key(&self, py: Python) -> Packed {
        let scalar = || if let Part::Held(key) = &self.key { literal(key.get(py)) } else { None };
        self.sent.as_deref().cloned().or_else(scalar).unwrap_or(NOT_CAPTURED)
    }
}

impl Entries {
    /// Call it before a key may be removed, after which that could not be found.
    pub fn index(&mut self, dict: Obj) -> &HashMap<u64, usize> {
        self.index
            .get_or_insert_with(|| dict.entries(0).map(|(place, key, _)| (Digest::of(key).number, place)).collect())
    }

    /// How some of its keys were sent.
    pub fn keys(&self, py: Python, registry: &Registry, keys: &[Obj]) -> Vec<Option<Value>> {
        let mut found: HashMap<_, _> = keys.iter().map(|key| (key.address(), None)).collect();
        self.table
            .iter()
            .for_each(|entry| _ = found.get_mut(&entry.key.address(py, registry)).map(|it| *it = Some(entry)));
        keys.iter()
            .map(|key| found[&key.address()].map(|it| it.sent_key(py)).or_else(|| literal(*key)).map(as_value))
            .collect()
    }
}

impl<'py> Scribe<'_, 'py> {
    pub(super) fn update_entries<I: Iterator<Item = Placed<'py>>>(
        &mut self,
        map: u64,
        entries: &mut Entries,
        present: impl Fn() -> I,
    ) {
        let (mut changed, mut count) = (Vec::new(), 0);
        let has_same_keys = present().all(|(place, key, value)| {
            let known = entries.table.get(place).filter(|it| self.is_same(&it.key, Some(key)));
            changed.extend(known.filter(|it| !self.is_same(&it.value, Some(value))).map(|_| (place, value.own())));
            count += 1;
            known.is_some()
        });
        if has_same_keys && count == entries.count {
            return changed
                .into_iter()
                .for_each(|(place, value)| self.put_entry(map, &mut entries.table[place], &value));
        }
        // An entry is only ever added at the end, so one that has moved must be removed and added again.
        let present = Vec::from_iter(present().map(|(place, key, value)| (place, key.own(), value.own())));
        let (old, mut present) = (std::mem::take(&mut entries.table), present.into_iter().peekable());
        (entries.count, entries.index) = (0, None);
        entries.table.reserve_exact(present.len());
        for mut entry in old.into_iter().filter(|it| it.key.is_bound()) {
            match present.next_if(|(_, key, _)| self.is_same(&entry.key, Some(key.into()))) {
                Some((place, _, value)) => {
                    self.put_entry(map, &mut entry, &value);
                    set(entries, place, entry);
                }
                None => self.drop_entry(map, &entry),
            }
        }
        present.for_each(|(place, key, value)| self.add_entry(map, entries, place, &key, &value));
    }

    /// Looks only at the end, and at these keys. Says whether that has accounted for everything.
    pub(super) fn patch_entries(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>, keys: &[Digest]) -> bool {
        if let Some(lacking @ 1..) = dict.dict_len().checked_sub(entries.count) {
            let added = dict.entries(entries.table.len()).map(|(place, key, value)| (place, key.own(), value.own()));
            let added = smallvec::SmallVec::<[_; 1]>::from_iter(added);
            // There are fewer there if the dict has closed its gaps.
            if added.len() != lacking {
                return false;
            }
            added.iter().for_each(|(place, key, value)| self.add_entry(map, entries, *place, key, value));
            if lacking == keys.len() {
                return true;
            }
        }
        keys.iter().all(|&key| self.patch_entry(map, entries, dict, key)) && dict.dict_len() == entries.count
    }

    fn patch_entry(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>, key: Digest) -> bool {
        if entries.index.is_none() && dict.dict_len() != entries.count {
            return false;
        }
        let Some(place) = place_of(entries, dict, key) else { return key.is_exact };
        let Some(entry) = entries.table.get_mut(place).filter(|it| it.key.is_bound()) else { return false };
        match dict.entries(place).next().filter(|it| it.0 == place) {
            Some((_, present, value)) if self.is_same(&entry.key, Some(present)) => {
                self.put_entry(map, entry, &value.own())
            }
            Some(_) => return false,
            None if dict.dict_len() + 1 != entries.count => return false,
            None => {
                self.drop_entry(map, &std::mem::take(entry));
                entries.count -= 1;
                entries.index.iter_mut().for_each(|index| _ = index.remove(&key.number));
            }
        }
        true
    }

    /// Sends an entry again, though the session has it.
    pub(super) fn repeat_entry(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>, key: Digest) -> Option<()> {
        let place = place_of(entries, dict, key)?;
        let ((_, key, value), entry) = dict.entries(place).next().zip(entries.table.get_mut(place))?;
        (self.is_same(&entry.key, Some(key)) && self.is_same(&entry.value, Some(value))).then(|| {
            let key = entry.sent_key(self.py);
            self.resend(value, |batch, packed| batch.store_entry(map, key, packed));
        })
    }

    /// After `popitem`, which also gives back the room at the end of the table.
    pub(super) fn patch_last_entry(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>) -> bool {
        let last = entries.table.iter().rposition(|it| it.key.is_bound());
        if let Some(last) = last.filter(|&it| dict.dict_len() + 1 == entries.count && dict.entries(it).next().is_none())
        {
            self.drop_entry(map, &entries.table[last]);
            entries.table.truncate(last);
            entries.count -= 1;
            if let Some(index) = entries.index.as_mut().filter(|it| it.len() > 2 * entries.count) {
                index.retain(|_, place| *place < last);
            }
        }
        dict.dict_len() == entries.count
    }

    /// For an `OrderedDict`, whose order is not that of its table.
    pub(super) fn move_entry_to_end(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>, key: Digest) -> bool {
        let Some(place) = place_of(entries, dict, key) else { return key.is_exact };
        self.send_again(map, entries, dict, place)
    }

    pub(super) fn order_entries(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>, keys: &[Obj]) {
        let places: HashMap<_, _> = dict.entries(0).map(|(place, key, _)| (key.address(), place)).collect();
        let places = Vec::from_iter(keys.iter().filter_map(|key| places.get(&key.address()).copied()));
        let mut last = 0;
        for place in places {
            if entries.table.get(place).is_some_and(|it| it.rank < last) {
                self.send_again(map, entries, dict, place);
            }
            last = entries.table.get(place).map_or(last, |it| it.rank);
        }
    }

    fn send_again(&mut self, map: u64, entries: &mut Entries, dict: Obj<'py>, place: usize) -> bool {
        let present = dict.entries(place).next().filter(|it| it.0 == place).zip(entries.table.get_mut(place));
        let Some(((_, _, value), entry)) = present.filter(|((_, key, _), entry)| self.is_same(&entry.key, Some(*key)))
        else {
            return false;
        };
        if entry.rank != entries.ranks {
            self.drop_entry(map, entry);
            entries.ranks += 1;
            (entry.rank, entry.value) = (entries.ranks, Part::Unbound);
            self.put_entry(map, entry, &value.own());
        }
        true
    }

    fn add_entry(
        &mut self,
        map: u64,
        entries: &mut Entries,
        place: usize,
        key: &Bound<'py, PyAny>,
        value: &Bound<'py, PyAny>,
    ) {
        let ((part, sent_key), (value, packed)) = (self.pack_key(key), self.pack(value, Reach::Deep));
        let is_plain = matches!(sent_key, Packed::Integer(_) | Packed::Text(_));
        entries.ranks += 1;
        set(
            entries,
            place,
            Entry { key: part, sent: (!is_plain).then(|| sent_key.clone().into()), value, rank: entries.ranks },
        );
        entries.index.iter_mut().for_each(|index| _ = index.insert(Digest::of(key.into()).number, place));
        self.changing(map, None).store_entry(map, sent_key, packed);
        self.breathe();
    }

    fn put_entry(&mut self, map: u64, entry: &mut Entry, value: &Bound<'py, PyAny>) {
        if !self.is_same(&entry.value, Some(value.into())) {
            let (key, packed) = (entry.sent_key(self.py), self.pack(value, Reach::Deep));
            entry.value = packed.0;
            self.changing(map, None).store_entry(map, key, packed.1);
            self.breathe();
        }
    }

    fn drop_entry(&mut self, map: u64, entry: &Entry) {
        let key = entry.sent_key(self.py);
        self.changing(map, None).delete_entry(map, key);
        self.breathe();
    }
}

fn set(entries: &mut Entries, place: usize, entry: Entry) {
    entries.table.resize_with(place, Entry::default);
    entries.table.push(entry);
    entries.count += 1;
}

fn place_of(entries: &mut Entries, dict: Obj, key: Digest) -> Option<usize> {
    entries.index(dict).get(&key.number).copied()
}
