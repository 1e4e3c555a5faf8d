//! What a stream's thread knows of the daemon, and how the program's user is told.

use std::sync::atomic::{AtomicBool, Ordering};

use stillframe_core::Presence;

use super::Annex;
use crate::{Error, runtime::Lock};

/// What the background thread and the program's know of each other.
#[derive(Debug, Default)]
pub(crate) struct Lookout {
    presence: Lock<Presence>,
    has_warned: AtomicBool,
    is_holding: AtomicBool,
    pub annex: Annex,
}

impl Lookout {
    pub fn new(annex: Annex) -> Self {
        Self { annex, ..Self::default() }
    }

    pub fn get(&self) -> Presence {
        *self.presence.lock()
    }

    pub fn set(&self, presence: Presence) {
        *self.presence.lock() = presence;
    }

    /// Whether the program is held for a debugger.
    pub fn is_holding(&self) -> bool {
        self.is_holding.load(Ordering::Relaxed)
    }

    pub fn set_holding(&self, is_holding: bool) {
        self.is_holding.store(is_holding, Ordering::Relaxed);
    }

    pub fn warn_once(&self, error: &Error) {
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            self.tell(&format!("{}. The program runs on without a debugger.", error.to_string().trim_end_matches('.')));
        }
    }

    pub(super) fn tell(&self, text: &str) {
        (self.annex.write)(format!("stillframe: {text}\n"));
    }
}
