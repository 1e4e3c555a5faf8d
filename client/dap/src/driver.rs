//! The editor's side of the protocol, for the debuggers that are no editor: `stillframe debug` and `stillframe mcp`.
//!
//! The adapter runs as a child. So it ends a launched program even if the process that drives it is killed.

mod breakpoints;
mod inspection;
mod python;
mod state;
mod wire;

use std::{
    collections::BTreeMap,
    io,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use stillframe_client::{
    proto::{Channel, Motion},
    questions::At,
};
use tokio::{sync::Mutex, time::timeout};

use self::{breakpoints::Breakpoints, wire::Wire};
pub use self::{
    breakpoints::{Breakpoint, Catch, Site},
    inspection::{Frame, Thread, Variable},
    python::recording_each_test,
    state::{Phase, State, Stop},
};
use crate::failure::{Result, failure};

/// How long a command has to exit, and so to write its last output, once its session has ended.
const LAST_WORDS: Duration = Duration::from_secs(3);

/// One program that is being debugged.
pub struct Driver {
    wire: Wire,
    breakpoints: Mutex<Breakpoints>,
    /// Where a relative path starts.
    folder: PathBuf,
    /// A command was launched, and its session has yet to end.
    awaits_exit: AtomicBool,
}

/// What to debug.
pub enum Subject {
    /// A command. One that plainly runs Python is given the debugger.
    Launch { command: Vec<String>, folder: PathBuf, variables: BTreeMap<String, String>, is_recorded: bool },
    /// A session, or else the newest.
    Session(Option<String>),
    /// A recording or an export.
    File(PathBuf),
}

/// Where a program's text goes, and the adapter's.
pub trait Console: Send + Sync + 'static {
    fn write(&self, channel: Channel, text: &str);

    /// Without one, a launched program has no input, and its output comes to `write`.
    fn terminal(&self) -> Option<&dyn Terminal> {
        None
    }
}

pub trait Terminal {
    /// Starts the command, and does not wait for it.
    fn run(&self, command: TerminalCommand) -> io::Result<()>;
}

#[derive(Deserialize)]
pub struct TerminalCommand {
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// None removes a variable.
    pub env: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Copy)]
pub enum Move {
    Forwards(Motion),
    Backwards(Motion),
    To(At),
    /// To the live program, or else to the end of the recording.
    Present,
}

impl Driver {
    /// Starts an adapter, which has nothing to debug yet.
    pub fn new(console: impl Console) -> Result<Self> {
        let wire = Wire::open(console).map_err(|why| failure!("cannot start the debug adapter: {why}"))?;
        Ok(Self { wire, breakpoints: Mutex::default(), folder: ".".into(), awaits_exit: false.into() })
    }

    /// Launches or attaches. A program that waits for a debugger goes on waiting until [`Self::release`].
    pub async fn open(&mut self, subject: Subject, just_my_code: bool) -> Result<()> {
        let has_terminal = self.wire.has_terminal;
        let editor = json!({ "clientID": "stillframe", "supportsRunInTerminalRequest": has_terminal });
        self.tell("initialize", editor).await?;
        // A test runner catches every failure.
        let runs_tests =
            matches!(&subject, Subject::Launch { command, .. } if python::start_of_pytest(command).is_some());
        let (request, mut arguments) = match subject {
            Subject::Session(session) => ("attach", json!({ "session": session })),
            Subject::File(file) => ("attach", json!({ "file": file.to_string_lossy() })),
            Subject::Launch { command, folder, variables, is_recorded } => {
                let command = python::with_debugger(command, &folder, variables.get("PATH").map(Into::into));
                let console = if has_terminal { "integratedTerminal" } else { "internalConsole" };
                (self.folder, self.awaits_exit) = (folder, true.into());
                let cwd = self.folder.to_string_lossy();
                let launch = json!({
                    "command": command, "cwd": cwd, "env": variables, "record": is_recorded, "console": console
                });
                ("launch", launch)
            }
        };
        arguments["justMyCode"] = just_my_code.into();
        (arguments["reportPosition"], arguments["stopAtEnd"]) = (true.into(), true.into());
        self.tell(request, arguments).await?;
        // The adapter takes requests in order, so by this one's answer it has told of a stop that it found.
        self.catch(if runs_tests { Catch::Escaping } else { Catch::Uncaught }).await
    }

    /// Lets a program start.
    pub async fn release(&self) -> Result<()> {
        self.tell("configurationDone", json!({})).await
    }

    /// Stops a running program, or a search of its past. One that has yet to start stops at its first statement.
    pub async fn pause(&self) -> Result<()> {
        if !matches!(self.state().phase, Phase::Running) {
            return Ok(());
        }
        self.tell("pause", json!({ "threadId": 1 })).await
    }

    /// Sets off. [`Self::halt`] then waits for the next stop.
    pub async fn go(&self, how: Move, thread: Option<u32>) -> Result<()> {
        let stop = self.stop()?;
        let thread = json!({ "threadId": thread.unwrap_or(stop.thread) });
        let (request, arguments) = match how {
            Move::Forwards(_) if stop.is_the_end() => {
                return Err(failure!("the program has ended here. Go back, ask about it, or launch it again."));
            }
            Move::Forwards(Motion::Next) => ("next", thread),
            Move::Forwards(Motion::StepIn) => ("stepIn", thread),
            Move::Forwards(Motion::StepOut) => ("stepOut", thread),
            Move::Forwards(_) => ("continue", thread),
            Move::Backwards(Motion::Next) => ("stepBack", thread),
            Move::Backwards(Motion::StepIn) => ("stillframe/stepBackIn", thread),
            Move::Backwards(Motion::StepOut) => ("stillframe/stepBackOut", thread),
            Move::Backwards(_) => ("reverseContinue", thread),
            Move::To(at) => ("stillframe/goto", json!({ "at": at })),
            Move::Present => ("stillframe/present", json!({})),
        };
        if !(matches!(how, Move::Backwards(_)) && stop.is_the_end()) {
            return self.wire.set_off(request, arguments).await;
        }
        // The exception that ended the program lies just before its end, and going back to it would look like no move.
        let end = self.top(stop.thread).await?;
        self.wire.set_off(request, arguments.clone()).await?;
        match self.halt().await.phase {
            Phase::Stopped(stop) if stop.reason == "exception" && self.top(stop.thread).await? == end => {
                self.wire.set_off(request, arguments).await
            }
            _ => Ok(()),
        }
    }

    /// Waits until the program has stopped or debugging is over.
    pub async fn halt(&self) -> State {
        let state = self.wire.wait_for(|state| !matches!(state.phase, Phase::Running)).await;
        let has_ended = matches!(state.phase, Phase::Stopped(Stop { has_ended: true, .. }));
        if has_ended && self.awaits_exit.swap(false, Ordering::Relaxed) {
            _ = timeout(LAST_WORDS, self.await_exit()).await;
        }
        self.state()
    }

    /// Waits for a launched command, which may go on after its program's session has ended.
    pub async fn await_exit(&self) {
        self.wire.wait_for(|state| state.has_exited || matches!(state.phase, Phase::Over)).await;
    }

    pub fn state(&self) -> State {
        self.wire.state().clone()
    }

    /// Fails unless the program is stopped.
    pub fn stop(&self) -> Result<Stop> {
        match &self.wire.state().phase {
            Phase::Stopped(stop) => Ok(stop.clone()),
            Phase::Running => Err(failure!("the program is running. Pause it, or wait until it stops.")),
            Phase::Over => Err(failure!("the program has gone, and left no recording here. Launch it again.")),
        }
    }

    /// Ends a launched program with all its processes, and lets an attached one run on.
    pub async fn leave(&self) {
        // An adapter that has gone has seen to that.
        _ = self.tell("disconnect", json!({})).await;
    }

    /// Dropping the future cancels the request.
    async fn ask<T: for<'de> Deserialize<'de>>(&self, request: &str, arguments: Value) -> Result<T> {
        let body = self.wire.ask(request, arguments).await?;
        serde_json::from_value(body).map_err(|why| failure!("the adapter's answer to `{request}` is malformed: {why}"))
    }

    async fn tell(&self, request: &str, arguments: Value) -> Result<()> {
        self.ask::<IgnoredAny>(request, arguments).await.map(drop)
    }
}
