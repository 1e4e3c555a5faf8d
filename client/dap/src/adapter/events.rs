//! Telling the editor what happens in the session.

use std::sync::Arc;

use serde_json::{Value, json};
use stillframe_client::{
    Attachment,
    proto::{Attached, Breakpoint, Channel, Output, Phase, Status, attach_response::Event},
};
use tokio::sync::{mpsc, watch};

use super::{Adapter, News, Start, history::Cursor, reconnection::Patience};
use crate::{
    capabilities,
    debuggee::Debuggee,
    moment::Moment,
    protocol::{Ticket, arguments::Options},
};

/// The adapter's hold on a session.
pub struct Link {
    /// What the editor sees.
    pub moment: Arc<Moment>,
    /// What the program is doing, wherever the editor is.
    pub status: Status,
    /// Where the program was last seen, while it is dead and the editor stays.
    pub last_known: Option<Cursor>,
    /// The editor is done with the session.
    pub is_over: bool,
    pub is_mirrored: bool,
    pub is_child: bool,
    pub patience: Patience,
    pub modules_changed: watch::Sender<()>,
}

impl Adapter {
    /// Answers `attach` or `launch`, and catches up with what the editor and the program have done before.
    pub(super) async fn link(&mut self, ticket: &Ticket, attachment: Attachment, options: Options) {
        let Attached { debugger, status, .. } = attachment.attached().clone();
        self.stops_at_end = options.stop_at_end;
        let debuggee = Arc::new(Debuggee::new(attachment.session().clone(), debugger, self.editor, options));
        let (modules_changed, changes) = watch::channel(());
        let (status, patience) = (status.unwrap_or_default(), Patience::of(attachment.attached()));
        // The editor takes the program to be running until it hears otherwise.
        let moment = Moment::new(debuggee.clone(), running(&status), None);
        let before = unknown(&status);
        self.link = Some(Link {
            moment,
            status: before,
            last_known: None,
            is_over: false,
            is_mirrored: false,
            is_child: false,
            patience,
            modules_changed,
        });

        // VS Code fills its toolbar when it has the response.
        self.report_capabilities(&status).await;
        self.outbox.respond(ticket, Ok(json!({})));
        // Editors list the threads at each stop, but Helix selects none until it has heard of one.
        self.outbox.event("thread", json!({ "reason": "started", "threadId": Debuggee::MAIN_THREAD }));
        self.arm(&debuggee, attachment).await;
        if status.phase() == Phase::Ended && matches!(self.start, Some(Start::Attach | Start::Import)) {
            self.note(&status);
            self.hold_post_mortem().await;
        } else {
            self.follow(status).await;
        }
        tokio::spawn(debuggee.report_modules(self.outbox.clone(), changes));
    }

    /// Gives a new debugger the editor's breakpoints and options, and listens to it.
    pub(super) async fn arm(&mut self, debuggee: &Debuggee, attachment: Attachment) {
        self.breakpoints.send(debuggee).await.into_iter().for_each(|it| self.report_breakpoint(it));
        if let Err(failure) = self.configure().await {
            self.outbox.say(&failure.to_string());
        }
        tokio::spawn(relay(attachment, self.post.clone()));
    }

    pub(super) async fn hear(&mut self, event: Event) {
        match event {
            // A launched command may go on as its own child.
            Event::Child(child) => self.offer_child(child),
            // Another runtime may join the session, but it is not the program that the editor was told has ended.
            _ if self.is_session_over() => {}
            Event::Status(status) => self.take_status(status).await,
            Event::Breakpoint(breakpoint) => self.rebind(breakpoint),
            Event::Output(output) => self.print(&output),
            Event::ModulesChanged(_) => self.modules_changed(),
            Event::ValuesChanged(_) => self.values_changed(),
            // It stands for events that were missed, so anything may have changed.
            Event::Attached(Attached { status, breakpoints, .. }) => {
                breakpoints.into_iter().for_each(|breakpoint| self.rebind(breakpoint));
                self.modules_changed();
                self.take_status(status.unwrap_or_default()).await;
            }
        }
    }

    async fn take_status(&mut self, status: Status) {
        if self.outage.is_some() { self.await_runtime(status).await } else { self.follow(status).await }
    }

    /// An editor that is in the past stays there, whatever the program does.
    pub(super) async fn follow(&mut self, status: Status) {
        let Ok(Link { moment, status: before, .. }) = self.linked() else { return };
        // This editor may have left a stop that it hears of again.
        let is_left = (before.phase(), status.phase()) == (Phase::Running, Phase::Stopped);
        let is_news = status.stop_number != before.stop_number || (status.phase != before.phase && !is_left);
        let (is_in_past, has_other_runtime) = (moment.at.is_some(), status.runtime != before.runtime);
        self.note(&status);
        if status.phase() == Phase::Ended {
            return if is_news {
                self.program_ended().await
            };
        }
        if has_other_runtime {
            self.report_capabilities(&status).await;
        }
        if is_news && !is_in_past {
            self.report_leaving();
            self.show_present(status);
        }
    }

    pub(super) fn note(&mut self, status: &Status) {
        if let Some(link) = &mut self.link {
            link.last_known.take_if(|_| status.phase() != Phase::Ended);
            link.status = Status { glance: None, ..status.clone() };
        }
    }

    pub(super) async fn report_capabilities(&mut self, status: &Status) {
        let Some(link) = &mut self.link else { return };
        let session = link.moment.debuggee.session.describe().await.unwrap_or_default();
        (link.is_mirrored, link.is_child) = (session.mirrored, !session.parent.is_empty());
        let capabilities = capabilities::of_session(status, link.is_mirrored, self.program.is_some());
        self.outbox.event("capabilities", json!({ "capabilities": capabilities }));
    }

    fn rebind(&mut self, breakpoint: Breakpoint) {
        if let Some(described) = self.breakpoints.update(self.editor, breakpoint) {
            self.report_breakpoint(described);
        }
    }

    fn report_breakpoint(&self, breakpoint: Value) {
        self.outbox.event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
    }

    pub(super) fn print(&self, output: &Output) {
        match output.channel() {
            // A launched program's own output is in the console or the terminal already.
            Channel::Stdout | Channel::Stderr if self.start == Some(Start::Launch) && output.breakpoint == 0 => {}
            Channel::Stdout => self.outbox.output("stdout", &output.text),
            Channel::Stderr => self.outbox.output("stderr", &output.text),
            Channel::Console | Channel::Unspecified => self.outbox.output("console", &output.text),
        }
    }
}

pub fn running(status: &Status) -> Status {
    Status { phase: Phase::Running.into(), stop: None, ..status.clone() }
}

/// What makes any status news.
pub fn unknown(status: &Status) -> Status {
    Status { phase: Phase::Unspecified.into(), ..status.clone() }
}

async fn relay(mut attachment: Attachment, post: mpsc::Sender<News>) {
    while let Ok(event) = attachment.event().await {
        let _ = post.send(News::Session(Box::new(event))).await;
    }
    let _ = post.send(News::Lost).await;
}
