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

impl Cell {
    /// The id of the frame, object, variable or temporary that it is, or is in.
    pub(crate) fn owner(&self) -> u64 {
        match *self {
            Self::Static(SymbolId(id)) | Self::Local(FrameId(id), _) | Self::Temporary(TemporaryId(id)) => id,
            Self::Field(object, _) | Self::Item(object, _) | Self::Entry(object, _) => object.0,
        }
    }
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Self {
        Self { cell, path: ThinVec::new() }
    }
}
