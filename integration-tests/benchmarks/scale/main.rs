//! Measures the built daemon over a real socket, checks every result, and prints Markdown tables.
//!
//! `--quick` runs one round at a hundredth of the size, to show that it works. `integration-tests/bench` builds and runs it.

mod chain;
mod edits;
mod loading;
mod moves;
mod offline;
mod symbols;

use std::time::Duration;

use stillframe_client::Error;
use stillframe_integration_tests::Daemon;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let asked = |word: &str| std::env::args().any(|argument| argument == word);
    let million = if asked("--quick") { 10_000 } else { 1_000_000 };
    let rounds = |full| if asked("--quick") { 1 } else { full };
    let runs =
        |name| asked(name) || !["symbols", "loading", "offline", "chain", "edits", "moves"].into_iter().any(asked);
    if runs("symbols") {
        symbols::run(&Daemon::start().client().await, million, rounds(15)).await?;
    }
    if runs("loading") {
        loading::run(&Daemon::start(), million).await?;
    }
    if runs("offline") {
        offline::run(&Daemon::start(), million / 10).await?;
    }
    if runs("chain") {
        chain::run(Daemon::start(), million).await?;
    }
    if runs("edits") {
        edits::run(&Daemon::start(), million / 10, rounds(200)).await?;
    }
    if runs("moves") {
        moves::run(&Daemon::start().client().await, million).await?;
    }
    Ok(())
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}
