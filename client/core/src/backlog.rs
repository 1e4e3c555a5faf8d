//! What a stream has sent, and would have to send again to a daemon that restarts.

use std::{
    collections::{HashMap, VecDeque},
    mem,
};

use prost::Message;
use stillframe_proto::{
    Applied, Exited, Hello, Lapse, RunRequest, Runtime, StreamBatch, Welcome, hello, run_request::Kind as Request,
};

use crate::Presence;

/// So many batches share one acknowledgement.
const ACKNOWLEDGE_EVERY: u64 = 8;
/// So much is kept for an absent daemon. It rejects the batch after a gap, and the mirror then starts afresh.
const MOST_BYTES_AWAY: usize = 32 << 20;

/// A message on its way to the transport.
#[derive(Debug)]
pub struct Outgoing {
    pub request: RunRequest,
    /// How many welcomes the runtime had read.
    pub joins: u32,
}

impl Outgoing {
    /// Without what only an earlier daemon could understand. `None` if that was all.
    pub fn for_join(self, present: u32) -> Option<RunRequest> {
        let mut request = self.request;
        let is_for_one =
            |kind: &mut Request| matches!(kind, Request::Stopped(_) | Request::Reply(_) | Request::Armed(_));
        request.kind.take_if(|kind| self.joins != present && is_for_one(kind));
        (request.batch.is_some() || request.kind.is_some()).then_some(request)
    }
}

/// Bounds what waits for an absent daemon.
#[derive(Default)]
pub struct Overflow {
    bytes: usize,
    /// Later batches rely on these parts of the ones that were dropped.
    kept: StreamBatch,
}

impl Overflow {
    /// What to queue for a message.
    pub fn admit(&mut self, outgoing: Outgoing, presence: Presence) -> impl Iterator<Item = Outgoing> + use<> {
        let (Outgoing { mut request, joins }, mut lapse) = (outgoing, None);
        self.bytes = if presence == Presence::Here { 0 } else { self.bytes + request.encoded_len() };
        if self.is_dropping() {
            if let Some(batch) = request.batch.take() {
                self.kept.names.extend(batch.names);
                self.kept.environment.extend(batch.environment);
            }
            request.kind.take_if(|kind| matches!(kind, Request::Output(_)));
            if let Some(Request::Exited(_)) = request.kind {
                lapse = Some(Request::Lapse(Lapse { cause: "the daemon was away".into() }).into());
            }
        } else if let Some(batch) = &mut request.batch {
            batch.names.splice(..0, self.kept.names.drain(..));
            for (name, value) in mem::take(&mut self.kept.environment) {
                batch.environment.entry(name).or_insert(value);
            }
        }
        let request = (request.batch.is_some() || request.kind.is_some()).then_some(request);
        lapse.into_iter().chain(request).map(move |request| Outgoing { request, joins })
    }

    pub fn is_dropping(&self) -> bool {
        self.bytes > MOST_BYTES_AWAY
    }
}

/// What was sent, and is not known to be applied.
#[derive(Default)]
pub struct Backlog {
    /// Those that are not known to be applied, without their names.
    batches: VecDeque<StreamBatch>,
    names: Vec<String>,
    /// How many of the names the present daemon has.
    names_sent: usize,
    /// What the program has set since its first hello. What it has unset since may live on in its values.
    environment: HashMap<String, String>,
    exited: Option<Exited>,
    /// What the runtime has said of itself since its first hello.
    runtime: Option<Runtime>,
}

impl Backlog {
    /// Keeps what is needed of a request, and returns it as it is to be sent.
    pub fn keep(&mut self, RunRequest { batch, kind }: RunRequest) -> RunRequest {
        match &kind {
            Some(Request::Exited(exited)) => self.exited = Some(exited.clone()),
            Some(Request::Runtime(runtime)) => self.runtime = Some(runtime.clone()),
            _ => {}
        }
        let batch = batch.map(|mut batch| {
            self.names.append(&mut batch.names);
            self.environment.extend(batch.environment.clone());
            // It may take the place of one that was rejected, and so of all after that.
            self.batches.truncate(self.batches.partition_point(|kept| kept.sequence < batch.sequence));
            self.batches.push_back(batch.clone());
            self.dress(batch)
        });
        RunRequest { batch, kind }
    }

    /// Forgets what was applied, and says whether the runtime is to hear of it.
    pub fn acknowledge(&mut self, applied: &Applied) -> bool {
        let was_asked = self.batches.iter().any(|kept| kept.sequence == applied.sequence && kept.acknowledge);
        self.forget_through(applied.sequence);
        was_asked || applied.response.iter().flat_map(|it| &it.receipt).any(|receipt| !receipt.due.is_empty())
    }

    /// How to join a new daemon: first the same session, and if that is gone, a new one where that will do.
    pub fn hellos(&self, first: &Hello, before: &Welcome) -> (Hello, Option<Hello>) {
        let mut anew = Hello { runtime: self.runtime.clone().or(first.runtime.clone()), ..first.clone() };
        anew.environment.extend(self.environment.clone());
        let target = Some(hello::Target::Session(before.session.clone()));
        let again = Hello { target, writer: before.writer, ..anew.clone() };
        // A session that was only in memory went with the daemon. A mirror can fill another.
        (again, (first.mirror && matches!(first.target, Some(hello::Target::Create(_)))).then_some(anew))
    }

    /// What a session lacks if it has this batch. Should even that leave a gap, the daemon rejects the next batch.
    pub fn after(&mut self, sequence: u64) -> Vec<RunRequest> {
        self.forget_through(sequence);
        self.names_sent = 0;
        let exited = self.exited.clone().map(|exited| Request::Exited(exited).into());
        self.batches.clone().into_iter().map(|batch| self.dress(batch).into()).chain(exited).collect()
    }

    /// Whether the runtime has asked for something that has not come.
    pub fn awaits_answer(&self) -> bool {
        self.has_exited() || self.batches.iter().any(|kept| kept.acknowledge)
    }

    pub fn has_exited(&self) -> bool {
        self.exited.is_some()
    }

    fn forget_through(&mut self, sequence: u64) {
        self.batches.drain(..self.batches.partition_point(|kept| kept.sequence <= sequence));
    }

    fn dress(&mut self, batch: StreamBatch) -> StreamBatch {
        let names = self.names[self.names_sent..].to_vec();
        self.names_sent = self.names.len();
        let acknowledge = batch.acknowledge || batch.sequence.is_multiple_of(ACKNOWLEDGE_EVERY);
        StreamBatch { names, acknowledge, ..batch }
    }
}
