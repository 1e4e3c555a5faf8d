//! Giving up on the program's code, when it runs for the debugger and does not return.

use std::{
    ffi::c_ulong,
    sync::{Arc, Condvar},
    thread,
    time::{Duration, Instant},
};

use pyo3::prelude::*;
use stillframe_client::runtime::Lock;

use crate::interpreter::{Interruption, Thread, visit};

/// Code that has caught the interruption has this long to end.
const RESPITE: Duration = Duration::from_millis(500);

/// It watches the one thread that has its turn.
#[derive(Default)]
pub struct Watchdog(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Taken after the GIL, and never held while waiting for that.
    state: Lock<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    watched: Option<c_ulong>,
    deadline: Option<Instant>,
    interruption: Option<Interruption>,
    is_patrolling: bool,
}

impl Watchdog {
    /// Does work that [`cancel`](Self::cancel) can end, and that ends when any patience has run out. Calls may nest.
    pub fn guard<T>(&self, py: Python, patience: Option<Duration>, work: impl FnOnce() -> T) -> T {
        let outer = self.0.state.lock().watched.replace(Thread::current(py).ident());
        patience.into_iter().for_each(|it| self.strike_in(it));
        let outcome = work();
        let mut state = self.0.state.lock();
        (state.watched, state.deadline) = (outer, None);
        let interruption = state.interruption.take();
        drop(state);
        interruption.into_iter().for_each(|it| it.end(py));
        outcome
    }

    pub fn cancel(&self) {
        self.strike_in(Duration::ZERO);
    }

    fn strike_in(&self, patience: Duration) {
        let mut state = self.0.state.lock();
        state.deadline = state.watched.map(|_| Instant::now() + patience);
        if !state.is_patrolling {
            let shared = self.0.clone();
            state.is_patrolling =
                thread::Builder::new().name("stillframe".into()).spawn(move || shared.patrol()).is_ok();
        }
        self.0.changed.notify_one();
    }
}

impl Shared {
    fn patrol(&self) {
        loop {
            let mut state = self.state.lock();
            match state.deadline {
                None => _ = state.wait(&self.changed, None),
                Some(deadline) if deadline > Instant::now() => _ = state.wait(&self.changed, Some(deadline)),
                Some(_) => {
                    drop(state);
                    if !visit(|py| self.strike(py)) {
                        return;
                    }
                }
            }
        }
    }

    fn strike(&self, py: Python) {
        let mut state = self.state.lock();
        let Some(ident) = state.watched.filter(|_| state.deadline.is_some_and(|it| it <= Instant::now())) else {
            return;
        };
        state.interruption.get_or_insert_with(|| Interruption::begin(py, ident)).strike(py);
        state.deadline = Some(Instant::now() + RESPITE);
    }
}
