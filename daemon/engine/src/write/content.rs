//! Replacing a symbol's content.

use std::sync::Arc;

use super::Transaction;
use crate::view::Resolution;
use crate::{Result, model::*, state::Effect};

impl Transaction<'_> {
    pub fn set_content(&mut self, id: SymbolId, content: Content) -> Result<()> {
        let old = self.state.referent(id)?;
        let new = Symbol { version: old.version.saturating_add(1), ..Symbol::clone(old) };
        self.record(Effect::Symbol(id, Some(Arc::new(new.accruing(|accrued| accrued.content = Some(content.into()))))));
        Ok(())
    }

    /// Replaces a stub with its code. No move could check what a stub uses, so that is checked here.
    pub fn install(&mut self, id: SymbolId, code: Content) -> Result<()> {
        let state = self.view();
        if let Some(Use { name, .. }) = code.uses.iter().find(|it| state.resolve_use(it, id) == Resolution::Unbound) {
            return Err(error!(
                CompileFailed,
                "its code uses `{name}`, which is not defined or not visible from there"
            ));
        }
        self.set_content(id, Content { kind: ContentKind::Code, ..code })
    }

    /// Changes what a symbol has gained since it was declared. That makes no new version.
    pub(super) fn accrue(&mut self, id: SymbolId, change: impl FnOnce(&mut Accrued)) -> Result<()> {
        let old = self.state.symbol(id)?;
        let new = Symbol::clone(old).accruing(change);
        if new.accrued != old.accrued {
            self.record(Effect::Symbol(id, Some(Arc::new(new))));
        }
        Ok(())
    }
}
