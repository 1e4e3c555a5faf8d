//! Sessions on disk, and in export files.
//!
//! A stored session is a sequence of blocks: a base, which is a whole state, then the commits that followed it. Both
//! hold only effects, so reading them back runs no rule.

pub mod archive;
mod block;
mod codec;
mod database;
mod large;
pub mod module_file;
mod schema;
mod seal;

use block::{Block, Restorer, blocks_of};
pub use block::{commit_block, unsealed};
pub use database::{Database, Durability, Record, Times};
pub use seal::{Key, Lesson};

/// The version of the stored form: of the database's tables, of export and module files, and of `schema`.
pub const FORMAT: u32 = 1;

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
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// It says nothing of what is stored, as when the process has run out of files.
    pub fn may_pass(&self) -> bool {
        use rusqlite::ErrorCode::*;
        match self {
            Self::Sqlite(cause) => {
                matches!(cause.sqlite_error_code(), Some(DatabaseBusy | OutOfMemory | SystemIoFailure | CannotOpen))
            }
            other => matches!(other, Self::Io(_)),
        }
    }
}
