//! Requests that arm, move or end the program.

use serde_json::{Value, json};
use stillframe_client::proto::{
    ConfigureDebuggerRequest, ExceptionFilters, Motion, PauseRequest, Phase, Reason, Resume, ResumeRequest,
};

use super::{
    Adapter, Answer,
    events::{Link, running},
};
use crate::{
    breakpoints::Wanted,
    capabilities,
    debuggee::Debuggee,
    failure::{Failure, Result, failure},
    moment::Moment,
    protocol::{Request, Ticket, arguments},
};

/// A request that moves the program, or the editor's place in its past.
#[derive(Clone, Copy)]
pub struct Movement {
    pub motion: Motion,
    pub backwards: bool,
}

impl Movement {
    pub fn asked_by(request: &Request) -> Option<Self> {
        let (motion, backwards) = match request.command() {
            "continue" => (Motion::Continue, false),
            "next" => (Motion::Next, false),
            "stepIn" => (Motion::StepIn, false),
            "stepOut" => (Motion::StepOut, false),
            "restartFrame" => (Motion::RestartFrame, false),
            "goto" => (Motion::Goto, false),
            "stepBack" => (Motion::Next, true),
            "stillframe/stepBackIn" => (Motion::StepIn, true),
            "stillframe/stepBackOut" => (Motion::StepOut, true),
            "reverseContinue" => (Motion::Continue, true),
            _ => return None,
        };
        Some(Self { motion, backwards })
    }

    pub fn runs_on(self) -> bool {
        self.motion == Motion::Continue && !self.backwards
    }

    /// That of its response.
    pub fn body(self) -> Value {
        if self.runs_on() { json!({ "allThreadsContinued": true }) } else { json!({}) }
    }
}

impl Adapter {
    pub(super) async fn set_breakpoints(&mut self, wanted: Wanted) -> Result<Value> {
        let debuggee = self.link.as_ref().map(|link| &*link.moment.debuggee);
        Ok(json!({ "breakpoints": self.breakpoints.set(self.editor, debuggee, wanted).await? }))
    }

    pub(super) async fn set_data_breakpoints(&mut self, asked: arguments::SetDataBreakpoints) -> Result<Value> {
        self.set_breakpoints(Wanted::data(self.debuggee().ok(), asked)).await
    }

    pub(super) async fn set_exception_breakpoints(
        &mut self,
        asked: arguments::SetExceptionBreakpoints,
    ) -> Result<Value> {
        self.configuration.exceptions = Some(capabilities::exception_filters(&asked.filters)?);
        self.configure().await
    }

    pub(super) async fn configuration_done(&mut self) -> Result<Value> {
        self.configuration.done = true;
        self.configure().await
    }

    /// Gives the session the editor's options, if there is one yet.
    pub(super) async fn configure(&self) -> Result<Value> {
        if let Ok(debuggee) = self.debuggee() {
            let just_my_code = debuggee.options.just_my_code;
            let request = ConfigureDebuggerRequest {
                debugger: debuggee.debugger(),
                exceptions: self.configuration.exceptions.map(|it| ExceptionFilters { just_my_code, ..it }),
                follows_children: self.editor.supports_start_debugging_request,
                ..self.configuration.clone()
            };
            match debuggee.session.call(request).await {
                // An editor configures itself even when it only came to look.
                Err(error) if error.reason() != Some(Reason::ReadOnly) => return Err(error.into()),
                _ => {}
            }
        }
        Ok(json!({}))
    }

    pub(super) async fn make(&mut self, movement: Movement, request: &Request) -> Result<Answer> {
        let moment = self.moment()?.clone();
        if moment.is_running() || self.seeking.is_some() {
            return Err(Failure::NotStopped);
        }
        let resume = aim(&moment, movement.motion, request)?;
        match movement {
            Movement { motion: Motion::RestartFrame | Motion::Goto, .. } => moment.ensure_present()?,
            Movement { backwards: false, .. } if moment.at.is_none() && moment.status.phase() != Phase::Ended => {}
            _ => return self.travel(&request.ticket, movement, resume.stack).await,
        }
        self.resume(resume).await?;
        Ok(Answer::Now(movement.body()))
    }

    /// Moves the live program. This editor then expects no `continued`.
    pub(super) async fn resume(&mut self, resume: Resume) -> Result<()> {
        let Link { moment, status, .. } = self.linked()?;
        let resume = Some(Resume { just_my_code: moment.debuggee.options.just_my_code, ..resume });
        let request = ResumeRequest { resume, stop_number: status.stop_number, ..Default::default() };
        moment.debuggee.session.call(request).await?;
        let is_fatal = status.stop.as_ref().and_then(|stop| stop.exception.as_ref()).is_some_and(|it| it.uncaught);
        let status = running(status);
        self.expects_end = is_fatal && !(self.stops_at_end && capabilities::is_recorded(&status));
        self.note(&status);
        self.enter(status, None);
        Ok(())
    }

    pub(super) async fn pause(&mut self, ticket: &Ticket) -> Result<Answer> {
        if self.seeking.is_some() {
            self.outbox.respond(ticket, Ok(json!({})));
            self.pause_seek();
            return Ok(Answer::Apart);
        }
        self.debuggee()?.session.call(PauseRequest::default()).await?;
        Ok(Answer::Now(json!({})))
    }

    pub(super) fn debuggee(&self) -> Result<&Debuggee> {
        Ok(&self.moment()?.debuggee)
    }
}

/// What a movement's arguments name.
fn aim(moment: &Moment, motion: Motion, request: &Request) -> Result<Resume> {
    let (debuggee, resume) = (&moment.debuggee, Resume { motion: motion.into(), ..Default::default() });
    Ok(match motion {
        Motion::Continue => Resume { stack: moment.stack(), ..resume },
        Motion::RestartFrame => {
            let frame = moment.frame(request.arguments::<arguments::Frame>()?.frame_id)?;
            Resume { stack: frame.stack, frame: frame.id, ..resume }
        }
        Motion::Goto => {
            let arguments::Goto { thread_id, target_id } = request.arguments()?;
            let target = debuggee.goto_targets.get(target_id);
            let target = target.ok_or_else(|| failure!("there is no target {target_id}. `gotoTargets` gives them."))?;
            Resume { stack: debuggee.stack(thread_id)?, statement: Some(target), ..resume }
        }
        _ => Resume { stack: debuggee.stack(request.arguments::<arguments::Thread>()?.thread_id)?, ..resume },
    })
}
