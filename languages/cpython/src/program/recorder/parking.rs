//! Keeping the frames of a task that waits on a stack of its own. While it runs, they are on its thread's.

use super::Recorder;
use crate::{interpreter::Obj, program::tasks::Task, recording::Scribe};

/// A task's stack.
pub(super) struct Berth {
    key: u64,
    stack: u64,
    /// The slots of the generators whose frames are on it, innermost first.
    parked: Vec<usize>,
}

impl Recorder {
    /// Hears that a coroutine has yielded to something that is no coroutine, after all that it waits for did.
    pub fn park<'py>(&mut self, scribe: &mut Scribe<'_, 'py>, root: Obj<'py>) {
        let (when, parked) = std::mem::take(&mut self.yielded);
        if when != scribe.now() || parked.is_empty() {
            return;
        }
        let slot = scribe.heap.await_death(root);
        let berth = self.berths.remove(&slot).or_else(|| {
            let (task, mirror) = (Task::running(root)?, &mut **scribe.mirror);
            let stack = mirror.stacks.ensure(task.key(), &task.name, false, &mut mirror.batch);
            Some(Berth { key: task.key(), stack, parked: Vec::new() })
        });
        let Some(berth) = berth else { return };
        for generator in parked.iter().rev() {
            if let Some((call, owner)) = self.suspended.get_mut(generator) {
                scribe.moving().resume(call.id, berth.stack);
                *owner = Some(slot);
            }
        }
        self.berths.insert(slot, Berth { parked, ..berth });
        self.has_moved_others = true;
    }

    /// Hears that such a coroutine has ended.
    pub fn end_task(&mut self, scribe: &mut Scribe, root: Obj) {
        scribe.heap.slot_of(root).into_iter().for_each(|slot| self.close_berth(scribe, slot));
    }

    /// Takes a generator's frame off its task's stack, with all the others there.
    pub(super) fn unpark(&mut self, scribe: &mut Scribe, generator: usize) {
        self.suspended.get(&generator).and_then(|it| it.1).into_iter().for_each(|root| self.empty_berth(scribe, root));
    }

    pub(super) fn close_berth(&mut self, scribe: &mut Scribe, root: usize) {
        self.empty_berth(scribe, root);
        let mirror = &mut **scribe.mirror;
        self.berths.remove(&root).into_iter().for_each(|berth| mirror.stacks.remove(berth.key, &mut mirror.batch));
    }

    fn empty_berth(&mut self, scribe: &mut Scribe, root: usize) {
        for generator in self.berths.get_mut(&root).map(|it| std::mem::take(&mut it.parked)).unwrap_or_default() {
            if let Some((call, owner)) = self.suspended.get_mut(&generator) {
                scribe.moving().suspend(call.id);
                *owner = None;
            }
        }
    }

    /// The id of a generator's frame, if that is on its task's stack.
    pub fn parked_frame(&self, scribe: &Scribe, generator: Obj) -> Option<u64> {
        let (call, owner) = self.suspended.get(&scribe.heap.slot_of(generator)?)?;
        owner.map(|_| call.id)
    }

    /// The keys of the tasks that have stacks.
    pub fn tasks(&self) -> Vec<u64> {
        self.berths.values().map(|it| it.key).collect()
    }
}
