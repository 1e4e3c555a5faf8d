//! A runtime's connection to the daemon, which a background thread carries.

mod inbox;

use std::{
    ops::DerefMut,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use flume::{SendTimeoutError, Sender};
use stillframe_core::{Batch, Outgoing, Presence};
use tonic::Status;

use self::inbox::Inbox;
use super::{
    Lock,
    transport::{Carrier, Lookout, PATIENCE, closed, silent, spawn},
};
use crate::{
    Error, Target,
    proto::{ArmedBreakpoint, Exited, Hello, RunRequest, run_request::Kind as Request, run_response::Kind as Response},
};

/// How many messages may wait for the network before the runtime does.
const BACKLOG: usize = 64;

/// A runtime's `DebugService.Run` call. Its methods block, and need no async runtime.
///
/// If the daemon returns within its `--rejoin-ms`, the stream joins again and sends the batches that the session lacks.
/// Another `Welcome` says so. A `Stopped` or `Reply` that was sent before that is read reaches no one.
///
/// A mirror does not wait for a daemon that is lost or frozen. If too much piles up, it is dropped, and a batch rejected.
#[derive(Debug)]
pub struct Stream {
    session: String,
    /// How many welcomes have been read.
    joins: u32,
    outbox: Arc<Outbox>,
    inbox: Inbox,
    lookout: Arc<Lookout>,
    /// How long a mirror that ends waits for a daemon that is away.
    grace: Option<Duration>,
}

#[derive(Debug)]
struct Outbox {
    /// Held while sending, so that batches leave in order.
    batch: Lock<Batch>,
    sender: Sender<Outgoing>,
    patience: Duration,
}

impl Stream {
    /// Joins a session.
    ///
    /// Each `Armed` is acknowledged as soon as [`poll`](Self::poll) would return it, even if the program is blocked,
    /// so poll before each statement. `refusal` says why a breakpoint cannot be honoured.
    pub fn open(
        target: Target,
        hello: Hello,
        refusal: impl Fn(&ArmedBreakpoint) -> Option<String> + Send + 'static,
    ) -> Result<Self, Error> {
        let (sender, outgoing) = flume::bounded(BACKLOG);
        let (post, inbox) = Inbox::new(refusal);
        let (lookout, is_mirror) = (Arc::<Lookout>::default(), hello.mirror);
        Carrier::spawn(target, hello, outgoing, post, lookout.clone())?;
        let Response::Welcome(welcome) = inbox.receive(Some(Instant::now() + PATIENCE))? else {
            return Err(Status::internal("the stream did not begin with a welcome").into());
        };
        let patience = PATIENCE + Duration::from_millis(welcome.rejoin_ms.into());
        let grace = is_mirror.then(|| Duration::from_millis(welcome.grace_ms.into()));
        let outbox = Arc::new(Outbox { batch: Lock::new(Batch::new(welcome.first_id)), sender, patience });
        Ok(Self { session: welcome.session, joins: 1, outbox, inbox, lookout, grace })
    }

    /// The session's id.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// The batch that is being filled.
    pub fn batch(&mut self) -> impl DerefMut<Target = Batch> {
        self.outbox.batch.lock()
    }

    /// Sends the batch. It waits for no answer, but does wait while the daemon is far behind.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.outbox.flush()
    }

    /// Also flushes on a timer from now on, even while the program is blocked, but never while the batch is borrowed.
    pub fn flush_every(&mut self, period: Duration) -> Result<(), Error> {
        let outbox = Arc::downgrade(&self.outbox);
        spawn(move || {
            while outbox.upgrade().is_some_and(|outbox| outbox.flush().is_ok()) {
                thread::sleep(period);
            }
        })
    }

    /// Sends the batch, with a message that may refer to it.
    pub fn send(&mut self, request: Request) -> Result<(), Error> {
        let mut batch = self.outbox.batch.lock();
        self.outbox
            .send(Outgoing { request: RunRequest { batch: batch.take(), kind: Some(request) }, joins: self.joins })
    }

    /// For a binding that must not block for long: gives the message back if no room came in time.
    ///
    /// After the end it is dropped, and `receive` says why.
    #[doc(hidden)]
    pub fn offer(&mut self, outgoing: Outgoing, patience: Duration) -> Option<Outgoing> {
        match self.outbox.sender.send_timeout(outgoing, patience) {
            Err(SendTimeoutError::Timeout(outgoing)) => Some(outgoing),
            Ok(()) | Err(SendTimeoutError::Disconnected(_)) => None,
        }
    }

    /// For such a binding too: the daemon's next message, if one comes in time.
    #[doc(hidden)]
    pub fn receive_within(&mut self, patience: Duration) -> Result<Option<Response>, Error> {
        match self.receive(Some(Instant::now() + patience)) {
            Err(error) if error.code() == Some(tonic::Code::DeadlineExceeded) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The daemon's next message, if one has come. When none has, this costs one atomic load.
    #[inline]
    pub fn poll(&mut self) -> Result<Option<Response>, Error> {
        if self.inbox.is_empty() { Ok(None) } else { self.receive(None).map(Some) }
    }

    /// Waits for the daemon's next message, and fails at the deadline if there is one.
    pub fn receive(&mut self, deadline: Option<Instant>) -> Result<Response, Error> {
        let response = self.inbox.receive(deadline)?;
        if let Response::Welcome(welcome) = &response {
            (self.session, self.joins) = (welcome.session.clone(), self.joins + 1);
        }
        Ok(response)
    }

    /// Says that the program has ended, and waits until the daemon has taken all that was sent.
    pub fn close(mut self, exit_code: i32) -> Result<(), Error> {
        self.send(Request::Exited(Exited { code: exit_code, ..Default::default() }))?;
        let (patience, mut last_here) = (self.outbox.patience, Instant::now());
        drop(self.outbox);
        self.inbox.drain(|| match (self.grace, self.lookout.get()) {
            (None, _) => last_here.elapsed() < patience,
            (Some(_), Presence::Here) => {
                last_here = Instant::now();
                true
            }
            (Some(grace), Presence::Away | Presence::Missed) => last_here.elapsed() < grace,
            (Some(_), Presence::Silent | Presence::Gone) => false,
        })
    }
}

impl Outbox {
    fn flush(&self) -> Result<(), Error> {
        let mut batch = self.batch.lock();
        batch.take().map_or(Ok(()), |taken| self.send(Outgoing { request: taken.into(), joins: 0 }))
    }

    fn send(&self, outgoing: Outgoing) -> Result<(), Error> {
        self.sender.send_timeout(outgoing, self.patience).map_err(|error| match error {
            SendTimeoutError::Timeout(_) => silent(),
            SendTimeoutError::Disconnected(_) => closed(),
        })
    }
}
