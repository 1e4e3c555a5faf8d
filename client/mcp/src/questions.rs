//! The tools that only read.

use rmcp::{handler::server::wrapper::Parameters, tool, tool_router};
use serde_json::{Value, json};
use stillframe_client::{
    Literal, Session,
    proto::{
        self, FindOriginRequest, GetFailureRequest, GetValueRequest, ListCallsRequest, ListFramesRequest,
        ListWritesRequest, LocateRequest, Page, Place, Position, TraceLineRequest,
    },
    questions::{self, At, Detail, source_named},
};

use crate::{
    arguments::{self, Subject, When, bounded},
    output,
    reply::{BRIEF, Result, WHOLE, reply},
    server::{Server, connect},
};

pub const DETAIL: Detail = Detail { frames: 8, variables: 15 };
const USUAL_LEVELS: u32 = 2;

#[tool_router(router = questions, vis = "pub")]
impl Server {
    /// Lists the sessions, newest first. Each is one run of a program, live or ended.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn sessions(&self, Parameters(asked): Parameters<arguments::Sessions>) -> Result {
        let sessions = connect().await?.sessions().await?;
        let listed = Value::from_iter(sessions.iter().take(asked.limit()).map(summary));
        reply(None, json!({ "sessions": listed, "more": sessions.len() > asked.limit() }), BRIEF)
    }

    /// Says how a recorded program ended: the exception, and the frames where it was raised, top first, with their
    /// variables. Start here, then give `origin` the value that looks wrong. `stack` lists more frames and variables.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn failure(&self, Parameters(asked): Parameters<arguments::Failure>) -> Result {
        let session = self.session(asked.which.session).await?;
        reply(Some(session.key()), questions::failure(&session, DETAIL).await?, BRIEF)
    }

    /// Answers "where did this value come from?". It follows a variable, field or item back through copies, arguments
    /// and results, newest first, to the statement that computed it. `operands` are what that statement read: to go on
    /// from one, call this again with its `expression`, `at` and `frame`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn origin(&self, Parameters(asked): Parameters<arguments::Value>) -> Result {
        let session = self.session(asked.which.session).await?;
        let (place, at) = self.find(&session, asked.subject, asked.when).await?;
        let request = FindOriginRequest { place, at, ..Default::default() };
        reply(Some(session.key()), questions::origin(&session, request).await?, BRIEF)
    }

    /// A print statement after the fact: the values of expressions just before each run of a line.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn trace(&self, Parameters(asked): Parameters<arguments::Trace>) -> Result {
        let arguments::Trace { file, line, expressions, condition, backwards, part, which } = asked;
        let (session, condition) = (self.session(which.session).await?, condition.unwrap_or_default());
        let file = source_named(&session, &file).await?;
        let request =
            TraceLineRequest { file, line: line.get(), expressions, condition, backwards, ..Default::default() };
        reply(Some(session.key()), questions::trace(&session, request, part.extent()).await?, BRIEF)
    }

    /// Lists the calls of one function with their arguments and results, oldest first. Without a function, it gives the
    /// tree of calls.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn calls(&self, Parameters(asked): Parameters<arguments::Calls>) -> Result {
        let arguments::Calls { procedure, frame, levels, part, which } = asked;
        let session = self.session(which.session).await?;
        let request = ListCallsRequest {
            levels: levels.or(procedure.is_none().then_some(USUAL_LEVELS)),
            procedure: procedure.unwrap_or_default(),
            frame: frame.unwrap_or_default().0,
            ..Default::default()
        };
        reply(Some(session.key()), questions::calls(&session, request, part.extent()).await?, BRIEF)
    }

    /// Lists every write to a variable, field or item, newest first, with the line that wrote. `at` and `frame` only
    /// say which one is meant, so later writes are listed too.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn history(&self, Parameters(asked): Parameters<arguments::History>) -> Result {
        let session = self.session(asked.which.session).await?;
        let (place, at) = self.find(&session, asked.subject, asked.when).await?;
        let request = ListWritesRequest { place, at, ..Default::default() };
        reply(Some(session.key()), questions::history(&session, request, asked.part.extent()).await?, BRIEF)
    }

    /// Says how often each line of a file ran, and which lines never did.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn lines(&self, Parameters(asked): Parameters<arguments::Lines>) -> Result {
        let session = self.session(asked.which.session).await?;
        let file = source_named(&session, &asked.file).await?;
        reply(Some(session.key()), questions::lines(&session, file).await?, BRIEF)
    }

    /// Lists what the program wrote, oldest first, each piece with the line and the position that wrote it. Give a
    /// wrong piece's `at` to `stack` or `origin`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn output(&self, Parameters(asked): Parameters<arguments::Output>) -> Result {
        let session = self.session(asked.which.session).await?;
        let output = match asked.rest {
            Some(rest) => output::read_on(&session, rest).await?,
            None => output::list(&session, asked.part.extent()).await?,
        };
        reply(Some(session.key()), output, BRIEF)
    }

    /// Shows the frames at a position, top first, with their source lines and variables.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn stack(&self, Parameters(asked): Parameters<arguments::Stack>) -> Result {
        let session = self.session(asked.which.session).await?;
        let (at, stack) = self.standpoint(&session, asked.when).await?;
        let (frames, variables) = (bounded(asked.frames, DETAIL.frames), bounded(asked.variables, DETAIL.variables));
        let mut answer = json!(questions::frames(&session.at(at), stack, Detail { frames, variables }).await?);
        answer["at"] = json!(At(at));
        reply(Some(session.key()), answer, BRIEF)
    }

    /// Gives the value of an expression at a position. It runs none of the program's code.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn get(&self, Parameters(asked): Parameters<arguments::Value>) -> Result {
        let session = self.session(asked.which.session).await?;
        let (place, at) = self.find(&session, asked.subject, asked.when).await?;
        let value = session.call(GetValueRequest { place, at, ..Default::default() }).await?.value.unwrap_or_default();
        reply(Some(session.key()), json!({ "value": Literal(&value).to_string(), "at": at.map(At) }), WHOLE)
    }
}

impl Server {
    async fn find(&self, session: &Session, subject: Subject, when: When) -> Result<(Option<Place>, Option<Position>)> {
        let (at, stack) = self.standpoint(session, when).await?;
        let top = ListFramesRequest { stack, page: Some(Page { start: 0, limit: 1 }), ..Default::default() };
        let frame = match subject.frame {
            Some(frame) => Some(frame.0),
            None => session.at(at).call(top).await?.frames.first().map(|frame| frame.id),
        };
        Ok((Some(frame.map(Place::frame).unwrap_or_default().expression(&subject.expression)), Some(at)))
    }

    /// A position, and the stack that is running there.
    async fn standpoint(&self, session: &Session, When { at }: When) -> Result<(Position, u64)> {
        let debugged = self.debuggee().ok().and_then(|debuggee| debuggee.position_in(session));
        let spot = match at.map(Some).or(debugged) {
            Some(at) => {
                let request = LocateRequest { at: at.map(Into::into), ..Default::default() };
                session.call(request).await.map(|found| found.spot)
            }
            None => session.call(GetFailureRequest::default()).await.map(|found| found.spot),
        };
        // A session that is not recorded has only its present. Any other fault shows at the next read.
        let spot = spot.ok().flatten().unwrap_or_default();
        match at.or(debugged.flatten()).map(Into::into).or(spot.position) {
            Some(at) => Ok((at, spot.stack)),
            None => Ok((session.describe().await?.revision.into(), spot.stack)),
        }
    }
}

/// The few keys of the command's JSON that tell one run from another.
pub fn summary(session: &proto::Session) -> Value {
    let known = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    json!({
        "id": session.id,
        "name": session.name,
        "program": known(&session.program),
        "state": session.state().as_str_name().trim_start_matches("SESSION_STATE_").to_lowercase(),
        "cause": known(&session.cause),
        "recorded": session.recorded,
        "parent": known(&session.parent),
    })
}
