//! References, stubs, watchers, contexts, plans and moves, message by message.

mod contexts;
mod moves;
mod plans;
mod references;
mod stubs;
mod watchers;

use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

use crate::support::{link_service_client::LinkServiceClient, *};

fn code(data: &str) -> Content {
    Content { kind: ContentKind::Code.into(), data: data.into(), ..Default::default() }
}

fn using(names: &[&str]) -> Content {
    Content { uses: names.iter().map(|name| name.to_string()).collect(), ..code("") }
}

fn body(name: &str, content: Content) -> Def {
    Def { content: Some(content), ..Def::sub(name) }
}

fn stub(name: &str) -> Def {
    body(name, Content { kind: ContentKind::Stub.into(), ..code("as written") })
}

fn set_content(symbol: impl Into<SymbolRef>, content: Content) -> SetContentRequest {
    SetContentRequest { symbol: Some(symbol.into()), content: Some(content), ..Default::default() }
}

fn deref(symbol: impl Into<SymbolRef>) -> GetContentRequest {
    GetContentRequest { of: Some(get_content_request::Of::Symbol(symbol.into())), ..Default::default() }
}

/// The version and the bytes of a content.
async fn read(session: &Session, request: GetContentRequest) -> Test<(u32, String)> {
    let reply = session.call(request).await?;
    Ok((reply.reference.unwrap_or_default().version, String::from_utf8(reply.content.unwrap_or_default().data)?))
}

struct Watch {
    id: u64,
    messages: Streaming<WatchResponse>,
}

impl Watch {
    async fn open(program: &Program, request: WatchRequest) -> Test<Self> {
        let request = WatchRequest { session: program.key().into(), ..request };
        let mut stub = LinkServiceClient::new(program.daemon.client().await.transport());
        let mut messages = stub.watch(request).await?.into_inner();
        Ok(Self { id: messages.message().await?.ok_or("no greeting")?.watcher, messages })
    }

    async fn of(program: &Program, symbols: &[&str]) -> Test<Self> {
        let symbols = symbols.iter().map(|path| (*path).into()).collect();
        Self::open(program, WatchRequest { symbols, ..Default::default() }).await
    }

    async fn next(&mut self) -> Test<WatchResponse> {
        Ok(self.messages.message().await?.ok_or("the stream ended")?)
    }

    /// All that it has been told so far. A change to a symbol made for the purpose marks the end.
    async fn heard(&mut self, program: &Program) -> Test<Vec<WatchResponse>> {
        let marker = program.define(Def::variable("marker")).await?.symbol;
        program.call(SubscribeRequest { watcher: self.id, add: vec![marker.into()], ..Default::default() }).await?;
        let end = program.undefine("marker").await?.revision;
        let mut heard = Vec::new();
        loop {
            match self.next().await? {
                last if last.revision == end => return Ok(heard),
                message => heard.extend(Some(message).filter(|it| it.revision != end - 1)),
            }
        }
    }

    /// Each relink so far, as `title v1 -> title v2`.
    async fn relinks(&mut self, program: &Program) -> Test<Vec<String>> {
        let side = |it: Option<Reference>| it.map_or("none".into(), |it| format!("{} v{}", it.address, it.version));
        let relinks = self.heard(program).await?.into_iter().flat_map(|message| message.relinks);
        Ok(relinks.map(|relink| format!("{} -> {}", side(relink.before), side(relink.after))).collect())
    }
}

struct Compiler {
    requests: mpsc::UnboundedSender<CompileRequest>,
    responses: Streaming<CompileResponse>,
}

impl Compiler {
    async fn connect(program: &Program) -> Result<Self, Error> {
        let (requests, stream) = mpsc::unbounded_channel();
        requests
            .send(CompileRequest {
                kind: Some(compile_request::Kind::Hello(CompilerHello { session: program.key().into() })),
            })
            .unwrap();
        let mut stub = LinkServiceClient::new(program.daemon.client().await.transport());
        let mut responses = stub.compile(UnboundedReceiverStream::new(stream)).await?.into_inner();
        responses.message().await?;
        Ok(Self { requests, responses })
    }

    async fn hear(&mut self) -> Test<compile_response::Kind> {
        Ok(self.responses.message().await?.and_then(|response| response.kind).ok_or("the stream ended")?)
    }

    async fn ticket(&mut self) -> Test<Ticket> {
        let compile_response::Kind::Ticket(ticket) = self.hear().await? else { panic!("no ticket") };
        Ok(ticket)
    }

    /// Returns the verdict, which must be the next message.
    async fn say(&mut self, compiled: Compiled) -> Test<Reason> {
        self.requests.send(CompileRequest { kind: Some(compile_request::Kind::Compiled(compiled)) })?;
        let compile_response::Kind::Verdict(verdict) = self.hear().await? else { panic!("no verdict") };
        Ok(verdict.reason())
    }

    async fn answer(&mut self, ticket: &Ticket, content: Content) -> Test<Reason> {
        self.say(Compiled { ticket: ticket.id, content: Some(content), ..Default::default() }).await
    }

    /// Answers the next ticket, which must be for this symbol.
    async fn compile(&mut self, path: &str) -> Test {
        let ticket = self.ticket().await?;
        assert_eq!((ticket.path.as_str(), self.answer(&ticket, code("compiled")).await?), (path, Reason::Unspecified));
        Ok(())
    }
}

/// Sends a request while the test goes on.
fn start<R>(session: &Session, request: R) -> tokio::task::JoinHandle<Result<R::Response, Error>>
where
    R: stillframe_client::SessionRpc<Response: Send> + Send + 'static,
{
    let session = session.clone();
    tokio::spawn(async move { session.call(request).await })
}

fn force(symbol: &str) -> ForceRequest {
    ForceRequest { symbol: Some(symbol.into()), ..Default::default() }
}

fn pushing(procedure: &str) -> PushFrameRequest {
    PushFrameRequest { frame: Some(push_frame_request::Frame::Call(Call::to(procedure))), ..Default::default() }
}
