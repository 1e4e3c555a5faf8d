//! Whether a mirror's daemon is worth waiting for.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;

use crate::Error;

/// A stop is kept for this many grace periods while the daemon is away, which is time to restart it by hand.
pub const GRACES_OF_A_STOP: u32 = 5;

/// A hosted runtime cannot run on alone, so its daemon always counts as here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Presence {
    #[default]
    Here,
    /// The connection holds, but the daemon does not answer.
    Silent,
    /// The connection is lost. The program runs without waiting, but still stops.
    Away,
    /// It has been away for too long to keep a stop for it.
    Missed,
}

impl Presence {
    /// Whether a debugger could hear of a stop before long.
    pub fn can_stop(self) -> bool {
        matches!(self, Self::Here | Self::Away)
    }
}

/// What the background thread and the program's know of each other.
#[derive(Debug, Default)]
pub(super) struct Lookout {
    presence: Mutex<Presence>,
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
            warn(error);
        }
    }
}

pub(super) fn warn(error: &Error) {
    tell(&format!("running without a debugger: {error}"));
}

pub(super) fn tell(text: &str) {
    // Unlike `eprintln!`, this survives a closed standard error.
    let _ = writeln!(io::stderr(), "stillframe: {text}");
}
