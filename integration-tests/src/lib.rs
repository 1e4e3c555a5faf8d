//! Runs the built `stillframe` binary for tests and benchmarks. Whatever goes wrong here panics, and so fails them.

mod daemon;
mod output;
mod sandbox;

use std::path::{Path, PathBuf};

pub use crate::{daemon::Daemon, output::Output, sandbox::Sandbox};

/// A path relative to the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is inside the workspace").join(path)
}
