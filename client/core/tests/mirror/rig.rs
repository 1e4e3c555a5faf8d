//! A mirror of a program with one source, and shorthands for both of its sides.

use std::{iter, task::Poll};

use stillframe_core::{
    Answer, Arrival, Frame, Handle, Mirror, Request, Settings, Site, Source, SourceId, Stack, Verdict,
};
use stillframe_proto::{Applied, Armed, ArmedBreakpoint, Motion, Resume, RunRequest, Runtime, Stop, Trigger, Welcome};
pub use stillframe_proto::{run_request::Kind as Message, run_response::Kind as Response};

pub struct Rig {
    pub mirror: Mirror,
    pub source: SourceId,
}

pub fn welcome(session: &str, sequence: u64) -> Welcome {
    Welcome { session: session.into(), first_id: 100, sequence, grace_ms: 3000, ..Default::default() }
}

impl Rig {
    /// A debugger is attached, and nothing waits to be sent.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Settings)) -> Self {
        let mut settings =
            Settings { runtime: Runtime { evaluates: true, ..Default::default() }, ..Default::default() };
        adjust(&mut settings);
        let mut mirror = Mirror::new(settings, &welcome("first", 0));
        let source = mirror.define(Source { path: "/app/main.x".into(), ..Default::default() });
        let mut rig = Self { mirror, source };
        rig.arm([]);
        rig.sent();
        rig
    }

    pub fn hear(&mut self, response: Response) {
        self.mirror.hear(response).unwrap();
    }

    /// Each breakpoint's id is its line.
    pub fn arm(&mut self, breakpoints: impl IntoIterator<Item = (u32, Trigger)>) {
        let module = self.mirror.sources.symbol(self.source.top_level(), &mut self.mirror.batch);
        let breakpoints = breakpoints.into_iter().map(|(line, trigger)| {
            let (statement, trigger) = (Some(line.into()), Some(trigger));
            ArmedBreakpoint { id: line.into(), module, statement, trigger, ..Default::default() }
        });
        self.hear(Response::Armed(Armed { attached: true, breakpoints: breakpoints.collect(), ..Default::default() }));
    }

    pub fn resume(&mut self, motion: Motion) {
        self.hear(Response::Resume(Resume { motion: motion.into(), just_my_code: true, ..Default::default() }));
    }

    pub fn sent(&mut self) -> Vec<RunRequest> {
        iter::from_fn(|| self.mirror.outgoing()).map(|outgoing| outgoing.request).collect()
    }

    /// What was sent, without the batches.
    pub fn said(&mut self) -> Vec<Message> {
        self.sent().into_iter().filter_map(|request| request.kind).collect()
    }

    /// Acknowledges all that was sent, and returns it.
    pub fn apply_all(&mut self) -> Vec<RunRequest> {
        let sent = self.sent();
        let sequence = sent.iter().filter_map(|request| request.batch.as_ref()).next_back().unwrap().sequence;
        self.hear(Response::Applied(Applied { sequence, ..Default::default() }));
        sent
    }

    pub fn site(&self, line: u32) -> Site {
        Site { source: self.source, line, column: 0 }
    }

    /// Reaches a statement of the main stack, and says whether the program stops there.
    pub fn arrive(&mut self, activation: Handle, line: u32, verdict: Verdict) -> bool {
        self.mirror.arrive(Arrival { site: self.site(line), stack: 0, activation }, verdict);
        self.mirror.arming().is_stopped
    }

    pub fn request(&mut self) -> Request {
        match self.mirror.next_request() {
            Poll::Ready(Some(request)) => request,
            other => panic!("nothing is asked: {other:?}"),
        }
    }

    /// Stops in these activations of the main stack, outermost first, and shows that.
    pub fn stop_in(&mut self, activations: &[Handle]) {
        self.mirror.stop(Stop::default(), Some(0));
        self.show(activations);
    }

    /// Answers what a new stop asks, and returns the stop as it was announced.
    pub fn show(&mut self, activations: &[Handle]) -> Stop {
        let routine = self.source.top_level();
        let frames = activations.iter().map(|&activation| Frame {
            activation,
            routine,
            line: 1,
            column: 0,
            has_closure: false,
            receiver: None,
            recorded: None,
        });
        let stack = Stack { key: 0, name: String::new(), is_main: true, frames: frames.collect() };
        assert!(matches!(self.request(), Request::Stacks));
        self.mirror.answer(Ok(Answer::Stacks(vec![stack])));
        assert!(matches!(self.request(), Request::TopVariables(top) if Some(&top) == activations.last()));
        self.mirror.answer(Ok(Answer::Parts(Default::default())));
        match self.said().pop() {
            Some(Message::Stopped(stopped)) => stopped.stop.unwrap(),
            other => panic!("no stop was announced: {other:?}"),
        }
    }
}
