//! A session that mirrors a running program: what the program says, and what it may have to wait for.

mod hearing;
mod stopping;

use std::{collections::VecDeque, mem, time::Duration};

use stillframe_proto::{ArmedAck, Channel, Exited, Output, RunRequest, Welcome, run_request::Kind as Message};

pub use self::hearing::Chore;
use crate::{
    Arming, Batch, Definitions, Handle, Outgoing, Presence, Settings, Source, SourceId, Sources, StackIds, stop::Visit,
};

const LONGEST_OUTPUT: usize = 1 << 16;

/// No method waits. Those that ask whether a wait is over say so, also when the daemon is not worth waiting for.
pub struct Mirror {
    pub batch: Batch,
    pub sources: Sources,
    pub definitions: Definitions,
    pub stacks: StackIds,
    settings: Settings,
    arming: Arming,
    outbox: VecDeque<Outgoing>,
    /// Writes that follow one another travel as one.
    output: Option<Output>,

    presence: Presence,
    /// How many welcomes have come, and the grace period of the last.
    joins: u32,
    grace: Duration,
    /// The transport's clock.
    now: Duration,
    /// The sequence of the latest batch that was acknowledged, and of the latest that started afresh.
    applied: u64,
    fresh_start: u64,
    /// That of the latest that did not wait for the timer.
    hurried: u64,
    /// How many batches were rejected since the program last left a stop.
    rejections: u32,
    /// After a rejoin: the batch that shows whether the session has lost anything.
    probe: Option<u64>,
    /// After a rejoin: until when a stop that has to be shown again waits for a debugger.
    awaits_debugger: Option<Duration>,

    /// Whether a debugger has set its breakpoints, once the daemon has said.
    is_configured: Option<bool>,
    has_started: bool,
    /// The data breakpoints that the daemon says were hit.
    written: Vec<u64>,
    /// The threads that wait for their turn, after the one that has it.
    held: VecDeque<Handle>,
    visit: Option<Visit>,
    chores: VecDeque<Chore>,
    /// To be sent once the binding has done its chore.
    acknowledgement: Option<ArmedAck>,
    /// When a pause that no statement has met finds the program blocked.
    blocked_at: Option<Duration>,
    /// Once the program has ended: when the daemon was last here.
    closing: Option<Duration>,
}

impl Mirror {
    pub fn new(settings: Settings, welcome: &Welcome) -> Self {
        Self {
            batch: Batch::new(welcome.first_id),
            sources: Sources::default(),
            definitions: Definitions::default(),
            stacks: StackIds::default(),
            settings,
            arming: Arming::default(),
            outbox: VecDeque::new(),
            output: None,
            presence: Presence::Here,
            joins: 1,
            grace: Duration::from_millis(welcome.grace_ms.into()),
            now: Duration::ZERO,
            applied: 0,
            fresh_start: 0,
            hurried: 0,
            rejections: 0,
            probe: None,
            awaits_debugger: None,
            is_configured: None,
            has_started: false,
            written: Vec::new(),
            held: VecDeque::new(),
            visit: None,
            chores: VecDeque::new(),
            acknowledgement: None,
            blocked_at: None,
            closing: None,
        }
    }

    /// One that has no daemon, and so never stops.
    pub fn without_daemon() -> Self {
        Self {
            presence: Presence::Gone,
            ..Self::new(Settings::default(), &Welcome { first_id: 1, ..Default::default() })
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    #[inline]
    pub fn arming(&self) -> &Arming {
        &self.arming
    }

    #[inline]
    pub fn presence(&self) -> Presence {
        self.presence
    }

    /// Whether anything that it is told may yet reach a daemon.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.presence != Presence::Gone && self.closing.is_none()
    }

    /// It changes when the session starts afresh, with only the sources. A recording must then send its state again.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.fresh_start
    }

    /// Whether the program may begin. What is defined before then costs a debugger no time as it attaches.
    pub fn may_start(&mut self) -> bool {
        let is_ready = self.is_configured.is_some_and(|it| it || !self.settings.waits);
        self.has_started |= is_ready || self.arming.must_terminate || !self.presence.can_stop();
        self.has_started
    }

    /// Adds a source, or replaces the one with its path. While any is wanted, [sync](Self::sync) before it runs.
    pub fn define(&mut self, source: Source) -> SourceId {
        let id = self.sources.put(source, &mut self.batch);
        // Together, several large ones could pass the limit on a message.
        self.flush();
        id
    }

    /// Sends the batch, and returns what to give to [`has_synced`](Self::has_synced).
    pub fn sync(&mut self) -> u64 {
        let sequence = self.batch.acknowledge();
        self.flush();
        sequence
    }

    /// Whether the daemon has applied that batch, and any breakpoints that it bound are in force.
    pub fn has_synced(&self, sequence: u64) -> bool {
        self.applied >= sequence || self.presence != Presence::Here || !self.is_open()
    }

    /// The data breakpoints that were hit. After a write that may be watched, sync before asking.
    pub fn take_written(&mut self) -> Vec<u64> {
        mem::take(&mut self.written)
    }

    /// Tells the daemon of a variable that the program has set in its environment.
    pub fn note_environment(&mut self, name: &str, value: &str) {
        if self.settings.records_secrets {
            return;
        }
        // A batch has room for one value of each.
        if let Some(earlier) = self.batch.note_environment(name.into(), value.into()).filter(|it| it != value) {
            self.batch.note_environment(name.into(), earlier);
            self.flush();
            self.batch.note_environment(name.into(), value.into());
        }
    }

    /// Shows the program's output to any debugger. A line of it also sends what has been recorded.
    pub fn write(&mut self, channel: Channel, text: &str) {
        let mut rest = if self.arming.is_attached { text } else { "" };
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(LONGEST_OUTPUT));
            if self.output.as_ref().is_some_and(|it| it.channel() != channel || it.text.len() >= LONGEST_OUTPUT) {
                self.flush();
            }
            self.output.get_or_insert_with(|| Output { channel: channel.into(), ..Default::default() }).text += piece;
            rest = after;
        }
        if self.settings.runtime.records && text.ends_with('\n') {
            self.hurry();
        }
    }

    /// Sends the batch now, unless the daemon is still busy with the last that was hurried. The timer then will.
    pub fn hurry(&mut self) {
        if self.has_synced(self.hurried) {
            self.hurried = self.sync();
        }
    }

    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.batch.is_full() {
            self.flush();
        }
    }

    /// Sends the batch, and any output.
    pub fn flush(&mut self) {
        let output = self.output.take().map(Message::Output);
        self.post(output);
    }

    /// Sends a message, after all that came before it.
    pub fn send(&mut self, message: Message) {
        if self.output.is_some() {
            self.flush();
        }
        self.post(Some(message));
    }

    /// Says that the program has ended, and what ended it.
    pub fn close(&mut self, code: i32, cause: String) {
        self.send(Message::Exited(Exited { code, cause }));
        self.closing.get_or_insert(self.now);
        self.disarm();
    }

    /// After `close`: whether the daemon has taken everything, or has been waited for long enough.
    pub fn has_ended(&self) -> bool {
        match self.presence {
            Presence::Here => false,
            Presence::Away | Presence::Missed => self.closing.is_some_and(|last| self.now >= last + self.grace),
            Presence::Silent | Presence::Gone => true,
        }
    }

    #[inline]
    pub fn has_outgoing(&self) -> bool {
        !self.outbox.is_empty()
    }

    /// For the transport: the next message to send.
    pub fn outgoing(&mut self) -> Option<Outgoing> {
        self.outbox.pop_front()
    }

    fn post(&mut self, kind: Option<Message>) {
        let request = RunRequest { batch: self.batch.take(), kind };
        if self.is_open() && (request.batch.is_some() || request.kind.is_some()) {
            self.outbox.push_back(Outgoing { request, joins: self.joins });
        }
    }

    fn rearm(&mut self) -> &mut Arming {
        self.arming.revision += 1;
        &mut self.arming
    }
}
