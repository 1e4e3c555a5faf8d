//! The connection to the daemon, for threads that have the GIL.
//!
//! A wait gives up the GIL, and wakes for Ctrl-C. A forked child has none of the connection's threads and may have
//! inherited its lock, so there every call does nothing until it has [another session](Link::reopen).

#[cfg(target_os = "linux")]
mod annex;
mod chores;
mod crashing;
mod host;
mod inspection;
mod stopping;
mod watchdog;

use std::{
    cell::{Cell, RefCell},
    ops::{Deref, DerefMut},
    rc::Rc,
    time::Duration,
};

use pyo3::prelude::*;
use stillframe_client::{
    Target,
    runtime::{Connection, Locked},
};
use stillframe_core::{Arming, Mirror, Settings};

pub use self::host::{Host, Recorded};
use self::watchdog::Watchdog;
use crate::{
    interpreter::{Builtins, Obj, Thread, count_forks, fork_count, taking_signals},
    recording::environment,
};

/// How often a wait looks for a signal.
const TICK: Duration = Duration::from_millis(50);
const INTERRUPTED: i32 = 128 + libc::SIGINT;

pub struct Link {
    session: Cell<&'static Session>,
    arming: RefCell<Rc<Arming>>,
    /// The thread that has the mirror, if one of Python's has.
    holder: Cell<Option<u64>>,
    /// The threads that run code for the debugger, which is not the program's.
    busy: RefCell<Vec<u64>>,
    /// At a stop, the newest thread before any that an evaluation has started. Those must not wait for the stop's end.
    newest_own: Cell<Option<u64>>,
    /// A signal for the main thread, once it is no longer held.
    owed_signal: Cell<Option<i32>>,
}

/// It is leaked, as a thread may still wait for it when the link has another.
struct Session {
    connection: Connection,
    forks: u32,
    watchdog: Watchdog,
}

/// The mirror.
pub struct Guard<'a> {
    locked: Locked<'a>,
    holder: &'a Cell<Option<u64>>,
}

impl Session {
    /// What the environment says of it is meant for this process, not its children.
    fn open(py: Python, settings: Settings, target: Option<Target>) -> &'static Self {
        let environ = Builtins::of_module(py, "os", intern!(py, "environ"));
        let take = |name: &str| match &environ {
            Some(environ) => Obj::from(&environ.call_method1("pop", (name, py.None())).ok()?).string(),
            None => std::env::var(name).ok(),
        };
        let settings = Settings { does_chores: true, ..settings.overridden(take) };
        #[cfg(target_os = "linux")]
        let annex = annex::ANNEX;
        #[cfg(not(target_os = "linux"))]
        let annex = Default::default();
        let connection = Connection::open(target, settings, Some(environment::variables(py)), annex);
        Box::leak(Box::new(Self { connection, forks: count_forks(), watchdog: Watchdog::default() }))
    }
}

impl Link {
    /// Begins to create the session.
    pub fn open(py: Python, settings: Settings, target: Option<Target>) -> Self {
        let (arming, holder, busy, newest_own, owed_signal) = Default::default();
        Self { session: Session::open(py, settings, target).into(), arming, holder, busy, newest_own, owed_signal }
    }

    /// The same, after the last was closed or in a forked child.
    pub fn reopen(&self, py: Python, settings: Settings, target: Option<Target>) {
        self.lock(py).into_iter().for_each(|mut mirror| **mirror = Mirror::without_daemon());
        if self.is_forked() {
            self.holder.set(None);
            self.newest_own.set(None);
        }
        self.busy.borrow_mut().retain(|&id| id != Thread::current(py).id());
        self.session.set(Session::open(py, settings, target));
        self.arming.take();
    }

    #[inline(always)]
    pub fn connection(&self) -> &'static Connection {
        &self.session.get().connection
    }

    fn watchdog(&self) -> &'static Watchdog {
        &self.session.get().watchdog
    }

    /// Whether anything that it is told may yet reach a daemon.
    pub fn is_open(&self, py: Python) -> bool {
        self.lock(py).is_some_and(|mirror| mirror.is_open())
    }

    pub fn session_id(&self, py: Python) -> String {
        self.lock(py).map(|mirror| mirror.session().to_owned()).unwrap_or_default()
    }

    /// Waits for the session, and gives its settings if there is one.
    pub fn join(&self, py: Python) -> PyResult<Option<Settings>> {
        let settings =
            |mirror: &mut Locked| mirror.has_joined().then(|| mirror.is_open().then(|| mirror.settings().clone()));
        Ok(self.wait(py, settings)?.flatten())
    }

    /// Returns when the program may run.
    pub fn start(&self, py: Python) -> PyResult<()> {
        self.wait(py, |mirror| mirror.may_start().then_some(())).map(drop)
    }

    #[inline]
    pub fn is_forked(&self) -> bool {
        self.session.get().forks != fork_count()
    }

    /// `None` in a forked child, and for a thread that has it already.
    #[inline]
    pub fn lock(&self, py: Python) -> Option<Guard<'_>> {
        self.lock_for(Thread::current(py))
    }

    /// The same, given the present thread.
    #[inline(always)]
    pub fn lock_for(&self, thread: Thread) -> Option<Guard<'_>> {
        if self.is_forked() || (self.holder.get().is_some() && !self.await_holder(thread)) {
            return None;
        }
        self.holder.set(Some(thread.id()));
        Some(Guard { locked: self.connection().lock(), holder: &self.holder })
    }

    /// A thread that has the mirror may have lost the GIL, and need that back before it lets go. Says whether it has.
    #[cold]
    fn await_holder(&self, thread: Thread) -> bool {
        while self.holder.get().is_some_and(|holder| holder != thread.id()) {
            let connection = self.connection();
            thread.py().detach(|| drop(connection.lock()));
        }
        self.holder.get().is_none()
    }

    /// Asks after each piece of news, until there is an outcome. There is none where there is no [lock](Self::lock).
    pub fn wait<T: Send>(
        &self,
        py: Python,
        mut outcome: impl FnMut(&mut Locked) -> Option<T> + Send,
    ) -> PyResult<Option<T>> {
        taking_signals(py, || {
            loop {
                let Some(mut mirror) = self.lock(py) else { return Ok(None) };
                let (at_once, connection) = (outcome(&mut mirror), self.connection());
                drop(mirror);
                if let Some(outcome) = at_once.or_else(|| py.detach(|| connection.wait(Some(TICK), &mut outcome))) {
                    return Ok(Some(outcome));
                }
                py.check_signals()?;
            }
        })
    }

    /// Waits until all so far is applied, and the breakpoints that it binds are in force.
    pub fn sync(&self, py: Python) -> PyResult<()> {
        let Some(sequence) = self.lock(py).map(|mut mirror| mirror.sync()) else { return Ok(()) };
        self.wait(py, |mirror| mirror.has_synced(sequence).then_some(())).map(drop)
    }

    /// Waits while the daemon is far behind.
    pub fn make_room(&self, py: Python) -> PyResult<()> {
        self.wait(py, |mirror| (!mirror.is_behind()).then_some(())).map(drop)
    }

    pub fn write(&self, py: Python, channel: stillframe_client::proto::Channel, text: Obj) -> PyResult<()> {
        let is_behind = text.string().zip(self.lock(py)).is_some_and(|(text, mut mirror)| {
            mirror.write(channel, &text);
            mirror.is_behind()
        });
        if is_behind { self.make_room(py) } else { Ok(()) }
    }

    /// What debuggers have armed. It costs an atomic load unless that has changed.
    #[inline]
    pub fn arming(&self, py: Python) -> Rc<Arming> {
        self.update_arming(py);
        if self.is_forked() { Rc::default() } else { self.arming.borrow().clone() }
    }

    #[inline(always)]
    pub fn is_stopped(&self, py: Python) -> bool {
        self.update_arming(py);
        self.arming.borrow().is_stopped
    }

    #[inline(always)]
    fn update_arming(&self, py: Python) {
        if self.arming.borrow().revision != self.connection().revision() {
            self.fetch_arming(py);
        }
    }

    #[cold]
    fn fetch_arming(&self, py: Python) {
        if let Some(mirror) = self.lock(py) {
            self.arming.replace(mirror.arming().clone().into());
        }
    }

    #[inline]
    pub fn is_busy(&self, thread: Thread) -> bool {
        self.busy.borrow().iter().any(|&it| it == thread.id())
            || self.newest_own.get().is_some_and(|it| thread.id() > it)
    }

    /// Does work whose code is not the program's, and meets no breakpoints. Ctrl-C can end it.
    pub fn aside<T>(&self, py: Python, work: impl FnOnce() -> T) -> T {
        let thread = Thread::current(py);
        self.busy.borrow_mut().push(thread.id());
        let outcome = taking_signals(py, || thread.with_spare_depth(work));
        let mut busy = self.busy.borrow_mut();
        if let Some(index) = busy.iter().position(|&it| it == thread.id()) {
            busy.swap_remove(index);
        }
        outcome
    }

    /// Says that all the rest of what this thread runs is not the program.
    pub fn dismiss(&self, py: Python) {
        let mut busy = self.busy.borrow_mut();
        busy.retain(|&id| Thread::all(py).any(|it| it.id() == id));
        busy.push(Thread::current(py).id());
    }

    /// Says that the program has ended, and waits until the daemon has taken everything.
    pub fn close(&self, py: Python, code: i32, cause: String) -> PyResult<()> {
        let Some(mut mirror) = self.lock(py).filter(|mirror| mirror.is_open()) else { return Ok(()) };
        mirror.close(code, cause);
        drop(mirror);
        // Someone who has pressed Ctrl-C will not wait for a daemon that is away or frozen.
        let deadline = (code == INTERRUPTED).then(|| std::time::Instant::now() + Duration::from_secs(1));
        let is_overdue = move || deadline.is_some_and(|it| std::time::Instant::now() > it);
        let ended = self.wait(py, |mirror| (mirror.has_ended() || is_overdue()).then_some(()));
        let connection = self.connection();
        py.detach(|| connection.hang_up());
        ended.map(drop)
    }
}

/// The status that Python exits with when this exception ends it.
pub fn exit_code(error: Option<&Bound<PyAny>>) -> i32 {
    use pyo3::exceptions::{PyKeyboardInterrupt, PySystemExit};
    match error {
        None => 0,
        Some(error) if error.is_instance_of::<PyKeyboardInterrupt>() => INTERRUPTED,
        Some(error) if error.is_instance_of::<PySystemExit>() => match error.getattr("code") {
            Ok(code) if code.is_none() => 0,
            code => code.and_then(|it| it.extract::<i64>()).map_or(1, |it| (it & 0xff) as i32),
        },
        Some(_) => 1,
    }
}

impl<'a> Deref for Guard<'a> {
    type Target = Locked<'a>;

    #[inline]
    fn deref(&self) -> &Locked<'a> {
        &self.locked
    }
}

impl DerefMut for Guard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.locked
    }
}

impl Drop for Guard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.holder.set(None);
    }
}
