//! An editor that ends its program, or leaves it.

use serde_json::json;
use stillframe_client::proto::{DetachRequest, Phase, TerminateRequest};

use super::{Adapter, Answer, Start, reconnection::Outage};
use crate::{
    failure::{Failure, Result},
    protocol::{Request, Ticket, arguments},
};

impl Adapter {
    /// Answers only when a launched program has gone, since an editor that restarts then launches the next.
    pub(super) async fn terminate(&mut self, ticket: &Ticket) -> Result<Answer> {
        self.fail_launch(Failure::Cancelled).await;
        let has_ended = self.linked().is_ok_and(|link| link.status.phase() == Phase::Ended);
        let has_agreed = match self.end_program().await {
            Err(failure) if self.program.is_none() && !has_ended => return Err(failure),
            outcome => outcome.is_ok(),
        };
        self.expects_end = true;
        self.outbox.respond(ticket, Ok(json!({})));
        if !has_agreed {
            self.end();
        }
        Ok(Answer::Apart)
    }

    pub(super) async fn disconnect(&mut self, request: Request) {
        let asked = request.arguments().unwrap_or_default();
        let arguments::Disconnect { terminate_debuggee, suspend_debuggee } = asked;
        let terminate = terminate_debuggee.unwrap_or(self.start == Some(Start::Launch) && !self.is_over());
        self.fail_launch(Failure::Cancelled).await;
        self.drop_seek(Failure::Cancelled);
        self.outage
            .iter_mut()
            .flat_map(Outage::release)
            .for_each(|it| self.outbox.refuse(&it.ticket, Failure::Cancelled));
        let outcome = if terminate { self.end_program().await } else { Ok(()) };
        let has_runtime = self.outage.is_none() && self.linked().is_ok_and(|link| link.status.runtime.is_some());
        let outcome = if self.program.is_none() && has_runtime { outcome } else { Ok(()) };
        let program = self.program.take();
        if let Some(program) = &program {
            program.let_go().await;
        }
        if let Ok(debuggee) = self.debuggee() {
            // A program that is about to end must not run on meanwhile.
            let suspend = suspend_debuggee || (terminate && outcome.is_ok());
            let request = DetachRequest { debugger: debuggee.debugger(), suspend, ..Default::default() };
            // If the daemon or the session has gone, so has the debugger.
            let _ = debuggee.session.call(request).await;
        }
        self.close_import().await;
        self.outbox.respond(&request.ticket, outcome.map(|()| json!({})));
        self.outbox.close();
        // Whoever waits for the adapter waits for its child too.
        if let Some(program) = program.filter(|program| !program.is_in_terminal) {
            program.exit().await;
        }
    }

    /// The editor has gone without a word. The daemon notices by itself, but a child would be left with no console.
    pub(super) async fn abandon(&mut self) {
        let Some(program) = &self.program else { return };
        if self.is_over() || (program.is_in_terminal && !self.expects_end) {
            return program.let_go().await;
        }
        let _ = self.end_program().await;
    }

    pub(super) async fn close_import(&mut self) {
        if let (Some(_), Ok(debuggee)) = (self.start.take_if(|it| *it == Start::Import), self.debuggee()) {
            _ = debuggee.session.client().close_session(debuggee.session.key()).await;
        }
    }

    /// Fails if the runtime has not agreed to it. A launched program ends all the same.
    async fn end_program(&mut self) -> Result<()> {
        self.expects_end |= self.program.is_some();
        let Some(program) = &self.program else { return self.ask_to_end().await };
        let mut asked = Err(Failure::Cancelled);
        let ask = async {
            asked = self.ask_to_end().await;
            asked.is_ok()
        };
        program.end(ask).await;
        asked
    }

    async fn ask_to_end(&self) -> Result<()> {
        self.debuggee()?.session.call(TerminateRequest::default()).await?;
        Ok(())
    }
}
