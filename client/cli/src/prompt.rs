//! `debug`: a debugger at a prompt.

mod breakpoints;
mod completion;
mod input;
mod looking;
mod moving;
mod questions;
mod screen;
#[cfg(unix)]
mod tty;
mod verbs;
mod words;

use std::{path::Path, process::ExitCode, sync::Arc};

use stillframe_dap::driver::{Breakpoint, Driver, Frame, Phase, Site, Subject};
use tokio::signal::ctrl_c;

use self::{completion::Completer, input::Input, screen::Screen, verbs::Verb};
use crate::{arguments::Debug, failure::Failure, signals, terminal};

type Result<T = (), E = Failure> = std::result::Result<T, E>;

const RECORDING_EXTENSION: &str = "stillframe";

/// One program, and where in it the person is looking.
struct Prompt {
    driver: Arc<Driver>,
    screen: Screen,
    is_launch: bool,
    sight: Sight,
}

/// It lasts for one stop.
#[derive(Default)]
struct Sight {
    stop: u64,
    thread: u32,
    /// Top first.
    frames: Vec<Frame>,
    selected: usize,
    /// The file of the last `list` unless it is the frame's, and the line that it would go on from.
    listed: Option<(Option<String>, u32)>,
}

enum Parting {
    Quit,
    Restart,
}

pub async fn debug(session: Option<&str>, arguments: Debug, json: bool) -> Result<ExitCode> {
    if json || (session.is_some() && !arguments.command.is_empty()) {
        let mistake =
            if json { "`debug` prints no JSON. `mcp` does." } else { "give a command or --session, not both." };
        return Err(Failure::Usage(mistake.into()));
    }
    let (mut input, mut dismissal) = (Input::new()?, Box::pin(signals::dismissal()?));
    let mut breakpoints = Vec::new();
    loop {
        let mut prompt = tokio::select! {
            prompt = Prompt::open(subject(session, &arguments), arguments.just_my_code) => prompt?,
            () = &mut dismissal => return Ok(ExitCode::FAILURE),
        };
        let parting = tokio::select! {
            parting = prompt.converse(&mut input, breakpoints) => parting,
            () = &mut dismissal => Ok(Parting::Quit),
        };
        breakpoints = prompt.driver.breakpoints().await;
        prompt.driver.leave().await;
        prompt.screen.catch_up();
        if let Parting::Quit = parting? {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

fn subject(session: Option<&str>, arguments: &Debug) -> Subject {
    match arguments.command.as_slice() {
        [] => Subject::Session(session.map(Into::into)),
        [file] if Path::new(file).extension().is_some_and(|it| it == RECORDING_EXTENSION) => Subject::File(file.into()),
        command => Subject::Launch {
            command: command.into(),
            folder: ".".into(),
            variables: Default::default(),
            is_recorded: !arguments.no_record,
        },
    }
}

impl Prompt {
    async fn open(subject: Subject, just_my_code: bool) -> Result<Self> {
        let is_launch = matches!(subject, Subject::Launch { .. });
        let screen = Screen::new(is_launch)?;
        let mut driver = Driver::new(screen.clone())?;
        let opened = tokio::select! {
            opened = screen.lend(driver.open(subject, just_my_code)) => opened.map_err(Failure::from),
            _ = ctrl_c() => Err(refusal(
                "interrupted before there was a session. A command must run its program with Stillframe, as \
                 `python -m stillframe` does."
            )),
        };
        if opened.is_err() {
            driver.leave().await;
            screen.catch_up();
        }
        opened.map(|()| Self { driver: Arc::new(driver), screen, is_launch, sight: Sight::default() })
    }

    /// `breakpoints` are those of the run before.
    async fn converse(&mut self, input: &mut Input, breakpoints: Vec<Breakpoint>) -> Result<Parting> {
        for Breakpoint { site, condition, is_temporary, .. } in breakpoints {
            if !matches!(site, Site::Value { .. }) {
                report(self.add_breakpoint(site, condition, is_temporary).await);
            }
        }
        report(self.begin().await);
        let mut repeated = None;
        loop {
            self.screen.catch_up();
            input.type_ahead(&self.screen.take_back_keys());
            let completer = Completer::new(self.driver.clone(), self.frame().ok().cloned());
            let Some(line) = input.read(self.label(), completer).await? else { return Ok(Parting::Quit) };
            let Some(line) = Some(line).filter(|line| !line.trim().is_empty()).or(repeated.take()) else { continue };
            let (verb, rest) = verbs::parse(&line);
            repeated = verb.repetition(&line);
            match verb {
                Verb::Quit => return Ok(Parting::Quit),
                Verb::Restart if self.is_launch => return Ok(Parting::Restart),
                verb => report(self.obey(verb, rest).await),
            }
        }
    }

    async fn obey(&mut self, verb: Verb, rest: &str) -> Result {
        // Another debugger may have moved the program.
        if self.driver.stop().is_ok_and(|stop| stop.number != self.sight.stop) {
            self.show_stop().await?;
        }
        if verb.needs_past() && self.driver.stop().is_ok_and(|stop| !stop.is_recorded) {
            let cure = if self.is_launch { "Launch it without --no-record." } else { "Run it with --record." };
            return Err(refusal(format!("this program is not recorded, so it has no past. {cure}")));
        }
        match verb {
            Verb::Move(how) => self.go(how, rest).await,
            Verb::Goto => self.goto(rest).await,
            Verb::Until => self.until(rest).await,
            verb => tokio::select! {
                outcome = self.answer(verb, rest) => outcome,
                _ = ctrl_c() => Ok(terminal::print(["", "Cancelled."])?),
            },
        }
    }

    /// The commands that leave the program where it is.
    async fn answer(&mut self, verb: Verb, rest: &str) -> Result {
        match verb {
            Verb::Break { is_temporary } => self.set_breakpoint(rest, is_temporary).await,
            Verb::Watch => self.watch(rest).await,
            Verb::Delete => self.delete(rest).await,
            Verb::Catch => self.catch(rest).await,
            Verb::Print => self.print(rest).await,
            Verb::Expand => self.expand(rest).await,
            Verb::Other => self.print(rest).await.map_err(|failure| verbs::not_a_command(rest, failure)),
            Verb::List => self.list(rest).await,
            Verb::Where => self.backtrace(rest),
            Verb::Up => self.select(self.sight.selected.saturating_add(words::count(rest)? as usize)).await,
            Verb::Down => self.select(self.sight.selected.saturating_sub(words::count(rest)? as usize)).await,
            Verb::Frame => self.choose_frame(rest).await,
            Verb::Arguments => self.show_arguments().await,
            Verb::Locals => self.locals().await,
            Verb::Globals => self.globals().await,
            Verb::Threads => self.threads(rest).await,
            Verb::Question(name) => self.ask(name, rest).await,
            Verb::Help => Ok(terminal::print(verbs::help(rest)?)?),
            Verb::Restart => Err(refusal("this program was not launched here, so it cannot be launched again.")),
            Verb::Move(_) | Verb::Goto | Verb::Until | Verb::Quit => Ok(()),
        }
    }

    /// What the prompt says after the debugger's name.
    fn label(&self) -> Option<String> {
        match self.driver.state().phase {
            Phase::Stopped(stop) if stop.is_past => Some(format!("past {}", stop.at.unwrap_or_default())),
            Phase::Stopped(stop) => stop.has_ended.then(|| "ended".into()),
            Phase::Running => Some("running".into()),
            Phase::Over => Some("ended".into()),
        }
    }

    /// The selected one.
    fn frame(&self) -> Result<&Frame> {
        self.driver.stop()?;
        self.sight.frames.get(self.sight.selected).ok_or_else(|| refusal("this thread has no frames."))
    }
}

fn report(outcome: Result) {
    if let Err(failure) = outcome {
        format!("error: {failure}").lines().for_each(terminal::note);
    }
}

fn refusal(sentence: impl Into<String>) -> Failure {
    Failure::Other(sentence.into())
}
