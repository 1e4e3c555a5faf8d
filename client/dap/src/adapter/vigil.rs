//! Staying awake for a moment after each piece of news. A step is a quick chain of them, and waking the adapter's
//! thread for each would take a third of its time.

use std::{
    thread::available_parallelism,
    time::{Duration, Instant},
};

use tokio::{sync::watch, task::yield_now};

const LENGTH: Duration = Duration::from_micros(250);

pub struct Vigil(watch::Sender<Instant>);

impl Vigil {
    pub fn start() -> Self {
        let (sender, mut latest) = watch::channel(Instant::now());
        // On one core it would only hold up whoever it waits for.
        if available_parallelism().is_ok_and(|cores| cores.get() > 1) {
            tokio::spawn(async move {
                while latest.changed().await.is_ok() {
                    while latest.borrow_and_update().elapsed() < LENGTH {
                        yield_now().await;
                    }
                }
            });
        }
        Self(sender)
    }

    pub fn renew(&self) {
        self.0.send_replace(Instant::now());
    }
}
