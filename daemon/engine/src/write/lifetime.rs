//! How objects end.

use super::Transaction;
use crate::{Result, model::*, state::Effect};

impl Transaction<'_> {
    /// Frees an object at once, with no Terminate.
    pub fn destroy_object(&mut self, id: ObjectId, force: bool) -> Result<()> {
        let state = self.view();
        let count = state.references(id, state.object(id)?);
        if count > 0 && self.state.profile.reference_counts && !force {
            const NAMED: usize = 5;
            let (name, holders) = (self.state.object_name(id), self.state.holders(id, NAMED).join(", "));
            let others = count.checked_sub(NAMED as u64).filter(|others| *others > 0);
            let others = others.map(|others| format!(" and {others} more")).unwrap_or_default();
            return Err(error!(ObjectHeld, "{name} is held by {holders}{others}; release it there, or force it"));
        }
        self.free(id);
        Ok(())
    }

    /// Takes the runtime's word that it has run the Initialize or Terminate that was due.
    pub fn confirm(&mut self, id: ObjectId, failed: bool) -> Result<()> {
        let (life, holder) = match &self.view().object(id)?.life {
            Life::Initializing(holder) => (if failed { Life::Resurrected } else { Life::Alive }, holder.clone()),
            Life::Terminating => (Life::Resurrected, None),
            _ => return Err(error!(WrongState, "nothing is due for {}", self.state.object_name(id))),
        };
        // One that nothing was ever asked to hold lives on.
        if life == Life::Resurrected || holder.is_some() {
            self.released.push(id);
        }
        self.record(Effect::Life(id, life));
        match holder.filter(|_| failed).and_then(|holder| self.state.slot(*holder).ok()) {
            Some(slot) if slot.value == Some(Value::Object(id)) => self.write(slot.place, Value::Nothing),
            _ => Ok(()),
        }
    }

    /// Frees what nothing reaches, with no Terminate, and says how many.
    pub fn sweep(&mut self) -> u64 {
        let unreachable = self.view().unreachable();
        unreachable.iter().for_each(|object| self.free(*object));
        unreachable.len() as u64
    }

    /// Drops every frame, object and value, with no Terminate.
    pub fn reset(&mut self, keep_stacks: bool) {
        let before = self.state.clone();
        before.heap.subscriptions.keys().for_each(|it| self.record(Effect::Subscription(*it, None)));
        before.heap.ids().for_each(|object| self.record(Effect::Object(object, None)));
        before.frames.keys().for_each(|frame| self.record(Effect::Frame(*frame, None)));
        for (id, stack) in before.stacks.iter() {
            let emptied = (keep_stacks || *id == StackId::MAIN).then(|| Stack { top: None, ..stack.clone() });
            if emptied.as_ref() != Some(stack) {
                self.record(Effect::Stack(*id, emptied));
            }
        }
        let statics = before.statics.keys().copied().map(Cell::Static);
        for cell in statics.chain(before.temporaries.keys().copied().map(Cell::Temporary)) {
            self.put_in_cell(cell, None);
        }
    }

    /// Ends the objects that have lost their last reference, depth first, with a stack of its own.
    pub(super) fn reap(&mut self) {
        let mut pending = Vec::new();
        while !(self.released.is_empty() && pending.is_empty()) {
            pending.extend(self.released.drain(..).rev());
            let Some(id) = pending.pop() else { return };
            let Some(object) = self.state.heap.get(id).filter(|it| self.state.references(id, it) == 0) else {
                continue;
            };
            match object.life {
                Life::Kept => self.free(id),
                _ if object.life.is_waiting() || !self.state.profile.reference_counts => {}
                Life::Alive if self.is_handled(object.symbol, &Life::Terminating) => {
                    self.record(Effect::Life(id, Life::Terminating));
                    self.notes.due(self.state.due(id));
                }
                _ => self.free(id),
            }
        }
    }

    /// A runtime will run a procedure of the class at this stage of an object's life.
    pub(super) fn is_handled(&self, class: SymbolId, life: &Life) -> bool {
        self.state.settings.lifecycle && self.state.lifecycle_handler(class, life).is_some()
    }

    pub(super) fn free(&mut self, id: ObjectId) {
        let Some(object) = self.state.heap.get(id) else { return };
        if !self.state.profile.reference_counts && self.state.heap.subscriptions.is_empty() {
            return self.record_each([id; 2], |id| Effect::Object(id, None));
        }
        // Fields are released in the order of declaration, and Static locals after them.
        let mut fields: Vec<_> = object.fields().filter(|(_, value)| !matches!(value, Value::Scalar(_))).collect();
        fields.sort_by_cached_key(|(field, _)| self.state.symbols.get(*field).map(|it| (it.kind, it.order)));
        fields.iter().for_each(|(_, value)| value.held(&mut |held, _| self.released.push(held)));

        let listens = |(variable, value): &(SymbolId, &Value)| {
            Some(Subscription { source: value.as_object()?, listener: id, variable: *variable })
        };
        let own = fields.iter().filter_map(listens).filter(|it| self.state.heap.subscriptions.contains_key(it));
        let subscriptions: Vec<_> = own.chain(self.state.heap.subscribers(id..=id).map(|(it, _)| it)).collect();
        subscriptions.into_iter().for_each(|subscription| self.record(Effect::Subscription(subscription, None)));
        self.record(Effect::Object(id, None));
    }
}
