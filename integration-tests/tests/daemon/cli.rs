//! The commands of the `stillframe` binary.

mod copies;
mod inspecting;
mod load;
mod module_files;
mod past;
mod rescope;
mod serve;
mod sessions;
mod usage;

use crate::support::*;

fn ledger_folder() -> String {
    in_repository("examples/ledger").to_string_lossy().into()
}

/// A daemon that serves `examples/ledger`.
async fn ledger() -> Program {
    let daemon = Daemon::start_with(&["--load", &ledger_folder()]);
    Program { session: daemon.client().await.session("ledger"), daemon }
}

/// One field of each object in a JSON list.
fn column<'a>(list: &'a serde_json::Value, field: &str) -> Vec<&'a str> {
    list.as_array().expect("a list").iter().map(|item| item[field].as_str().expect("a string")).collect()
}
