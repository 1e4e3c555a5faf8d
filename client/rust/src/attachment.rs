//! A debugger's side of a session.

use tonic::Streaming;

use crate::{
    Error, Session,
    proto::{attach_response::Event, *},
    retry::message,
};

/// One debugger, attached until it is dropped. Frames and variables are read through its [`session`](Self::session).
#[derive(Debug)]
pub struct Attachment {
    session: Session,
    attached: Attached,
    events: Streaming<AttachResponse>,
}

impl Session {
    /// Attaches a debugger. With `wait`, a session of this name need not be there yet.
    pub async fn attach(&self, wait: bool) -> Result<Attachment, Error> {
        let request = AttachRequest { session: self.key().into(), wait };
        let mut events = self.client().debugging(self.key()).attach(request).await?.into_inner();
        match message(&mut events).await?.event {
            Some(Event::Attached(attached)) => {
                Ok(Attachment { session: self.client().session(&attached.session), attached, events })
            }
            _ => Err(tonic::Status::internal("the stream did not begin with the attachment").into()),
        }
    }
}

impl Attachment {
    /// The session, by its id.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The debugger's id.
    pub fn id(&self) -> u64 {
        self.attached.debugger
    }

    /// Where things stood when it attached.
    pub fn attached(&self) -> &Attached {
        &self.attached
    }

    /// Waits for the next event. It can be cancelled, and loses nothing by that.
    pub async fn event(&mut self) -> Result<Event, Error> {
        loop {
            // A newer daemon may have more to say.
            if let Some(event) = message(&mut self.events).await?.event {
                return Ok(event);
            }
        }
    }

    /// Passes over events until the program stops or ends.
    pub async fn wait(&mut self) -> Result<Status, Error> {
        loop {
            if let Event::Status(status) | Event::Attached(Attached { status: Some(status), .. }) = self.event().await?
                && status.phase() != Phase::Running
            {
                return Ok(status);
            }
        }
    }

    /// Replaces its breakpoints in a file. The file `""` holds the function breakpoints.
    pub async fn set_breakpoints(
        &self,
        file: &str,
        wanted: impl IntoIterator<Item = WantedBreakpoint>,
    ) -> Result<Vec<Breakpoint>, Error> {
        self.set(SetBreakpointsRequest { file: file.into(), breakpoints: Vec::from_iter(wanted), ..Default::default() })
            .await
    }

    /// Replaces its data breakpoints.
    pub async fn watch_data(&self, places: impl IntoIterator<Item = Place>) -> Result<Vec<Breakpoint>, Error> {
        let wanted = places.into_iter().map(|place| WantedBreakpoint { place: Some(place), ..Default::default() });
        self.set(SetBreakpointsRequest { data: true, breakpoints: wanted.collect(), ..Default::default() }).await
    }

    async fn set(&self, request: SetBreakpointsRequest) -> Result<Vec<Breakpoint>, Error> {
        Ok(self.session.call(SetBreakpointsRequest { debugger: self.id(), ..request }).await?.breakpoints)
    }

    /// Sets the exceptions to stop on, and lets a program that waits for a debugger start.
    pub async fn configure(&self, exceptions: ExceptionFilters) -> Result<(), Error> {
        let (debugger, exceptions) = (self.id(), Some(exceptions));
        let request = ConfigureDebuggerRequest { debugger, exceptions, done: true, ..Default::default() };
        self.session.call(request).await.map(drop)
    }

    /// Continues, or steps on a stack.
    pub async fn resume(&self, motion: Motion, stack: u64) -> Result<(), Error> {
        let resume = Some(Resume { motion: motion.into(), stack, ..Default::default() });
        self.session.call(ResumeRequest { resume, ..Default::default() }).await.map(drop)
    }

    /// The value of an expression in a frame, or `None` after a statement.
    pub async fn evaluate(&self, frame: u64, expression: &str, purpose: Purpose) -> Result<Option<Value>, Error> {
        let (debugger, expression, purpose) = (self.id(), expression.into(), purpose.into());
        let request = EvaluateRequest { debugger, frame, expression, purpose, ..Default::default() };
        Ok(self.session.call(request).await?.value)
    }

    /// Gives a place the value of an expression, and returns what it then holds.
    pub async fn assign(&self, frame: u64, place: impl Into<Place>, value: &str) -> Result<Value, Error> {
        let (debugger, place, value) = (self.id(), Some(place.into()), value.into());
        let reply = self.session.call(AssignRequest { debugger, frame, place, value, ..Default::default() }).await?;
        Ok(reply.value.unwrap_or_default())
    }

    /// Leaves. If it was the last debugger, a stopped program runs on at once, and not after the grace period.
    pub async fn detach(self) -> Result<(), Error> {
        self.session.call(DetachRequest { debugger: self.id(), ..Default::default() }).await.map(drop)
    }
}
