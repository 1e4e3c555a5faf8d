//! Reaching the daemon, and a session in it.

use std::{env, fs, io, path::Path, process::Stdio, time::Duration};

use stillframe_client::{
    Attachment, Client, Error,
    proto::{CreateSessionRequest, ImportSessionRequest, KeepSessionRequest, Reason, node},
};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    time::{Instant, sleep},
};
use tonic::Code;
use uuid::Uuid;

use crate::{
    failure::{Result, failure},
    program::{ADDRESS_VARIABLE, detach},
    protocol::{Outbox, nonempty},
};

/// How long a launch waits for a daemon that is starting or stopping.
const PATIENCE: Duration = Duration::from_secs(30);
const BETWEEN_TRIES: Duration = Duration::from_millis(100);
/// How `stillframe serve` says that it has lost a race for the home.
const HOME_IN_USE: &str = "another daemon is using";
const MOST_SESSIONS_NAMED: usize = 20;
const LONGEST_TITLE: usize = 60;

/// Attaches to the session with this name or id, or else to the newest.
pub async fn attach(session: Option<&str>) -> Result<Attachment> {
    let client = Client::connect().await?;
    let Some(session) = session else {
        let newest = client.newest_session().await?.ok_or_else(|| failure!("the daemon has no sessions."))?;
        return Ok(client.attach(&newest.id, false).await?);
    };
    match client.attach(session, false).await {
        Err(error) if error.reason() == Some(Reason::SessionNotFound) => {
            Err(failure!("no session has the name or id `{session}`. {}", list_sessions(&client).await?))
        }
        outcome => Ok(outcome?),
    }
}

/// Attaches to a new session that holds an export.
pub async fn attach_to_file(path: &Path, outbox: &Outbox) -> Result<Attachment> {
    let (file, title) = (path.display().to_string(), title_of(path));
    let data = fs::read(path).map_err(|cause| failure!("cannot read {file}: {cause}"))?;
    let (client, name) = (connect_or_start(|line| outbox.say(line)).await?, new_name(&title));
    let session = client.import_session(ImportSessionRequest { data, file, name, ephemeral: false }).await?;
    // It expires in time, should this adapter be killed.
    client.session(&session.id).call(KeepSessionRequest { undo: true, ..Default::default() }).await?;
    Ok(client.attach(&session.id, false).await?)
}

/// As much of a file's name as any session's name can hold.
fn title_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.chars().filter(|character| !character.is_control()).take(LONGEST_TITLE).collect()
}

fn new_name(kind: &str) -> String {
    format!("{kind}-{:08x}", Uuid::new_v4().as_fields().0)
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

/// Finds a daemon, and a name for the session that the launched program is to make there.
pub async fn prepare_launch(outbox: &Outbox) -> Result<(Client, String)> {
    let client = connect_or_start(|line| outbox.say(line)).await?;
    let name = new_name("launch");
    let session = match client.session(&name).describe().await {
        // A proxy wants a node. The program and the adapter must then name the same one.
        Err(error) if error.code() == Some(Code::FailedPrecondition) => format!("{}/{name}", any_node(&client).await?),
        Err(error) if error.reason() != Some(Reason::SessionNotFound) => return Err(error.into()),
        _ => name,
    };
    Ok((client, session))
}

/// A proxy gives away a node's name only in the id of a new session.
async fn any_node(client: &Client) -> Result<String> {
    let request = CreateSessionRequest { ephemeral: true, ..Default::default() };
    let id = client.call(request).await?.session.unwrap_or_default().id;
    client.close_session(&id).await?;
    let node = node::split(&id).0.ok_or_else(|| failure!("the proxy wants a node, but its daemon has no `--node`."))?;
    Ok(node.into())
}

/// Connects, after starting a daemon if none runs and no particular one is asked for.
pub async fn connect_or_start(say: impl Fn(&str)) -> Result<Client> {
    let is_particular = env::var_os(ADDRESS_VARIABLE).is_some_and(|address| !address.is_empty());
    let deadline = Instant::now() + PATIENCE;
    loop {
        let can_wait = Instant::now() < deadline;
        match Client::connect().await {
            Ok(client) if can_wait && client.health().await.is_ok_and(|is_serving| !is_serving) => {}
            Err(Error::NoDaemon { .. }) if !is_particular => match start().await {
                Ok(process) => {
                    say(&format!("Started a Stillframe daemon, which will keep running as process {process}."));
                    return Ok(Client::connect().await?);
                }
                // Another editor has started one at the same moment, or the last one has yet to exit.
                Err(why) if can_wait && why.to_string().contains(HOME_IN_USE) => {}
                Err(why) => return Err(failure!("no daemon runs, and one would not start: {why}")),
            },
            outcome => return Ok(outcome?),
        }
        sleep(BETWEEN_TRIES).await;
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
