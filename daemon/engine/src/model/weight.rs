//! What memory really costs.

/// A table's entry, with its share of the tree.
pub(crate) const ENTRY: usize = 48;

/// What an allocator sets aside for so many bytes: it has four sizes to each doubling, and the largest blocks take whole slices.
#[inline]
pub(crate) fn allocated(bytes: usize) -> u64 {
    let step = (bytes.next_power_of_two() / 8).clamp(16, 64 << 10);
    // The step is a power of two, and a division would take longer than all the rest.
    ((bytes + step - 1) & !(step - 1)) as u64
}

/// The same, behind an `Arc`.
#[inline]
pub(crate) fn shared(bytes: usize) -> u64 {
    allocated(2 * size_of::<usize>() + bytes)
}
