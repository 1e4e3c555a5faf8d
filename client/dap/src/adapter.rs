//! The loop that takes, one at a time, whatever changes the state of debugging.

mod children;
mod control;
mod ending;
mod events;
mod history;
mod invalidation;
mod leaps;
mod leaving;
mod listening;
mod questions;
mod reconnection;
mod start;
mod stops;
mod vigil;

use std::{io, sync::Arc};

use serde_json::{Value, json};
use stillframe_client::{
    Attachment,
    proto::{ConfigureDebuggerRequest, SeekResponse, attach_response::Event},
};
use tokio::sync::mpsc;

use self::{
    children::Children, control::Movement, events::Link, history::Seeking, questions::Questions, reconnection::Outage,
    start::Launching, vigil::Vigil,
};
use crate::{
    breakpoints::{Breakpoints, Wanted},
    capabilities,
    failure::{Failure, Result, failure},
    moment::Moment,
    program::Program,
    protocol::{Editor, Message, Outbox, Request},
};

const INBOX_CAPACITY: usize = 256;

pub struct Adapter {
    outbox: Outbox,
    inbox: mpsc::Receiver<News>,
    /// Leads to the inbox.
    post: mpsc::Sender<News>,
    editor: Editor,
    breakpoints: Breakpoints,
    /// The options that the editor has set, which may be before there is a session.
    configuration: ConfigureDebuggerRequest,
    questions: Questions,
    /// How the editor began, once it has.
    start: Option<Start>,
    launching: Option<Launching>,
    /// The launched command.
    program: Option<Program>,
    link: Option<Link>,
    outage: Option<Outage>,
    seeking: Option<Seeking>,
    children: Children,
    /// The editor has asked for the program's end, or has seen it coming.
    expects_end: bool,
    /// The editor stays with a recording, however its program ends by itself.
    stops_at_end: bool,
    exit_code: Option<i32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Attach,
    /// The session was made of a file for this editor, and goes with it.
    Import,
    Launch,
}

enum News {
    /// The editor's next message, or none if it has hung up.
    Editor(io::Result<Option<Message>>),
    /// The launched program has made its session.
    Created(Result<Box<Attachment>>),
    Session(Box<Event>),
    /// The session's events have ended.
    Lost,
    Reattached(Result<Box<Attachment>>),
    /// The runtime has not followed the daemon back.
    GraceOver,
    /// A long seek has ended. It comes with the number of its request.
    Sought(i64, Result<Box<SeekResponse>>),
    /// Modules have changed under this moment.
    Edited {
        moment: Arc<Moment>,
        have_frames_changed: bool,
    },
    /// The launched command has ended, with this status if that is known.
    Exited(Option<i32>),
}

impl Adapter {
    pub fn new(outbox: Outbox) -> Self {
        let (post, inbox) = mpsc::channel(INBOX_CAPACITY);
        Self {
            outbox,
            inbox,
            post,
            editor: Editor::default(),
            breakpoints: Breakpoints::default(),
            configuration: ConfigureDebuggerRequest::default(),
            questions: Questions::default(),
            start: None,
            launching: None,
            program: None,
            link: None,
            outage: None,
            seeking: None,
            children: Children::default(),
            expects_end: false,
            stops_at_end: false,
            exit_code: None,
        }
    }

    pub async fn run(mut self) -> io::Result<()> {
        listening::listen(self.post.clone())?;
        let dismissal = listening::dismissal()?;
        let outcome = tokio::select! {
            outcome = self.serve() => outcome,
            () = dismissal => Ok(()),
        };
        self.abandon().await;
        self.close_import().await;
        outcome
    }

    async fn serve(&mut self) -> io::Result<()> {
        let vigil = Vigil::start();
        while let Some(news) = self.inbox.recv().await {
            vigil.renew();
            match news {
                News::Editor(Ok(Some(Message::Request(request)))) if request.command() == "disconnect" => {
                    self.disconnect(request).await;
                    break;
                }
                News::Editor(Ok(Some(Message::Request(request)))) => self.take(request).await,
                News::Editor(Ok(Some(Message::Response(response)))) => {
                    if !self.settle_child(response.request_seq, response.success).await {
                        self.ran_in_terminal(response.success, response.message).await
                    }
                }
                News::Editor(end) => return end.map(drop),
                News::Created(attachment) => self.created(attachment).await,
                News::Session(event) => self.hear(*event).await,
                News::Lost => self.reconnect(),
                News::Reattached(attachment) => self.reattached(attachment).await,
                News::GraceOver => self.grace_over().await,
                News::Sought(seq, found) => self.sought(seq, found).await,
                News::Edited { moment, have_frames_changed } => self.edited(&moment, have_frames_changed),
                News::Exited(code) => {
                    self.exited(code).await;
                    self.stop_awaiting_command().await;
                }
            }
        }
        Ok(())
    }

    async fn take(&mut self, request: Request) {
        // Ending a launched program needs no daemon.
        let can_wait = request.command() != "terminate" || self.program.is_none();
        if let Some(outage) = self.outage.as_mut().filter(|_| can_wait) {
            return outage.hold(request);
        }
        match self.obey(&request).await {
            Ok(Answer::Now(body)) => self.outbox.respond(&request.ticket, Ok(body)),
            Ok(Answer::Apart) => {}
            // The call broke before the session's events did.
            Err(failure) if failure.is_absence() && !self.is_session_over() => self.retry_later(request),
            Err(failure) => self.outbox.refuse(&request.ticket, failure),
        }
    }

    async fn obey(&mut self, request: &Request) -> Result<Answer> {
        if let Some(movement) = Movement::asked_by(request) {
            return self.make(movement, request).await;
        }
        Ok(Answer::Now(match request.command() {
            "initialize" => return self.initialize(request),
            "attach" => return self.attach(request).await,
            "launch" => return self.launch(request).await,
            "setBreakpoints" => self.set_breakpoints(Wanted::lines(self.editor, request.arguments()?)).await?,
            "setFunctionBreakpoints" => self.set_breakpoints(Wanted::functions(request.arguments()?)).await?,
            "setDataBreakpoints" => self.set_data_breakpoints(request.arguments()?).await?,
            "setExceptionBreakpoints" => self.set_exception_breakpoints(request.arguments()?).await?,
            "configurationDone" => self.configuration_done().await?,
            "pause" => return self.pause(&request.ticket).await,
            "terminate" => return self.terminate(&request.ticket).await,
            "stillframe/goto" => return self.leap(request).await,
            "stillframe/present" => return self.leap_to_present(&request.ticket),
            "cancel" => self.cancel(request.arguments()?).await,
            _ => return self.ask(request),
        }))
    }

    fn initialize(&mut self, request: &Request) -> Result<Answer> {
        self.editor = request.arguments()?;
        self.outbox.respond(&request.ticket, Ok(capabilities::at_most()));
        // At once, since some editors wait for it before they attach.
        self.outbox.event("initialized", json!({}));
        Ok(Answer::Apart)
    }

    fn moment(&self) -> Result<&Arc<Moment>> {
        Ok(&self.linked()?.moment)
    }

    fn linked(&self) -> Result<&Link> {
        self.link.as_ref().ok_or_else(|| match self.start {
            Some(_) => failure!("the program is not connected to a session."),
            None => Failure::NotAttached,
        })
    }
}

enum Answer {
    /// The body of the response.
    Now(Value),
    /// The handler sees to the response itself.
    Apart,
}
