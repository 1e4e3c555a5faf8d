//! Having equal things share one allocation. Which one they get changes no answer.

use std::{borrow::Borrow, cell::RefCell, hash::Hash};

use foldhash::HashSet;

const MOST_REMEMBERED: usize = 512;

/// What one thread has met lately.
pub(super) struct Recent<T>(RefCell<HashSet<T>>);

impl<T: Clone + Eq + Hash> Recent<T> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn share<U: Eq + Hash>(&self, thing: U, allocate: impl FnOnce(U) -> T) -> T
    where
        T: Borrow<U>,
    {
        let mut recent = self.0.borrow_mut();
        recent.get(&thing).cloned().unwrap_or_else(|| {
            if recent.len() >= MOST_REMEMBERED {
                recent.clear();
            }
            let shared = allocate(thing);
            recent.insert(shared.clone());
            shared
        })
    }
}
