//! Sessions across crashes, restarts, exports and damage.

mod copies;
mod crashes;
mod dump;
mod expiry;
mod faults;
mod formats;
mod model;
mod past;
mod restarts;
mod specimen;

use stillframe_client::Client;

type Test<T = ()> = Result<T, Box<dyn std::error::Error>>;

async fn export(client: &Client, session: &str, revision: Option<u64>) -> Test<Vec<u8>> {
    let mut file = Vec::new();
    client.session(session).export(revision, &mut file).await?;
    Ok(file)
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
