//! A mirror under a lock, and what happens whenever that is let go.

use std::{
    ops::{Deref, DerefMut},
    sync::{
        Arc, Condvar,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use flume::Sender;
use stillframe_core::{Mirror, Outgoing, Presence, Settings};

use super::environment::Environment;
use crate::runtime::{
    Lock,
    lock::Held,
    transport::{Annex, Lookout},
};

/// How many messages may wait for the network before the program should.
const MOST_UNSENT: usize = 16;

pub(super) struct Shared {
    state: Lock<State>,
    /// Wakes the program's threads.
    pub news: Condvar,
    /// Wakes the thread that does chores.
    chores: Condvar,
    /// That of the mirror's arming.
    revision: AtomicU64,
    pub lookout: Arc<Lookout>,
}

struct State {
    mirror: Mirror,
    /// Until the daemon has welcomed the program, or failed to.
    settings: Option<Settings>,
    /// Dropping it closes this side of the stream.
    sender: Option<Sender<Outgoing>>,
    /// Too much waits in the sender. This is far cheaper to ask.
    is_congested: bool,
    environment: Option<Environment>,
}

/// The mirror. What it is to send leaves when this is dropped.
pub struct Locked<'a> {
    state: Held<'a, State>,
    shared: &'a Shared,
}

impl Shared {
    pub fn new(settings: Settings, sender: Sender<Outgoing>, environment: Option<Environment>, annex: Annex) -> Self {
        let (mirror, settings, sender) = (Mirror::without_daemon(), Some(settings), Some(sender));
        let state = Lock::new(State { mirror, settings, sender, is_congested: false, environment });
        let (news, chores, revision) = Default::default();
        Self { state, news, chores, revision, lookout: Lookout::new(annex).into() }
    }

    #[inline]
    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        Locked { state: self.state.lock(), shared: self }
    }

    #[inline]
    pub fn try_lock(&self) -> Option<Locked<'_>> {
        Some(Locked { state: self.state.try_lock()?, shared: self })
    }
}

impl Locked<'_> {
    /// Whether the daemon has welcomed the program, or failed to.
    pub fn has_joined(&self) -> bool {
        self.state.settings.is_none()
    }

    /// Gives the settings, unless it has joined already.
    pub(super) fn end_joining(&mut self) -> Option<Settings> {
        self.state.settings.take()
    }

    /// Whether the program should wait for the daemon before it sends more.
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.state.is_congested && self.presence() == Presence::Here
    }

    /// Whether it has yet to hear of this presence, or of room for more messages.
    pub(super) fn is_affected_by(&self, presence: Presence) -> bool {
        self.state.is_congested || self.presence() != presence
    }

    /// Sends the batch if it is full, and waits while the daemon is far behind.
    #[inline]
    pub(crate) fn keep_pace(&mut self) {
        self.flush_if_full();
        if self.is_behind() {
            self.wait(None, |locked| (!locked.is_behind()).then_some(()));
        }
    }

    /// Sends the batch, and waits until it is applied, unless the daemon is absent.
    pub(crate) fn commit(&mut self) {
        let sequence = self.sync();
        self.wait(None, |locked| locked.has_synced(sequence).then_some(()));
    }

    /// As [`Connection::wait`](super::Connection::wait). Others can use the mirror meanwhile.
    pub fn wait<T>(
        &mut self,
        patience: Option<Duration>,
        mut outcome: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let deadline = patience.map(|it| Instant::now() + it);
        loop {
            let outcome = outcome(self);
            self.publish();
            if outcome.is_some() || !self.state.wait(&self.shared.news, deadline) {
                return outcome;
            }
        }
    }

    pub(super) fn await_chores(&mut self) -> bool {
        while self.is_open() && !self.has_chores() {
            self.state.wait(&self.shared.chores, None);
        }
        self.has_chores()
    }

    /// Sends what the mirror has to send, and says whether there was anything.
    #[inline]
    pub fn publish(&mut self) -> bool {
        let has_news = self.has_outgoing() || self.arming().revision != self.shared.revision();
        if has_news {
            self.publish_news();
        }
        has_news
    }

    #[cold]
    pub(super) fn publish_news(&mut self) {
        let State { mirror, sender, is_congested, environment, .. } = &mut *self.state;
        // The program must see a breakpoint before the daemon can hear that it is armed.
        self.shared.revision.store(mirror.arming().revision, Ordering::Relaxed);
        while let (Some(mut outgoing), Some(sender)) = (mirror.outgoing(), &sender) {
            if let Some((environment, batch)) = environment.as_mut().zip(outgoing.request.batch.as_mut()) {
                environment.annotate(batch);
            }
            // If the stream has ended, the mirror is about to hear of it.
            _ = sender.send(outgoing);
        }
        sender.take_if(|_| !mirror.is_open());
        *is_congested = sender.as_ref().is_some_and(|sender| sender.len() > MOST_UNSENT);
        self.shared.lookout.set_holding(mirror.is_holding());
        if mirror.has_chores() || !mirror.is_open() {
            self.shared.chores.notify_all();
        }
    }
}

impl Deref for Locked<'_> {
    type Target = Mirror;

    #[inline]
    fn deref(&self) -> &Mirror {
        &self.state.mirror
    }
}

impl DerefMut for Locked<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Mirror {
        &mut self.state.mirror
    }
}

impl Drop for Locked<'_> {
    #[inline]
    fn drop(&mut self) {
        self.publish();
    }
}
