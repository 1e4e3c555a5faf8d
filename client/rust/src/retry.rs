//! Waiting for a daemon that has gone to come back.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};
use tonic::{Status, Streaming};

use crate::Error;

const PAUSE: Duration = Duration::from_millis(50);
/// How long a watcher or a compiler waits for the daemon.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// The next message of a stream that ends only when its daemon does.
pub(crate) async fn message<T>(stream: &mut Streaming<T>) -> Result<T, Error> {
    Ok(stream.message().await?.ok_or_else(|| Status::unavailable("it hung up"))?)
}

/// Repeats an attempt for as long as it finds the daemon [absent](Error::is_absence), or until patience runs out.
pub async fn persist<T, F>(patience: Duration, mut attempt: impl FnMut() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    let (deadline, mut absence) = (Instant::now() + patience, Status::unavailable("it does not answer").into());
    while Instant::now() < deadline {
        match timeout_at(deadline, attempt()).await {
            Ok(Err(error)) if error.is_absence() => absence = error,
            Ok(outcome) => return outcome,
            Err(_) => break,
        }
        sleep(PAUSE).await;
    }
    Err(absence)
}
