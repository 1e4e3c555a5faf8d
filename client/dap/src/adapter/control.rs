//! Requests that arm, move or end the program.

use serde_json::{Value, json};
use stillframe_client::proto::{
    ConfigureDebuggerRequest, DetachRequest, Motion, PauseRequest, Phase, Reason, Resume, ResumeRequest,
    TerminateRequest,
};

use super::{
    Adapter, Answer, Start,
    events::{Link, running},
    reconnection::Outage,
};
use crate::{
    breakpoints::Wanted,
    capabilities,
    debuggee::Debuggee,
    failure::{Failure, Result, failure},
    moment::Moment,
    protocol::{Request, arguments},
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
        self.set_breakpoints(Wanted::data(self.debuggee().ok(), asked)?).await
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
            let request = ConfigureDebuggerRequest { debugger: debuggee.debugger(), ..self.configuration.clone() };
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
        if moment.is_running() {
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
        let resume = Some(Resume { just_my_code: moment.debuggee.just_my_code, ..resume });
        let request = ResumeRequest { resume, stop_number: status.stop_number, ..Default::default() };
        moment.debuggee.session.call(request).await?;
        let is_fatal = status.stop.as_ref().and_then(|stop| stop.exception.as_ref()).is_some_and(|it| it.uncaught);
        let status = running(status);
        self.expects_end = is_fatal;
        self.note(&status);
        self.enter(status, None);
        Ok(())
    }

    pub(super) async fn pause(&self) -> Result<Value> {
        self.debuggee()?.session.call(PauseRequest::default()).await?;
        Ok(json!({}))
    }

    pub(super) async fn terminate(&mut self) -> Result<Value> {
        let has_ended = self.linked().is_ok_and(|link| link.status.phase() == Phase::Ended);
        match (self.ask_to_end().await, &mut self.program) {
            (Ok(()), _) => {}
            (Err(_), Some(program)) => program.kill(),
            (Err(_), None) if has_ended => {}
            (Err(failure), None) => return Err(failure),
        }
        self.expects_end = true;
        if has_ended {
            self.end();
        }
        Ok(json!({}))
    }

    pub(super) async fn disconnect(mut self, request: Request) {
        let asked = request.arguments().unwrap_or_default();
        let arguments::Disconnect { terminate_debuggee, suspend_debuggee } = asked;
        let terminate = terminate_debuggee.unwrap_or(self.start == Some(Start::Launch));
        self.fail_launch(Failure::Cancelled);
        self.outage
            .iter_mut()
            .flat_map(Outage::release)
            .for_each(|it| self.outbox.refuse(&it.ticket, Failure::Cancelled));
        let outcome = if terminate { self.end_program().await } else { Ok(()) };
        if let Ok(debuggee) = self.debuggee() {
            // A program that is about to end must not run on meanwhile.
            let suspend = suspend_debuggee || (terminate && outcome.is_ok());
            let request = DetachRequest { debugger: debuggee.debugger(), suspend, ..Default::default() };
            // If the daemon or the session has gone, so has the debugger.
            let _ = debuggee.session.call(request).await;
        }
        self.outbox.respond(&request.ticket, outcome.map(|()| json!({})));
        if let Some(program) = self.program {
            // Its next write would fail if no one read its output.
            self.outbox.close();
            program.wait().await;
        }
    }

    /// The editor has gone without a word. The daemon notices by itself, but a child would be left with no console.
    pub(super) async fn abandon(mut self) {
        if self.program.is_some() {
            let _ = self.end_program().await;
        }
    }

    async fn end_program(&mut self) -> Result<()> {
        let asked = self.ask_to_end().await;
        match self.program.take() {
            Some(program) => program.end(asked.is_ok()).await,
            None if self.outage.is_none() && self.linked().is_ok_and(|link| link.status.runtime.is_some()) => asked?,
            None => {}
        }
        Ok(())
    }

    async fn ask_to_end(&self) -> Result<()> {
        self.debuggee()?.session.call(TerminateRequest::default()).await?;
        Ok(())
    }

    fn debuggee(&self) -> Result<&Debuggee> {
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
