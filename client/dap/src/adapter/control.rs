//! Requests that arm, move or end the program.

use serde_json::{Value, json};
use stillframe_client::proto::{
    ConfigureDebuggerRequest, DetachRequest, Motion, PauseRequest, Resume, ResumeRequest, TerminateRequest,
};

use super::{Adapter, Start};
use crate::{
    breakpoints::Wanted,
    capabilities,
    debuggee::Debuggee,
    failure::{Failure, Result},
    protocol::{Request, arguments},
};

impl Adapter {
    pub(super) async fn set_breakpoints(&mut self, wanted: Wanted) -> Result<Value> {
        let debuggee = self.link.as_ref().map(|link| &*link.moment.debuggee);
        Ok(json!({ "breakpoints": self.breakpoints.set(self.editor, debuggee, wanted).await? }))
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
            let request = ConfigureDebuggerRequest { debugger: debuggee.debugger, ..self.configuration.clone() };
            debuggee.session.call(request).await?;
        }
        Ok(json!({}))
    }

    pub(super) async fn resume(&mut self, motion: Motion, asked: arguments::Thread) -> Result<Value> {
        let moment = self.moment()?;
        let debuggee = &moment.debuggee;
        if moment.is_running() {
            return Err(Failure::NotStopped);
        }
        let stack = match motion {
            Motion::Continue => Debuggee::MAIN_STACK,
            _ => debuggee.stack(asked.thread_id)?,
        };
        let resume =
            Some(Resume { motion: motion.into(), stack, just_my_code: debuggee.just_my_code, ..Default::default() });
        let stop_number = moment.status.stop_number;
        debuggee.session.call(ResumeRequest { resume, stop_number, ..Default::default() }).await?;
        self.resumed();
        Ok(if motion == Motion::Continue { json!({ "allThreadsContinued": true }) } else { json!({}) })
    }

    pub(super) async fn pause(&self) -> Result<Value> {
        self.debuggee()?.session.call(PauseRequest::default()).await?;
        Ok(json!({}))
    }

    pub(super) async fn terminate(&mut self) -> Result<Value> {
        match (self.ask_to_end().await, &mut self.program) {
            (Ok(()), _) => {}
            (Err(_), Some(program)) => program.kill(),
            (Err(failure), None) => return Err(failure),
        }
        Ok(json!({}))
    }

    pub(super) async fn disconnect(mut self, request: Request) {
        let asked = request.arguments().unwrap_or_default();
        let arguments::Disconnect { terminate_debuggee, suspend_debuggee } = asked;
        let terminate = terminate_debuggee.unwrap_or(self.start == Some(Start::Launch));
        self.fail_launch(Failure::Cancelled);
        let outcome = if terminate { self.end_program().await } else { Ok(()) };
        if let Ok(debuggee) = self.debuggee() {
            // A program that is about to end must not run on meanwhile.
            let suspend = suspend_debuggee || (terminate && outcome.is_ok());
            let request = DetachRequest { debugger: debuggee.debugger, suspend, ..Default::default() };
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
            None if self.moment().is_ok_and(|moment| moment.status.runtime.is_some()) => asked?,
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
