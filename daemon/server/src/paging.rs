use stillframe_engine::Position;
use stillframe_proto::Page;

use crate::decode;

const DEFAULT_ENTRIES: u32 = 1_000;
const MOST_ENTRIES: u32 = 10_000;
/// Well under the 4 MiB that gRPC clients accept by default.
pub const MOST_BYTES: usize = 1 << 20;

/// The part of a list that a request asks for.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: u64,
    pub limit: usize,
}

impl From<Option<Page>> for Window {
    fn from(page: Option<Page>) -> Self {
        let Page { start, limit } = page.unwrap_or_default();
        Self { start, limit: if limit == 0 { DEFAULT_ENTRIES } else { limit.min(MOST_ENTRIES) } as usize }
    }
}

impl Window {
    /// Takes entries, each with the start that would ask for it, and returns the start of the next page or zero.
    /// A page does not end between entries that share a start.
    pub fn fill<T: prost::Message>(self, entries: impl IntoIterator<Item = (u64, T)>) -> (Vec<T>, u64) {
        let (mut page, mut bytes, mut last) = (Vec::new(), 0, None);
        for (start, entry) in entries {
            if (page.len() >= self.limit || bytes >= MOST_BYTES) && last != Some(start) {
                return (page, start);
            }
            bytes += entry.encoded_len();
            page.push(entry);
            last = Some(start);
        }
        (page, 0)
    }

    /// For a list whose entries are numbered from zero, given those from this window's start.
    pub fn fill_counting<T: prost::Message>(self, entries: impl IntoIterator<Item = T>) -> (Vec<T>, u64) {
        self.fill((self.start..=u64::MAX).zip(entries))
    }

    /// The start, for a list whose keys are small.
    pub fn start_u32(self) -> u32 {
        self.start.try_into().unwrap_or(u32::MAX)
    }
}

/// A page starts at a position, as one number. Its low bits hold any step of a batch, or zero for all.
const STEP_BITS: u32 = crate::limits::BATCH_ITEM_BITS;

pub fn start_of(Position { revision, step }: Position) -> u64 {
    revision << STEP_BITS | u64::from(step.unwrap_or(0))
}

pub fn position_of(start: u64) -> Position {
    Position { revision: start >> STEP_BITS, step: decode::nonzero(start % (1 << STEP_BITS)).map(|step| step as u32) }
}
