//! The Model Context Protocol in front of a Stillframe daemon: the questions about a recording, and live control.

mod arguments;
mod control;
mod debuggee;
mod output;
mod questions;
mod reply;
mod server;
mod transcript;

use std::io;

use rmcp::{ServiceExt, service::ServerInitializeError};

use crate::server::Server;

/// Serves one client on standard input and output, until it hangs up. `session` is the one to ask about at first.
pub async fn serve(session: Option<String>) -> io::Result<()> {
    let service = match Server::new(session).serve((tokio::io::stdin(), tokio::io::stdout())).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        service => service.map_err(io::Error::other)?,
    };
    let server = service.service().clone();
    service.waiting().await?;
    server.leave().await;
    Ok(())
}
