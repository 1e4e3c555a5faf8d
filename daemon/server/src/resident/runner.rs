//! The daemon's end of a runtime's stream.

use std::collections::HashMap;

use stillframe_engine::State;
use stillframe_proto::{self as pb, run_response::Kind};
use tokio::sync::{mpsc, oneshot, watch};
use tonic::Status;

pub type Outbox = mpsc::Sender<Result<pb::RunResponse, Status>>;

/// A runtime's reply, and the session as that reply left it.
pub type Answer = (pb::Reply, State);

pub struct Runner {
    pub runtime: pb::Runtime,
    outbox: Outbox,
    /// Set when a message did not fit. The stream then ends, as the runtime has missed something.
    overflowed: watch::Sender<bool>,
    armed: pb::Armed,
    /// Whether the runtime has acknowledged `armed`.
    in_force: watch::Sender<bool>,
    /// The breakpoints that it last acknowledged, each with its reason if it refused.
    verdicts: HashMap<u64, (pb::ArmedBreakpoint, Option<String>)>,
    refused_files: HashMap<String, String>,
    callbacks: HashMap<u64, oneshot::Sender<Answer>>,
    last_callback: u64,
}

impl Runner {
    pub fn new(runtime: pb::Runtime, outbox: Outbox) -> Self {
        Self {
            runtime,
            outbox,
            overflowed: watch::Sender::new(false),
            armed: pb::Armed::default(),
            in_force: watch::Sender::new(false),
            verdicts: HashMap::new(),
            refused_files: HashMap::new(),
            callbacks: HashMap::new(),
            last_callback: 0,
        }
    }

    /// Never waits, as the session's lock is held.
    pub fn send(&self, kind: Kind) {
        if self.outbox.try_send(Ok(pb::RunResponse { kind: Some(kind) })).is_err() {
            self.overflowed.send_replace(true);
        }
    }

    /// Completes when the stream should end: the runtime has stopped reading, or the link was dropped.
    pub fn broken(&self) -> impl Future<Output = ()> + use<> {
        until_true(&self.overflowed)
    }

    /// Completes when the runtime has acknowledged all that is armed, or is gone.
    pub fn acknowledged(&self) -> impl Future<Output = ()> + use<> {
        until_true(&self.in_force)
    }

    /// Sends it unless the runtime has it already.
    pub fn arm(&mut self, mut armed: pb::Armed) {
        armed.version = self.armed.version;
        if armed != self.armed || armed.version == 0 {
            armed.version += 1;
            self.armed = armed.clone();
            self.in_force.send_replace(false);
            self.send(Kind::Armed(armed));
        }
    }

    /// Has the next be sent even if it is the same.
    pub fn arm_again(&mut self) {
        self.armed.exceptions = None;
    }

    /// An older version's acknowledgement is passed over, as the newer one's will follow.
    pub fn acknowledge(&mut self, pb::ArmedAck { version, mut refused, refused_files }: pb::ArmedAck) {
        if version == self.armed.version {
            let verdict = |armed: &pb::ArmedBreakpoint| (armed.id, (armed.clone(), refused.remove(&armed.id)));
            self.verdicts = self.armed.breakpoints.iter().map(verdict).collect();
            self.refused_files = refused_files.into_iter().collect();
            self.in_force.send_replace(true);
        }
    }

    /// What the runtime said of exactly this breakpoint, if anything.
    pub fn verdict(&self, breakpoint: &pb::ArmedBreakpoint) -> Option<Result<(), &str>> {
        let (_, refusal) = self.verdicts.get(&breakpoint.id).filter(|(acknowledged, _)| acknowledged == breakpoint)?;
        Some(refusal.as_deref().map_or(Ok(()), Err))
    }

    /// Why the runtime cannot define a file, if it has said.
    pub fn refusal_of(&self, file: &str) -> Option<&str> {
        self.refused_files.get(file).map(String::as_str)
    }

    pub fn call(&mut self, frame: u64, kind: pb::callback::Kind) -> (u64, oneshot::Receiver<Answer>) {
        self.last_callback += 1;
        let (id, (sender, receiver)) = (self.last_callback, oneshot::channel());
        self.callbacks.insert(id, sender);
        self.send(Kind::Callback(pb::Callback { id, frame, kind: Some(kind) }));
        (id, receiver)
    }

    pub fn answer(&mut self, reply: pb::Reply, state: &State) {
        if let Some(caller) = self.callbacks.remove(&reply.id) {
            _ = caller.send((reply, state.clone()));
        }
    }

    pub fn cancel(&mut self, callback: u64) {
        if self.callbacks.remove(&callback).is_some() {
            self.send(Kind::Cancel(pb::Cancel { callback }));
        }
    }

    pub fn cancel_all(&mut self) {
        self.callbacks.keys().copied().collect::<Vec<_>>().into_iter().for_each(|callback| self.cancel(callback));
    }
}

fn until_true(flag: &watch::Sender<bool>) -> impl Future<Output = ()> + use<> {
    let mut flag = flag.subscribe();
    async move { _ = flag.wait_for(|value| *value).await }
}
