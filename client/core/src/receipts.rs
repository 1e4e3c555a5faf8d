//! What the daemon has made of a mirror's batches.

/// Each but `rejections` is the sequence of a batch.
#[derive(Default)]
pub(crate) struct Receipts {
    /// The latest that was acknowledged.
    pub applied: u64,
    /// The latest that started afresh.
    pub fresh_start: u64,
    /// The last of a rejoin or a fresh start. Until it is applied, the session may lack anything.
    pub settling: u64,
    /// The latest that did not wait for the timer.
    pub hurried: u64,
    /// How many were rejected since the program last left a stop, or the daemon came back.
    pub rejections: u32,
}

impl Receipts {
    pub fn is_settled(&self) -> bool {
        self.applied >= self.settling
    }

    pub fn covers(&self, sequence: u64) -> bool {
        self.applied >= sequence && self.is_settled()
    }
}
