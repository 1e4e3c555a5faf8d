use imbl::{OrdMap, OrdSet};

use super::{Value, digest};

/// Entries in the order that they were added. Each has a ticket, so that undoing a removal restores its place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Map {
    entries: OrdMap<u64, Entry>,
    tickets_by_key: OrdSet<(u64, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Value,
    pub value: Value,
}

impl Map {
    pub(crate) fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn with_tickets(&self) -> impl ExactSizeIterator<Item = (&u64, &Entry)> {
        self.entries.iter()
    }

    pub(crate) fn ticket(&self, key: &Value) -> Option<u64> {
        self.find(key.as_key()).or_else(|| self.find(&key.only_sealed()?))
    }

    fn find(&self, key: &Value) -> Option<u64> {
        let hash = digest(key);
        let mut candidates = self.tickets_by_key.range((hash, 0)..=(hash, u64::MAX)).map(|(_, ticket)| *ticket);
        candidates.find(|ticket| self.entries.get(ticket).is_some_and(|entry| entry.key.as_key() == key))
    }

    pub(crate) fn next_ticket(&self) -> u64 {
        self.entries.get_max().map_or(0, |(last, _)| last.saturating_add(1))
    }

    pub(crate) fn entry(&self, key: &Value) -> Option<&Entry> {
        self.entries.get(&self.ticket(key)?)
    }

    pub(crate) fn get(&self, key: &Value) -> Option<&Value> {
        Some(&self.entry(key)?.value)
    }

    pub(crate) fn get_mut(&mut self, key: &Value) -> Option<&mut Value> {
        Some(&mut self.entries.get_mut(&self.ticket(key)?)?.value)
    }

    pub fn swap(&mut self, ticket: u64, entry: Option<Entry>) -> Option<Entry> {
        let old = self.entries.remove(&ticket);
        if let Some(old) = &old {
            self.tickets_by_key.remove(&(digest(old.key.as_key()), ticket));
        }
        if let Some(entry) = entry {
            self.tickets_by_key.insert((digest(entry.key.as_key()), ticket));
            self.entries.insert(ticket, entry);
        }
        old
    }
}
