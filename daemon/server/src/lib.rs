//! The Stillframe daemon: gRPC services over many sessions.
//!
//! The server holds no language rule. A request is decoded at the rim, runs as one of `operations` or `queries`, and
//! its answer is encoded on the way out.

mod batch;
mod call;
mod daemon;
mod debug;
mod decode;
mod encode;
mod failure;
#[doc(hidden)]
pub mod fuzzing;
mod gate;
mod history;
mod journal;
mod limits;
mod links;
mod lock;
mod metrics;
mod module_files;
mod node;
mod operations;
mod paging;
mod prefetch;
mod queries;
mod questions;
mod quota;
mod registry;
mod resident;
mod secrets;
mod services;
mod sessions;
mod text;
mod transfer;
mod vocabulary;

pub use daemon::{Daemon, Options, StartError};
pub use module_files::{OfflineMark, OfflineRescope, rescope_files};
