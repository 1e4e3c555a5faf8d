//! Runs the built `stillframe` binary for tests and benchmarks. Whatever goes wrong here panics, and so fails them.

mod daemon;
mod files;
mod monitor;
mod output;
mod rude;
mod sandbox;
mod work;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

pub use crate::{daemon::Daemon, files::*, monitor::Monitor, output::Output, rude::Rude, sandbox::Sandbox, work::*};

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

/// The processor time of all a process's threads so far, from Linux, which counts it in hundredths of a second.
pub fn seconds_of(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).expect("it runs, on Linux");
    let after_name = status.rsplit_once(") ").expect("the name is in brackets").1;
    after_name.split(' ').skip(11).take(2).map(|ticks| ticks.parse::<f64>().expect("it is a number") / 100.0).sum()
}
