//! Runs the built `stillframe` binary for tests and benchmarks. Whatever goes wrong here panics, and so fails them.

mod daemon;
mod monitor;
mod output;
mod rude;
mod sandbox;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

pub use crate::{daemon::Daemon, monitor::Monitor, output::Output, rude::Rude, sandbox::Sandbox};

/// Turns a hang into a failure. No test waits this long when all is well.
const PATIENCE: Duration = Duration::from_secs(120);

/// A path relative to the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is inside the workspace").join(path)
}
