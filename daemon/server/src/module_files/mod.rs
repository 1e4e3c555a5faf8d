//! A session's symbols as a set of files: one for each module of the default scope, and a global one for all else.
//!
//! They hold declarations, sources, contents and marks, and no values. A daemon gives and takes them, and `offline`
//! moves symbols in them without one.

mod bulk;
mod import;
mod layout;
mod offline;
mod tables;

pub use import::Import;
pub use layout::Layout;
pub use offline::{OfflineMark, OfflineRescope, rescope_files};
