//! What a program has sent and the network has yet to take.

use std::{
    future::{pending, poll_fn},
    pin::Pin,
    task::{Context, Waker},
};

use flume::{Receiver, Sender};
use stillframe_core::{Outgoing, Overflow, Presence};
use tokio::sync::Notify;

use super::lookout::Lookout;
use crate::Error;

pub(super) struct Queue {
    waiting: Receiver<Outgoing>,
    changed: Notify,
}

impl Queue {
    /// It ends when what `fill` is given does.
    pub fn new() -> (Sender<Outgoing>, Self) {
        let (inlet, waiting) = flume::unbounded();
        (inlet, Self { waiting, changed: Notify::new() })
    }

    /// Takes the program's messages as fast as the daemon does, or as they come while it is absent. Never returns.
    ///
    /// The program wakes this task with `waker`.
    pub async fn fill<T>(
        &self,
        inlet: Sender<Outgoing>,
        program: Receiver<Outgoing>,
        waker: &Waker,
        lookout: &Lookout,
        taken: impl Fn(),
    ) -> T {
        let mut overflow = Overflow::default();
        let next = || {
            let mut next = program.recv_async();
            poll_fn(move |_| Pin::new(&mut next).poll(&mut Context::from_waker(waker)))
        };
        while let Ok(outgoing) = next().await {
            taken();
            // The receiver is right here, so this cannot fail.
            overflow.admit(outgoing, lookout.get()).for_each(|admitted| _ = inlet.send(admitted));
            if overflow.is_dropping() {
                lookout.warn_once(&Error::Lost);
            }
            while lookout.get() == Presence::Here && !self.is_empty() {
                self.changed.notified().await;
            }
        }
        drop(inlet);
        pending().await
    }

    pub async fn next(&self) -> Option<Outgoing> {
        self.waiting.recv_async().await.inspect(|_| self.wake()).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Says that there may be room, or no more need of it.
    pub fn wake(&self) {
        self.changed.notify_one();
    }
}
