//! `serve`.

use std::{
    convert::Infallible,
    env, future,
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
};

use serde_json::json;
use stillframe_client::{Client, Home, Target};
use stillframe_server::Daemon;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use super::load::load;
use crate::{
    answer::{Answer, table},
    arguments::{Load, Serve},
    failure::Failure,
    signals::stop_signal,
};

const LOG_VARIABLE: &str = "STILLFRAME_LOG";

pub async fn serve(arguments: Serve, session: Option<&str>, as_json: bool) -> Result<ExitCode, Failure> {
    start_logging()?;
    let no_home = || Failure::Other("this platform has no state folder. Set STILLFRAME_HOME to one.".into());
    let home = Home::from_env().ok_or_else(no_home)?;
    // Before the address file exists, so that whoever finds the daemon can also stop it cleanly.
    let stop_signal = stop_signal()?;

    let daemon = Daemon::start(arguments.options, &home).await?;
    let outcome = tokio::select! {
        () = stop_signal => Ok(ExitCode::SUCCESS),
        Err(failure) = open(&daemon, arguments.load, session, as_json) => Err(failure),
    };
    daemon.stop().await;
    outcome
}

/// Loads the project, says that the daemon is ready, and then waits for ever.
async fn open(
    daemon: &Daemon,
    project: Option<PathBuf>,
    session: Option<&str>,
    as_json: bool,
) -> Result<Infallible, Failure> {
    let mut loaded = None;
    if let Some(path) = project {
        let client = Client::connect_to(Target::new(daemon.address(), daemon.token())).await?;
        loaded = Some(load(&client, session, &Load { path, ..Default::default() }).await?);
    }
    daemon.ready().await;
    welcome(daemon.address(), loaded).print(as_json)?;
    future::pending().await
}

fn welcome(address: &str, loaded: Option<Answer>) -> Answer {
    let next_steps: &[_] = match loaded {
        Some(_) => &[
            ["modules", "List the project's modules"],
            ["resolve NAME", "Say what a name means"],
            ["get EXPR", "Read a variable"],
        ],
        None => &[["load DIR", "Load a folder of VBA source"], ["sessions", "List the sessions"]],
    };
    let (summary, report) = loaded.map(|loaded| (loaded.lines, loaded.json)).unwrap_or_default();

    let mut lines = vec![format!("Listening on {address}")];
    lines.extend(summary);
    lines.extend(["".into(), "Try, in another terminal:".into()]);
    lines.extend(table(next_steps.iter().map(|[command, does]| [format!("  stillframe {command}"), does.to_string()])));
    Answer::new(lines, json!({ "address": address, "load": report }))
}

fn start_logging() -> Result<(), Failure> {
    let filter = env::var(LOG_VARIABLE).ok().filter(|filter| !filter.is_empty()).unwrap_or_else(|| "info".into());
    let filter: Targets = filter.parse().map_err(|error| Failure::Other(format!("{LOG_VARIABLE}: {error}")))?;
    // The subscriber would report a closed standard error on standard error, and panic.
    let log = fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal()).log_internal_errors(false);
    tracing_subscriber::registry().with(log).with(filter).init();
    Ok(())
}
