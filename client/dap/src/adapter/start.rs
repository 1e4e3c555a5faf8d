//! `attach` and `launch`.

use std::time::Duration;

use serde_json::json;
use stillframe_client::{Attachment, Client};
use tokio::{task::JoinHandle, time::timeout};

use super::{Adapter, Answer, News, Start};
use crate::{
    capabilities, daemon,
    failure::{Failure, Result, failure},
    program::{self, Program},
    protocol::{
        Request, Ticket,
        arguments::{Attach, Console, Launch, Options},
        nonempty,
    },
};

/// Where nothing says that a command in a terminal has ended, the wait for its session needs a limit.
const TERMINAL_PATIENCE: Duration = Duration::from_secs(60);

/// A `launch` that has no response yet.
pub struct Launching {
    pub ticket: Ticket,
    options: Options,
    /// Waits for the session. None when there is to be no debugging.
    waiter: Option<JoinHandle<()>>,
}

impl Adapter {
    pub(super) async fn attach(&mut self, request: &Request) -> Result<Answer> {
        self.ensure_unstarted()?;
        let Attach { session, file, options } = request.arguments()?;
        let attachment = match (session.as_deref().and_then(nonempty), &file) {
            (Some(_), Some(_)) => return Err(failure!("give `session` or `file`, and not both.")),
            (None, Some(file)) => daemon::attach_to_file(file, &self.outbox).await?,
            (session, None) => daemon::attach(session).await?,
        };
        self.start = Some(if file.is_some() { Start::Import } else { Start::Attach });
        self.link(&request.ticket, attachment, options).await;
        Ok(Answer::Apart)
    }

    pub(super) async fn launch(&mut self, request: &Request) -> Result<Answer> {
        self.ensure_unstarted()?;
        let mut launch: Launch = request.arguments()?;
        let debugging = if launch.no_debug { None } else { Some(daemon::prepare_launch(&self.outbox).await?) };
        program::set_variables(&mut launch, debugging.as_ref().map(|(_, session)| session.as_str()));
        self.program = self.run_command(&launch)?;
        self.start = Some(Start::Launch);
        if launch.no_debug {
            self.outbox.event("capabilities", json!({ "capabilities": capabilities::without_debugging() }));
            if matches!(launch.console, Console::Internal) {
                return Ok(Answer::Now(json!({})));
            }
        }
        let waiter = debugging.map(|(client, session)| self.wait_for_session(client, session));
        self.launching = Some(Launching { ticket: request.ticket.clone(), options: launch.options, waiter });
        Ok(Answer::Apart)
    }

    fn ensure_unstarted(&self) -> Result<()> {
        self.start.map_or(Ok(()), |_| Err(failure!("this adapter has a program already. Start another adapter.")))
    }

    fn run_command(&self, launch: &Launch) -> Result<Option<Program>> {
        let post = self.post.clone();
        let exited = move |code| drop(tokio::spawn(async move { post.send(News::Exited(code)).await }));
        let kind = match launch.console {
            Console::IntegratedTerminal => "integrated",
            Console::ExternalTerminal => "external",
            Console::Internal => return Program::in_console(launch, &self.outbox, exited).map(Some),
        };
        if !self.editor.supports_run_in_terminal_request {
            return Err(failure!(
                "this editor cannot run a command in a terminal. Set `console` to `internalConsole`."
            ));
        }
        Program::in_terminal(launch, kind, &self.outbox, exited)
    }

    fn wait_for_session(&self, client: Client, session: String) -> JoinHandle<()> {
        let patience = if self.program.is_some() { Duration::MAX } else { TERMINAL_PATIENCE };
        let post = self.post.clone();
        tokio::spawn(async move {
            let attachment = match timeout(patience, client.attach(&session, true)).await {
                Ok(attachment) => attachment.map_err(Into::into),
                Err(_) => Err(failure!("the command has made no session in {patience:?}. Its terminal may say why.")),
            };
            let _ = post.send(News::Created(attachment.map(Box::new))).await;
        })
    }

    pub(super) async fn ran_in_terminal(&mut self, success: bool, message: Option<String>) {
        if !success {
            self.fail_launch(failure!("the editor did not run the command: {}", message.unwrap_or_default())).await;
        } else if let Some(launching) = self.launching.take_if(|launching| launching.waiter.is_none()) {
            self.outbox.respond(&launching.ticket, Ok(json!({})));
            self.finish_if_over();
        }
    }

    pub(super) async fn created(&mut self, attachment: Result<Box<Attachment>>) {
        match attachment {
            Err(failure) => self.fail_launch(failure).await,
            Ok(attachment) => {
                let Some(Launching { ticket, options, .. }) = self.launching.take() else { return };
                self.link(&ticket, *attachment, options).await;
            }
        }
    }

    /// The command has ended, perhaps before its launch has a response.
    pub(super) async fn settle_launch(&mut self, code: Option<i32>) {
        if let Some(launching) = self.launching.take_if(|launching| launching.waiter.is_none() && code.is_some()) {
            return self.outbox.respond(&launching.ticket, Ok(json!({})));
        }
        let failure = match code {
            Some(code) => failure!(
                "the command exited with status {code} before it made a session. See its output for why. It must run \
                 its program with Stillframe, as `python -m stillframe` does if that Python has the `stillframe` package."
            ),
            None => failure!("the terminal was closed, or did not run the command."),
        };
        self.fail_launch(failure).await;
    }

    /// Does nothing unless a launch is under way.
    pub(super) async fn fail_launch(&mut self, failure: Failure) {
        let Some(Launching { ticket, waiter, .. }) = self.launching.take() else { return };
        waiter.inspect(JoinHandle::abort);
        self.expects_end = true;
        if let Some(program) = &self.program {
            program.end(async { false }).await;
        }
        self.outbox.refuse(&ticket, failure);
    }
}
