//! The tools that run a program, or steer one.

use std::sync::Arc;

use rmcp::{handler::server::wrapper::Parameters, tool, tool_router};
use serde_json::{Value, json};
use stillframe_client::proto::{Motion, Session};
use stillframe_dap::driver::{Catch, Move, Subject, recording_each_test};
use tokio::time::{Instant, timeout_at};

use crate::{
    arguments::{self, Exceptions, How, Surroundings},
    debuggee::Debuggee,
    questions::summary,
    reply::{BRIEF, Result, WHOLE, reply},
    server::{Server, connect},
};

const MOST_OTHER_SESSIONS: usize = 10;

#[tool_router(router = controls, vis = "pub")]
impl Server {
    /// Runs a command to its end and records it, so that the other tools can ask about it. It gives the session, how
    /// the program ended and the end of its output. Under pytest, each test that fails is a session of its own, in
    /// `other_sessions`. The program has no input, runs several times slower than usual, and is ended after `seconds`.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn record(&self, Parameters(asked): Parameters<arguments::Record>) -> Result {
        let (client, deadline) = (connect().await?, Instant::now() + asked.patience.duration());
        let subject = launch(recording_each_test(asked.command), asked.surroundings, true);
        self.turn_to(None);
        let debuggee = Debuggee::open(subject, false, deadline).await?;
        let outcome = timeout_at(deadline, debuggee.run_to_end()).await;
        let (state, output) = (debuggee.driver.state(), debuggee.transcript.output.take());
        debuggee.driver.leave().await;
        let is_late = outcome.ok().transpose()?.is_none();

        let (sessions, own_id) = (client.sessions().await?, state.session.unwrap_or_default());
        let is_made = |it: &Session| !own_id.is_empty() && (it.id == own_id || it.parent == own_id);
        // pytest's plugin keeps no session of its own, but a child of that for each test that fails.
        let (own, others): (Vec<_>, Vec<_>) =
            sessions.into_iter().rev().filter(is_made).partition(|it| it.id == own_id);
        let session = own.first().or(others.first());
        let (end, hint) = match (session, state.exit_code) {
            _ if is_late => ("timed_out", "It was ended. `stack` shows where it was, and `seconds` gives it longer."),
            (None, Some(0)) => ("succeeded", "No recording is kept of tests that pass. `debug` can stop in one."),
            (None, _) => ("failed", "It has left no recording. Its output may say why."),
            (Some(_), Some(0)) => ("succeeded", "Ask `output`, `calls` or `trace` about it."),
            (Some(_), _) => ("failed", "`failure` gives the frames and their variables."),
        };
        self.turn_to(session.map(|session| session.id.clone()));
        let answer = json!({
            "session": session.map(|session| &session.id),
            "end": end,
            "cause": session.map(|session| &session.cause).filter(|cause| !cause.is_empty()),
            "exit_code": state.exit_code,
            "output": output,
            "other_sessions": Value::from_iter(others.iter().take(MOST_OTHER_SESSIONS).map(summary)),
            "hint": hint,
        });
        reply(None, answer, BRIEF)
    }

    /// Starts live debugging: launches a command, attaches to a session, or opens a recording. It waits for the first
    /// stop, and gives its place, source, variables and output. One program is debugged at a time, so this does `quit`
    /// first.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn debug(&self, Parameters(asked): Parameters<arguments::Debug>) -> Result {
        let subject = match (asked.command, asked.session, asked.file) {
            (Some(command), None, None) => launch(command, asked.surroundings, asked.record.unwrap_or(true)),
            (None, None, Some(file)) => Subject::File(file),
            (None, session, None) => Subject::Session(Some(self.session(session).await?.key().into())),
            _ => return Err("give only one of `command`, `session` and `file`.".into()),
        };
        self.leave().await;
        self.turn_to(None);
        let deadline = Instant::now() + asked.patience.duration();
        let debuggee = Arc::new(Debuggee::open(subject, !asked.libraries, deadline).await?);
        if asked.breakpoints.is_empty() {
            debuggee.driver.pause().await?;
        }
        debuggee.add(asked.breakpoints).await?;
        debuggee.driver.release().await?;
        self.adopt(debuggee.clone());
        self.await_stop(&debuggee, deadline).await
    }

    /// Adds and removes the breakpoints of the program that `debug` has started, and lists them. They stop it in both
    /// directions.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    async fn breakpoints(&self, Parameters(asked): Parameters<arguments::Breakpoints>) -> Result {
        let debuggee = self.debuggee()?;
        let known = debuggee.driver.breakpoints().await;
        if let Some(number) = asked.remove.iter().find(|number| known.iter().all(|it| it.number != **number)) {
            return Err(format!("there is no breakpoint {number}. With no arguments, this tool lists them.").into());
        }
        debuggee.add(asked.add).await?;
        debuggee.driver.remove(|breakpoint| asked.remove.contains(&breakpoint.number)).await?;
        if let Some(exceptions) = asked.exceptions {
            debuggee.driver.catch(exceptions.into()).await?;
        }
        reply(None, json!({ "breakpoints": debuggee.list_breakpoints().await }), BRIEF)
    }

    /// Continues or steps the program that `debug` has started, forwards or backwards. It waits for the next stop, and
    /// gives its place, source, variables and new output, or says that the program is still running.
    #[tool(name = "move", annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn go(&self, Parameters(asked): Parameters<arguments::Move>) -> Result {
        let (debuggee, deadline) = (self.debuggee()?, Instant::now() + asked.patience.duration());
        let direction = if asked.backwards { Move::Backwards } else { Move::Forwards };
        let how = match (asked.how, asked.at) {
            (How::Goto, Some(at)) => Some(Move::To(at)),
            (How::Goto, None) | (_, Some(_)) => return Err("`goto` needs `at`, and no other move takes it.".into()),
            (How::Pause, _) => debuggee.driver.pause().await.map(|()| None)?,
            // A stop that came after the last reply must not be passed unseen.
            (How::Continue, _) if !asked.backwards && !debuggee.is_at_known_stop() => None,
            (How::Continue, _) => Some(direction(Motion::Continue)),
            (How::Next, _) => Some(direction(Motion::Next)),
            (How::Step, _) => Some(direction(Motion::StepIn)),
            (How::Finish, _) => Some(direction(Motion::StepOut)),
            (How::Present, _) => Some(Move::Present),
        };
        if let Some(how) = how {
            timeout_at(deadline, debuggee.driver.go(how, None)).await.ok().transpose()?;
        }
        self.await_stop(&debuggee, deadline).await
    }

    /// Evaluates an expression at the stop that `debug` is at, and lists the first parts of its value. A live program
    /// runs it, so it can call functions and assign. In the past it only reads.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn evaluate(&self, Parameters(asked): Parameters<arguments::Evaluate>) -> Result {
        reply(None, self.debuggee()?.evaluate(&asked.expression, asked.frame).await?, WHOLE)
    }

    /// Ends live debugging. A launched program is ended, and an attached one runs on. The recording stays, for
    /// questions.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = false))]
    async fn quit(&self, _: Parameters<arguments::Nothing>) -> Result {
        reply(None, json!({ "was_debugging": self.leave().await }), BRIEF)
    }
}

impl Server {
    async fn await_stop(&self, debuggee: &Debuggee, deadline: Instant) -> Result {
        _ = timeout_at(deadline, debuggee.driver.halt()).await;
        let session = debuggee.driver.state().session;
        self.turn_to(session.clone());
        reply(session.as_deref(), debuggee.report().await?, BRIEF)
    }
}

fn launch(command: Vec<String>, Surroundings { cwd, env }: Surroundings, is_recorded: bool) -> Subject {
    Subject::Launch { command, folder: cwd.unwrap_or_else(|| ".".into()), variables: env, is_recorded }
}

impl From<Exceptions> for Catch {
    fn from(exceptions: Exceptions) -> Self {
        match exceptions {
            Exceptions::None => Self::None,
            Exceptions::Uncaught => Self::Uncaught,
            Exceptions::Escaping => Self::Escaping,
            Exceptions::Raised => Self::Raised,
        }
    }
}
