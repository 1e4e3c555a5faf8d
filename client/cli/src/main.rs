//! The `stillframe` binary. Every command but `serve` is an ordinary gRPC client.

mod answer;
mod arguments;
mod commands;
mod failure;
mod logging;
mod module_files;
mod signals;
mod terminal;
mod view;
mod words;

use std::process::ExitCode;

use clap::Parser;
use tokio::runtime::{Builder, Runtime};

use crate::{
    arguments::{Arguments, Command},
    failure::Failure,
};

/// A load is mostly small allocations, and this serves them faster than the system does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|failure| {
        terminal::note(&format!("error: {failure}"));
        failure.exit_code()
    })
}

fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let runtime = match arguments.command {
        // It relays one small message after another, and waking a second thread would slow each.
        Command::Dap => Builder::new_current_thread().enable_all().build()?,
        _ => Runtime::new()?,
    };
    let outcome = runtime.block_on(commands::run(arguments));
    // A signal may have cut a load short, and its files need not be read to the end.
    runtime.shutdown_background();
    outcome
}
