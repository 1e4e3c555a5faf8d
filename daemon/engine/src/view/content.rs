//! References, and the contents that they stand for.

use std::sync::Arc;

use crate::{Error, Result, State, model::*};

impl State {
    /// Like [`Self::symbol`], but it tells an id that was never given out from one that is undefined.
    pub fn referent(&self, id: SymbolId) -> Result<&Arc<Symbol>> {
        let was_given = |writer: &Writer| id != SymbolId::GLOBAL && id.0 <= writer.last_id;
        self.symbol(id).map_err(|unknown| match self.writers.get(&WriterId::of(id.0)).is_some_and(was_given) {
            true => error!(SymbolRetired, "the symbol with the id {id} has been undefined"),
            false => unknown,
        })
    }

    pub fn content<'a>(&self, symbol: &'a Symbol) -> Result<&'a Content> {
        symbol.present_content().ok_or_else(|| error!(NoContent, "{} has no content; set one", self.title(symbol)))
    }

    /// The engine never calls out, so whoever gets this error has the stub compiled and tries again.
    pub fn check_compiled(&self, symbol: &Symbol, has_compiler: bool) -> Result<()> {
        if symbol.present_content().is_some_and(|content| content.needs_compiling(has_compiler)) {
            let error =
                error!(CompilerUnavailable, "{} is a stub; connect a compiler, or set its content", self.title(symbol));
            return Err(Error { stub: Some(symbol.id), ..error });
        }
        Ok(())
    }

    /// The text of the module that a symbol is written in.
    pub fn source_of(&self, symbol: &Symbol) -> Option<&Source> {
        self.symbols.get(symbol.module)?.source()
    }
}
