//! What a stream's thread knows of the daemon, and how the program's user is told.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use stillframe_core::Presence;

use crate::{Error, runtime::Lock};

/// What the background thread and the program's know of each other.
#[derive(Debug, Default)]
pub(crate) struct Lookout {
    presence: Lock<Presence>,
    has_warned: AtomicBool,
    is_holding: AtomicBool,
}

impl Lookout {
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
            tell(&format!("{}. The program runs on without a debugger.", error.to_string().trim_end_matches('.')));
        }
    }
}

pub(super) fn tell(text: &str) {
    // Unlike `eprintln!`, this survives a closed standard error.
    let _ = writeln!(io::stderr(), "stillframe: {text}");
}
