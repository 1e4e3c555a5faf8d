//! The commands that ask about the recording. They are the shell's, asked from the prompt's position and frame.

use clap::{Parser, error::ErrorKind};
use stillframe_client::{
    Client, Session,
    proto::{ListCallsRequest, Position},
};
use stillframe_dap::driver::{Frame, Stop};

use super::{Prompt, Result, refusal, words};
use crate::{
    arguments::{Calls, Question, SessionCommand},
    commands::{
        history::history,
        questions::{Asker, ask},
    },
    view::View,
};

#[derive(Parser)]
#[command(no_binary_name = true, bin_name = "")]
struct Asked {
    #[command(subcommand)]
    command: SessionCommand,
}

impl Prompt {
    pub(super) async fn ask(&self, name: &str, rest: &str) -> Result {
        let (stop, session) = (self.driver.stop()?, self.session().await?);
        let mut command = parse(self.arguments(name, rest)?)?;
        let frame = self.frame().ok().and_then(|frame| frame.frame);
        let mut frame_meant = None;
        match &mut command {
            SessionCommand::History { standpoint, .. }
            | SessionCommand::Ask(Question::FindOrigin { standpoint, .. })
                if standpoint.at.position.is_none() =>
            {
                (standpoint.at.position, frame_meant) = (Some(position(&session, &stop).await?), frame);
            }
            // At the end, the whole program says more than its last call does.
            SessionCommand::Ask(Question::Calls(Calls { procedure: None, frame: top @ None, at, .. }))
                if at.position.is_none() && !stop.is_the_end() =>
            {
                *top = frame;
            }
            _ => {}
        }
        let answer = match command {
            SessionCommand::History { expression, part, standpoint } => {
                let view = View::new(&session, standpoint.at).seen_from(standpoint.origin).await?;
                history(view.in_frame(frame_meant), &expression, part.extent()).await?
            }
            SessionCommand::Ask(Question::FindOrigin { expression, frame, standpoint }) => {
                let question = Question::FindOrigin { expression, frame: frame.or(frame_meant), standpoint };
                ask(&session, Asker::Prompt, question).await?
            }
            SessionCommand::Ask(question) => ask(&session, Asker::Prompt, question).await?,
            _ => return Err(refusal(format!("`{name}` is no question."))),
        };
        Ok(answer.print(false).map(drop)?)
    }

    /// The names of what the frame's call was given.
    pub(super) async fn parameters(&self) -> Result<Vec<String>> {
        let unknown = || refusal("only the record of a call tells its arguments apart. `locals` includes them.");
        let frame = self.frame()?.frame.filter(|_| self.driver.stop().is_ok_and(|stop| stop.is_recorded));
        let request = ListCallsRequest { frame: frame.ok_or_else(unknown)?.0, levels: Some(0), ..Default::default() };
        let calls = self.session().await?.call(request).await?.calls;
        let call = calls.into_iter().find(|call| !call.began_earlier).ok_or_else(unknown)?;
        if call.more_arguments > 0 {
            return Err(refusal("the call has too many arguments to tell them apart. `locals` includes them."));
        }
        Ok(call.arguments.into_iter().map(|argument| argument.name).collect())
    }

    async fn session(&self) -> Result<Session> {
        Ok(Client::connect().await?.session(self.driver.state().session.unwrap_or_default()))
    }

    /// What a shell would be given. A file or a line that is left out is the frame's.
    fn arguments(&self, name: &str, rest: &str) -> Result<Vec<String>> {
        let rest = format!(" {rest}");
        let (subject, options) = words::split_once(&rest, &[" --"]);
        let file = || self.frame().ok().and_then(Frame::file).ok_or_else(|| refusal("no file is in view. Name one."));
        let mut arguments = vec![name.to_owned()];
        for option in words::split(options.unwrap_or_default(), " --") {
            arguments.push(match option.split_once([' ', '=']) {
                Some((name, value)) => format!("--{name}={}", words::unquoted(value.trim())),
                None => format!("--{option}"),
            });
        }
        let operands = match (name, subject) {
            ("trace", _) => {
                let subject = format!(" {subject}");
                let (subject, condition) = words::split_once(&subject, &[" if "]);
                arguments.extend(condition.map(|condition| format!("--if={condition}")));
                let (first, others) = subject.split_once(' ').unwrap_or((subject, ""));
                let (line, expressions) = match first.rsplit_once(':') {
                    Some((_, line)) if line.parse::<u32>().is_ok() => (first.into(), others),
                    None if first.parse::<u32>().is_ok() => (format!("{}:{first}", file()?), others),
                    _ => (format!("{}:{}", file()?, self.frame()?.line), subject),
                };
                [line].into_iter().chain(words::expressions(expressions).into_iter().map(Into::into)).collect()
            }
            ("lines", "") => vec![file()?.into()],
            (_, "") => Vec::new(),
            (_, subject) => vec![subject.into()],
        };
        Ok([arguments, vec!["--".into()], operands].concat())
    }
}

fn parse(arguments: Vec<String>) -> Result<SessionCommand> {
    let name = arguments.first().cloned().unwrap_or_default();
    let mistake = match Asked::try_parse_from(arguments) {
        Ok(asked) => return Ok(asked.command),
        Err(mistake) if mistake.kind() == ErrorKind::MissingRequiredArgument => "something is missing".into(),
        Err(mistake) if mistake.kind() == ErrorKind::DisplayHelp => "there is no such option".into(),
        Err(mistake) => mistake.to_string().lines().next().unwrap_or_default().replace("error: ", ""),
    };
    Err(refusal(format!("{mistake}. `help {name}` says what it takes.")))
}

/// With none, a question would start from where the program failed.
async fn position(session: &Session, stop: &Stop) -> Result<Position> {
    match stop.at {
        Some(at) => Ok(at.into()),
        None => Ok(session.describe().await?.revision.into()),
    }
}
