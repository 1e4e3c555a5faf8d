//! An interpreter's sources, and the statements in them.

use stillframe_core::{self as core, SourceId};

use crate::proto::Range;

/// A source that the debugger knows.
#[derive(Clone, Debug)]
pub struct Source {
    /// One for each statement, in the order given.
    pub sites: Vec<Site>,
    id: SourceId,
}

/// A statement at which the program can stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site(pub(super) core::Site);

impl Source {
    pub(super) fn new(id: SourceId, statements: &[Range]) -> Self {
        let source = Self { sites: Vec::new(), id };
        Self { sites: statements.iter().map(|it| source.site(it.line, it.column)).collect(), id }
    }

    /// The site of the statement that begins here, for an interpreter whose tree has no room for sites. The
    /// column counts only among the statements of one line, so 0 does for a source that gave none.
    pub fn site(&self, line: u32, column: u32) -> Site {
        Site(core::Site { source: self.id, line, column })
    }
}
