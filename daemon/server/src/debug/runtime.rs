//! A runtime's stream: its batches, stops and replies, taken in order.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    time::Duration,
};

use arcstr::ArcStr;
use stillframe_engine::{Censor, Exit, Runtime, Terms, WriterId};
use stillframe_expr::Patience;
use stillframe_proto::{
    self as pb, MAX_MESSAGE_BYTES, Reason, excerpt::Step, hello::Target, run_request, run_response::Kind,
};
use tokio::{
    runtime::Handle,
    sync::{Semaphore, mpsc},
    task::block_in_place,
    time::timeout,
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use super::{
    children::introduce,
    excerpts::Stretch,
    intake::{Arrival, read_ahead},
    literals::Literals,
    packed::Program,
};
use crate::{
    batch::{SMALL_BYTES, working},
    call::Call,
    decode,
    failure::{Failure, Result, isolated},
    history,
    journal::Key,
    links::compiling,
    registry::Registry,
    resident::{
        Live, Record, Resident,
        runner::{Outbox, Runner},
    },
    sessions,
};

/// How many messages may wait for a runtime.
const BACKLOG: usize = 1024;
/// A busy stream keeps a thread, and so its caches and its memory, until it has been quiet for this long.
const QUIET: Duration = Duration::from_millis(20);
/// How many streams may do so at once.
static LANES: Semaphore = Semaphore::const_new(32);

struct Connection {
    registry: Arc<Registry>,
    resident: Arc<Resident>,
    writer: WriterId,
    is_mirror: bool,
    /// It sends values only to show a stop.
    only_shows: bool,
    call: Call,
    /// For a stub to be compiled.
    patience: Duration,
    names: Vec<ArcStr>,
    name_bytes: usize,
    exit: Option<Exit>,
    /// Until it records, the key for the secrets that will then be withheld.
    unused_key: Option<Key>,
    stretch: Option<Stretch>,
    is_scratch: bool,
    /// Its parent's debuggers hear of it for as long as this lasts.
    _as_child: Option<Arc<pb::Child>>,
}

/// Answers at once, since some clients send nothing until the call has begun.
pub fn run(
    registry: Arc<Registry>,
    call: Call,
    requests: Streaming<pb::RunRequest>,
) -> ReceiverStream<Result<pb::RunResponse, Status>> {
    let (outbox, receiver) = mpsc::channel(BACKLOG);
    tokio::spawn(async move {
        if let Err(status) = isolated(serve(&registry, call, requests, &outbox)).await {
            _ = outbox.send(Err(status)).await;
        }
    });
    ReceiverStream::new(receiver)
}

async fn serve(
    registry: &Arc<Registry>,
    call: Call,
    mut requests: Streaming<pb::RunRequest>,
    outbox: &Outbox,
) -> Result<(), Status> {
    let Some(pb::RunRequest { kind: Some(run_request::Kind::Hello(hello)), batch: None }) = requests.message().await?
    else {
        return Err(Failure::bad_request("a runtime's first message is `hello`, with no batch").into());
    };
    let (mut connection, broken) = block_in_place(|| Connection::open(registry, call, hello, outbox.clone()))?;
    let mut arrivals = read_ahead(requests, outbox.clone(), broken);
    while let Some(arrival) = arrivals.recv().await {
        let lane = matches!(arrival, Arrival::Request(_, SMALL_BYTES.., _)).then(|| LANES.try_acquire().ok()).flatten();
        let flow = match lane {
            Some(_) => block_in_place(|| Handle::current().block_on(connection.take_run(arrival, &mut arrivals))),
            None => connection.receive(arrival).await,
        };
        if let Break(end) = flow {
            connection.part();
            return end;
        }
    }
    Ok(())
}

impl Connection {
    fn open(
        registry: &Arc<Registry>,
        call: Call,
        hello: pb::Hello,
        outbox: Outbox,
    ) -> Result<(Self, impl Future<Output = ()> + use<>)> {
        let (runtime, grace) = (hello.runtime.unwrap_or_default(), registry.patience.grace);
        let only_shows = hello.mirror && runtime.captures && !runtime.records;
        let own_key = Some(key_in(&hello.key)?).filter(|_| hello.mirror && !hello.record_secrets);
        let key = own_key.filter(|_| !only_shows);
        let join = |record: &Record, live: &mut Live| {
            let lessons = key.map(|key| live.unlock(key)).transpose()?.unwrap_or_default();
            let writer = enrol(live, WriterId(hello.writer), hello.mirror, &runtime)?;
            let Live { session, control, .. } = live;
            control.secrets.meet(hello.environment, hello.record_secrets, key, &lessons);
            let (runner, (first_id, last_id)) = (Runner::new(runtime, outbox), writer.ids().into_inner());
            runner.send(Kind::Welcome(pb::Welcome {
                session: record.handle.clone(),
                writer: writer.0,
                first_id,
                last_id,
                sequence: session.state().writer(writer)?.sequence,
                grace_ms: grace.as_millis() as u32,
                rejoin_ms: registry.patience.rejoin.as_millis() as u32,
            }));
            let broken = runner.broken();
            control.connect(runner, session.state());
            Ok((writer, broken))
        };
        let (resident, (writer, broken)) =
            match hello.target.ok_or_else(|| Failure::bad_request("set `create` or `session`"))? {
                Target::Create(request) => sessions::create_with(registry, request, join)?,
                Target::Session(session) => {
                    let resident = registry.find(&session)?;
                    let joined = join(&resident.record, &mut resident.lock())?;
                    (resident, joined)
                }
            };
        tracing::info!(id = %resident.record.id, "a runtime joined");
        let as_child = introduce(registry, &resident);
        if hello.writer != 0 {
            let (awaited, resident) = (resident.lock().control.await_debuggers(), resident.clone());
            tokio::spawn(async move {
                tokio::time::sleep(grace).await;
                resident.lock().control.give_up_on(awaited);
            });
        }
        Ok((
            Self {
                registry: registry.clone(),
                resident,
                writer,
                is_mirror: hello.mirror,
                only_shows,
                call,
                patience: registry.patience.callback,
                names: Vec::new(),
                name_bytes: 0,
                exit: None,
                unused_key: own_key.filter(|_| only_shows),
                stretch: None,
                is_scratch: hello.scratch,
                _as_child: as_child,
            },
            broken,
        ))
    }

    /// Sees to a stretch that its program has died in, and to a session that is of no further use.
    fn part(self) {
        let (registry, session) = (self.registry.clone(), self.resident.record.handle.clone());
        let (is_scratch, is_broken) = (self.is_scratch, self.resident.is_broken());
        if self.stretch.is_some() && !is_broken {
            _ = self.keep_stretch(self.exit.clone());
        }
        drop(self);
        if is_scratch && !is_broken {
            _ = block_in_place(|| registry.close(&session));
        }
    }

    fn why_broken(&self) -> Failure {
        match self.resident.is_broken() {
            true => Failure::new(Reason::Recovering, "the session is being read again; join it again"),
            false => Failure::new(Reason::WrongState, "the session closed, or the runtime stopped reading"),
        }
    }

    /// Takes requests for as long as they keep coming.
    async fn take_run(
        &mut self,
        first: Arrival,
        arrivals: &mut mpsc::Receiver<Arrival>,
    ) -> ControlFlow<Result<(), Status>> {
        self.receive(first).await?;
        while let Ok(Some(arrival)) = timeout(QUIET, arrivals.recv()).await {
            self.receive(arrival).await?;
        }
        Continue(())
    }

    async fn receive(&mut self, arrival: Arrival) -> ControlFlow<Result<(), Status>> {
        match arrival {
            Arrival::Request(request, length, _share) => {
                self.take(*request, length).await.map_or_else(|failure| Break(Err(failure.into())), Continue)
            }
            Arrival::End(end) => Break(end),
            Arrival::Broken => Break(Err(self.why_broken().into())),
        }
    }

    async fn take(&mut self, pb::RunRequest { batch, mut kind }: pb::RunRequest, length: usize) -> Result<()> {
        use run_request::Kind::*;
        if matches!((&batch, &kind), (None, None) | (_, Some(Hello(_)))) {
            return Err(Failure::bad_request("the message is empty, unknown or out of turn"));
        }
        if let Some(batch) = batch {
            self.apply(batch, length).await?;
        }
        if let Some(Stopped(pb::Stopped { stop: Some(stop), .. })) = &mut kind {
            self.tell_of_late_changes(stop);
        }
        if let Some(Excerpt(excerpt)) = kind {
            return self.excerpt(excerpt);
        }
        let live = &mut *self.resident.lock();
        let Live { session, control, .. } = live;
        match kind {
            Some(Armed(ack)) => control.acknowledge(ack),
            Some(Stopped(stopped)) => control.stop(stopped, session.state()),
            Some(RanOn(_)) => control.run_on(),
            Some(Output(output)) => control.output(output),
            Some(Reply(reply)) => control.connected_runner()?.answer(reply, session.state()),
            Some(Exited(exited)) => self.exit = Some(exit(exited, live)),
            Some(Runtime(_)) if !self.is_mirror || control.is_stopped() => {
                return Err(Failure::bad_request("only a mirror that is running can say anew what it does"));
            }
            Some(Runtime(runtime)) => {
                self.only_shows = runtime.captures && !runtime.records;
                if let Some(key) = self.unused_key.take_if(|_| runtime.records) {
                    let lessons = live.unlock(key)?;
                    live.control.secrets.meet(Default::default(), false, Some(key), &lessons);
                }
                declare(live, &runtime)?;
                live.control.redeclare(runtime, live.session.state())?;
            }
            Some(Lapse(pb::Lapse { cause })) => {
                live.keep_books(|it| it.set_lapse(Some(short(&cause).as_str()).filter(|cause| !cause.is_empty())))?;
            }
            Some(Hello(_) | Excerpt(_)) | None => {}
        }
        Ok(())
    }

    fn excerpt(&mut self, excerpt: pb::Excerpt) -> Result<()> {
        match excerpt.step.ok_or_else(|| Failure::bad_request("set the excerpt's `step`"))? {
            Step::Begin(name) => self.stretch = Some(Stretch::begin(name, &mut self.resident.lock())),
            Step::Cut(is_cut) => {
                let revision = is_cut.then(|| self.resident.lock().session.state().revision());
                self.stretch.iter_mut().for_each(|stretch| stretch.last = revision);
            }
            Step::End(_) => self.stretch = None,
            Step::Keep(exited) => {
                let exit = exit(exited, &self.resident.lock());
                self.stretch
                    .iter_mut()
                    .filter(|_| !excerpt.name.is_empty())
                    .for_each(|it| it.name.clone_from(&excerpt.name));
                let kept = self.keep_stretch(Some(exit));
                let error = kept.as_ref().err().map(|failure| failure.message.clone()).unwrap_or_default();
                let answer = pb::Excerpted { session: kept.unwrap_or_default(), error };
                self.resident.lock().control.connected_runner()?.send(Kind::Excerpted(answer));
            }
        }
        Ok(())
    }

    fn keep_stretch(&self, exit: Option<Exit>) -> Result<String> {
        let lost = || Failure::new(Reason::WrongState, "the daemon has not heard where the stretch began");
        let stretch = self.stretch.as_ref().ok_or_else(lost)?;
        block_in_place(|| stretch.keep(&self.registry, &self.resident, exit, self.is_scratch))
    }

    /// A data breakpoint stops after the statement that wrote, so a stop for any other change must say so.
    fn tell_of_late_changes(&self, stop: &mut pb::Stop) {
        let places = self.resident.lock().control.watched(&stop.breakpoints);
        if places.is_empty() {
            return;
        }
        let Ok(snapshot) = self.resident.lock().snapshot() else { return };
        let late = block_in_place(|| history::late_changes(snapshot.session.past(&Patience::default()), &places));
        stop.description = format!("{late} {}", stop.description).trim().into();
    }

    async fn apply(&mut self, mut batch: pb::StreamBatch, length: usize) -> Result<()> {
        self.intern(std::mem::take(&mut batch.names))?;
        {
            let secrets = &mut self.resident.lock().control.secrets;
            secrets.learn_environment(std::mem::take(&mut batch.environment));
            secrets.rename(&mut self.names);
        }
        // Only a mirror's are known to hold no long operation.
        let is_small = self.is_mirror && batch.words.len() < SMALL_BYTES / 2 && length < SMALL_BYTES;
        let sequence = batch.sequence;
        let attempt = |live: &mut Live, batch| {
            working(live, is_small, || self.call.patience(), batch, &|live, batch, patience| {
                self.attempt(live, batch, patience)
            })
        };
        if let Err(failure) = compiling(&self.resident, self.patience, None, batch, attempt).await {
            let (reason, operation) = (failure.reason.into(), failure.operation.map(|index| index as u32));
            let rejected = pb::Rejected { sequence, reason, message: failure.message, operation };
            let live = &mut *self.resident.lock();
            if live.session.state().runtime().is_some_and(|runtime| self.is_mirror && runtime.records) {
                // Its program may end before it can start afresh. If the disk is full, even this cannot be noted.
                _ = live.keep_books(|it| it.set_lapse(Some("the daemon could not take what came next")));
            }
            live.control.connected_runner()?.send(Kind::Rejected(rejected));
        }
        Ok(())
    }

    fn attempt(&self, live: &mut Live, batch: pb::StreamBatch, patience: Patience) -> Result<()> {
        let pb::StreamBatch {
            sequence,
            operations,
            words,
            values,
            afresh,
            acknowledge,
            texts,
            floats,
            fleeting,
            reads,
            ..
        } = batch;
        let words = pb::words::unpack(&words).ok_or_else(|| Failure::bad_request("`words` is not valid protobuf"))?;
        let program = Program {
            words: words.into_iter(),
            operations: operations.into_iter(),
            literals: Literals::new(texts, values, floats),
            reads: reads.into_iter(),
            names: &self.names,
            first_id: *self.writer.ids().start(),
        };
        let terms = Terms {
            writer: self.writer,
            sequence,
            afresh,
            is_fleeting: self.is_mirror && (fleeting || self.only_shows),
            ..Terms::default()
        };
        let (results, receipt) = live.transact_within(patience, terms, |transaction| program.run(transaction))?;
        if acknowledge || !receipt.due.is_empty() {
            let response = Some(pb::ApplyResponse { receipt: Some(receipt), results, repeated: false });
            live.control.connected_runner()?.send(Kind::Applied(pb::Applied { sequence, response }));
        }
        Ok(())
    }

    fn intern(&mut self, names: Vec<String>) -> Result<()> {
        self.name_bytes += names.iter().map(|name| size_of::<String>() + name.len()).sum::<usize>();
        if self.name_bytes > MAX_MESSAGE_BYTES {
            return Err(Failure::new(
                Reason::LimitExceeded,
                format!("a stream's names take at most {MAX_MESSAGE_BYTES} bytes"),
            ));
        }
        self.names.extend(names.into_iter().map(ArcStr::from));
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let exit_code = self.exit.as_ref().map(|exit| exit.code);
        tracing::info!(id = %self.resident.record.id, exit_code, "a runtime left");
        let mut live = self.resident.lock();
        let runtime = Runtime { exit: self.exit.take(), ..live.session.state().runtime().cloned().unwrap_or_default() };
        // Its debuggers hear how it ended even if the disk is full.
        _ = live.keep_books(|it| it.set_runtime(runtime.clone()));
        live.control.disconnect(Some(runtime));
    }
}

/// Makes a runtime the session's, as a new writer or as the one that it was.
fn enrol(live: &mut Live, writer: WriterId, mirror: bool, runtime: &pb::Runtime) -> Result<WriterId> {
    if live.control.runner.is_some() {
        return Err(Failure::new(Reason::WrongState, "the session has a runtime already"));
    }
    decode::language(runtime)?;
    let writer = match writer {
        WriterId::DAEMON => live.grant_writer(mirror)?.0,
        known if live.session.state().writer(known)?.mirror == mirror => known,
        _ => return Err(Failure::bad_request("a runtime joins again with the same `mirror`")),
    };
    if mirror {
        live.journal.accept_loss().map_err(Failure::storage)?;
    }
    declare(live, runtime).map(|()| writer)
}

fn declare(live: &mut Live, runtime: &pb::Runtime) -> Result<()> {
    let language = decode::language(runtime)?;
    let (name, receiver_name) = (short(&runtime.language), short(&runtime.receiver_name));
    live.keep_books(|transaction| {
        transaction.set_runtime(Runtime { language: name, receiver_name, records: runtime.records, exit: None });
        transaction.set_language(language);
    })
}

fn exit(pb::Exited { code, cause }: pb::Exited, live: &Live) -> Exit {
    Exit { code, cause: short(&live.control.secrets.mask(&cause)) }
}

/// A runtime that gives none gets one that goes with this daemon.
fn key_in(given: &[u8]) -> Result<Key> {
    if !given.is_empty() {
        return given.try_into().map(Key).map_err(|_| Failure::bad_request("`key` takes 32 random bytes"));
    }
    let mut key = [0; _];
    getrandom::fill(&mut key).map_err(|cause| Failure::new(Reason::Internal, format!("cannot make a key: {cause}")))?;
    Ok(Key(key))
}

fn short(text: &str) -> String {
    crate::text::prefix(text, 1000).into()
}
