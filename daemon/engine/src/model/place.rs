use thin_vec::ThinVec;

use super::*;

/// Somewhere that holds a value: a cell, and a path into the arrays and records in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub cell: Cell,
    /// It is seldom anything but empty, and history keeps two places for each store.
    pub path: ThinVec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    /// A global or module variable, or a module's Static local.
    Static(SymbolId),
    Local(FrameId, SymbolId),
    Field(ObjectId, SymbolId),
    Item(ObjectId, usize),
    Entry(ObjectId, Value),
    Temporary(TemporaryId),
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Self {
        Self { cell, path: ThinVec::new() }
    }
}
