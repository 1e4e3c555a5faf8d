//! The carrier's end of a connection.

use std::{
    sync::Weak,
    time::{Duration, Instant},
};

use stillframe_core::{Mirror, Presence};
use tokio::time::sleep;

use super::shared::{Locked, Shared};
use crate::{
    Error,
    proto::{run_request::Kind as Request, run_response::Kind as Response},
    runtime::transport::{Listener, PATIENCE, silent},
};

/// A recording that is killed loses at most about this much of its end.
const TICK: Duration = Duration::from_millis(20);

/// It does not keep the connection alive, so one that is dropped ends its stream.
pub(super) struct Ear(pub Weak<Shared>);

impl Ear {
    fn tell<T>(&self, news: impl FnOnce(&mut Locked, &Shared) -> T) -> Option<T> {
        let shared = self.0.upgrade()?;
        let mut locked = shared.lock();
        let outcome = news(&mut locked, &shared);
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
        let heard = self.tell(|locked, _| match (response, locked.end_joining()) {
            (Response::Welcome(welcome), Some(settings)) => {
                **locked = Mirror::new(settings, &welcome);
                Ok(())
            }
            (response, _) => locked.hear(response),
        });
        heard.transpose().map(|_| None).map_err(Error::Refused)
    }

    fn wake(&self) {
        // Waking the program for nothing would hold up the message that it has just sent.
        if self.0.upgrade().is_some_and(|shared| shared.lock().is_affected_by(shared.lookout.get())) {
            self.tell(|locked, shared| locked.note_presence(shared.lookout.get()));
        }
    }

    async fn keep_time(&self) -> Error {
        let start = Instant::now();
        loop {
            sleep(TICK).await;
            let has_joined = self.tell(|locked, _| {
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
        self.tell(|locked, shared| {
            // A daemon that is lost after the program's end costs only a recording anything.
            let matters = locked.end_joining().is_some() || locked.is_open() || locked.settings().runtime.records;
            if let (Err(error), true) = (outcome, matters) {
                shared.lookout.warn_once(&error);
            }
            locked.note_presence(Presence::Gone);
        });
    }
}
