//! The background thread of a stream: it makes the call, and makes it again when the daemon restarts.

use std::{
    cell::{Cell, RefCell},
    future::{pending, poll_fn},
    sync::Arc,
    task::Poll,
    thread,
    time::Duration,
};

use flume::{Receiver, Sender, WeakSender};
use stillframe_core::{Backlog, GRACES_OF_A_STOP, Outgoing, Presence};
use tokio::time::sleep;
use tonic::{Status, Streaming};

use super::{Annex, lookout::Lookout, queue::Queue};
use crate::{
    Client, Error, Target,
    proto::{
        Hello, Reason, RunRequest, RunResponse, Welcome, hello, run_request::Kind as Request,
        run_response::Kind as Response,
    },
    pulse::{INTERVAL, Sign},
    retry::{Greeted, persist},
};

/// How long the daemon may take over what it does by itself, before it counts as lost.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);

/// Whom a carrier works for. It is called on the carrier's thread.
pub(crate) trait Listener {
    /// Takes a message, and may give one to send at once. A failure ends the stream.
    fn hear(&self, response: Response) -> Result<Option<Request>, Error>;

    /// Hears that the daemon's presence has changed, or that a message has left the queue.
    fn wake(&self) {}

    /// Does whatever needs a clock. It returns only to end the stream.
    async fn keep_time(&self) -> Error {
        pending().await
    }

    fn is_abandoned(&self) -> bool;

    fn end(&self, outcome: Result<(), Error>);
}

pub(crate) struct Carrier<L> {
    queue: Queue,
    listener: L,
    lookout: Arc<Lookout>,
    backlog: RefCell<Backlog>,
    /// How many messages the daemon has sent.
    heard: Cell<u64>,
}

struct Call {
    welcome: Welcome,
    requests: Sender<RunRequest>,
    responses: Streaming<RunResponse>,
}

impl<L: Listener + Send + 'static> Carrier<L> {
    pub fn spawn(
        target: Target,
        mut hello: Hello,
        program: Receiver<Outgoing>,
        listener: L,
        lookout: Arc<Lookout>,
    ) -> Result<(), Error> {
        if hello.key.is_empty() {
            hello.key = vec![0; 32];
            getrandom::fill(&mut hello.key).map_err(|cause| Status::internal(format!("cannot make a key: {cause}")))?;
        }
        spawn(move || Self::run(target, hello, program, listener, lookout))
    }

    fn run(target: Target, hello: Hello, program: Receiver<Outgoing>, listener: L, lookout: Arc<Lookout>) {
        let (inlet, queue) = Queue::new();
        let carrier = Self { queue, listener, lookout, backlog: RefCell::default(), heard: Cell::new(0) };
        let Annex { enter, relay, .. } = carrier.lookout.annex;
        let work = async {
            let waker = poll_fn(|context| Poll::Ready(relay(context.waker().clone()))).await.map_err(Status::from)?;
            tokio::select! {
                end = carrier.carry(target, hello) => end,
                never = carrier.queue.fill(inlet, program, &waker, &carrier.lookout, || carrier.listener.wake()) => never,
                error = carrier.listener.keep_time() => Err(error),
            }
        };
        let end = match enter().and_then(|()| tokio::runtime::Builder::new_current_thread().enable_all().build()) {
            Ok(executor) => executor.block_on(work),
            Err(cause) => Err(Status::from(cause).into()),
        };
        carrier.listener.end(end);
    }

    async fn carry(&self, target: Target, hello: Hello) -> Result<(), Error> {
        let mut client = Client::connect_to(target.clone()).await?;
        let (mut call, mut joins) = (Call::open(&client, hello.clone()).await?, 0);
        loop {
            let Call { welcome, requests, responses } = call;
            joins += 1;
            self.listener.hear(Response::Welcome(welcome.clone()))?;
            self.note(Presence::Here);
            let end = tokio::select! {
                end = self.read(responses, requests.downgrade()) => end,
                never = self.write(requests, welcome.sequence, joins) => never,
                never = self.watch(&client, &welcome), if hello.mirror => never,
            };
            if !end.as_ref().is_err_and(Error::is_absence) {
                return end;
            }
            let [grace, rejoin] = [welcome.grace_ms, welcome.rejoin_ms].map(|it| Duration::from_millis(it.into()));
            let again = || async {
                if self.listener.is_abandoned() {
                    return Err(Status::cancelled("the stream was dropped").into());
                }
                let hellos = self.backlog.borrow().hellos(&hello, &welcome);
                let client = Client::connect_to(target.current()).await?;
                Call::again(&client, hellos, &welcome).await.map(|call| (client, call))
            };
            (client, call) = tokio::select! {
                biased;
                never = self.miss(grace), if hello.mirror => never,
                call = persist(rejoin, again) => call?,
            };
        }
    }

    fn note(&self, presence: Presence) {
        self.lookout.set(presence);
        self.queue.wake();
        self.listener.wake();
    }

    /// Never returns. It frees the program from a daemon that it waits for, and that gives no sign of life.
    async fn watch<T>(&self, client: &Client, welcome: &Welcome) -> T {
        loop {
            let heard = self.heard.get();
            let is_overdue = || {
                let is_owed =
                    self.lookout.is_holding() || !self.queue.is_empty() || self.backlog.borrow().awaits_answer();
                is_owed && self.heard.get() == heard && self.lookout.get() == Presence::Here
            };
            sleep(if self.lookout.is_holding() { INTERVAL } else { INTERVAL / 2 }).await;
            if is_overdue() && !self.shows_life(client, welcome).await {
                // A daemon that has just died ends the call by itself.
                sleep(INTERVAL / 10).await;
                if is_overdue() {
                    self.lookout.warn_once(&client.pulse.silent());
                    self.note(Presence::Silent);
                }
            }
        }
    }

    /// A stop is worth the daemon's grace period more.
    async fn shows_life(&self, client: &Client, welcome: &Welcome) -> bool {
        let (headers, grace) = (client.headers_to(&welcome.session), Duration::from_millis(welcome.grace_ms.into()));
        match (client.pulse.take(headers.clone()).await, self.lookout.is_holding()) {
            (Sign::Silence, true) => client.pulse.take_within(grace, headers).await == Sign::Answer,
            (sign, is_holding) => is_holding || sign == Sign::Answer,
        }
    }

    /// Never returns.
    async fn miss<T>(&self, grace: Duration) -> T {
        self.note(Presence::Away);
        sleep(grace * GRACES_OF_A_STOP).await;
        self.lookout.warn_once(&Error::Lost);
        self.note(Presence::Missed);
        pending().await
    }

    /// Never returns: it is for the responses to say how the call ends.
    async fn write<T>(&self, requests: Sender<RunRequest>, applied: u64, present: u32) -> T {
        let missing = self.backlog.borrow_mut().after(applied);
        for request in missing {
            send(&requests, request).await;
        }
        while let Some(outgoing) = self.queue.next().await {
            if let Some(request) = outgoing.for_join(present) {
                let (request, before) = (self.backlog.borrow_mut().keep(request), self.lookout.get());
                send(&requests, request).await;
                // The silence began while this was held up, so the daemon reads again.
                if self.lookout.get() != before {
                    self.note(Presence::Here);
                }
            }
        }
        drop(requests);
        pending().await
    }

    async fn read(&self, mut responses: Streaming<RunResponse>, requests: WeakSender<RunRequest>) -> Result<(), Error> {
        while let Some(response) = responses.message().await? {
            self.heard.set(self.heard.get() + 1);
            if self.lookout.get() != Presence::Here {
                self.note(Presence::Here);
            }
            let answer = match response.kind {
                Some(Response::Applied(applied)) if !self.backlog.borrow_mut().acknowledge(&applied) => continue,
                // It may come as the program ends, when nothing else is heard.
                Some(Response::Notice(notice)) => {
                    self.lookout.tell(&notice.text);
                    continue;
                }
                Some(response) => self.listener.hear(response)?,
                None => continue,
            };
            if let (Some(answer), Some(requests)) = (answer, requests.upgrade()) {
                send(&requests, answer).await;
            }
        }
        if self.backlog.borrow().has_exited() { Ok(()) } else { Err(closed()) }
    }
}

impl Call {
    async fn open(client: &Client, hello: Hello) -> Result<Self, Error> {
        let session = match &hello.target {
            Some(hello::Target::Session(session)) => session.clone(),
            Some(hello::Target::Create(request)) => request.name.clone(),
            None => String::new(),
        };
        let (requests, queued) = flume::bounded(1);
        send(&requests, Request::Hello(hello)).await;
        let mut stub = client.debugging(&session);
        let Greeted { first, rest: responses, .. } = client.greeted(&session, stub.run(queued.into_stream())).await?;
        match first.kind {
            Some(Response::Welcome(welcome)) => Ok(Self { welcome, requests, responses }),
            _ => Err(Status::internal("the stream did not begin with a welcome").into()),
        }
    }

    async fn again(client: &Client, (again, anew): (Hello, Option<Hello>), before: &Welcome) -> Result<Self, Error> {
        let error = match Self::open(client, again).await {
            Ok(call) => return Ok(call),
            Err(error) => error,
        };
        match (error.reason(), anew) {
            // Only the connection broke, and the daemon has yet to notice.
            (Some(Reason::WrongState), _) => Err(Status::unavailable(error.to_string()).into()),
            (Some(Reason::SessionNotFound), Some(anew)) => {
                let call = Self::open(client, anew).await?;
                if call.welcome.first_id == before.first_id { Ok(call) } else { Err(error) }
            }
            _ => Err(error),
        }
    }
}

pub(crate) fn silent() -> Error {
    Status::deadline_exceeded("it does not answer").into()
}

pub(crate) fn closed() -> Error {
    Status::unavailable("the stream has ended").into()
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    Ok(thread::Builder::new().name("stillframe".into()).spawn(work).map(drop).map_err(Status::from)?)
}

/// If the call has ended, its next response says why.
async fn send(requests: &Sender<RunRequest>, request: impl Into<RunRequest>) {
    let _ = requests.send_async(request.into()).await;
}
