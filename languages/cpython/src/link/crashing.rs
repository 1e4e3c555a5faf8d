//! Sending the end of a recording when the process crashes, as that is the part that explains it.

use std::{
    thread,
    time::{Duration, Instant},
};

use stillframe_client::runtime::Lock;

use super::{Link, Session};
use crate::interpreter::{before_crash, fork_count};

const PATIENCE: Duration = Duration::from_secs(2);

/// The thread that crashes may not have the GIL, and so cannot look for the link.
static RECORDED: Lock<Option<&'static Session>> = Lock::new(None);

impl Link {
    pub fn outlast_crashes(&self) {
        RECORDED.try_lock().into_iter().for_each(|mut it| *it = Some(self.session.get()));
        before_crash(send_all);
    }
}

fn send_all() {
    let Some(session) = RECORDED.try_lock().and_then(|it| *it).filter(|it| it.forks == fork_count()) else { return };
    let start = Instant::now();
    // This very thread may have the mirror.
    while start.elapsed() < PATIENCE {
        if let Some(mut mirror) = session.connection.try_lock() {
            let sequence = mirror.sync();
            mirror.wait(Some(PATIENCE.saturating_sub(start.elapsed())), |mirror| {
                mirror.has_synced(sequence).then_some(())
            });
            return;
        }
        thread::yield_now();
    }
}
