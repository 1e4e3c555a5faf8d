//! The end of the program, which need not be the end of debugging.

use serde_json::json;
use stillframe_client::proto::{
    ExceptionFilters, ListFramesRequest, ListStacksRequest, Motion, Page, Phase, SeekRequest, SeekResponse, Status,
    Stop, StopReason,
};

use super::{Adapter, events::Link, history::Cursor};
use crate::{
    capabilities::is_recorded,
    debuggee::Debuggee,
    failure::{Failure, Result},
    obituary::{obituary, without_past},
    spelling::last_name,
};

impl Adapter {
    pub(super) async fn program_ended(&mut self) {
        let Ok(Link { status, is_child, .. }) = self.linked() else { return };
        // Pools and reloaders end their children with signals and statuses, when all is well.
        let has_failed = status.exit_code != Some(0) && !(*is_child && status.exit_cause.is_empty());
        if !self.stays_after_end(has_failed) {
            return self.end();
        }
        self.report_capabilities(&status.clone()).await;
        self.hold_post_mortem().await;
    }

    /// Whoever records a program that then fails wants to see why, and whoever is in its past wants to stay.
    pub(super) fn stays_after_end(&self, has_failed: bool) -> bool {
        let Ok(Link { moment, status, .. }) = self.linked() else { return false };
        !self.expects_end && (moment.at.is_some() || (is_recorded(status) && (has_failed || self.stops_at_end)))
    }

    pub(super) async fn hold_post_mortem(&mut self) {
        let Some(link) = &mut self.link else { return };
        match find_last_known(&link.moment.debuggee, &link.status).await {
            Ok(cursor) => link.last_known = Some(cursor),
            Err(failure) => return self.lose(&failure),
        }
        if link.moment.at.is_some() {
            return self.outbox.say(&obituary(&link.status));
        }
        self.report_leaving();
        if self.show_last_escape().await.is_none() {
            self.show_last_known();
        }
    }

    /// A test runner catches what has failed, and exits in its own code, which says nothing of the cause.
    async fn show_last_escape(&mut self) -> Option<()> {
        let Link { moment, status, last_known, .. } = self.linked().ok()?;
        let (debuggee, Cursor { at, stack }) = (&moment.debuggee, (*last_known)?);
        status.exit_code.filter(|code| *code != 0 && status.exit_cause.is_empty() && is_recorded(status))?;
        let page = Some(Page { start: 0, limit: 1 });
        let top = debuggee.session.call(ListFramesRequest { stack, at, page, ..Default::default() }).await.ok()?;
        let top = top.frames.first()?;
        // Where libraries are not recorded, all that is left is the last procedure that one called.
        let was_called_back = top.depth == 1 && last_name(&top.path) != top.path;
        (was_called_back || debuggee.is_in_library(top, at).await.ok()?).then_some(())?;
        let (motion, exceptions) = (Motion::Continue.into(), ExceptionFilters { escaping: true, ..Default::default() });
        let request = SeekRequest { backwards: true, motion, exceptions: Some(exceptions), ..Default::default() };
        let SeekResponse { position, stop, glance, .. } = debuggee.session.call(request).await.ok()?;
        let description = format!("{} This is the last exception that left your code.", obituary(status));
        let stop = Some(Stop { description, ..stop.filter(|stop| stop.exception.is_some())? });
        self.stop_at(Status { stop, glance, ..status.clone() }, position, "");
        Some(())
    }

    pub(super) fn show_last_known(&mut self) {
        let Ok(Link { status, last_known: Some(Cursor { at, stack }), .. }) = self.linked() else { return };
        let description =
            without_past(status).unwrap_or_else(|| format!("{} This is its last known state.", obituary(status)));
        let stop = Some(Stop { stack: *stack, description, ..Default::default() });
        self.stop_at(Status { stop, ..status.clone() }, *at, "");
    }

    pub(super) fn lose(&mut self, why: &Failure) {
        self.outbox.output("important", &format!("Lost the session: {why}\n"));
        self.end();
    }

    pub(super) fn end(&mut self) {
        self.drop_seek(Failure::Cancelled);
        if self.has_running_command() {
            // The command may live on without its session.
            self.report_leaving();
        }
        let Some(link) = self.link.as_mut().filter(|link| !link.is_over) else { return };
        self.exit_code = self.exit_code.or(link.status.exit_code);
        (link.is_over, link.last_known) = (true, None);
        link.status = Status { phase: Phase::Ended.into(), ..Default::default() };
        let status = link.status.clone();
        self.enter(status, None);
        self.finish_if_over();
    }

    pub(super) fn is_session_over(&self) -> bool {
        self.link.as_ref().is_none_or(|link| link.is_over)
    }

    /// Waits for both the command and the session, as either may still have output on its way.
    pub(super) fn is_over(&self) -> bool {
        !self.has_running_command() && self.is_session_over()
    }

    fn has_running_command(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.is_running)
    }

    pub(super) async fn exited(&mut self, code: Option<i32>) {
        // A command that `terminate` kills while it winds down has already said how it ended.
        let said = self.exit_code.filter(|_| self.expects_end);
        self.exit_code = said.or(code).or(self.exit_code);
        self.program.iter_mut().for_each(|program| program.is_running = false);
        if self.editor.is_driver() {
            self.outbox.event("stillframe/exited", json!({ "exitCode": self.exit_code }));
        }
        self.settle_launch(code).await;
        self.finish_if_over();
    }

    pub(super) fn finish_if_over(&self) {
        if self.is_over() {
            self.exit_code.inspect(|code| self.outbox.event("exited", json!({ "exitCode": code })));
            self.outbox.event("terminated", json!({}));
        }
    }
}

/// The present if the program left frames behind, and else its last statement.
async fn find_last_known(debuggee: &Debuggee, status: &Status) -> Result<Cursor> {
    let stacks = debuggee.session.all(ListStacksRequest::default()).await?;
    let busy = stacks.iter().find(|stack| stack.depth > 0).map(|stack| stack.id);
    let present = Cursor { at: None, stack: busy.unwrap_or(Debuggee::MAIN_STACK) };
    if busy.is_some() || !is_recorded(status) {
        return Ok(present);
    }
    let request = SeekRequest { backwards: true, motion: Motion::StepIn.into(), ..Default::default() };
    let found = debuggee.session.call(request).await?;
    let stop = found.stop.filter(|stop| stop.reason() != StopReason::HistoryBegins);
    Ok(stop.map_or(present, |stop| Cursor { at: found.position, stack: stop.stack }))
}
