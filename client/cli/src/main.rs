//! The `stillframe` binary. Every command but `serve` is an ordinary gRPC client.

mod allocator;
mod answer;
mod arguments;
mod commands;
mod drafts;
mod failure;
mod line;
mod logging;
mod module_files;
mod prompt;
mod show;
mod signals;
mod terminal;
mod view;
mod words;

use std::process::ExitCode;

use clap::Parser;
use tokio::runtime::Builder;

use crate::{
    arguments::{Arguments, Command},
    failure::Failure,
};

/// Each has a stack and a heap of its own. Exports and imports may take half, and a crowd of writers waits for the rest.
const MOST_THREADS: usize = 128;

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // It quotes the arguments, which may be the names of someone else's files.
        Err(mistake) if mistake.use_stderr() => {
            mistake.render().to_string().lines().for_each(terminal::note);
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    run(arguments).unwrap_or_else(|failure| {
        terminal::note(&format!("error: {failure}"));
        failure.exit_code()
    })
}

fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let runtime = match arguments.command {
        // It relays one small message after another, and waking a second thread would slow each.
        Command::Dap => Builder::new_current_thread().enable_all().build()?,
        _ => Builder::new_multi_thread().max_blocking_threads(MOST_THREADS).enable_all().build()?,
    };
    let outcome = runtime.block_on(commands::run(arguments));
    // A signal may have cut a load short, and its files need not be read to the end.
    runtime.shutdown_background();
    outcome
}
