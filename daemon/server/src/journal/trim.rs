//! Dropping the start of a history. Only a whole volume gives room back.

use std::sync::Arc;

use stillframe_engine::Session;

use super::{Bound, Folder, Head, Journal, Loss, Result, head::Ledger, volume::Volume};

impl Journal {
    /// Keeps the history within its own bound. Gives that, if it has only now begun to lose its start.
    pub fn trim(&mut self, session: &mut Session) -> Option<Bound> {
        let (most, bound) = self.most_bytes();
        self.trim_to(most, bound, session)
    }

    /// The same for any bound.
    pub fn trim_to(&mut self, most: u64, bound: Bound, session: &mut Session) -> Option<Bound> {
        if self.stored_bytes() <= most || self.folder.head().is_kept || self.damage().is_some() {
            return None;
        }
        let oldest = if bound == Bound::Session { self.oldest_within(most) } else { first_within(most, &self.volumes) };
        let is_news = (oldest > self.ledger.oldest_revision).then_some(self.ledger.dropped.is_none())?;
        self.ledger = self.folder.drop_before(oldest, Some(bound), &self.ledger, &mut self.volumes).ok()?;
        self.write_head();
        self.show(session);
        is_news.then_some(bound)
    }

    /// Drops every volume but the last, as its runtime has no more use for them.
    pub fn forget(&mut self, session: &mut Session) {
        let (oldest, bound) = (self.last().revision, self.ledger.dropped);
        if self.volumes.len() > 1
            && !self.folder.head().is_kept
            && let Ok(ledger) = self.folder.drop_before(oldest, bound, &self.ledger, &mut self.volumes)
        {
            self.ledger = ledger;
            self.write_head();
            self.show(session);
        }
    }

    /// For its own bound, a session does not give up a long volume for that volume's start alone. Nor does it count the
    /// checkpoint that starts the last, which the present needs.
    fn oldest_within(&self, most: u64) -> u64 {
        let opening = self.last().ends(|ends| ends[0].next).unwrap_or(0);
        let mut excess = self.stored_bytes().saturating_sub(most.saturating_add(opening));
        for volume in &self.volumes {
            let (length, is_last) = (volume.length(), Arc::ptr_eq(volume, self.last()));
            if excess == 0 {
                return volume.revision;
            } else if is_last {
                return revision_past(opening + excess, volume);
            } else if length > excess && length > most / 4 {
                return revision_past(excess, volume);
            }
            excess = excess.saturating_sub(length);
        }
        self.ledger.oldest_revision
    }
}

impl Folder {
    /// Trims a session that is asleep, for the bound on the disk. It needs no memory for the session.
    pub fn trim_to(&self, most: u64) -> Result<()> {
        let (Head { ledger, is_kept, .. }, mut volumes) = (self.head(), self.own_volumes()?);
        let oldest = first_within(most, &volumes);
        if oldest > ledger.oldest_revision && !is_kept && !matches!(ledger.loss, Some(Loss::Damage { .. })) {
            self.drop_before(oldest, Some(Bound::Disk), &ledger, &mut volumes)?;
        }
        Ok(())
    }

    /// Gives the ledger that follows. If it fails, nothing has changed.
    fn drop_before(
        &self,
        oldest: u64,
        bound: Option<Bound>,
        ledger: &Ledger,
        volumes: &mut Vec<Arc<Volume>>,
    ) -> Result<Ledger> {
        let dropped = volumes.partition_point(|volume| volume.revision <= oldest).saturating_sub(1);
        let stored_bytes = ledger.stored_bytes.saturating_sub(volumes[..dropped].iter().map(|it| it.length()).sum());
        let mut next = Ledger { oldest_revision: oldest, dropped: bound, stored_bytes, ..ledger.clone() };
        next.gaps.retain(|gap| *gap > oldest);
        if dropped > 0 {
            self.update_durably(|head| head.ledger = next.clone())?;
        }
        if let Some(bound) = bound.filter(|_| dropped > 0 || ledger.dropped.is_none()) {
            let (name, flag) = (self.head().name, bound.flag());
            tracing::info!(name, oldest, "dropped the start of a session's history, as it passed {flag}");
        }
        volumes.drain(..dropped).for_each(|volume| volume.discard());
        Ok(next)
    }
}

/// Where the most volumes begin that fit in so many bytes, or else the last.
fn first_within(most: u64, volumes: &[Arc<Volume>]) -> u64 {
    let mut bytes = 0;
    let fitting = volumes.iter().rev().take_while(|volume| {
        bytes += volume.length();
        bytes <= most
    });
    fitting.last().or(volumes.last()).map_or(0, |first| first.revision)
}

/// That of the first segment to end at or past an offset.
fn revision_past(offset: u64, volume: &Volume) -> u64 {
    let first = volume.ends(|ends| ends.iter().find(|end| end.next >= offset).or(ends.last()).map(|end| end.revision));
    first.ok().flatten().unwrap_or(volume.revision)
}
