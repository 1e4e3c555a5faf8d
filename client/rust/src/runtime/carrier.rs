//! The background thread of a stream: it makes the call, and makes it again when the daemon restarts.

use std::{
    cell::{Cell, RefCell},
    future::pending,
    sync::Arc,
    time::Duration,
};

use flume::{Receiver, Sender, WeakSender};
use tokio::time::sleep;
use tonic::{Status, Streaming};

use super::{
    backlog::Backlog,
    environment::variables,
    inbox::Post,
    presence::{GRACES_OF_A_STOP, Lookout, Presence},
    queue::{Outgoing, Queue},
};
use crate::{
    Client, Error, Target,
    proto::{
        Armed, ArmedAck, ArmedBreakpoint, Hello, Reason, RunRequest, RunResponse, Welcome, hello,
        run_request::Kind as Request, run_response::Kind as Response,
    },
    pulse::{INTERVAL, Sign},
    retry::{Greeted, persist},
};

pub(super) struct Carrier<F> {
    queue: Queue,
    post: Post,
    lookout: Arc<Lookout>,
    refusal: F,
    backlog: RefCell<Backlog>,
    /// How many messages the daemon has sent.
    heard: Cell<u64>,
}

struct Call {
    welcome: Welcome,
    requests: Sender<RunRequest>,
    responses: Streaming<RunResponse>,
}

impl<F: Fn(&ArmedBreakpoint) -> Option<String>> Carrier<F> {
    pub fn run(
        target: Target,
        hello: Hello,
        program: Receiver<Outgoing>,
        post: Post,
        lookout: Arc<Lookout>,
        refusal: F,
    ) {
        let (inlet, queue) = Queue::new();
        let carrier = Self { queue, post, lookout, refusal, backlog: RefCell::default(), heard: Cell::new(0) };
        let work = async {
            tokio::select! {
                end = carrier.carry(target, hello) => end,
                never = carrier.queue.fill(inlet, program, &carrier.lookout) => never,
            }
        };
        let end = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(executor) => executor.block_on(work),
            Err(cause) => Err(Status::from(cause).into()),
        };
        carrier.post.deliver(end.map(|()| None));
    }

    async fn carry(&self, target: Target, hello: Hello) -> Result<(), Error> {
        let client = Client::connect_to(target).await?;
        let (mut call, mut joins) = (Call::open(&client, hello.clone()).await?, 0);
        loop {
            let Call { welcome, requests, responses } = call;
            joins += 1;
            self.note(Presence::Here);
            self.post.deliver(Ok(Some(Response::Welcome(welcome.clone()))));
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
                if self.post.is_abandoned() {
                    return Err(Status::cancelled("the stream was dropped").into());
                }
                Call::again(&client, &hello, &welcome).await
            };
            call = tokio::select! {
                biased;
                never = self.miss(grace), if hello.mirror => never,
                call = persist(rejoin, again) => call?,
            };
        }
    }

    fn note(&self, presence: Presence) {
        self.lookout.set(presence);
        self.queue.wake();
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
        while let Some(Outgoing { mut request, joins }) = self.queue.next().await {
            request.kind.take_if(|kind| joins != present && matches!(kind, Request::Stopped(_) | Request::Reply(_)));
            if request != RunRequest::default() {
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
            self.lookout.set(Presence::Here);
            let ack = match &response.kind {
                Some(Response::Armed(armed)) => Some(self.ack(armed)),
                Some(Response::Applied(applied)) if !self.backlog.borrow_mut().acknowledge(applied) => continue,
                // It may come as the program ends, when nothing else is heard.
                Some(Response::Notice(notice)) => {
                    super::presence::tell(&notice.text);
                    continue;
                }
                Some(_) => None,
                None => continue,
            };
            self.post.deliver(Ok(response.kind));
            if let (Some(ack), Some(requests)) = (ack, requests.upgrade()) {
                send(&requests, Request::Armed(ack)).await;
            }
        }
        if self.backlog.borrow().has_exited() { Ok(()) } else { Err(super::inbox::closed()) }
    }

    fn ack(&self, armed: &Armed) -> ArmedAck {
        let refused = armed.breakpoints.iter().filter_map(|it| Some((it.id, (self.refusal)(it)?))).collect();
        ArmedAck { version: armed.version, refused }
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

    async fn again(client: &Client, first: &Hello, before: &Welcome) -> Result<Self, Error> {
        let mut first = first.clone();
        if !first.environment.is_empty() {
            // What has since been unset may live on in the program's values.
            first.environment.extend(variables());
        }
        let target = Some(hello::Target::Session(before.session.clone()));
        let error = match Self::open(client, Hello { target, writer: before.writer, ..first.clone() }).await {
            Ok(call) => return Ok(call),
            Err(error) => error,
        };
        match error.reason() {
            // Only the connection broke, and the daemon has yet to notice.
            Some(Reason::WrongState) => Err(Status::unavailable(error.to_string()).into()),
            // A session that was only in memory went with the daemon. A mirror can fill another.
            Some(Reason::SessionNotFound) if first.mirror && matches!(first.target, Some(hello::Target::Create(_))) => {
                let call = Self::open(client, first).await?;
                if call.welcome.first_id == before.first_id { Ok(call) } else { Err(error) }
            }
            _ => Err(error),
        }
    }
}

/// If the call has ended, its next response says why.
async fn send(requests: &Sender<RunRequest>, request: impl Into<RunRequest>) {
    let _ = requests.send_async(request.into()).await;
}
