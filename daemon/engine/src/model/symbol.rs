use std::{ops::Deref, sync::Arc};

use super::*;
use crate::Error;

/// One immutable version of a symbol. It dereferences to its declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub id: SymbolId,
    pub parent: SymbolId,
    /// The outermost module or class that it is, or is in.
    pub module: SymbolId,
    /// The project that it is, or is in.
    pub project: SymbolId,
    /// Sorts it among its parent's members.
    pub order: u32,
    pub version: u32,
    pub range: Range,
    pub declaration: Arc<Declaration>,
    /// Its access, whether or not the declaration marks one.
    pub visibility: Access,
    pub allocation: Allocation,
    /// Other modules can name it with no qualifier.
    pub exported: bool,
    /// A first store defined it, so no later definition of its parent lists it.
    pub implicit: bool,
    /// A class declares it, and loading it through an instance may bind it.
    pub is_attribute: bool,
    pub meaning: Meaning,
    pub accrued: Option<Arc<Accrued>>,
}

/// Where a symbol's storage is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    None,
    Global,
    Module,
    Instance,
    Local,
}

/// What a declaration comes to, given the other symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    pub shape: Option<Shape>,
    /// A constant's value, or an Optional parameter's default.
    pub value: Option<Value>,
    pub problem: Option<Box<Error>>,
}

impl Deref for Symbol {
    type Target = Declaration;

    fn deref(&self) -> &Declaration {
        &self.declaration
    }
}

impl Symbol {
    /// Where objects serve as maps, the name of a field that a store defined is one of the program's values.
    pub(crate) fn is_named_by_data(&self) -> bool {
        self.implicit && self.allocation == Allocation::Instance
    }

    pub fn is(&self, modifier: Modifiers) -> bool {
        self.modifiers.intersects(modifier)
    }

    pub fn shape(&self) -> &Shape {
        self.meaning.shape.as_ref().unwrap_or(&Shape::Variant)
    }

    pub fn directives(&self) -> Directives {
        self.header.as_ref().map(|header| header.directives).unwrap_or_default()
    }

    pub fn source(&self) -> Option<&Source> {
        self.header.as_ref()?.source.as_deref()
    }

    pub fn interfaces(&self) -> &[Implements] {
        self.header.as_ref().map_or(&[], |header| &header.interfaces)
    }

    pub fn bases(&self) -> &[SymbolId] {
        self.header.as_ref().map_or(&[], |header| &header.bases)
    }

    pub fn accrued(&self) -> &Accrued {
        self.accrued.as_deref().unwrap_or(Accrued::NOTHING)
    }

    pub(crate) fn accruing(self, change: impl FnOnce(&mut Accrued)) -> Self {
        let mut accrued = self.accrued().clone();
        change(&mut accrued);
        Self { accrued: (accrued != *Accrued::NOTHING).then(|| accrued.into()), ..self }
    }

    /// A newly placed symbol, as the one that follows an old one.
    pub(crate) fn succeeding(self, old: &Self) -> Self {
        let Self { order, version, range, .. } = *old;
        Self { order, version, range, meaning: old.meaning.clone(), accrued: old.accrued.clone(), ..self }
    }

    pub fn present_content(&self) -> Option<&Content> {
        self.accrued().content.as_deref().or(self.content.as_deref())
    }

    /// The names in its body: those that it was declared with, and those of the code that has replaced that.
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.content.iter().chain(&self.accrued().content).flat_map(|content| &content.uses)
    }

    pub fn references(&self) -> &[arcstr::ArcStr] {
        self.header.as_ref().map_or(&[], |header| &header.references)
    }

    /// Where a new frame of it is.
    pub(crate) fn start(&self) -> Range {
        Range { line: self.range.line, column: self.range.column, ..Range::default() }
    }

    /// It keeps a value between calls.
    pub(crate) fn has_lasting_storage(&self) -> bool {
        !matches!(self.allocation, Allocation::None | Allocation::Local)
    }

    pub(crate) fn weight(&self) -> u64 {
        /// The symbol, its declaration and its index entries.
        const FIXED: usize = 400;
        const LISTED_NAME: usize = 32;
        let listed = self.interfaces().iter().map(|interface| &interface.name).chain(self.references());
        let names = self.name.len()
            + self.declared_type.as_ref().map_or(0, |declared| declared.name.len())
            + listed.map(|name| LISTED_NAME + name.len()).sum::<usize>();
        let source =
            self.source().map_or(0, |source| source.path.len() + source.text.len() + size_of_val(&*source.statements));
        let expressions = self.expressions().map(|expression| 1 + expression.references().len()).sum::<usize>();
        let value = self.meaning.value.as_ref().map_or(0, Value::weight);
        let content =
            self.content.as_deref().map_or(0, Content::weight) + self.accrued.as_deref().map_or(0, Accrued::weight);
        (FIXED
            + names
            + source
            + content
            + size_of_val(self.bases())
            + expressions * size_of::<stillframe_expr::Expr>()) as u64
            + value
    }
}
