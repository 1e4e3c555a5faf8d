//! The packed form of a runtime's operations.

use std::{collections::HashMap, mem};

use crate::proto::{Opcode, Operation, Packing, StreamBatch, Value, value::Kind};

/// The operations that a [`Stream`](super::Stream) will send next, to apply together or not at all.
#[derive(Debug)]
pub struct Batch {
    pending: StreamBatch,
    first_id: u64,
    next_id: u64,
    names: HashMap<String, i64>,
}

impl Batch {
    pub(super) fn new(first_id: u64) -> Self {
        let pending = StreamBatch { sequence: 1, ..Default::default() };
        Self { pending, first_id, next_id: first_id, names: HashMap::new() }
    }

    /// An id for a new symbol, stack or object. Ids must be added to the batch in the order that they were taken.
    pub fn new_id(&mut self) -> u64 {
        let id = self.next_id;
        self.next_id = id.wrapping_add(1);
        id
    }

    /// Adds any operation, in full.
    pub fn add(&mut self, operation: impl Into<Operation>) {
        self.pending.operations.push(operation.into());
        self.pack(Opcode::Operation, []);
    }

    /// Pushes a frame of a procedure or module, and returns its id. The main stack is 0.
    pub fn push(&mut self, procedure: u64, stack: u64) -> u64 {
        let frame = self.new_id();
        self.pack(Opcode::Push, [self.word(frame), self.word(procedure), self.word(stack)]);
        frame
    }

    /// Pops a frame from the top of its stack.
    pub fn pop(&mut self, frame: u64) {
        self.pack(Opcode::Pop, [self.word(frame)]);
    }

    /// Moves a frame to a statement.
    pub fn advance(&mut self, frame: u64, line: u32, column: u32) {
        self.pack(Opcode::Advance, [self.word(frame), line.into(), column.into()]);
    }

    /// Stores a value in a variable of a frame, object or module.
    pub fn store(&mut self, owner: u64, name: &str, value: impl Into<Value>) {
        let (owner, name) = (self.word(owner), self.intern(name));
        match value.into() {
            Value { kind: Some(Kind::Int64(integer)), partial: false } => {
                self.pack(Opcode::Store, [owner, name, Packing::Integer as i64, integer]);
            }
            value => {
                self.pending.values.push(value);
                self.pack(Opcode::Store, [owner, name, Packing::Value as i64, 0]);
            }
        }
    }

    /// Asks for an `Applied`, and returns the sequence that it will carry.
    pub fn acknowledge(&mut self) -> u64 {
        self.pending.acknowledge = true;
        self.pending.sequence
    }

    /// After a `Rejected`: drops what is pending, and takes the place of the batch that was refused.
    pub fn replace(&mut self, sequence: u64) {
        // The stream's names are numbered already, so they must still be sent.
        let names = mem::take(&mut self.pending.names);
        self.pending = StreamBatch { sequence, names, ..Default::default() };
    }

    /// After a `Rejected`, for a mirror: drops what is pending, and empties the session, of symbols too.
    pub fn start_afresh(&mut self) {
        self.replace(self.pending.sequence);
        self.pending.afresh = true;
    }

    /// How many words it holds. An operation takes one to four.
    pub fn words(&self) -> usize {
        self.pending.words.len()
    }

    /// Hands over what is pending, if that is anything, and begins the next batch.
    pub(super) fn take(&mut self) -> Option<StreamBatch> {
        let StreamBatch { sequence, afresh, acknowledge, .. } = self.pending;
        let next = StreamBatch { sequence: sequence.wrapping_add(1), ..Default::default() };
        (self.words() > 0 || afresh || acknowledge).then(|| mem::replace(&mut self.pending, next))
    }

    fn pack<const N: usize>(&mut self, opcode: Opcode, operands: [i64; N]) {
        self.pending.words.push(opcode as i64);
        self.pending.words.extend(operands);
    }

    /// An id travels as its distance from the first, which is short on the wire.
    fn word(&self, id: u64) -> i64 {
        id.wrapping_sub(self.first_id).cast_signed()
    }

    fn intern(&mut self, name: &str) -> i64 {
        if let Some(&number) = self.names.get(name) {
            return number;
        }
        let number = self.names.len() as i64;
        self.names.insert(name.into(), number);
        self.pending.names.push(name.into());
        number
    }
}
