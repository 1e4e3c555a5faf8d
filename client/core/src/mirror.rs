//! A session that mirrors a running program: what the program says, and what it may have to wait for.

mod excerpts;
mod hearing;
mod stopping;

use std::{collections::VecDeque, mem, time::Duration};

use stillframe_proto::{
    Armed, ArmedAck, Channel, Excerpted, Exited, Output, RunRequest, Welcome, run_request::Kind as Message,
};

use crate::{
    Arming, Batch, Definitions, Handle, Loaded, Outgoing, Presence, Refusals, Settings, Source, SourceId, Sources,
    StackIds, chores::Chores, contact::Contact, receipts::Receipts, stop::Visit,
};

const LONGEST_OUTPUT: usize = 1 << 16;

/// No method waits. Those that ask whether a wait is over say so, also when the daemon is not worth waiting for.
pub struct Mirror {
    pub batch: Batch,
    pub sources: Sources,
    pub definitions: Definitions,
    pub stacks: StackIds,
    settings: Settings,

    contact: Contact,
    receipts: Receipts,
    outbox: VecDeque<Outgoing>,
    /// Writes that follow one another travel as one.
    output: Option<Output>,

    arming: Arming,
    orders: Orders,
    chores: Chores,
    has_started: bool,
    /// The thread that has its turn, and then those that wait for theirs.
    held: VecDeque<Handle>,
    visit: Option<Visit>,
}

/// What the daemon has said, and is not yet done with.
#[derive(Default)]
struct Orders {
    /// Whether a debugger has set its breakpoints, once the daemon has said.
    is_configured: Option<bool>,
    /// It came while the session might lack some sources, and so their breakpoints.
    postponed: Option<Armed>,
    /// The one that is in force, and what the binding has refused of it.
    armed: Option<Armed>,
    refusals: Refusals,
    /// To be sent once the binding has done its chore.
    acknowledgement: Option<ArmedAck>,
    /// The data breakpoints that were hit.
    written: Vec<u64>,
    /// When a pause that no statement has met finds the program blocked.
    blocked_at: Option<Duration>,
    excerpted: Option<Excerpted>,
}

impl Mirror {
    pub fn new(settings: Settings, welcome: &Welcome) -> Self {
        let mut contact = Contact::default();
        contact.join(welcome);
        Self {
            batch: Batch::new(welcome.first_id),
            sources: Sources::default(),
            definitions: Definitions::default(),
            stacks: StackIds::default(),
            contact,
            receipts: Receipts::default(),
            outbox: VecDeque::new(),
            output: None,
            arming: Arming::default(),
            orders: Orders::default(),
            chores: Chores::new(settings.does_chores),
            has_started: false,
            held: VecDeque::new(),
            visit: None,
            settings,
        }
    }

    /// One that has no daemon, and so never stops.
    pub fn without_daemon() -> Self {
        let mut mirror = Self::new(Settings::default(), &Welcome { first_id: 1, ..Default::default() });
        mirror.contact.presence = Presence::Gone;
        mirror
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The id of the session.
    pub fn session(&self) -> &str {
        &self.contact.session
    }

    #[inline]
    pub fn arming(&self) -> &Arming {
        &self.arming
    }

    #[inline]
    pub fn presence(&self) -> Presence {
        self.contact.presence
    }

    /// Whether anything that it is told may yet reach a daemon.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.contact.is_open()
    }

    /// It changes when the session starts afresh, with only the sources. A recording must then send its state again.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.receipts.fresh_start
    }

    /// Whether the program may begin. What is defined before then costs a debugger no time as it attaches.
    pub fn may_start(&mut self) -> bool {
        self.has_started |= self.is_ready() || self.arming.must_terminate || !self.presence().can_stop();
        self.has_started
    }

    /// Whether a debugger has set its breakpoints.
    pub fn is_configured(&self) -> bool {
        self.arming.is_attached && self.orders.is_configured == Some(true)
    }

    /// Whether the program is held for the daemon or a debugger, which makes a silent daemon worth a longer wait.
    #[inline]
    pub fn is_holding(&self) -> bool {
        self.arming.is_stopped || !(self.has_started || self.is_ready())
    }

    /// Adds a source, or replaces the one with its path. Code from the text before then still meets its breakpoints.
    /// If one [may be bound](Arming::may_bind_to) to it, [sync](Self::sync) before it runs.
    pub fn load(&mut self, source: Source) -> Loaded {
        let loaded = self.sources.load(source, &mut self.batch);
        if let Some(armed) = self.orders.armed.as_ref().filter(|_| loaded.replaces.is_some()).cloned() {
            self.apply(&armed);
        }
        self.flush();
        loaded
    }

    /// The same, for a binding that itself follows the code of earlier texts. A source keeps its id.
    pub fn define(&mut self, source: Source) -> SourceId {
        let id = self.sources.put(source, &mut self.batch);
        // Together, several large ones could pass the limit on a message.
        self.flush();
        id
    }

    /// Adds an earlier text of a source, for the frames that still run it.
    pub fn define_superseded(&mut self, source: Source) -> SourceId {
        let id = self.sources.put_superseded(source, &mut self.batch);
        self.flush();
        id
    }

    /// Sends the batch, and returns what to give to [`has_synced`](Self::has_synced).
    pub fn sync(&mut self) -> u64 {
        let sequence = self.batch.acknowledge();
        self.flush();
        sequence
    }

    /// Whether the daemon has applied that batch, and any breakpoints that it bound are in the arming.
    pub fn has_synced(&self, sequence: u64) -> bool {
        self.receipts.covers(sequence) || self.presence() != Presence::Here || !self.is_open()
    }

    /// The data breakpoints that were hit. After a write that may be watched, sync before asking.
    #[inline]
    pub fn take_written(&mut self) -> Vec<u64> {
        mem::take(&mut self.orders.written)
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

    /// Shows the program's output to any debugger. A recording keeps it, and is sent at the end of a line.
    pub fn write(&mut self, channel: Channel, text: &str) {
        self.keep_output(channel, text);
        for piece in pieces(if self.arming.is_attached { text } else { "" }) {
            if self.output.as_ref().is_some_and(|it| it.channel() != channel || it.text.len() >= LONGEST_OUTPUT) {
                self.flush();
            }
            self.output.get_or_insert_with(|| Output { channel: channel.into(), ..Default::default() }).text += piece;
        }
        if self.records() && text.ends_with('\n') {
            self.hurry();
        }
    }

    /// Has only a recording keep it. What is written at a stop is a debugger's doing.
    pub fn keep_output(&mut self, channel: Channel, text: &str) {
        if self.records() && self.is_open() && !self.arming.is_stopped && channel != Channel::Console {
            for piece in pieces(text) {
                self.batch.output(channel, piece);
                self.flush_if_full();
            }
        }
    }

    /// Sends the batch now, unless the daemon is still busy with the last that was hurried. The timer then will.
    pub fn hurry(&mut self) {
        if self.has_synced(self.receipts.hurried) {
            self.receipts.hurried = self.sync();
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
        self.contact.close();
        self.disarm();
    }

    /// After `close`: whether the daemon has taken everything, or has been waited for long enough.
    pub fn has_ended(&self) -> bool {
        self.contact.has_ended()
    }

    #[inline]
    pub fn has_outgoing(&self) -> bool {
        !self.outbox.is_empty()
    }

    /// For the transport: the next message to send.
    pub fn outgoing(&mut self) -> Option<Outgoing> {
        self.outbox.pop_front()
    }

    fn records(&self) -> bool {
        self.settings.runtime.records
    }

    fn is_ready(&self) -> bool {
        self.orders.is_configured.is_some_and(|is_configured| is_configured || !self.settings.waits)
    }

    fn post(&mut self, kind: Option<Message>) {
        let request = RunRequest { batch: self.batch.take(), kind };
        if self.is_open() && (request.batch.is_some() || request.kind.is_some()) {
            self.outbox.push_back(Outgoing { request, joins: self.contact.joins });
        }
    }

    fn rearm(&mut self) -> &mut Arming {
        self.arming.revision += 1;
        &mut self.arming
    }
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(LONGEST_OUTPUT));
        (!piece.is_empty()).then_some(piece)
    })
}
