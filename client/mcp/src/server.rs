//! Which tools a client is offered, and what they remember from one call to the next.

use std::{
    io::{self, Write},
    sync::Arc,
};

use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    handler::server::tool::{ToolCallContext, ToolRouter},
    model::{CallToolRequestParams, CallToolResponse, Implementation, ServerCapabilities, ServerConfig},
    service::RequestContext,
    tool_handler,
};
use stillframe_client::{
    Client, Session,
    proto::{ConfigureDebuggerRequest, Reason, home},
};

use crate::{
    debuggee::Debuggee,
    reply::{Refusal, Result},
};

/// Clones share everything.
#[derive(Clone)]
pub struct Server(Arc<Memory>);

struct Memory {
    topic: Mutex<Topic>,
    debuggee: Mutex<Option<Arc<Debuggee>>>,
}

/// What a question that names no session is about.
#[derive(Clone)]
enum Topic {
    Newest,
    Session(String),
    /// The last run has no session, and an answer about an earlier one would mislead.
    Nothing,
}

#[tool_handler(router = Self::offered().await)]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("stillframe", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("instructions.md"))
    }

    fn get_tool(&self, name: &str) -> Option<rmcp::model::Tool> {
        (Self::questions() + Self::controls()).get(name).cloned()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tools, cancellation) = (Self::offered().await, context.ct.clone());
        // Dropping a call ends its search in the daemon, or the program that it records.
        let call = cancellation.run_until_cancelled(tools.call(ToolCallContext::new(self, request, context)));
        call.await.unwrap_or_else(|| Err(ErrorData::internal_error("cancelled", None)))
    }
}

impl Server {
    pub fn new(session: Option<String>) -> Self {
        Self(Arc::new(Memory {
            topic: Mutex::new(session.map_or(Topic::Newest, Topic::Session)),
            debuggee: Mutex::default(),
        }))
    }

    async fn offered() -> ToolRouter<Self> {
        if is_read_only().await { Self::questions() } else { Self::questions() + Self::controls() }
    }

    /// The one that is named, or else the one that was last recorded or debugged, or else the newest.
    pub async fn session(&self, named: Option<String>) -> Result<Session> {
        let client = connect().await?;
        let topic = named.filter(|name| !name.is_empty()).map_or_else(|| self.0.topic.lock().clone(), Topic::Session);
        let found = match topic {
            Topic::Nothing => {
                return Err(
                    "the last run has left no session, or has yet to stop. Name one that `sessions` lists.".into()
                );
            }
            Topic::Newest => client.newest_session().await?.ok_or("there are no sessions yet. `record` makes one.")?,
            Topic::Session(key) => match client.session(&key).describe().await {
                Err(error) if error.reason() == Some(Reason::SessionNotFound) => {
                    return Err(format!("no session has the name or id `{key}`. `sessions` lists them.").into());
                }
                found => found?,
            },
        };
        Ok(client.session(&found.id))
    }

    pub fn turn_to(&self, session: Option<String>) {
        *self.0.topic.lock() = session.map_or(Topic::Nothing, Topic::Session);
    }

    pub fn debuggee(&self) -> Result<Arc<Debuggee>> {
        self.0.debuggee.lock().clone().ok_or_else(|| Refusal::from("no program is being debugged. Call `debug` first."))
    }

    pub fn adopt(&self, debuggee: Arc<Debuggee>) {
        *self.0.debuggee.lock() = Some(debuggee);
    }

    /// Says whether a program was being debugged.
    pub async fn leave(&self) -> bool {
        let Some(debuggee) = self.0.debuggee.lock().take() else { return false };
        debuggee.driver.leave().await;
        true
    }
}

/// A daemon that is started with a token in its environment takes that for its full one, and it may be a read-only one.
pub async fn connect() -> Result<Client> {
    let log = |line: &str| _ = writeln!(io::stderr(), "{line}");
    Ok(if has_given_token() { Client::connect().await? } else { stillframe_dap::connect_or_start(log).await? })
}

/// The daemon checks a token before it looks for the session, so a request that names none changes nothing.
async fn is_read_only() -> bool {
    let probe = async { Client::connect().await?.call(ConfigureDebuggerRequest::default()).await };
    probe.await.err().and_then(|error| error.reason()).map_or_else(has_given_token, |it| it == Reason::ReadOnly)
}

fn has_given_token() -> bool {
    home::variable(home::TOKEN_VARIABLE).is_some()
}
