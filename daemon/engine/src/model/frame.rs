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
    pub locals: Locals,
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

    /// What it has returned, or is about to.
    pub fn result(&self) -> Option<&Value> {
        self.local(self.procedure.id)?.value()
    }

    pub(crate) fn reads(&self) -> Option<&Arc<Reads>> {
        self.procedure.accrued().reads.as_ref()
    }

    pub(crate) fn is_in(&self, kind: Modifiers) -> bool {
        self.module.as_ref().is_some_and(|module| module.modifiers.contains(kind))
    }

    #[inline]
    pub(crate) fn local(&self, symbol: SymbolId) -> Option<&Local> {
        self.locals.get(symbol)
    }

    pub(crate) fn values(&self, visit: &mut impl FnMut(&Value)) {
        self.locals.each(|local| local.values(visit));
        self.receiver.iter().chain(&self.environment.map(Value::Object)).for_each(visit);
    }
}
