//! What the editor is told of a program that has ended.

use stillframe_client::proto::{Phase, Status};

use crate::{capabilities::latest_runtime, protocol::nonempty};

pub fn obituary(status: &Status) -> String {
    let cause = nonempty(&status.exit_cause).map(|cause| format!(" ({cause})")).unwrap_or_default();
    match status.exit_code {
        Some(code) => format!("The program has ended with status {code}{cause}."),
        None => "The program has ended without a word, or has lost the daemon.".into(),
    }
}

/// None unless it has ended with no recording.
pub fn without_past(status: &Status) -> Option<String> {
    latest_runtime(status).filter(|runtime| !runtime.records && status.phase() == Phase::Ended)?;
    Some(format!(
        "{} It was not recorded, so its past is not known. To record it, launch it with `record`, or run it with `--record`.",
        obituary(status)
    ))
}
