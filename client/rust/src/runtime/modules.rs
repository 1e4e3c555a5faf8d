//! An interpreter's sources, and the modules that stand for them in the session.

use std::{collections::HashMap, path::Path};

use super::Batch;
use crate::proto::{self, DefineRequest, Definition, ModuleHeader, Range, ReplaceModuleRequest};

/// A function in a source. A breakpoint on a line with no statement moves down, but never out of its function.
#[derive(Clone, Debug)]
pub struct Procedure {
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
}

/// A source that the debugger knows.
#[derive(Clone, Debug)]
pub struct Source {
    /// One for each statement, in the order given.
    pub sites: Vec<Site>,
    module: usize,
}

/// A statement at which the program can stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub(super) line: u32,
    pub(super) column: u32,
    /// An index into [`Modules`], which outlasts the session's ids.
    pub(super) module: usize,
}

impl Source {
    pub(super) fn new(module: usize, statements: &[Range]) -> Self {
        Self { sites: statements.iter().map(|statement| Site::new(module, statement)).collect(), module }
    }

    /// The site of the statement that begins here, for an interpreter whose tree has no room for sites. The
    /// column counts only among the statements of one line, so 0 does for a source that gave none.
    pub fn site(&self, line: u32, column: u32) -> Site {
        Site { line, column, module: self.module }
    }
}

impl Site {
    pub(super) fn new(module: usize, statement: &Range) -> Self {
        Self { line: statement.line, column: statement.column, module }
    }
}

/// Every source so far. They are kept whole, as a mirror that starts afresh sends them again.
pub(super) struct Modules<S>(Vec<Module<S>>);

pub(super) struct Module<S> {
    pub name: String,
    /// What its latest top-level frame was given.
    pub scope: Option<S>,
    source: proto::Source,
    procedures: Vec<Procedure>,
    /// Its id in the session, once it is defined there.
    pub id: Option<u64>,
    procedure_ids: HashMap<String, u64>,
}

impl<S> Modules<S> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn get(&mut self, index: usize) -> Option<&mut Module<S>> {
        self.0.get_mut(index)
    }

    pub fn index_of(&self, id: u64) -> Option<usize> {
        self.0.iter().position(|module| module.id == Some(id))
    }

    /// The id and scope of each that has run.
    pub fn scopes(&self) -> impl Iterator<Item = (u64, &S)> {
        self.0.iter().filter_map(|module| module.id.zip(module.scope.as_ref()))
    }

    /// Defines a module, or replaces the one with this path, and returns its index.
    pub fn put(&mut self, source: proto::Source, procedures: Vec<Procedure>, batch: &mut Batch) -> usize {
        let index = self.0.iter().position(|module| module.source.path == source.path).unwrap_or_else(|| {
            let stem = Path::new(&source.path).file_stem().and_then(|stem| stem.to_str()).unwrap_or("source");
            let name = unique(stem, |name| self.0.iter().any(|module| module.name == name));
            self.0.push(Module::named(name));
            self.0.len() - 1
        });
        let module = &mut self.0[index];
        (module.source, module.procedures) = (source, procedures);
        module.define(batch);
        index
    }

    /// Defines them all again, in a session that was emptied.
    pub fn define_afresh(&mut self, batch: &mut Batch) {
        for module in &mut self.0 {
            module.id = None;
            module.procedure_ids.clear();
            module.define(batch);
        }
    }
}

impl<S> Module<S> {
    fn named(name: String) -> Self {
        let (source, procedure_ids) = Default::default();
        Self { name, scope: None, source, procedures: Vec::new(), id: None, procedure_ids }
    }

    /// The symbol that a frame runs. A function that the source did not list is defined now.
    pub fn symbol(&mut self, procedure: Option<&str>, batch: &mut Batch) -> Option<u64> {
        let module = self.id?;
        let Some(name) = procedure.map(shown_name) else { return Some(module) };
        Some(*self.procedure_ids.entry(name.into()).or_insert_with(|| {
            let id = batch.new_id();
            let definition = Some(Definition { id, ..Definition::function(name) });
            batch.add(DefineRequest { parent: Some(module.into()), definition, ..Default::default() });
            id
        }))
    }

    /// The daemon keeps the id of a symbol that it has already, so only new ones take a new id.
    fn define(&mut self, batch: &mut Batch) {
        let id = *self.id.get_or_insert_with(|| batch.new_id());
        let known = std::mem::take(&mut self.procedure_ids);
        let members = self.procedures.iter().map(|procedure| {
            let name = unique(shown_name(&procedure.name), |name| self.procedure_ids.contains_key(name));
            let id = known.get(&name).copied().unwrap_or_else(|| batch.new_id());
            self.procedure_ids.insert(name.clone(), id);
            let range = Range { line: procedure.first_line, end_line: procedure.last_line, ..Default::default() };
            Definition { id, range: Some(range), ..Definition::function(name) }
        });
        let module = Some(ModuleHeader { source: Some(self.source.clone()), ..Default::default() }.into());
        let definition = Some(Definition { id, module, ..Definition::module(&self.name).with(members) });
        batch.add(ReplaceModuleRequest { definition, ..Default::default() });
    }
}

/// Every symbol needs a name.
fn shown_name(name: &str) -> &str {
    if name.is_empty() { "<anonymous>" } else { name }
}

/// A scope holds each name once, so a second `main` is `main (2)`.
fn unique(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut candidate, mut count) = (name.to_owned(), 1_usize);
    while is_taken(&candidate) {
        count += 1;
        candidate = format!("{name} ({count})");
    }
    candidate
}
