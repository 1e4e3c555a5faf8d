//! The daemon's messages, on their way from the background thread to the program's.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use flume::{Receiver, RecvTimeoutError, Sender};

use crate::{
    Error,
    proto::{ArmedAck, ArmedBreakpoint, run_request::Kind as Request, run_response::Kind as Response},
    runtime::transport::{Listener, closed, silent},
};

/// How often a wait asks whether it should go on.
const TICK: Duration = Duration::from_millis(100);

/// `None` says that the stream has ended well.
type Incoming = Result<Option<Response>, Error>;

#[derive(Debug)]
pub(super) struct Inbox {
    receiver: Receiver<Incoming>,
    /// Cheaper to ask than the channel. The end of the stream stays counted, so every later poll fails too.
    unread: Arc<AtomicUsize>,
}

/// Leads to an inbox.
pub(super) struct Post<F> {
    sender: Sender<Incoming>,
    unread: Arc<AtomicUsize>,
    /// Says why a breakpoint cannot be honoured.
    refusal: F,
}

impl<F> Post<F> {
    fn deliver(&self, incoming: Incoming) {
        self.unread.fetch_add(1, Ordering::Relaxed);
        // This fails only once the stream is dropped, and no one is left to tell.
        let _ = self.sender.send(incoming);
    }
}

impl<F: Fn(&ArmedBreakpoint) -> Option<String>> Listener for Post<F> {
    fn hear(&self, response: Response) -> Result<Option<Request>, Error> {
        let acknowledgement = if let Response::Armed(armed) = &response {
            let refused = armed.breakpoints.iter().filter_map(|it| Some((it.id, (self.refusal)(it)?))).collect();
            Some(Request::Armed(ArmedAck { version: armed.version, refused, ..Default::default() }))
        } else {
            None
        };
        self.deliver(Ok(Some(response)));
        Ok(acknowledgement)
    }

    fn is_abandoned(&self) -> bool {
        self.sender.is_disconnected()
    }

    fn end(&self, outcome: Result<(), Error>) {
        self.deliver(outcome.map(|()| None));
    }
}

impl Inbox {
    pub fn new<F>(refusal: F) -> (Post<F>, Self) {
        let ((sender, receiver), unread) = (flume::unbounded(), Arc::<AtomicUsize>::default());
        (Post { sender, unread: unread.clone(), refusal }, Self { receiver, unread })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.unread.load(Ordering::Relaxed) == 0
    }

    pub fn receive(&self, deadline: Option<Instant>) -> Result<Response, Error> {
        let response = self.next(deadline)?.ok_or_else(closed)?;
        self.unread.fetch_sub(1, Ordering::Relaxed);
        Ok(response)
    }

    /// Waits for the end of the stream, while there is reason to.
    pub fn drain(self, mut waits: impl FnMut() -> bool) -> Result<(), Error> {
        while self.next_while(&mut waits).ok_or(Error::Lost)??.is_some() {}
        Ok(())
    }

    fn next_while(&self, mut waits: impl FnMut() -> bool) -> Option<Incoming> {
        while !self.receiver.is_empty() || waits() {
            match self.receiver.recv_timeout(TICK) {
                Ok(incoming) => return Some(incoming),
                Err(RecvTimeoutError::Disconnected) => return Some(Err(closed())),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        None
    }

    fn next(&self, deadline: Option<Instant>) -> Incoming {
        let incoming = match deadline {
            Some(deadline) => self.receiver.recv_deadline(deadline),
            None => self.receiver.recv().map_err(Into::into),
        };
        incoming.map_err(|error| match error {
            RecvTimeoutError::Timeout => silent(),
            RecvTimeoutError::Disconnected => closed(),
        })?
    }
}
