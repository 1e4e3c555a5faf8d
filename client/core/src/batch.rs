//! The packed form of a runtime's operations.

use std::{mem, sync::atomic::Ordering};

use foldhash::HashMap;
use prost::Message;
use stillframe_proto::{
    Channel, ObjectKind, Opaque, Opcode, Operation, Packing, Reads, StreamBatch, Value, value::Kind, words,
};

use crate::{Name, Packed, Repeated};

const MOST_WORD_BYTES: usize = 1 << 17;
const MOST_OTHER_BYTES: usize = 1 << 18;

/// What is known of an exception when it is recorded.
#[derive(Clone, Copy, Debug)]
pub enum Course {
    Raised,
    RaisedUncaught,
    /// This and the rest were raised earlier.
    ProvedUncaught,
    /// It has come out of a library to the person's own code.
    Arriving,
    /// It leaves that for a library.
    Escaping,
    /// It has ended a frame that ran statements after it was raised, as a `finally` does.
    Passing,
}

/// What a batch can store.
pub trait Pack {
    fn pack(self, batch: &mut Batch) -> Packed;
}

impl Pack for Packed {
    #[inline]
    fn pack(self, _: &mut Batch) -> Packed {
        self
    }
}

impl<T: Into<Value>> Pack for T {
    #[inline]
    fn pack(self, batch: &mut Batch) -> Packed {
        Packed::of(self.into(), |name| batch.name(name))
    }
}

/// The operations that a stream will send next, to apply together or not at all.
#[derive(Debug)]
pub struct Batch {
    pending: StreamBatch,
    first_id: u64,
    next_id: u64,
    names: HashMap<String, Name>,
    /// The size of the pending values that do not fit in words.
    other_bytes: usize,
    /// Tells what is pending from all that was before, as a sequence that is repeated would not.
    serial: u32,
    /// Its last output, while the line is not ended: the serial, where the words then ended, and the channel.
    open_line: Option<(u32, usize, Channel)>,
}

impl Batch {
    #[doc(hidden)]
    pub fn new(first_id: u64) -> Self {
        let pending = StreamBatch { sequence: 1, ..Default::default() };
        Self {
            pending,
            first_id,
            next_id: first_id,
            names: HashMap::default(),
            other_bytes: 0,
            serial: 1,
            open_line: None,
        }
    }

    /// The number of a name, which lasts as long as the stream.
    pub fn name(&mut self, name: &str) -> Name {
        if let Some(&number) = self.names.get(name) {
            return number;
        }
        let number = Name(self.names.len() as u32);
        self.names.insert(name.into(), number);
        self.pending.names.push(name.into());
        number
    }

    /// An id for a new symbol, stack or object. Ids must be added to the batch in the order that they were taken.
    #[inline]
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
    #[inline]
    pub fn push(&mut self, procedure: u64, stack: u64) -> u64 {
        let frame = self.new_id();
        self.pack(Opcode::Push, [self.word(frame), self.word(procedure), self.word(stack)]);
        frame
    }

    /// Pops a frame from the top of its stack.
    #[inline]
    pub fn pop(&mut self, frame: u64) {
        self.pack(Opcode::Pop, [self.word(frame)]);
    }

    /// Gives a frame the result that it is about to be popped with.
    #[inline]
    pub fn result(&mut self, frame: u64, value: impl Pack) {
        self.pack(Opcode::Result, [self.word(frame)]);
        self.value(value);
    }

    /// Takes a frame off the top of its stack, and keeps it.
    #[inline]
    pub fn suspend(&mut self, frame: u64) {
        self.pack(Opcode::Suspend, [self.word(frame)]);
    }

    /// Puts a suspended frame on a stack. For one that is on top already, it says that this stack runs.
    #[inline]
    pub fn resume(&mut self, frame: u64, stack: u64) {
        self.pack(Opcode::Resume, [self.word(frame), self.word(stack)]);
    }

    /// Frees a suspended frame.
    pub fn discard(&mut self, frame: u64) {
        self.pack(Opcode::Discard, [self.word(frame)]);
    }

    /// Moves a frame to a statement.
    #[inline]
    pub fn advance(&mut self, frame: u64, line: u32, column: u32) {
        self.pack(Opcode::Advance, [self.word(frame), line.into(), column.into()]);
    }

    /// The same within a statement, as at a turn of a comprehension.
    #[doc(hidden)]
    #[inline]
    pub fn turn(&mut self, frame: u64, line: u32, has_breakpoints: bool) {
        self.pack(Opcode::Turn, [self.word(frame), line.into(), has_breakpoints.into()]);
    }

    /// Stores a value in a variable of a frame, object or module.
    pub fn store(&mut self, owner: u64, name: &str, value: impl Pack) {
        let name = self.name(name);
        self.store_named(owner, name, value);
    }

    /// The same, with no look-up of the name.
    #[inline]
    pub fn store_named(&mut self, owner: u64, Name(name): Name, value: impl Pack) {
        self.pack(Opcode::Store, [self.word(owner), name.into()]);
        self.value(value);
    }

    /// Unbinds such a variable.
    pub fn delete(&mut self, owner: u64, name: &str) {
        let name = self.name(name);
        self.delete_named(owner, name);
    }

    /// The same, with no look-up of the name.
    pub fn delete_named(&mut self, owner: u64, Name(name): Name) {
        self.pack(Opcode::Delete, [self.word(owner), name.into()]);
    }

    /// Creates an instance, list or map, and returns its id. A list or map needs no class, and takes 0 for none.
    #[inline]
    pub fn create(&mut self, kind: ObjectKind, class: u64) -> u64 {
        let object = self.new_id();
        self.pack(Opcode::Create, [self.word(object), kind as i64, self.word(class)]);
        object
    }

    /// Gives an object another class. It keeps its items, and loses its fields.
    pub fn recast(&mut self, object: u64, class: u64) {
        self.pack(Opcode::Recast, [self.word(object), self.word(class)]);
    }

    /// Says how an object shows from now on.
    pub fn show(&mut self, object: u64, shown: Opaque) {
        self.pack(Opcode::Show, [self.word(object)]);
        self.value(shown);
    }

    /// Frees an object, even if it is held.
    #[inline]
    pub fn destroy(&mut self, object: u64) {
        self.pack(Opcode::Destroy, [self.word(object)]);
    }

    /// Replaces a list's item.
    pub fn store_item(&mut self, list: u64, index: usize, value: impl Pack) {
        self.pack(Opcode::StoreItem, [self.word(list), index as i64]);
        self.value(value);
    }

    /// Removes some of a list's items, and inserts others there.
    pub fn splice(&mut self, list: u64, start: usize, remove: usize, insert: Vec<Value>) {
        self.splice_packed(list, start, remove, insert.into_iter());
    }

    /// The same, for values of any form.
    pub fn splice_packed(
        &mut self,
        list: u64,
        start: usize,
        remove: usize,
        insert: impl ExactSizeIterator<Item: Pack>,
    ) {
        self.pack(Opcode::Splice, [self.word(list), start as i64, remove as i64, insert.len() as i64]);
        insert.for_each(|item| self.value(item));
    }

    /// Adds or replaces a map's entry.
    pub fn store_entry(&mut self, map: u64, key: impl Pack, value: impl Pack) {
        self.pack(Opcode::StoreEntry, [self.word(map)]);
        self.value(key);
        self.value(value);
    }

    /// Removes a map's entry.
    pub fn delete_entry(&mut self, map: u64, key: impl Pack) {
        self.pack(Opcode::DeleteEntry, [self.word(map)]);
        self.value(key);
    }

    /// Says that the next operation is no write of the program's, and only shows what was already so.
    #[inline]
    pub fn sighting(&mut self) {
        self.pack(Opcode::Sighting, []);
    }

    /// Says that the next operation is a change that was found late, and was made by one of so many last statements.
    pub fn late(&mut self, statements: u64) {
        self.pack(Opcode::Late, [statements.cast_signed()]);
    }

    /// Says that the next store puts back what its place holds.
    pub fn repeat_store(&mut self) {
        self.pack(Opcode::Repeat, []);
    }

    /// Says what the statements of a procedure or module read, for its frames from now on.
    pub fn reads(&mut self, procedure: u64, reads: Reads) {
        self.other_bytes += reads.encoded_len();
        self.pending.reads.push(reads);
        self.pack(Opcode::Reads, [self.word(procedure)]);
    }

    /// Records what the program has written. The pieces in which one `print` writes a line become one.
    pub fn output(&mut self, channel: Channel, text: &str) {
        let here = |this: &Self| Some((this.serial, this.pending.words.len(), channel));
        let goes_on = self.open_line == here(self);
        match self.pending.texts.last_mut().filter(|_| goes_on) {
            Some(line) => {
                self.other_bytes += text.len();
                line.push_str(text);
            }
            None => {
                self.pack(Opcode::Output, [channel as i64]);
                self.value(Packed::Text(text.into()));
            }
        }
        self.open_line = here(self).filter(|_| !text.ends_with('\n'));
    }

    /// Records that an exception, given by its type and message, was raised in a frame.
    pub fn raise(&mut self, frame: u64, uncaught: bool, exception: Opaque) {
        self.raise_with(frame, if uncaught { Course::RaisedUncaught } else { Course::Raised }, exception);
    }

    /// The same, with any course.
    pub fn raise_with(&mut self, frame: u64, course: Course, exception: Opaque) {
        self.pack(Opcode::Raise, [self.word(frame), course as i64]);
        self.value(exception);
    }

    /// Says that the program has set a variable of its environment, and gives back the value that this displaces.
    #[doc(hidden)]
    pub fn note_environment(&mut self, name: String, value: String) -> Option<String> {
        self.pending.environment.insert(name, value)
    }

    /// Says that all it holds is shown for a stop, and must not be stored. Flush before filling it, and after this.
    pub fn mark_fleeting(&mut self) {
        self.pending.fleeting = !self.pending.words.is_empty();
    }

    /// Asks for an `Applied`, and returns the sequence that it will carry.
    pub fn acknowledge(&mut self) -> u64 {
        self.pending.acknowledge = true;
        self.pending.sequence
    }

    /// After a `Rejected`: drops what is pending, and takes the place of the batch that was refused.
    pub fn replace(&mut self, sequence: u64) {
        // The stream's names are numbered already, so they must still be sent.
        let StreamBatch { names, environment, .. } = mem::take(&mut self.pending);
        self.pending = StreamBatch { sequence, names, environment, ..Default::default() };
        self.serial += 1;
    }

    /// After a `Rejected`, for a mirror: drops what is pending, and empties the session, of symbols too.
    pub fn afresh(&mut self) {
        self.replace(self.pending.sequence);
        self.pending.afresh = true;
    }

    /// Whether it is large enough to be worth a message of its own.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.pending.words.len() >= MOST_WORD_BYTES || self.other_bytes >= MOST_OTHER_BYTES
    }

    /// Hands over what is pending, if that is anything, and begins the next batch.
    #[doc(hidden)]
    pub fn take(&mut self) -> Option<StreamBatch> {
        let StreamBatch { sequence, afresh, acknowledge, .. } = self.pending;
        if self.pending.words.is_empty() && self.pending.environment.is_empty() && !afresh && !acknowledge {
            return None;
        }
        // One that was full is likely to be followed by another.
        let words = Vec::with_capacity(if self.is_full() { self.pending.words.len() + MOST_WORD_BYTES / 8 } else { 0 });
        (self.other_bytes, self.serial) = (0, self.serial.wrapping_add(1));
        Some(mem::replace(
            &mut self.pending,
            StreamBatch { sequence: sequence.wrapping_add(1), words, ..Default::default() },
        ))
    }

    #[inline(always)]
    fn pack<const N: usize>(&mut self, opcode: Opcode, operands: [i64; N]) {
        words::push(&mut self.pending.words, opcode as i64);
        for operand in operands {
            words::push(&mut self.pending.words, operand);
        }
    }

    #[inline]
    fn value(&mut self, value: impl Pack) {
        let (packing, word) = match value.pack(self) {
            Packed::Integer(integer) => (Packing::Integer, integer),
            Packed::Boolean(truth) => (Packing::Boolean, truth.into()),
            Packed::Marker(marker) => (Packing::Marker, marker as i64),
            Packed::Object(object) => (Packing::Object, self.word(object)),
            Packed::Kept(list) => (Packing::Kept, self.word(list)),
            Packed::Float(number) => {
                self.pending.floats.push(number);
                (Packing::Float, 0)
            }
            Packed::Text(text) => (self.with_text(Packing::Text, text), 0),
            Packed::Opaque(Name(name), text) => (self.with_text(Packing::Opaque, text), name.into()),
            Packed::Extended(list, text) => (self.with_text(Packing::Extended, text), self.word(list)),
            Packed::Whole(value) => (self.with_value(*value), 0),
            Packed::Repeated(repeated) => self.repeat(&repeated),
        };
        words::push(&mut self.pending.words, packing as i64);
        words::push(&mut self.pending.words, word);
    }

    fn repeat(&mut self, Repeated { value, place }: &Repeated) -> (Packing, i64) {
        let text = if let (Some(Kind::Text(text)), None) = (&value.kind, &value.shown) { Some(text) } else { None };
        let (before, serial) = (place.load(Ordering::Relaxed), u64::from(self.serial));
        if before >> u32::BITS == serial {
            return (if text.is_some() { Packing::SameText } else { Packing::SameValue }, (before as u32).into());
        }
        let index = if text.is_some() { self.pending.texts.len() } else { self.pending.values.len() };
        place.store(serial << u32::BITS | index as u64, Ordering::Relaxed);
        match text {
            Some(text) => (self.with_text(Packing::Text, text.clone()), 0),
            None => (self.with_value(value.clone()), 0),
        }
    }

    fn with_value(&mut self, value: Value) -> Packing {
        self.other_bytes += value.encoded_len();
        self.pending.values.push(value);
        Packing::Value
    }

    fn with_text(&mut self, packing: Packing, text: String) -> Packing {
        self.other_bytes += text.len();
        self.pending.texts.push(text);
        packing
    }

    /// An id travels as its distance from the first, which is short on the wire.
    #[inline]
    fn word(&self, id: u64) -> i64 {
        id.wrapping_sub(self.first_id).cast_signed()
    }
}
