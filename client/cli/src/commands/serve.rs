//! `serve`.

use std::{convert::Infallible, future, path::PathBuf, process::ExitCode};

use serde_json::json;
use stillframe_client::{Client, Home, Target};
use stillframe_server::Daemon;

use super::load::load;
use crate::{
    allocator,
    answer::{Answer, table},
    arguments::{Load, Serve},
    failure::Failure,
    line::Line,
    logging,
    signals::stop_signal,
};

pub async fn serve(arguments: Serve, session: Option<&str>, as_json: bool) -> Result<ExitCode, Failure> {
    logging::start(arguments.log_format)?;
    // Each connection takes a file, and many systems start a process with room for 1,024. It can serve without more.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let no_home = || Failure::Other("this platform has no state folder. Set STILLFRAME_HOME to one.".into());
    let home = Home::from_env().ok_or_else(no_home)?;
    // Before the address file exists, so that whoever finds the daemon can also stop it cleanly.
    let stop_signal = stop_signal()?;

    let daemon = Daemon::start(arguments.options, &home).await?;
    tokio::spawn(allocator::keep_returning_memory());
    let outcome = tokio::select! {
        () = stop_signal => Ok(ExitCode::SUCCESS),
        Err(failure) = open(&daemon, arguments.load, session, as_json) => Err(failure),
    };
    daemon.stop().await;
    outcome
}

/// Recovers the sessions, loads the project, says that the daemon is ready, and then waits for ever.
async fn open(
    daemon: &Daemon,
    project: Option<PathBuf>,
    session: Option<&str>,
    as_json: bool,
) -> Result<Infallible, Failure> {
    daemon.recover().await?;
    let mut loaded = None;
    if let Some(path) = project {
        let client = Client::connect_to(Target::new(&daemon.local_address, daemon.token.as_deref())).await?;
        loaded = Some(load(&client, session, &Load { path, ..Default::default() }).await?);
    }
    daemon.ready().await;
    welcome(daemon, loaded).print(as_json)?;
    future::pending().await
}

fn welcome(Daemon { address, monitor_address, .. }: &Daemon, loaded: Option<Answer>) -> Answer {
    let next_steps: &[_] = match loaded {
        Some(_) => &[
            ["modules", "List the project's modules"],
            ["resolve NAME", "Say what a name means"],
            ["get EXPR", "Read a variable"],
        ],
        None => &[["load DIR", "Load a folder of VBA source"], ["sessions", "List the sessions"]],
    };
    let (summary, report) = loaded.map(|loaded| (loaded.lines, loaded.json)).unwrap_or_default();

    let mut lines = vec![Line::from(format!("Listening on {address}"))];
    lines.extend(monitor_address.iter().map(|address| format!("Monitoring on {address}").into()));
    lines.extend(summary);
    lines.extend(["".into(), "Try, in another terminal:".into()]);
    lines.extend(
        table(next_steps.iter().map(|[command, does]| [format!("  stillframe {command}"), does.to_string()]))
            .into_iter()
            .map(Line::from),
    );
    Answer::new(lines, json!({ "address": address, "monitor": monitor_address, "load": report }))
}
