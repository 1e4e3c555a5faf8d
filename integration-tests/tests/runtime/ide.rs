//! A debugger that speaks to the `DebugService`.

use std::{mem, time::Duration};

use stillframe_client::{
    Error, Session,
    proto::{attach_response::Event, debug_service_client::DebugServiceClient, *},
};
use stillframe_integration_tests::Daemon;
use tonic::Streaming;

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Ide {
    pub session: Session,
    pub debugger: u64,
    /// The latest stop.
    pub stop: Stop,
    file: String,
    events: Streaming<AttachResponse>,
    output: Vec<Output>,
}

impl Ide {
    /// Waits for the session to appear. Breakpoints go in `file`.
    pub async fn attach(daemon: &Daemon, name: &str, file: &str) -> Self {
        let client = daemon.client().await;
        let mut stub = DebugServiceClient::new(client.transport());
        let attach = stub.attach(AttachRequest { session: name.into(), wait: true });
        let events = in_time(attach).await.unwrap().into_inner();
        let (session, stop, output) = (client.session(name), Stop::default(), Vec::new());
        let mut ide = Self { session, debugger: 0, stop, file: file.into(), events, output };
        let Event::Attached(attached) = ide.event().await else { panic!("the first event is `attached`") };
        ide.debugger = attached.debugger;
        ide
    }

    pub async fn break_at(&self, lines: &[u32]) -> Vec<Breakpoint> {
        self.set_breakpoints(lines.iter().map(|&line| WantedBreakpoint { line, ..Default::default() }).collect()).await
    }

    pub async fn break_when(&self, line: u32, trigger: Trigger) -> Breakpoint {
        let wanted = WantedBreakpoint { line, trigger: Some(trigger), ..Default::default() };
        self.set_breakpoints(vec![wanted]).await.remove(0)
    }

    pub async fn break_in(&self, functions: &[&str]) {
        let wanted = functions.iter().map(|&name| WantedBreakpoint { function: name.into(), ..Default::default() });
        let request =
            SetBreakpointsRequest { debugger: self.debugger, breakpoints: wanted.collect(), ..Default::default() };
        self.session.call(request).await.unwrap();
    }

    async fn set_breakpoints(&self, breakpoints: Vec<WantedBreakpoint>) -> Vec<Breakpoint> {
        let (debugger, file) = (self.debugger, self.file.clone());
        let request = SetBreakpointsRequest { debugger, file, breakpoints, ..Default::default() };
        self.session.call(request).await.unwrap().breakpoints
    }

    /// The breakpoint once it is no longer pending.
    pub async fn settled(&mut self, mut breakpoint: Breakpoint) -> Breakpoint {
        while breakpoint.state() == BreakpointState::Pending {
            match self.event().await {
                Event::Breakpoint(changed) if changed.id == breakpoint.id => breakpoint = changed,
                _ => {}
            }
        }
        breakpoint
    }

    pub async fn start(&self) {
        self.start_catching(ExceptionFilters::default()).await;
    }

    pub async fn start_catching(&self, filters: ExceptionFilters) {
        let (debugger, exceptions) = (self.debugger, Some(filters));
        let request = ConfigureDebuggerRequest { debugger, exceptions, done: true, ..Default::default() };
        self.session.call(request).await.unwrap();
    }

    pub async fn resume(&self, motion: Motion) {
        let resume = Some(Resume { motion: motion.into(), stack: self.stop.stack, ..Default::default() });
        self.session.call(ResumeRequest { resume, ..Default::default() }).await.unwrap();
    }

    /// Resumes, and gives the [`trace`](Self::trace) of the next stop.
    pub async fn go(&mut self, motion: Motion) -> String {
        self.resume(motion).await;
        self.stop().await
    }

    /// Waits for the next stop, and gives its [`trace`](Self::trace).
    pub async fn stop(&mut self) -> String {
        self.wait_for_stop().await;
        self.trace(self.stop.stack).await
    }

    pub async fn wait_for_stop(&mut self) {
        let status = self.rest().await;
        self.stop = status.stop.clone().unwrap_or_else(|| panic!("it did not stop: {status:?}"));
    }

    /// Waits for the end, which no stop may come before, and gives the exit code.
    pub async fn end(&mut self) -> Option<i32> {
        let status = self.rest().await;
        assert_eq!(status.phase(), Phase::Ended, "{status:?}");
        status.exit_code
    }

    /// The output that came before the latest event.
    pub fn take_output(&mut self) -> Vec<(Channel, String)> {
        mem::take(&mut self.output).into_iter().map(|output| (output.channel(), output.text)).collect()
    }

    async fn rest(&mut self) -> Status {
        loop {
            match self.event().await {
                Event::Status(status) if status.phase() != Phase::Running => return status,
                _ => {}
            }
        }
    }

    async fn event(&mut self) -> Event {
        let event = in_time(self.events.message()).await.unwrap().expect("the stream ended").event.unwrap();
        if let Event::Output(output) = &event {
            self.output.push(output.clone());
        }
        event
    }

    pub async fn frames(&self, stack: u64) -> Vec<Frame> {
        self.session.all(ListFramesRequest { stack, ..Default::default() }).await.unwrap()
    }

    /// A stack, top first: `shop.add:2 shop:5`.
    pub async fn trace(&self, stack: u64) -> String {
        let frames = self.frames(stack).await.into_iter();
        Vec::from_iter(frames.map(|frame| format!("{}:{}", frame.path, frame.location.unwrap().line))).join(" ")
    }

    /// The id of a frame of the stack that stopped, counting from 0 at the top.
    pub async fn frame(&self, depth: usize) -> u64 {
        self.frames(self.stop.stack).await[depth].id
    }

    /// The parts of a place: `a = 1, b = 2`.
    pub async fn list(&self, place: Place) -> String {
        listing(&self.session.variables(place).await.unwrap())
    }

    pub async fn locals(&self) -> String {
        self.list(Place::frame(self.frame(0).await)).await
    }

    pub async fn evaluate(&self, expression: &str, purpose: Purpose) -> Result<Option<Value>, Error> {
        let (frame, expression, purpose) = (self.frame(0).await, expression.into(), purpose.into());
        Ok(self.session.call(EvaluateRequest { frame, expression, purpose, ..Default::default() }).await?.value)
    }

    /// The object that an expression comes to.
    pub async fn object(&self, expression: &str) -> Place {
        Place::object(self.evaluate(expression, Purpose::Watch).await.unwrap().unwrap().as_object().unwrap().id)
    }

    pub async fn assign(&self, place: Place, value: &str) -> Result<String, Error> {
        let (frame, place, value) = (self.frame(0).await, Some(place), value.into());
        let reply = self.session.call(AssignRequest { frame, place, value, ..Default::default() }).await?;
        Ok(text(&reply.value.unwrap()).into())
    }
}

pub fn listing(variables: &[Variable]) -> String {
    Vec::from_iter(variables.iter().map(|it| format!("{} = {}", it.name, text(it.value.as_ref().unwrap())))).join(", ")
}

/// A value in the runtime's words.
pub fn text(value: &Value) -> &str {
    match &value.kind {
        Some(value::Kind::Opaque(Opaque { text, .. }) | value::Kind::Object(ObjectRef { text, .. })) => text,
        other => panic!("{other:?} was not captured"),
    }
}

async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("nothing happened")
}
