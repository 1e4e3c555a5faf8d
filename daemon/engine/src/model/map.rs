use imbl::{OrdMap, OrdSet};
use stillframe_expr::Scalar;

use super::{Value, digest, keys};

/// While all tickets are below this, a map is a slice that is searched.
const FEW: u64 = 16;

/// Entries in the order that they were added. Each has a ticket, so that undoing a removal restores its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map(Entries);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Value,
    pub value: Value,
}

/// Which form it has depends only on its last ticket.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Entries {
    /// By ticket, up to the last.
    Few(Box<[Option<Entry>]>),
    Many(Box<Indexed>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Indexed {
    entries: OrdMap<u64, Entry>,
    tickets_by_key: OrdSet<(u64, u64)>,
}

impl Default for Map {
    fn default() -> Self {
        Self(Entries::Few(Box::default()))
    }
}

impl FromIterator<(u64, Entry)> for Map {
    fn from_iter<I: IntoIterator<Item = (u64, Entry)>>(entries: I) -> Self {
        let mut map = Self::default();
        entries.into_iter().for_each(|(ticket, entry)| _ = map.swap(ticket, Some(entry)));
        map
    }
}

impl Map {
    pub fn count(&self) -> usize {
        match &self.0 {
            Entries::Few(slots) => slots.iter().flatten().count(),
            Entries::Many(many) => many.entries.len(),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.with_tickets().map(|(_, entry)| entry)
    }

    pub fn with_tickets(&self) -> impl Iterator<Item = (u64, &Entry)> {
        let (few, many) = match &self.0 {
            Entries::Few(slots) => (&**slots, None),
            Entries::Many(many) => (&[][..], Some(many.entries.iter())),
        };
        let few = (0..).zip(few).filter_map(|(ticket, slot)| Some((ticket, slot.as_ref()?)));
        few.chain(many.into_iter().flatten().map(|(ticket, entry)| (*ticket, entry)))
    }

    pub(crate) fn ticket(&self, key: &Value) -> Option<u64> {
        Some(self.find(key)?.0)
    }

    pub(crate) fn entry(&self, key: &Value) -> Option<&Entry> {
        Some(self.find(key)?.1)
    }

    pub(crate) fn get(&self, key: &Value) -> Option<&Value> {
        Some(&self.entry(key)?.value)
    }

    pub(crate) fn get_mut(&mut self, key: &Value) -> Option<&mut Value> {
        let ticket = self.ticket(key)?;
        let entry = match &mut self.0 {
            Entries::Few(slots) => slots[ticket as usize].as_mut(),
            Entries::Many(many) => many.entries.get_mut(&ticket),
        };
        Some(&mut entry?.value)
    }

    /// The key that is this very text, if the entries are few.
    #[inline]
    pub(crate) fn text_among_few(&self, text: &str) -> Option<&Value> {
        let mut keys = self.few().iter().flatten().map(|entry| &entry.key);
        keys.find(|key| matches!(key, Value::Scalar(Scalar::String(own)) if is_same_text(own, text)))
    }

    /// The entries that a search would read, unless it has an index.
    pub(super) fn few(&self) -> &[Option<Entry>] {
        if let Entries::Few(slots) = &self.0 { slots } else { &[] }
    }

    fn find(&self, key: &Value) -> Option<(u64, &Entry)> {
        self.find_exact(key.as_key()).or_else(|| self.find_exact(&key.only_sealed()?))
    }

    fn find_exact(&self, key: &Value) -> Option<(u64, &Entry)> {
        let has_key = |(_, entry): &(u64, &Entry)| match (&entry.key, key) {
            (Value::Scalar(Scalar::String(own)), Value::Scalar(Scalar::String(key))) => is_same_text(own, key),
            (own, _) => own.as_key() == key,
        };
        match &self.0 {
            Entries::Few(slots) => {
                (0..).zip(slots).find_map(|(ticket, slot)| Some((ticket, slot.as_ref()?)).filter(has_key))
            }
            Entries::Many(many) => {
                let hash = digest(key);
                let tickets = many.tickets_by_key.range((hash, 0)..=(hash, u64::MAX));
                tickets.filter_map(|(_, ticket)| Some((*ticket, many.entries.get(ticket)?))).find(has_key)
            }
        }
    }

    pub(crate) fn next_ticket(&self) -> u64 {
        match &self.0 {
            Entries::Few(slots) => slots.len() as u64,
            Entries::Many(many) => many.entries.get_max().map_or(0, |(last, _)| last.saturating_add(1)),
        }
    }

    pub(crate) fn swap(&mut self, ticket: u64, entry: Option<Entry>) -> Option<Entry> {
        if matches!(self.0, Entries::Few(_)) && ticket >= FEW {
            let mut many = Indexed::default();
            self.with_tickets().for_each(|(ticket, entry)| _ = many.swap(ticket, Some(entry.clone())));
            self.0 = Entries::Many(many.into());
        }
        match &mut self.0 {
            Entries::Few(slots) => swap_among_few(slots, ticket as usize, entry),
            Entries::Many(many) => {
                let old = many.swap(ticket, entry);
                if self.next_ticket() <= FEW {
                    *self = self.with_tickets().map(|(ticket, entry)| (ticket, entry.clone())).collect();
                }
                old
            }
        }
    }

    /// The bytes that it takes beside its keys and values.
    pub(crate) fn overhead(&self) -> u64 {
        match &self.0 {
            Entries::Few(slots) => (slots.len() * 4 + (slots.len() - self.count()) * size_of::<Entry>()) as u64,
            Entries::Many(many) => 1_200 + 110 * many.entries.len() as u64,
        }
    }
}

/// Most keys are short words that differ at once, or share their allocation.
#[inline(always)]
fn is_same_text(one: &str, other: &str) -> bool {
    std::ptr::eq(one, other) || one.bytes().next() == other.bytes().next() && one == other
}

fn swap_among_few(few: &mut Box<[Option<Entry>]>, ticket: usize, entry: Option<Entry>) -> Option<Entry> {
    let mut slots = std::mem::take(few).into_vec();
    slots.reserve_exact((ticket + 1).saturating_sub(slots.len()));
    slots.resize(slots.len().max(ticket + 1), None);
    let old = std::mem::replace(&mut slots[ticket], entry.map(with_shared_key));
    while slots.pop_if(|last| last.is_none()).is_some() {}
    *few = slots.into();
    old
}

fn with_shared_key(Entry { key, value }: Entry) -> Entry {
    match key {
        Value::Scalar(Scalar::String(text)) => Entry { key: Scalar::String(keys::shared(text)).into(), value },
        key => Entry { key, value },
    }
}

impl Indexed {
    fn swap(&mut self, ticket: u64, entry: Option<Entry>) -> Option<Entry> {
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
