//! From a place in a file to a statement that a runtime can stop at.

use std::sync::Arc;

use crate::{State, model::*};

impl State {
    /// The newest module that was defined from this file.
    pub fn module_from(&self, file: &str, ignore_case: bool) -> Option<&Arc<Symbol>> {
        let is_file = |path: &str| path == file || ignore_case && name::folded(path).eq(name::folded(file));
        self.sources().find(|(_, source)| is_file(&source.path)).map(|(module, _)| module)
    }

    /// The modules that have a source and are not superseded, newest first.
    pub fn sources(&self) -> impl Iterator<Item = (&Arc<Symbol>, &Source)> {
        let scopes = [SymbolId::GLOBAL].into_iter().chain(self.symbols.projects().map(|project| project.id));
        let modules = scopes.flat_map(|scope| self.members(scope).rev());
        modules.filter(|it| !it.modifiers.contains(Modifiers::SUPERSEDED)).filter_map(|it| Some((it, it.source()?)))
    }

    /// The statement on a line that a column is in, or else the next one of the same procedure.
    pub fn statement_at(&self, module: &Symbol, line: u32, column: u32) -> Option<Range> {
        let statements = &module.source()?.statements;
        let later = &statements[statements.partition_point(|statement| statement.line < line)..];
        let on_line = || later.iter().take_while(|statement| statement.line == line);
        let found = on_line().filter(|statement| statement.column <= column).last().or(on_line().next());
        let procedure = self.procedure_at(module, line);
        let within = later.iter().take_while(|it| procedure.id == module.id || it.line <= procedure.range.end_line);
        found.or_else(|| within.into_iter().find(|it| self.procedure_at(module, it.line).id == procedure.id)).copied()
    }

    /// The innermost procedure around a line, or else the module.
    fn procedure_at<'a>(&'a self, module: &'a Symbol, line: u32) -> &'a Symbol {
        let holds_line = |it: &&Arc<Symbol>| it.kind.is_scope() && (it.range.line..=it.range.end_line).contains(&line);
        let around =
            std::iter::successors(Some(module), |scope| self.members(scope.id).find(holds_line).map(Arc::as_ref));
        around.filter(|scope| scope.kind.is_procedure()).last().unwrap_or(module)
    }
}
