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

/// A figure of a process's memory from Linux, in bytes, until it ends: `VmRSS` is the present one, and `VmHWM` the peak.
pub fn memory_of(process: u32, figure: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = |line: &str| line.strip_prefix(figure)?.split_whitespace().nth(1)?.parse::<u64>().ok();
    Some(status.lines().find_map(kibibytes)? << 10)
}
