//! A program's threads and coroutines.

use foldhash::HashMap;
use stillframe_proto::{CreateStackRequest, DestroyStackRequest};

use crate::{Batch, Description, Handle, Routine, text::name_for};

/// A thread or a coroutine, as it stands at a stop.
#[derive(Clone, Debug)]
pub struct Stack {
    /// Stays the same from stop to stop.
    pub key: Handle,
    pub name: String,
    pub is_main: bool,
    /// Outermost first.
    pub frames: Vec<Frame>,
}

/// One call, as it stands at a stop.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Steps follow it, so it must stay the same for as long as the call lasts.
    pub activation: Handle,
    pub routine: Routine,
    /// Zero if it has reached no statement.
    pub line: u32,
    pub column: u32,
    /// It has variables of the functions around it.
    pub has_closure: bool,
    pub receiver: Option<Description>,
    /// Its id, if a recording has put it on the session's stack. Of the others, only those above all such are shown.
    pub recorded: Option<u64>,
}

/// The stacks that the session has.
#[derive(Default)]
pub struct StackIds(HashMap<Handle, u64>);

impl StackIds {
    /// The id of a stack, which is created now if the session lacks it.
    pub fn ensure(&mut self, key: Handle, name: &str, is_main: bool, batch: &mut Batch) -> u64 {
        *self.0.entry(key).or_insert_with(|| {
            if is_main {
                return 0;
            }
            let id = batch.new_id();
            batch.add(CreateStackRequest { name: name_for(name), id, ..Default::default() });
            id
        })
    }

    pub fn get(&self, key: Handle) -> Option<u64> {
        self.0.get(&key).copied()
    }

    /// Destroys a stack that has ended, with its frames.
    pub fn remove(&mut self, key: Handle, batch: &mut Batch) {
        if let Some(stack @ 1..) = self.0.remove(&key) {
            batch.add(DestroyStackRequest { stack, ..Default::default() });
        }
    }

    /// Destroys the others, with their frames.
    pub fn retain(&mut self, mut is_alive: impl FnMut(Handle) -> bool, batch: &mut Batch) {
        for (_, stack) in self.0.extract_if(|&key, &mut id| id != 0 && !is_alive(key)) {
            batch.add(DestroyStackRequest { stack, ..Default::default() });
        }
    }
}
