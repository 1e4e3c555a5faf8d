//! Telling the editor what happens in the session and to the launched program.

use std::sync::Arc;

use serde_json::{Value, json};
use stillframe_client::proto::{
    AttachResponse, Attached, Breakpoint, Channel, Output, Phase, Status, Stop, StopReason, attach_response::Event,
};
use tokio::sync::{mpsc, watch};
use tonic::Streaming;

use super::{Adapter, News, Start};
use crate::{
    capabilities,
    daemon::Attachment,
    debuggee::Debuggee,
    failure::{Failure, failure},
    moment::Moment,
    protocol::{Ticket, arguments::Options, nonempty, object},
};

/// The adapter's hold on a session.
pub struct Link {
    pub moment: Arc<Moment>,
    modules_changed: watch::Sender<()>,
}

impl Adapter {
    /// Answers `attach` or `launch`, and catches up with what the editor and the program have done before.
    pub(super) async fn link(&mut self, ticket: &Ticket, attachment: Attachment, options: Options) {
        let Attachment { client, attached: Attached { debugger, session, status, .. }, events } = attachment;
        let debuggee = Arc::new(Debuggee::new(client.session(session), debugger, self.editor, options));
        let (modules_changed, changes) = watch::channel(());
        let mut status = status.unwrap_or_default();
        if status.phase() == Phase::Ended && self.start == Some(Start::Attach) {
            status.set_phase(Phase::Idle);
        }
        // The editor takes the program to be running until it hears otherwise.
        let moment = Moment::new(debuggee.clone(), running(&status));
        self.link = Some(Link { moment, modules_changed });

        self.outbox.respond(ticket, Ok(json!({})));
        self.report_capabilities(&debuggee, &status).await;
        // Editors list the threads at each stop, but Helix selects none until it has heard of one.
        self.outbox.event("thread", json!({ "reason": "started", "threadId": Debuggee::MAIN_THREAD }));
        self.breakpoints.send(&debuggee).await.into_iter().for_each(|it| self.report_breakpoint(it));
        if let Err(failure) = self.configure().await {
            self.outbox.say(&failure.to_string());
        }
        self.follow(status, true).await;
        tokio::spawn(relay(events, self.post.clone()));
        tokio::spawn(debuggee.report_modules(self.outbox.clone(), changes));
    }

    pub(super) async fn hear(&mut self, event: Event) {
        match event {
            // Another runtime may join the session, but it is not the program that the editor was told has ended.
            _ if self.is_session_over() => {}
            Event::Status(status) => self.follow(status, false).await,
            Event::Breakpoint(breakpoint) => self.rebind(breakpoint),
            Event::Output(output) => self.print(&output),
            Event::ModulesChanged(_) => self.modules_changed(),
            Event::ValuesChanged(_) => self.values_changed(),
            // It stands for events that were missed, so anything may have changed.
            Event::Attached(Attached { status, breakpoints, .. }) => {
                breakpoints.into_iter().for_each(|breakpoint| self.rebind(breakpoint));
                self.modules_changed();
                self.values_changed();
                self.follow(status.unwrap_or_default(), false).await;
            }
        }
    }

    async fn follow(&mut self, status: Status, is_first: bool) {
        let Ok(before) = self.moment().cloned() else { return };
        let debuggee = &before.debuggee;
        if status.phase() == Phase::Ended {
            return self.end(status);
        }
        if status.runtime != before.status.runtime {
            self.report_capabilities(debuggee, &status).await;
        }
        let is_new_stop = is_first || status.stop_number != before.status.stop_number;
        let is_running = status.phase() == Phase::Running;
        if !is_new_stop && !is_running {
            return;
        }
        self.report_leaving(&before);
        if !is_running {
            self.report_stop(debuggee, status.stop.as_ref());
        }
        self.enter(status);
    }

    /// This editor has resumed the program, and so expects no `continued`.
    pub(super) fn resumed(&mut self) {
        if let Ok(moment) = self.moment() {
            self.enter(running(&moment.status));
        }
    }

    fn enter(&mut self, status: Status) {
        if let Some(link) = &mut self.link {
            link.moment = Moment::new(link.moment.debuggee.clone(), status);
        }
    }

    async fn report_capabilities(&self, debuggee: &Debuggee, status: &Status) {
        let mirrored = debuggee.session.describe().await.is_ok_and(|session| session.mirrored);
        let capabilities = capabilities::of_session(status.runtime.as_ref(), mirrored);
        self.outbox.event("capabilities", json!({ "capabilities": capabilities }));
    }

    fn report_leaving(&self, moment: &Moment) {
        if !moment.is_running() {
            self.outbox.event("continued", json!({ "threadId": Debuggee::MAIN_THREAD, "allThreadsContinued": true }));
        }
    }

    fn report_stop(&self, debuggee: &Debuggee, stop: Option<&Stop>) {
        let browsing = Stop { description: "No runtime is connected.".into(), ..Default::default() };
        let stop = stop.unwrap_or(&browsing);
        let reason = match stop.reason() {
            StopReason::Breakpoint => "breakpoint",
            StopReason::FunctionBreakpoint => "function breakpoint",
            StopReason::Step => "step",
            StopReason::Exception => "exception",
            _ => "pause",
        };
        // Not every editor shows a stop's description.
        nonempty(&stop.description).inspect(|description| self.outbox.say(description));
        let stopped = object! {
            "reason": reason,
            "threadId": debuggee.thread(stop.stack),
            "allThreadsStopped": true,
            "description": nonempty(&stop.description),
            "text": stop.exception.as_ref().map(|exception| &exception.type_name),
            "hitBreakpointIds": Some(self.breakpoints.ids(&stop.breakpoints)).filter(|ids| !ids.is_empty()),
        };
        self.outbox.event("stopped", stopped);
    }

    fn rebind(&mut self, breakpoint: Breakpoint) {
        if let Some(described) = self.breakpoints.update(self.editor, breakpoint) {
            self.report_breakpoint(described);
        }
    }

    fn report_breakpoint(&self, breakpoint: Value) {
        self.outbox.event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
    }

    fn print(&self, output: &Output) {
        match output.channel() {
            // A launched program's own output is in the console or the terminal already.
            Channel::Stdout | Channel::Stderr if self.start == Some(Start::Launch) && output.breakpoint == 0 => {}
            Channel::Stdout => self.outbox.output("stdout", &output.text),
            Channel::Stderr => self.outbox.output("stderr", &output.text),
            Channel::Console | Channel::Unspecified => self.outbox.output("console", &output.text),
        }
    }

    fn modules_changed(&self) {
        self.link.as_ref().inspect(|link| link.modules_changed.send_replace(()));
    }

    fn values_changed(&self) {
        let Ok(moment) = self.moment() else { return };
        moment.forget_values();
        if self.editor.supports_invalidated_event {
            self.outbox.event("invalidated", json!({ "areas": ["variables"] }));
        }
    }

    pub(super) fn lose(&mut self, why: &Failure) {
        if !self.is_session_over() {
            self.outbox.output("important", &format!("Lost the session: {why}\n"));
            self.end(Status { phase: Phase::Ended.into(), ..Default::default() });
        }
    }

    fn end(&mut self, status: Status) {
        if let (Ok(moment), Some(_)) = (self.moment(), &self.program) {
            // The child may live on without its session.
            self.report_leaving(moment);
        }
        self.exit_code = self.exit_code.or(status.exit_code);
        self.enter(status);
        self.finish_if_over();
    }

    fn is_session_over(&self) -> bool {
        self.moment().map_or(true, |moment| moment.status.phase() == Phase::Ended)
    }

    pub(super) fn exited(&mut self, code: i32) {
        (self.program, self.exit_code) = (None, Some(code));
        self.fail_launch(failure!("the command exited with status {code} before it made a session."));
        self.finish_if_over();
    }

    /// Waits for both the child and the session, as either may still have output on its way.
    pub(super) fn finish_if_over(&self) {
        if self.program.is_none() && self.is_session_over() {
            self.exit_code.inspect(|code| self.outbox.event("exited", json!({ "exitCode": code })));
            self.outbox.event("terminated", json!({}));
        }
    }
}

fn running(status: &Status) -> Status {
    Status { phase: Phase::Running.into(), stop: None, ..status.clone() }
}

async fn relay(mut events: Streaming<AttachResponse>, post: mpsc::Sender<News>) {
    let why = loop {
        match events.message().await {
            Ok(Some(AttachResponse { event: Some(event) })) => drop(post.send(News::Session(Box::new(event))).await),
            // A newer daemon may have more to say.
            Ok(Some(AttachResponse { event: None })) => {}
            Ok(None) => break failure!("it was closed, or the daemon has stopped."),
            Err(status) => break status.into(),
        }
    };
    let _ = post.send(News::Lost(why)).await;
}
