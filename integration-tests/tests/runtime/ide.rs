//! A debugger that speaks to the `DebugService`.

use std::{mem, time::Duration};

use stillframe_client::{
    Attachment, Error, Literal, Session,
    proto::{attach_response::Event, *},
};
use stillframe_integration_tests::Daemon;

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Ide {
    pub session: Session,
    pub debugger: Attachment,
    /// The latest stop.
    pub stop: Stop,
    file: String,
    output: Vec<Output>,
}

impl Ide {
    /// Waits for the session to appear. Breakpoints go in `file`.
    pub async fn attach(daemon: &Daemon, name: &str, file: &str) -> Self {
        let debugger = in_time(daemon.client().await.attach(name, true)).await.unwrap();
        let (session, stop, output) = (debugger.session().clone(), Stop::default(), Vec::new());
        Self { session, debugger, stop, file: file.into(), output }
    }

    /// Attaches to a program that is stopped, or soon will be, and gives its [`trace`](Self::trace).
    pub async fn attach_again(&mut self, daemon: &Daemon, name: &str) -> String {
        *self = Self::attach(daemon, name, &self.file).await;
        let mut status = self.debugger.attached().status.clone().unwrap();
        while status.phase() != Phase::Stopped {
            status = self.rest().await;
        }
        self.stop = status.stop.unwrap();
        self.trace(self.stop.stack).await
    }

    pub async fn break_at(&self, lines: &[u32]) -> Vec<Breakpoint> {
        self.set_breakpoints(lines.iter().map(|&line| WantedBreakpoint { line, ..Default::default() }).collect()).await
    }

    pub async fn break_when(&self, line: u32, trigger: Trigger) -> Breakpoint {
        let wanted = WantedBreakpoint { line, trigger: Some(trigger), ..Default::default() };
        self.set_breakpoints(vec![wanted]).await.remove(0)
    }

    pub async fn break_in(&self, functions: &[&str]) {
        self.debugger.set_function_breakpoints(functions.iter().copied()).await.unwrap();
    }

    async fn set_breakpoints(&self, breakpoints: Vec<WantedBreakpoint>) -> Vec<Breakpoint> {
        self.debugger.set_breakpoints(&self.file, breakpoints).await.unwrap()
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
        self.debugger.configure(filters).await.unwrap();
    }

    pub async fn resume(&self, motion: Motion) {
        self.debugger.resume(motion, self.stop.stack).await.unwrap();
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

    /// The output that came before the latest event. Writes that follow one another are joined, as they may be when sent.
    pub fn take_output(&mut self) -> Vec<(Channel, String)> {
        let output = mem::take(&mut self.output);
        let runs = output.chunk_by(|one, next| one.channel == next.channel && next.breakpoint == 0);
        runs.map(|run| (run[0].channel(), run.iter().map(|it| &*it.text).collect())).collect()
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
        let event = in_time(self.debugger.event()).await.unwrap();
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

    /// The same as a recording has them now, which does not ask the runtime.
    pub async fn recorded(&self, place: Place) -> String {
        let now = self.session.describe().await.unwrap().revision;
        listing(&self.session.at(now).variables(place).await.unwrap())
    }

    pub async fn locals(&self) -> String {
        self.list(Place::frame(self.frame(0).await)).await
    }

    pub async fn evaluate(&self, expression: &str, purpose: Purpose) -> Result<Option<Value>, Error> {
        self.debugger.evaluate(self.frame(0).await, expression, purpose).await
    }

    /// The object that an expression comes to.
    pub async fn object(&self, expression: &str) -> Place {
        Place::object(self.evaluate(expression, Purpose::Watch).await.unwrap().unwrap().as_object().unwrap().id)
    }

    pub async fn assign(&self, place: Place, value: &str) -> Result<String, Error> {
        Ok(text(&self.debugger.assign(self.frame(0).await, place, value).await?))
    }
}

pub fn listing(variables: &[Variable]) -> String {
    Vec::from_iter(variables.iter().map(|it| format!("{} = {}", it.name, text(it.value.as_ref().unwrap())))).join(", ")
}

/// A value in the runtime's words, or if it is recorded in the daemon's.
pub fn text(value: &Value) -> String {
    match &value.kind {
        Some(value::Kind::Object(object)) if object.text.is_empty() => object.type_name.clone(),
        Some(value::Kind::Object(object)) => object.text.clone(),
        Some(value::Kind::Opaque(opaque)) => opaque.text.clone(),
        _ => Literal(value).to_string(),
    }
}

pub async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("nothing happened")
}
