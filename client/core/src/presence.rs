//! Whether a mirror's daemon is worth waiting for.

/// A stop is kept for this many grace periods while the daemon is away, which is time to restart it by hand.
pub const GRACES_OF_A_STOP: u32 = 5;

/// A hosted runtime cannot run on alone, so its daemon always counts as here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    Here,
    /// The connection holds, but the daemon does not answer.
    Silent,
    /// The connection is lost. The program runs without waiting, but still stops.
    Away,
    /// It has been away for too long to keep a stop for it.
    Missed,
    /// It has been given up, or the stream has ended.
    Gone,
}

impl Presence {
    /// Whether a debugger could hear of a stop before long.
    pub fn can_stop(self) -> bool {
        matches!(self, Self::Here | Self::Away)
    }
}
