//! The core's mirror, shared between a program's threads and the thread that carries its stream.

use std::{
    ops::{Deref, DerefMut},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use flume::Sender;
use parking_lot::{Condvar, Mutex, MutexGuard};
use stillframe_core::{Mirror, Outgoing, Presence, Settings};
use tokio::time::sleep;

use super::{
    carrier::{Carrier, Listener, PATIENCE, silent},
    environment::Environment,
    lookout::Lookout,
};
use crate::{
    Error, Target,
    proto::{run_request::Kind as Request, run_response::Kind as Response},
};

/// A recording that is killed loses at most about this much of its end.
const TICK: Duration = Duration::from_millis(20);
/// How many messages may wait for the network before the program should.
const MOST_UNSENT: usize = 16;

/// What a language's binding is built on. Clones share it.
///
/// With no daemon it warns once on standard error, and its mirror is then never open.
#[derive(Clone)]
pub struct Connection(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    /// Wakes the program's threads, and the one that does chores.
    news: Condvar,
    chores: Condvar,
    /// That of the mirror's arming.
    revision: AtomicU64,
    lookout: Arc<Lookout>,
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
    state: MutexGuard<'a, State>,
    shared: &'a Shared,
}

impl Connection {
    /// Begins to create a session. [Wait](Self::wait) until it [has joined](Locked::has_joined).
    ///
    /// A binding that tells the mirror of changes to its environment gives the first one. Otherwise it is read from
    /// the process for each batch.
    pub fn open(target: Option<Target>, settings: Settings, environment: Option<Vec<(String, String)>>) -> Self {
        let followed = (environment.is_none() && !settings.records_secrets).then(Environment::new);
        let at_first = followed.iter().flat_map(|it| it.at_first.clone());
        let hello = settings.hello(environment.into_iter().flatten().chain(at_first));
        let (sender, outgoing) = flume::unbounded();
        let (mirror, settings, sender) = (Mirror::without_daemon(), Some(settings), Some(sender));
        let (news, chores, revision, lookout) = Default::default();
        let state = Mutex::new(State { mirror, settings, sender, is_congested: false, environment: followed });
        let shared = Arc::new(Shared { state, news, chores, revision, lookout });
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
        self.0.revision.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        self.0.lock()
    }

    #[inline]
    pub fn try_lock(&self) -> Option<Locked<'_>> {
        Some(Locked { state: self.0.state.try_lock()?, shared: &self.0 })
    }

    /// Asks again after each piece of news until there is an outcome, or any deadline has passed.
    pub fn wait<T>(&self, patience: Option<Duration>, outcome: impl FnMut(&mut Locked) -> Option<T>) -> Option<T> {
        self.lock().wait(patience, outcome)
    }

    /// Waits until the mirror has chores, and says whether it does. It has none once it is closed.
    pub fn await_chores(&self) -> bool {
        let mut locked = self.lock();
        while locked.is_open() && !locked.has_chores() {
            self.0.chores.wait(&mut locked.state);
        }
        locked.has_chores()
    }

    /// Ends a thread's turn, and wakes those that wait for theirs.
    pub fn end_turn(&self, thread: u64) {
        self.lock().end_turn(thread);
        self.0.news.notify_all();
    }

    /// Call this when the wait for a closed mirror to end is over.
    pub fn hang_up(&self) {
        let mut locked = self.lock();
        // A daemon that is lost this late costs only a recording anything.
        if locked.presence() != Presence::Gone && locked.settings().runtime.records {
            self.0.lookout.warn_once(&Error::Lost);
        }
        locked.note_presence(Presence::Gone);
        self.0.news.notify_all();
    }
}

impl Shared {
    #[inline]
    fn lock(&self) -> Locked<'_> {
        Locked { state: self.state.lock(), shared: self }
    }
}

impl Locked<'_> {
    /// Whether the daemon has welcomed the program, or failed to.
    pub fn has_joined(&self) -> bool {
        self.state.settings.is_none()
    }

    /// Whether the program should wait for the daemon before it sends more.
    #[inline]
    pub fn is_behind(&self) -> bool {
        self.state.is_congested && self.presence() == Presence::Here
    }

    /// Sends the batch if it is full, and waits while the daemon is far behind.
    #[inline]
    pub(super) fn keep_pace(&mut self) {
        self.flush_if_full();
        if self.is_behind() {
            self.wait(None, |locked| (!locked.is_behind()).then_some(()));
        }
    }

    /// Sends the batch, and waits until it is applied, unless the daemon is absent.
    pub(super) fn commit(&mut self) {
        let sequence = self.sync();
        self.wait(None, |locked| locked.has_synced(sequence).then_some(()));
    }

    /// As [`Connection::wait`]. Others can use the mirror meanwhile.
    pub fn wait<T>(
        &mut self,
        patience: Option<Duration>,
        mut outcome: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let deadline = patience.map(|it| Instant::now() + it);
        loop {
            let outcome = outcome(self);
            self.publish();
            match deadline {
                _ if outcome.is_some() => return outcome,
                Some(deadline) if self.shared.news.wait_until(&mut self.state, deadline).timed_out() => return None,
                Some(_) => {}
                None => self.shared.news.wait(&mut self.state),
            }
        }
    }

    /// Sends what the mirror has to send, and says whether there was anything.
    #[inline]
    pub fn publish(&mut self) -> bool {
        let has_news = self.has_outgoing() || self.arming().revision != self.shared.revision.load(Ordering::Relaxed);
        if has_news {
            self.publish_news();
        }
        has_news
    }

    #[cold]
    fn publish_news(&mut self) {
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

/// The carrier's end of a connection.
struct Ear(Weak<Shared>);

impl Ear {
    fn tell<T>(&self, news: impl FnOnce(&mut Locked) -> T) -> Option<T> {
        let shared = self.0.upgrade()?;
        let mut locked = shared.lock();
        let outcome = news(&mut locked);
        if locked.has_joined() {
            locked.publish_news();
        }
        drop(locked);
        shared.news.notify_all();
        Some(outcome)
    }
}

impl Listener for Ear {
    fn hear(&self, response: Response) -> Result<Option<Request>, Error> {
        let heard = self.tell(|locked| match (response, locked.state.settings.take()) {
            (Response::Welcome(welcome), Some(settings)) => {
                **locked = Mirror::new(settings, &welcome);
                Ok(())
            }
            (response, _) => locked.hear(response),
        });
        heard.transpose().map(|_| None).map_err(Error::Refused)
    }

    fn wake(&self) {
        self.tell(|locked| {
            let presence = locked.shared.lookout.get();
            locked.note_presence(presence);
        });
    }

    async fn keep_time(&self) -> Error {
        let start = Instant::now();
        loop {
            sleep(TICK).await;
            let has_joined = self.tell(|locked| {
                locked.tick(start.elapsed());
                locked.has_joined()
            });
            if has_joined == Some(false) && start.elapsed() > PATIENCE {
                return silent();
            }
        }
    }

    fn is_abandoned(&self) -> bool {
        self.0.upgrade().is_none_or(|shared| shared.lock().presence() == Presence::Gone)
    }

    fn end(&self, outcome: Result<(), Error>) {
        self.tell(|locked| {
            let matters =
                locked.state.settings.take().is_some() || locked.is_open() || locked.settings().runtime.records;
            if let (Err(error), true) = (outcome, matters) {
                locked.shared.lookout.warn_once(&error);
            }
            locked.note_presence(Presence::Gone);
        });
    }
}
