//! `failure`, `trace`, `calls`, `origin`, `lines` and `output`.

use serde_json::json;
use stillframe_client::{
    Error, Session,
    proto::{FindOriginRequest, ListCallsRequest, ListOutputRequest, TraceLineRequest},
    questions::{self, Detail, Operand, Rest, source_named},
};

use crate::{
    answer::Answer,
    arguments::{Calls, Part, Question, Trace},
    failure::Failure,
    line::{Line, Tone},
    show,
    view::View,
    words::quoted,
};

/// Where the person types, which decides how to write what they could ask next.
#[derive(Clone, Copy)]
pub enum Asker<'a> {
    /// With what `--session` gave.
    Shell(Option<&'a str>),
    Prompt,
}

pub async fn ask(session: &Session, asker: Asker<'_>, question: Question) -> Result<Answer, Failure> {
    Ok(match question {
        Question::Failure => failure(session, asker).await?,
        Question::Trace(asked) => trace(session, asked).await?,
        Question::Calls(asked) => calls(session, asked).await?,
        Question::FindOrigin { expression, frame, standpoint } => {
            let view = View::new(session, standpoint.at).seen_from(standpoint.origin).await?.in_frame(frame);
            let request = FindOriginRequest { place: Some(view.place(&expression)), at: view.at, ..Default::default() };
            origin(session, asker, request).await?
        }
        Question::Lines { file } => {
            let counts = questions::lines(session, source_named(session, &file).await?).await?;
            let source = session.source(|path| path == counts.file).await?.unwrap_or_default();
            Answer::new(show::lines(&counts, &source.text), json!(counts))
        }
        Question::Output { at, part } => {
            let request = ListOutputRequest { at: at.position, ..Default::default() };
            let output = questions::output(session, request, part.extent()).await?;
            Answer::new(show::output(&output).into_iter().chain(more(&output.rest)), json!(output))
        }
    })
}

async fn failure(session: &Session, asker: Asker<'_>) -> Result<Answer, Error> {
    let failure = questions::failure(session, Detail::default()).await?;
    let (mut lines, stack) = (show::failure(&failure), &failure.stack);
    if let Some(at) = failure.at.filter(|_| !stack.frames.is_empty()) {
        let [origin, frames] = match asker {
            Asker::Shell(key) => [command("origin EXPR", key), command(&format!("stack --at {at}"), key)],
            Asker::Prompt => [format!("origin EXPR --at {at}"), format!("goto {at}` and then `where")],
        };
        let hint = |command, does| Line::of(Tone::Faint, format!("`{command}` {does}."));
        lines.extend([Line::default(), hint(origin, "says where a value in the top frame came from")]);
        lines.extend((stack.frames_left_out > 0).then(|| hint(frames, "lists every frame")));
    }
    Ok(Answer::new(lines, json!(failure)))
}

async fn trace(session: &Session, asked: Trace) -> Result<Answer, Error> {
    let Trace { line: (file, line), expressions, condition, backwards, at, part } = asked;
    let (file, condition, at) = (source_named(session, &file).await?, condition.unwrap_or_default(), at.position);
    let request = TraceLineRequest { file, line, expressions, condition, backwards, at, ..Default::default() };
    let trace = questions::trace(session, request, part.extent()).await?;
    let answer = Answer::new(show::trace(&trace).into_iter().chain(more(&trace.rest)), json!(trace));
    Ok(answer.positive_if(has_any(&trace.hits, part)))
}

async fn calls(session: &Session, Calls { procedure, frame, depth, at, part }: Calls) -> Result<Answer, Error> {
    let (procedure, frame) = (procedure.unwrap_or_default(), frame.unwrap_or_default().0);
    let request = ListCallsRequest { procedure, frame, levels: depth, at: at.position, ..Default::default() };
    let calls = questions::calls(session, request, part.extent()).await?;
    let answer = Answer::new(show::calls(&calls).into_iter().chain(more(&calls.rest)), json!(calls));
    Ok(answer.positive_if(has_any(&calls.calls, part)))
}

async fn origin(session: &Session, asker: Asker<'_>, request: FindOriginRequest) -> Result<Answer, Error> {
    let origin = questions::origin(session, request).await?;
    let go_on = |Operand { spot, expression, .. }: &Operand| {
        let frame = spot.statement.frame.map(|frame| format!(" --frame {frame}")).unwrap_or_default();
        match asker {
            Asker::Shell(key) => command(&format!("origin {} --at {}{frame}", quoted(expression), spot.at), key),
            Asker::Prompt => format!("origin {expression} --at {}{frame}", spot.at),
        }
    };
    Ok(Answer::new(show::origin(&origin, go_on), json!(origin)))
}

/// The last part of a list may be empty, though the list is not.
fn has_any<T>(items: &[T], part: Part) -> bool {
    !items.is_empty() || part.start.is_some()
}

fn more(rest: &Rest) -> Option<Line> {
    rest.next.map(|next| Line::of(Tone::Faint, format!("There may be more. Add `--start {next}`, or raise --limit.")))
}

fn command(arguments: &str, key: Option<&str>) -> String {
    let session = key.map(|key| format!(" --session={}", quoted(key))).unwrap_or_default();
    format!("stillframe {arguments}{session}")
}
