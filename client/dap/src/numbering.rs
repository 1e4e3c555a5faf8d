//! Small numbers for the editor, in place of the daemon's 64-bit ids.

use std::{collections::HashMap, hash::Hash};

use parking_lot::Mutex;

/// Numbers things from 1, in the order that they are first seen.
pub struct Numbering<T>(Mutex<(Vec<T>, HashMap<T, u32>)>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub fn number(&self, thing: T) -> u32 {
        let (things, numbers) = &mut *self.0.lock();
        *numbers.entry(thing).or_insert_with_key(|thing| {
            things.push(thing.clone());
            things.len() as u32
        })
    }

    pub fn get(&self, number: u32) -> Option<T> {
        self.0.lock().0.get(number.checked_sub(1)? as usize).cloned()
    }
}
