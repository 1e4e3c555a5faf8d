//! `courier`: it outlives a program, however that ends, and writes its recordings to files.
//!
//! Its first line of output is the home of a daemon that it runs for the program alone, or is empty if one runs already.
//! Its input is orders, each of four fields that end in a zero byte: a kind, a session's id, a stretch's name and a path.
//! A `session` is to be written. The last `stretch` is the one that the program has ended in, unless it has no name.
//! When the input ends it writes the files, and then whatever the program's user should know.

use std::{
    collections::HashSet,
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use stillframe_client::{
    Client, Home, Target,
    proto::{Phase, Session, attach_response::Event},
};
use stillframe_server::{Daemon, Options};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, stdin, stdout},
    time::timeout,
};

use super::copies::export;
use crate::{arguments::Courier, failure::Failure, terminal::note};

/// For the daemon to take what a program sent as it died. A child that lives on is written as it stands.
const PATIENCE: Duration = Duration::from_secs(5);

pub async fn run(Courier { detached, options }: Courier) -> Result<(), Failure> {
    if !detached {
        return detach();
    }
    if let Ok(client) = Client::connect().await {
        return deliver(&client, Path::new("")).await;
    }
    let folder = tempfile::Builder::new().prefix("stillframe-").tempdir()?;
    let (home, listen) = (Home(folder.path().into()), "127.0.0.1:0".into());
    let daemon = Daemon::start(Options { listen, monitor: None, node: None, ..options }, &home).await?;
    daemon.recover().await?;
    daemon.ready().await;
    let outcome = deliver(&Client::connect_to(Target::from_home(&home)?).await?, &home.0).await;
    daemon.stop().await;
    outcome
}

/// The program must not find it among its children, and the terminal's Ctrl-C must not reach it.
fn detach() -> Result<(), Failure> {
    let mut command = Command::new(env::current_exe()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok(command.args(["courier", "--detached"]).stderr(Stdio::inherit()).spawn().map(drop)?)
}

async fn deliver(client: &Client, home: &Path) -> Result<(), Failure> {
    // Before the program hears that it may go on, as it could have ended by the time of the answer.
    let newest_before = client.sessions().await.iter().flatten().map(|it| it.created_ms).max().unwrap_or(0);
    say(&home.to_string_lossy()).await;
    let mut orders = String::new();
    stdin().read_to_string(&mut orders).await?;
    let fields = Vec::from_iter(orders.split('\0'));
    let of_kind = |kind: &'static str| fields.as_chunks::<4>().0.iter().filter(move |it| it[0] == kind);
    for [_, id, _, file] in of_kind("session") {
        if let Err(failure) = deliver_family(client, id, Path::new(file)).await {
            say(&format!("the recording was not written: {failure}")).await;
        }
    }
    match of_kind("stretch").next_back() {
        Some([_, id, name, file]) if !name.is_empty() => {
            await_end(client, id).await;
            deliver_stretch(client, name, file, newest_before).await
        }
        _ => Ok(()),
    }
}

/// The daemon has kept it by itself. An earlier run may have left a session of the same name.
async fn deliver_stretch(client: &Client, name: &str, file: &str, newest_before: u64) -> Result<(), Failure> {
    let kept = client.sessions().await?.into_iter().find(|it| it.name == name && it.created_ms > newest_before);
    let outcome = match kept {
        Some(_) if file.is_empty() => "is recorded".into(),
        Some(session) => {
            export(client, &session, None, Path::new(file)).await.map(|_| format!("is recorded in {file}"))?
        }
        None => "was not kept".into(),
    };
    // The program is not there to say it.
    note("");
    note(&format!("stillframe: the program ended in {name}, which {outcome}"));
    Ok(())
}

async fn deliver_family(client: &Client, id: &str, file: &Path) -> Result<(), Failure> {
    await_end(client, id).await;
    let mut family = HashSet::from([id.to_owned()]);
    for session in client.sessions().await?.iter().rev() {
        if session.id == id {
            export(client, session, None, file).await?;
        } else if family.contains(&session.parent) {
            family.insert(session.id.clone());
            let file = file_of_child(file, session);
            export(client, session, None, &file).await?;
            say(&format!("the recording of a child process is in {}", file.display())).await;
        }
    }
    Ok(())
}

async fn await_end(client: &Client, id: &str) {
    let ended = async {
        let mut attachment = client.attach(id, false).await.ok()?;
        let mut phase = attachment.attached().status.as_ref()?.phase();
        while phase != Phase::Ended {
            if let Event::Status(status) = attachment.event().await.ok()? {
                phase = status.phase();
            }
        }
        Some(())
    };
    _ = timeout(PATIENCE, ended).await;
}

/// `run.stillframe` gives `run-1234.stillframe`, as a child's name ends in its process id.
fn file_of_child(file: &Path, child: &Session) -> PathBuf {
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{}", child.name.rsplit('-').next().unwrap_or_default()));
    let file_with = |extension| file.with_file_name(&name).with_added_extension(extension);
    file_with(file.extension().unwrap_or_default())
}

/// A program that was killed does not hear it.
async fn say(line: &str) {
    let mut output = stdout();
    _ = output.write_all(format!("{line}\n").as_bytes()).await.and(output.flush().await);
}
