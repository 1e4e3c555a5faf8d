use std::sync::Arc;

use arcstr::ArcStr;

use super::*;

/// One activation. It pins the versions of its procedure, module and variables, so later edits do not reach it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub procedure: Arc<Symbol>,
    pub module: Option<Arc<Symbol>>,
    pub stack: StackId,
    /// Counts from 1 at the bottom of the stack. Zero until it is pushed, and while it is suspended.
    pub depth: u32,
    /// A suspended frame is its own caller, which tells it from one that was never pushed.
    pub caller: Option<FrameId>,
    pub location: Range,
    pub call_site: Range,
    pub directives: Directives,
    pub receiver: Option<Value>,
    pub environment: Option<ObjectId>,
    /// Sorted by symbol id. A result is the local whose symbol is the procedure.
    pub locals: Vec<Local>,
}

/// Where a frame is among the stacks: those three of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    pub stack: StackId,
    pub depth: u32,
    pub caller: Option<FrameId>,
}

/// Each step asks whether its frame is shared, which this kind of pointer tells without an atomic write.
pub type SharedFrame = triomphe::Arc<Frame>;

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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    pub name: ArcStr,
    pub top: Option<FrameId>,
}

impl Seat {
    pub fn is_on_stack(self) -> bool {
        self.depth > 0
    }
}

impl Frame {
    pub fn is_pushed(&self) -> bool {
        self.depth > 0
    }

    /// It is on a stack, or suspended.
    pub fn has_begun(&self) -> bool {
        self.is_pushed() || self.caller.is_some()
    }

    pub(crate) fn seat(&self) -> Seat {
        Seat { stack: self.stack, depth: self.depth, caller: self.caller }
    }

    pub(crate) fn swap_seat(&mut self, seat: Seat) -> Seat {
        let old = self.seat();
        Seat { stack: self.stack, depth: self.depth, caller: self.caller } = seat;
        old
    }

    pub fn source(&self) -> Option<&Source> {
        self.module.as_ref()?.source()
    }

    pub(crate) fn find_local(&self, symbol: SymbolId) -> Result<usize, usize> {
        self.locals.binary_search_by_key(&symbol, |local| local.symbol.id)
    }

    pub(crate) fn local(&self, symbol: SymbolId) -> Option<&Local> {
        self.locals.get(self.find_local(symbol).ok()?)
    }

    pub(crate) fn swap_local(&mut self, symbol: SymbolId, local: Option<Local>) -> Option<Local> {
        let found = self.find_local(symbol);
        let old = found.ok().map(|index| self.locals.remove(index));
        if let Some(local) = local {
            self.locals.insert(found.unwrap_or_else(|index| index), local);
        }
        old
    }

    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        self.locals.iter().for_each(|local| local.values(visit));
        self.receiver.iter().chain(&self.environment.map(Value::Object)).for_each(visit);
    }
}

impl Local {
    pub(crate) fn value(&self) -> Option<&Value> {
        if let Binding::Own(value) = &self.binding { Some(value) } else { None }
    }

    /// An alias takes a slot, but holds nothing.
    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        visit(self.value().unwrap_or(&Value::Nothing));
    }
}
