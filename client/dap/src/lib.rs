//! The Debug Adapter Protocol in front of a Stillframe daemon: an ordinary gRPC client, with no language rules.
//!
//! One loop, the `Adapter`, takes in order whatever changes the state of debugging, so a response always comes
//! before the events that it causes. A request that only asks runs beside that loop, against the `Moment` in which it
//! was made, so a slow one holds nothing up and a late one never sees another stop's handles.

mod adapter;
mod breakpoints;
mod capabilities;
mod daemon;
mod debuggee;
pub mod driver;
mod failure;
mod moment;
mod numbering;
mod obituary;
mod paths;
mod program;
mod protocol;
mod sources;
mod spelling;
mod texts;

use std::io;

pub use crate::{daemon::connect_or_start, failure::Failure};

/// Serves one editor on standard input and output, until it disconnects or hangs up. Fails on a malformed message.
pub async fn serve() -> io::Result<()> {
    adapter::Adapter::new(protocol::Outbox::stdout()?).run().await
}

/// What the fuzz targets need to read an editor's messages, with no adapter around them.
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::protocol::{Editor, Message, arguments, read_message};
}
