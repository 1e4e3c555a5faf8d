use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use super::*;

/// No more locals than this are a slice that is searched.
const FEW: usize = 128;

/// A frame's variables, in the order of their symbols' ids. A result is the local whose symbol is the procedure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locals(Table);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    pub symbol: Arc<Symbol>,
    pub binding: Binding,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    Own(Value),
    /// A ByRef parameter.
    Alias(Box<Place>),
}

/// Which form it has depends only on its length.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Table {
    Few(Vec<Local>),
    Many(Box<Indexed>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Indexed {
    by_id: OrdMap<SymbolId, Local>,
    /// A frame keeps the names that its variables had, so the session's own index does not serve.
    by_name: OrdSet<(u64, SymbolId)>,
}

impl Default for Locals {
    fn default() -> Self {
        Self(Table::Few(Vec::new()))
    }
}

impl FromIterator<Local> for Locals {
    fn from_iter<I: IntoIterator<Item = Local>>(locals: I) -> Self {
        let mut all = Self::default();
        locals.into_iter().for_each(|local| _ = all.swap(local.symbol.id, Some(local)));
        all
    }
}

impl Locals {
    pub fn count(&self) -> usize {
        match &self.0 {
            Table::Few(locals) => locals.len(),
            Table::Many(many) => many.by_id.len(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Local> {
        let (few, many) = match &self.0 {
            Table::Few(locals) => (&**locals, None),
            Table::Many(many) => (&[][..], Some(many.by_id.values())),
        };
        few.iter().chain(many.into_iter().flatten())
    }

    /// Quicker than [`Self::iter`], which is large enough for either form.
    #[inline]
    pub fn each(&self, visit: impl FnMut(&Local)) {
        match &self.0 {
            Table::Few(locals) => locals.iter().for_each(visit),
            Table::Many(many) => many.by_id.values().for_each(visit),
        }
    }

    #[inline]
    pub(crate) fn get(&self, symbol: SymbolId) -> Option<&Local> {
        match &self.0 {
            Table::Few(locals) => locals.get(position(locals, symbol).ok()?),
            Table::Many(many) => many.by_id.get(&symbol),
        }
    }

    #[inline]
    pub(crate) fn value_mut(&mut self, symbol: SymbolId) -> Option<&mut Value> {
        let local = match &mut self.0 {
            Table::Few(locals) => position(locals, symbol).ok().map(|index| &mut locals[index]),
            Table::Many(many) => many.by_id.get_mut(&symbol),
        };
        if let Binding::Own(value) = &mut local?.binding { Some(value) } else { None }
    }

    #[inline]
    pub(crate) fn named(&self, name: &str, profile: Profile) -> Option<&Local> {
        let has_name = |local: &&Local| profile.same_name(&local.symbol.name, name);
        match &self.0 {
            Table::Few(locals) => locals.iter().find(has_name),
            Table::Many(many) => many.candidates(name).find(has_name),
        }
    }

    pub(crate) fn swap(&mut self, symbol: SymbolId, local: Option<Local>) -> Option<Local> {
        let old = match &mut self.0 {
            Table::Few(locals) => swap_among_few(locals, symbol, local),
            Table::Many(many) => many.swap(symbol, local),
        };
        match &mut self.0 {
            Table::Few(locals) if locals.len() > FEW => {
                let mut many = Indexed::default();
                locals.drain(..).for_each(|local| _ = many.swap(local.symbol.id, Some(local)));
                self.0 = Table::Many(many.into());
            }
            Table::Many(many) if many.by_id.len() <= FEW => self.0 = Table::Few(many.by_id.values().cloned().collect()),
            _ => {}
        }
        old
    }
}

#[inline]
fn position(locals: &[Local], symbol: SymbolId) -> Result<usize, usize> {
    // Variables mostly get their first values in order.
    if locals.last().is_none_or(|last| last.symbol.id < symbol) {
        return Err(locals.len());
    }
    locals.binary_search_by_key(&symbol, |local| local.symbol.id)
}

fn swap_among_few(locals: &mut Vec<Local>, symbol: SymbolId, local: Option<Local>) -> Option<Local> {
    let found = position(locals, symbol);
    let old = found.ok().map(|index| locals.remove(index));
    if let Some(local) = local {
        locals.insert(found.unwrap_or_else(|index| index), local);
    }
    old
}

impl Indexed {
    /// Those that may have a name.
    fn candidates(&self, name: &str) -> impl Iterator<Item = &Local> + use<'_> {
        let hash = name::hash(name);
        self.by_name.range((hash, SymbolId::MIN)..=(hash, SymbolId::MAX)).filter_map(|(_, id)| self.by_id.get(id))
    }

    fn swap(&mut self, symbol: SymbolId, local: Option<Local>) -> Option<Local> {
        let old = self.by_id.remove(&symbol);
        if let Some(old) = &old {
            self.by_name.remove(&(name::hash(&old.symbol.name), symbol));
        }
        if let Some(local) = local {
            self.by_name.insert((name::hash(&local.symbol.name), symbol));
            self.by_id.insert(symbol, local);
        }
        old
    }
}

impl Local {
    pub(crate) fn value(&self) -> Option<&Value> {
        if let Binding::Own(value) = &self.binding { Some(value) } else { None }
    }

    /// An alias takes a slot, but holds nothing.
    #[inline]
    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        visit(self.value().unwrap_or(&Value::Nothing));
    }
}
