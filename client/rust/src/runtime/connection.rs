//! The core's mirror, shared between a program's threads and the thread that carries its stream.

mod ear;
mod environment;
mod shared;

use std::{sync::Arc, time::Duration};

use stillframe_core::{Presence, Settings};

pub use self::shared::Locked;
use self::{ear::Ear, environment::Environment, shared::Shared};
use super::transport::{Annex, Carrier, Listener};
use crate::{Error, Target};

/// What a language's binding is built on. Clones share it.
///
/// With no daemon it warns once on standard error, and its mirror is then never open.
#[derive(Clone)]
pub struct Connection(Arc<Shared>);

impl Connection {
    /// Begins to create a session. [Wait](Self::wait) until it [has joined](Locked::has_joined).
    ///
    /// A binding that tells the mirror of changes to its environment gives the first one. Otherwise it is read from
    /// the process for each batch.
    pub fn open(
        target: Option<Target>,
        settings: Settings,
        environment: Option<Vec<(String, String)>>,
        annex: Annex,
    ) -> Self {
        let followed = (environment.is_none() && !settings.records_secrets).then(Environment::new);
        let at_first = followed.iter().flat_map(|it| it.at_first.clone());
        let hello = settings.hello(environment.into_iter().flatten().chain(at_first));
        let (sender, outgoing) = flume::unbounded();
        let shared = Arc::new(Shared::new(settings, sender, followed, annex));
        let (ear, lookout) = (|| Ear(Arc::downgrade(&shared)), shared.lookout.clone());
        let target = target.map_or_else(Target::from_env, Ok);
        if let Err(error) = target.and_then(|target| Carrier::spawn(target, hello, outgoing, ear(), lookout)) {
            ear().end(Err(error));
        }
        Self(shared)
    }

    /// Changes whenever the mirror's arming does. It costs one atomic load.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.0.revision()
    }

    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        self.0.lock()
    }

    #[inline]
    pub fn try_lock(&self) -> Option<Locked<'_>> {
        self.0.try_lock()
    }

    /// Asks again after each piece of news until there is an outcome, or any deadline has passed.
    pub fn wait<T>(&self, patience: Option<Duration>, outcome: impl FnMut(&mut Locked) -> Option<T>) -> Option<T> {
        self.lock().wait(patience, outcome)
    }

    /// Waits until the mirror has chores, and says whether it does. It has none once it is closed.
    pub fn await_chores(&self) -> bool {
        self.lock().await_chores()
    }

    /// Ends a thread's turn, and wakes those that wait for theirs.
    pub fn end_turn(&self, thread: u64) {
        self.lock().end_turn(thread);
        self.0.news.notify_all();
    }

    /// Says that the program has ended, and waits until the daemon has taken all that was sent.
    pub fn close(&self, exit_code: i32, cause: String) {
        self.lock().close(exit_code, cause);
        self.wait(None, |mirror| mirror.has_ended().then_some(()));
        self.hang_up();
    }

    /// Call this when the wait for a closed mirror to end is over.
    pub fn hang_up(&self) {
        if self.lock().presence() != Presence::Gone {
            Ear(Arc::downgrade(&self.0)).end(Err(Error::Lost));
        }
    }
}
