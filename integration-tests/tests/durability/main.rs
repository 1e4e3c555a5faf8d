//! Sessions across crashes, restarts, exports and damage.

mod bounds;
mod budgets;
mod copies;
mod crashes;
mod damage;
mod dump;
mod expiry;
mod faults;
mod formats;
mod heaps;
mod migration;
mod model;
mod past;
mod restarts;
mod specimen;

use std::path::PathBuf;

use stillframe_client::{Client, Session};
use stillframe_integration_tests::Daemon;

type Test<T = ()> = Result<T, Box<dyn std::error::Error>>;

async fn export(client: &Client, session: &str, revision: Option<u64>) -> Test<Vec<u8>> {
    let mut file = Vec::new();
    client.session(session).export(revision, &mut file).await?;
    Ok(file)
}

async fn folder_of(daemon: &Daemon, session: &Session) -> Test<PathBuf> {
    let id = session.describe().await?.id;
    let mut folders = std::fs::read_dir(daemon.home().0.join("sessions"))?.flatten().map(|folder| folder.path());
    Ok(folders.find(|folder| folder.to_string_lossy().ends_with(&id)).ok_or("it has no folder")?)
}

/// The last block of a kind in a volume, from its kind through its checksum.
fn last_block(kind: u8, volume: &mut [u8]) -> Test<&mut [u8]> {
    let (mut start, mut last) = (0, None);
    while let Some(length) = volume[start..].first_chunk().map(|length| u64::from_le_bytes(*length) as usize) {
        last = (volume[start + 8] & 0x7f == kind).then_some(start + 8..start + 8 + length).or(last);
        start += 8 + length;
    }
    Ok(&mut volume[last.ok_or("it has no such block")?])
}

/// How often to kill the daemon.
fn kills() -> Test<usize> {
    Ok(std::env::var("STILLFRAME_TEST_KILLS").map_or(Ok(20), |kills| kills.parse())?)
}

/// The daemon's upkeep has no event, so this asks until it has been done.
async fn eventually(mut is_done: impl AsyncFnMut() -> Test<bool>) -> Test {
    let mut beat = tokio::time::interval(std::time::Duration::from_millis(100));
    for _ in 0..600 {
        beat.tick().await;
        if is_done().await? {
            return Ok(());
        }
    }
    Err("it did not happen within a minute".into())
}
