//! Reaching the daemon, and a session in it.

use std::{env, io, process::Stdio};

use stillframe_client::{
    Attachment, Client, Error,
    proto::{ListSessionsRequest, Reason},
};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::{
    failure::{Result, failure},
    program::detach,
    protocol::{Outbox, nonempty},
};

pub const ADDRESS_VARIABLE: &str = "STILLFRAME_ADDR";
const MOST_SESSIONS_NAMED: usize = 20;

/// Attaches to the session with this name or id, or else to the newest.
pub async fn attach(session: Option<&str>) -> Result<Attachment> {
    let client = Client::connect().await?;
    let Some(session) = session else {
        let sessions = client.call(ListSessionsRequest::default()).await?.sessions;
        let newest = sessions.into_iter().next().ok_or_else(|| failure!("the daemon has no sessions."))?;
        return Ok(client.attach(&newest.id, false).await?);
    };
    match client.attach(session, false).await {
        Err(error) if error.reason() == Some(Reason::SessionNotFound) => {
            Err(failure!("no session has the name or id `{session}`. {}", list_sessions(&client).await?))
        }
        outcome => Ok(outcome?),
    }
}

async fn list_sessions(client: &Client) -> Result<String> {
    let sessions = client.sessions().await?;
    let labels = sessions.iter().map(|session| nonempty(&session.name).unwrap_or(&session.id));
    let labels = labels.take(MOST_SESSIONS_NAMED).collect::<Vec<_>>().join(", ");
    Ok(match sessions.len() {
        0 => "The daemon has no sessions.".into(),
        1..=MOST_SESSIONS_NAMED => format!("The sessions are: {labels}."),
        count => format!("The newest of {count} sessions are: {labels}."),
    })
}

/// Connects, after starting a daemon if none runs and no particular one is asked for.
pub async fn connect_or_start(outbox: &Outbox) -> Result<Client> {
    let is_particular = env::var_os(ADDRESS_VARIABLE).is_some_and(|address| !address.is_empty());
    match Client::connect().await {
        Err(Error::NoDaemon { .. }) if !is_particular => {}
        outcome => return Ok(outcome?),
    }
    match start().await {
        Ok(process) => {
            outbox.say(&format!("Started a Stillframe daemon, which will keep running as process {process}."));
            Ok(Client::connect().await?)
        }
        // Another editor may have started one at the same moment.
        Err(why) => Client::connect().await.map_err(|_| failure!("no daemon runs, and one would not start: {why}")),
    }
}

/// Returns its process id once it listens.
async fn start() -> io::Result<u32> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("serve").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut daemon = detach(&mut command).spawn()?;
    if let (Some(stdout), Some(process)) = (daemon.stdout.take(), daemon.id()) {
        let mut lines = BufReader::new(stdout).lines();
        while let Some(line) = lines.next_line().await? {
            if line.starts_with("Listening on") {
                return Ok(process);
            }
        }
    }
    Err(io::Error::other(String::from_utf8_lossy(&daemon.wait_with_output().await?.stderr).trim()))
}
