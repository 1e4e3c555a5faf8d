//! A runtime's connection to the daemon, which a background thread carries.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use flume::{Receiver, RecvTimeoutError, SendTimeoutError, Sender, WeakSender};
use tonic::Status;

use super::Batch;
use crate::{
    Client, Error, Target,
    proto::{
        Armed, ArmedAck, ArmedBreakpoint, Exited, Hello, MAX_MESSAGE_BYTES, RunRequest,
        debug_service_client::DebugServiceClient, run_request::Kind as Request, run_response::Kind as Response,
    },
};

/// How many messages may wait for the network before the runtime does.
const BACKLOG: usize = 64;
/// How long the daemon may take over what it does by itself, before it counts as lost.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

type Incoming = Result<Response, Error>;

/// One `DebugService.Run` call. Its methods block, and need no async runtime.
#[derive(Debug)]
pub struct Stream {
    session: String,
    batch: Batch,
    outbox: Sender<RunRequest>,
    inbox: Inbox,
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
        let (outbox, requests) = flume::bounded(BACKLOG);
        let (sender, receiver) = flume::unbounded();
        let inbox = Inbox { receiver, unread: Arc::default() };
        send(&outbox, Request::Hello(hello))?;

        let carrier = Carrier { sender, unread: inbox.unread.clone(), outbox: outbox.downgrade(), refusal };
        let thread = thread::Builder::new().name("stillframe".into());
        thread.spawn(move || carrier.run(target, requests)).map_err(Status::from)?;

        match inbox.receive(Some(Instant::now() + PATIENCE))? {
            Response::Welcome(welcome) => {
                Ok(Self { session: welcome.session, batch: Batch::new(welcome.first_id), outbox, inbox })
            }
            _ => Err(Status::internal("the stream did not begin with a welcome").into()),
        }
    }

    /// The session's id.
    pub fn session(&self) -> &str {
        &self.session
    }

    /// The batch that is being filled.
    pub fn batch(&mut self) -> &mut Batch {
        &mut self.batch
    }

    /// Sends the batch. It waits for no answer, but does wait while the daemon is far behind.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.batch.take().map_or(Ok(()), |batch| send(&self.outbox, Request::Batch(batch)))
    }

    /// Sends the batch, then a message that may refer to it.
    pub fn send(&mut self, request: Request) -> Result<(), Error> {
        self.flush()?;
        send(&self.outbox, request)
    }

    /// The daemon's next message, if one has come. When none has, this costs one atomic load.
    #[inline]
    pub fn poll(&mut self) -> Result<Option<Response>, Error> {
        if self.inbox.unread.load(Ordering::Relaxed) == 0 { Ok(None) } else { self.receive(None).map(Some) }
    }

    /// Waits for the daemon's next message, and fails at the deadline if there is one.
    pub fn receive(&mut self, deadline: Option<Instant>) -> Result<Response, Error> {
        self.inbox.receive(deadline)
    }

    /// Says that the program has ended, and waits until the daemon has taken all that was sent.
    pub fn close(mut self, exit_code: i32) -> Result<(), Error> {
        self.send(Request::Exited(Exited { code: exit_code, ..Default::default() }))?;
        drop(self.outbox);
        let deadline = Instant::now() + PATIENCE;
        while self.inbox.receive(Some(deadline)).is_ok() {}
        Ok(())
    }
}

fn send(outbox: &Sender<RunRequest>, request: Request) -> Result<(), Error> {
    outbox.send_timeout(RunRequest { kind: Some(request) }, PATIENCE).map_err(|error| match error {
        SendTimeoutError::Timeout(_) => silent(),
        SendTimeoutError::Disconnected(_) => closed(),
    })
}

fn silent() -> Error {
    Status::deadline_exceeded("it does not answer").into()
}

fn closed() -> Error {
    Status::unavailable("the stream has ended").into()
}

#[derive(Debug)]
struct Inbox {
    receiver: Receiver<Incoming>,
    /// Cheaper to ask than the channel. The error that ends the stream stays counted, so every later poll fails too.
    unread: Arc<AtomicUsize>,
}

impl Inbox {
    fn receive(&self, deadline: Option<Instant>) -> Incoming {
        let incoming = match deadline {
            Some(deadline) => self.receiver.recv_deadline(deadline),
            None => self.receiver.recv().map_err(Into::into),
        };
        let response = incoming.map_err(|error| match error {
            RecvTimeoutError::Timeout => silent(),
            RecvTimeoutError::Disconnected => closed(),
        })??;
        self.unread.fetch_sub(1, Ordering::Relaxed);
        Ok(response)
    }
}

/// The background thread's end of a stream.
struct Carrier<F> {
    sender: Sender<Incoming>,
    unread: Arc<AtomicUsize>,
    /// Weak, so that dropping the stream closes its side of the call.
    outbox: WeakSender<RunRequest>,
    refusal: F,
}

impl<F: Fn(&ArmedBreakpoint) -> Option<String>> Carrier<F> {
    fn run(self, target: Target, requests: Receiver<RunRequest>) {
        let end = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(executor) => executor.block_on(self.carry(target, requests)).err().unwrap_or_else(closed),
            Err(cause) => Status::from(cause).into(),
        };
        self.deliver(Err(end));
    }

    async fn carry(&self, target: Target, requests: Receiver<RunRequest>) -> Result<(), Error> {
        let mut stub = DebugServiceClient::new(Client::connect_to(target).await?.transport())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
            .max_encoding_message_size(MAX_MESSAGE_BYTES);
        let mut responses = stub.run(requests.into_stream()).await?.into_inner();
        while let Some(response) = responses.message().await? {
            let Some(response) = response.kind else { continue };
            let ack = if let Response::Armed(armed) = &response { Some(self.ack(armed)) } else { None };
            self.deliver(Ok(response));
            if let (Some(ack), Some(outbox)) = (ack, self.outbox.upgrade()) {
                // If the call has ended, the next response says why.
                let _ = outbox.send_async(RunRequest { kind: Some(Request::Armed(ack)) }).await;
            }
        }
        Ok(())
    }

    fn ack(&self, armed: &Armed) -> ArmedAck {
        let refused = armed.breakpoints.iter().filter_map(|it| Some((it.id, (self.refusal)(it)?))).collect();
        ArmedAck { version: armed.version, refused }
    }

    fn deliver(&self, incoming: Incoming) {
        self.unread.fetch_add(1, Ordering::Relaxed);
        // This fails only once the stream is dropped, and no one is left to tell.
        let _ = self.sender.send(incoming);
    }
}
