//! Measures the built daemon over a real socket, checks every result, and prints Markdown tables.
//!
//! `--quick` runs one round at a hundredth of the size, to show that it works. `integration-tests/bench` builds and runs it.
//! Any other argument names a part to run, as in `main`.

mod calls;
mod chain;
mod edits;
mod engine;
mod footprint;
mod loading;
mod moves;
mod offline;
mod past;
mod redis;
mod streams;
mod symbols;
mod targets;

use stillframe_client::Error;
use stillframe_integration_tests::Daemon;

/// The daemon's own, for the engine's sake.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let asked = |word: &str| std::env::args().any(|argument| argument == word);
    let million = if asked("--quick") { 10_000 } else { 1_000_000 };
    let rounds = |full| if asked("--quick") { 1 } else { full };
    let runs = |name| asked(name) || std::env::args().skip(1).all(|argument| argument == "--quick");
    if runs("calls") {
        calls::run(&Daemon::start().client().await, million / 200).await?;
    }
    if runs("streams") {
        streams::run(4 * million, rounds(5)).await?;
    }
    if runs("engine") {
        engine::run(2 * million, rounds(9));
    }
    if runs("footprint") {
        footprint::run(million, rounds(15)).await?;
    }
    if runs("past") {
        past::run(100 * million, rounds(5)).await?;
    }
    if runs("symbols") {
        symbols::run(&Daemon::start().client().await, million, rounds(15)).await?;
    }
    if runs("loading") {
        // A load is one request, and this one passes the default limits.
        let flags = ["--max-message-bytes", "268435456", "--max-batch-items", "8000000"];
        loading::run(&Daemon::start_with(&flags), million).await?;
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

fn median<T: Copy + PartialOrd>(mut samples: Vec<T>) -> T {
    samples.sort_by(|one, other| one.partial_cmp(other).expect("they are numbers"));
    samples[samples.len() / 2]
}
