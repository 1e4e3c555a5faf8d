//! Sessions on disk, and in export files.
//!
//! The `store` has a `folder` for each session. There a `head` describes it, and its `volume`s hold its history as
//! `block`s: the commits in segments, a summary of each, and now and then a `checkpoint`. A [`Journal`] appends to them,
//! and a [`Reader`] reads them back. All hold only effects, so reading them runs no rule.

pub mod archive;
mod block;
mod cache;
mod checkpoint;
mod codec;
mod copy;
mod effects;
mod files;
mod folder;
mod head;
mod migration;
pub mod module_file;
mod reader;
mod recovery;
mod rewrite;
mod schema;
mod seal;
mod store;
#[cfg(test)]
mod tests;
mod trim;
mod volume;
mod writer;

use std::sync::Arc;

pub use cache::Cache;
pub use copy::Cut;
pub use folder::{Durability, Folder};
pub use head::{Bound, Head, Loss, Times, Void};
pub use reader::Reader;
pub use seal::{Key, Lesson};
use stillframe_engine::{self as engine, Limits};
pub use store::{Found, Store};
pub use writer::Journal;

use crate::quota::Quota;

/// The version of the stored form: of a session's folder, of export and module files, and of `schema`.
pub const FORMAT: u32 = 2;

/// What a journal and its session may take.
#[derive(Clone)]
pub struct Allowance {
    pub limits: Limits,
    pub history_bytes: u64,
    /// These two are for all sessions.
    pub disk_bytes: u64,
    pub memory: Arc<Quota>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
    #[error("{0}")]
    Foreign(&'static str),
    #[error("it has format {0}, and this version of Stillframe reads only up to {FORMAT}; use a newer one")]
    Newer(u32),
    #[error("it passes the {0} bytes that a session may take; raise --max-session-bytes")]
    TooLarge(u64),
    #[error("the daemon has no room for it; close a session, or raise {0}")]
    NoRoom(&'static str),
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// As it is told of a session's past.
    fn at(&self, revision: u64) -> String {
        format!("its history cannot be read at revision {revision}, as {self}")
    }

    /// It says nothing of what is stored, as when the process has run out of files.
    pub fn may_pass(&self) -> bool {
        use rusqlite::ErrorCode::*;
        match self {
            Self::Sqlite(cause) => {
                matches!(cause.sqlite_error_code(), Some(DatabaseBusy | OutOfMemory | SystemIoFailure | CannotOpen))
            }
            Self::Engine(cause) => cause.reason != engine::Reason::Damaged,
            other => matches!(other, Self::Io(_) | Self::NoRoom(_)),
        }
    }
}
