//! Something of which the daemon has only so much, and claims on it.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use stillframe_proto::Reason;

use crate::failure::{Failure, Result};

pub struct Quota {
    pub most: u64,
    used: AtomicU64,
    /// What is counted, and the cure for having too many.
    what: &'static str,
}

/// A part of a quota, which returns to it on drop.
pub struct Claim {
    quota: Arc<Quota>,
    amount: u64,
}

impl Quota {
    pub fn new(most: impl Into<u64>, what: &'static str) -> Arc<Self> {
        Arc::new(Self { most: most.into(), used: AtomicU64::new(0), what })
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn room(&self) -> u64 {
        self.most.saturating_sub(self.used())
    }

    /// The room with an eighth more, for work that must go on when all is taken.
    pub fn overdraft(&self) -> u64 {
        self.most.saturating_add(self.most / 8).saturating_sub(self.used())
    }

    /// Three quarters are taken, so what is merely kept at hand should go.
    pub fn is_crowded(&self) -> bool {
        self.used() > self.most / 4 * 3
    }

    pub fn claim(self: &Arc<Self>, amount: u64) -> Result<Claim> {
        let mut claim = self.record(0);
        claim.grow_to(amount).map(|()| claim)
    }

    /// Counts what is in use already, even past the limit.
    pub fn record(self: &Arc<Self>, amount: u64) -> Claim {
        self.used.fetch_add(amount, Relaxed);
        Claim { quota: self.clone(), amount }
    }
}

impl Claim {
    pub fn amount(&self) -> u64 {
        self.amount
    }

    /// Grows it within the overdraft. Says whether it could.
    pub fn overdraw_to(&mut self, amount: u64) -> bool {
        let fits = amount.saturating_sub(self.amount) <= self.quota.overdraft();
        fits.then(|| self.set(amount.max(self.amount))).is_some()
    }

    /// What is left of the quota.
    pub fn room(&self) -> u64 {
        self.quota.room()
    }

    pub fn grow_to(&mut self, amount: u64) -> Result<()> {
        let (Quota { most, used, what }, more) = (&*self.quota, amount.saturating_sub(self.amount));
        let grown = |used: u64| used.checked_add(more).filter(|total| more == 0 || total <= most);
        let refusal = |_| Failure::new(Reason::LimitExceeded, format!("the daemon allows {most} {what}"));
        used.fetch_update(Relaxed, Relaxed, grown).map_err(refusal)?;
        self.amount += more;
        Ok(())
    }

    /// Counts what is in use already, even past the limit.
    pub fn set(&mut self, amount: u64) {
        self.quota.used.fetch_add(amount.wrapping_sub(self.amount), Relaxed);
        self.amount = amount;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.set(0);
    }
}
