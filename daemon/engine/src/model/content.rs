//! What a symbol stands for, and what becomes of it while a program runs.

use std::sync::Arc;

use arcstr::ArcStr;

use super::*;

/// A procedure's body, or whatever else a runtime keeps with a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub kind: ContentKind,
    pub data: Vec<u8>,
    pub uses: Vec<Use>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContentKind {
    Code,
    Stub,
    /// A stub only while there is a compiler.
    Source,
}

/// A name as it is written, possibly qualified.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: ArcStr,
    pub is_type: bool,
}

/// What a symbol has gained since it was declared. Most symbols have gained nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accrued {
    /// Takes the place of the declared content, until the definition changes.
    pub content: Option<Arc<Content>>,
    /// A class's initialisation has ended.
    pub composed: bool,
    /// For an attribute, the class of each method that it has held, and `None` if it has held anything else.
    pub held: Vec<Option<SymbolId>>,
    pub annotations: Vec<Annotation>,
    /// Like its content, it lasts until the definition changes.
    pub reads: Option<Arc<Reads>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    pub kind: AnnotationKind,
    pub data: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationKind {
    Globalize,
    Filize,
}

impl Content {
    pub fn needs_compiling(&self, has_compiler: bool) -> bool {
        self.kind == ContentKind::Stub || self.kind == ContentKind::Source && has_compiler
    }

    pub(crate) fn weight(&self) -> usize {
        /// A use, and its entry in the index.
        const USE: usize = 64;
        size_of::<Self>() + self.data.len() + self.uses.iter().map(|it| USE + it.name.len()).sum::<usize>()
    }
}

impl Accrued {
    pub(crate) const NOTHING: &Self =
        &Self { content: None, composed: false, held: Vec::new(), annotations: Vec::new(), reads: None };

    pub(crate) fn weight(&self) -> usize {
        let data = self.annotations.iter().flat_map(|annotation| &annotation.data).map(Value::weight).sum::<u64>();
        let lists = size_of_val(&*self.held) + size_of_val(&*self.annotations) + data as usize;
        let reads = self.reads.as_deref().map_or(0, Reads::weight);
        size_of::<Self>() + lists + reads + self.content.as_deref().map_or(0, Content::weight)
    }
}
