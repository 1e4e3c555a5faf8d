//! Ids. All kinds share one space, which is split among writers so that none has to ask for an id.

use std::{fmt, ops::RangeInclusive};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl $name {
            pub const MIN: Self = Self(0);
            pub const MAX: Self = Self(u64::MAX);
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
ids!(SymbolId, FrameId, StackId, ObjectId, TemporaryId);

impl SymbolId {
    /// The scope around all others. It is no symbol, so it also stands for "none".
    pub const GLOBAL: Self = Self(0);
}

impl StackId {
    pub const MAIN: Self = Self(0);
}

/// Someone who picks ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriterId(pub u32);

impl WriterId {
    /// Picks for callers that do not.
    pub const DAEMON: Self = Self(0);
    const COUNTER_BITS: u32 = 40;
    pub(crate) const MAX: Self = Self((1 << (u64::BITS - Self::COUNTER_BITS)) - 1);

    /// The writer that may pick an id.
    pub(crate) fn of(id: u64) -> Self {
        Self((id >> Self::COUNTER_BITS) as u32)
    }

    /// The ids that this writer may pick.
    pub fn ids(self) -> RangeInclusive<u64> {
        let base = u64::from(self.0) << Self::COUNTER_BITS;
        base + 1..=base | ((1 << Self::COUNTER_BITS) - 1)
    }
}

/// How far a writer has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Writer {
    pub last_id: u64,
    pub sequence: u64,
    pub mirror: bool,
}
