use imbl::Vector;

use super::Value;

/// A list no longer than this is quick to copy, and far smaller as a plain slice.
const SHORT: usize = 128;

/// Which form it has depends only on its length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum List {
    Short(Box<[Value]>),
    Long(Box<Vector<Value>>),
}

impl Default for List {
    fn default() -> Self {
        Self::Short(Box::default())
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        if items.len() <= SHORT { Self::Short(items.into()) } else { Self::Long(Box::new(items.into())) }
    }
}

impl List {
    pub fn count(&self) -> usize {
        match self {
            Self::Short(items) => items.len(),
            Self::Long(items) => items.len(),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = &Value> {
        let (short, long) = match self {
            Self::Short(items) => (&**items, None),
            Self::Long(items) => (&[][..], Some(items.iter())),
        };
        short.iter().chain(long.into_iter().flatten())
    }

    pub(crate) fn get(&self, index: usize) -> Option<&Value> {
        match self {
            Self::Short(items) => items.get(index),
            Self::Long(items) => items.get(index),
        }
    }

    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut Value> {
        match self {
            Self::Short(items) => items.get_mut(index),
            Self::Long(items) => items.get_mut(index),
        }
    }

    /// Returns the items that it removed.
    pub(crate) fn splice(&mut self, start: usize, remove: usize, insert: Box<[Value]>) -> Option<Box<[Value]>> {
        let (count, end) = (self.count(), start.checked_add(remove)?);
        let new_count = count.checked_sub(end)? + start + insert.len();
        if let (Self::Long(items), true) = (&mut *self, new_count > SHORT) {
            return Some(splice_long(items, start, remove, insert));
        }
        let mut items = match std::mem::take(self) {
            Self::Short(items) => items.into_vec(),
            Self::Long(items) => items.into_iter().collect(),
        };
        items.reserve_exact(new_count.saturating_sub(count));
        let removed = if start == count {
            items.append(&mut insert.into_vec());
            Box::default()
        } else {
            items.splice(start..end, insert).collect()
        };
        *self = items.into();
        Some(removed)
    }

    /// The bytes that it takes beside its items.
    pub(crate) fn overhead(&self) -> u64 {
        match self {
            Self::Short(items) => 2 * items.len() as u64,
            Self::Long(items) => 6_000 + 6 * items.len() as u64,
        }
    }
}

/// Cutting and joining leave part-filled chunks, so work at either end does without them.
fn splice_long(items: &mut Vector<Value>, start: usize, remove: usize, insert: Box<[Value]>) -> Box<[Value]> {
    if start + remove == items.len() {
        let mut removed: Box<[_]> = (0..remove).filter_map(|_| items.pop_back()).collect();
        removed.reverse();
        items.extend(insert);
        return removed;
    }
    if start == 0 {
        let removed = (0..remove).filter_map(|_| items.pop_front()).collect();
        insert.into_iter().rev().for_each(|item| items.push_front(item));
        return removed;
    }
    let after = items.split_off(start + remove);
    let removed = items.split_off(start);
    items.extend(insert);
    items.append(after);
    removed.into_iter().collect()
}
