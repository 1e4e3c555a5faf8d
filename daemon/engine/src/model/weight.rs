//! What memory really costs.

/// A table's entry, with its share of the tree.
pub(crate) const ENTRY: usize = 48;

/// What an allocator sets aside for so many bytes: it has four sizes to each doubling, and the largest blocks take whole slices.
pub(crate) fn allocated(bytes: usize) -> u64 {
    let step = (bytes.next_power_of_two() / 8).clamp(16, 64 << 10);
    bytes.next_multiple_of(step) as u64
}

/// The same, behind an `Arc`.
pub(crate) fn shared(bytes: usize) -> u64 {
    allocated(2 * size_of::<usize>() + bytes)
}
