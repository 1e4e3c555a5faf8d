//! Export and import: an archive or module files as a stream of messages. Neither side ever holds a whole file.

mod export;
mod import;

use std::time::Duration;

pub use export::export;
pub use import::import;

/// How long a client has to send or take a piece. It holds a thread meanwhile.
const PATIENCE: Duration = Duration::from_secs(60);
