//! Weighs requests as their bytes arrive, before anything is decoded.
//!
//! Two bytes of protobuf can decode to hundreds, so a limit on bytes alone would not bound memory.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use stillframe_proto::Reason;
use tonic::Status;

use super::contract::{CONTRACT, Field};
use crate::{
    failure::{Failure, Result},
    limits::Limits,
    quota::Claim,
};

/// About what an operation with its result, or a definition, takes once it is decoded.
const ITEM_BYTES: u64 = 512;
/// A request this light is let through when memory is full, so that its sender can free some.
const LIGHT_BYTES: u64 = 64 << 10;
/// Protobuf's decoders stop here.
const DEEPEST: usize = 100;

/// A call's requests. It fails as soon as one passes a limit.
pub struct Weighed {
    pub body: Incoming,
    pub weigher: Weigher,
}

pub struct Weigher {
    request: usize,
    most_bytes: u64,
    most_items: u64,
    /// For the latest message.
    memory: Claim,
    expecting: Part,
    /// The number that is being read, and how many of its bytes have come.
    number: (u64, u32),
    /// How far into the message it is.
    offset: u64,
    items: u64,
    /// The messages that it is inside, each with its end.
    inside: Vec<(usize, u64)>,
}

#[derive(Clone, Copy)]
enum Part {
    /// gRPC's five bytes before each message: a flag, and a big-endian length.
    Prefix,
    Key,
    Varint,
    Length(Field),
    Bytes(u64),
}

impl Weigher {
    pub fn new(request: usize, limits: &Limits, memory: Claim) -> Self {
        let (most_bytes, most_items) = (limits.max_message_bytes.into(), limits.max_batch_items.into());
        let (number, offset, items, inside) = Default::default();
        Self { request, most_bytes, most_items, memory, expecting: Part::Prefix, number, offset, items, inside }
    }

    pub fn take(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some(&byte) = bytes.first() {
            let count = if let Part::Bytes(left) = self.expecting { left.min(bytes.len() as u64) } else { 1 };
            (bytes, self.offset) = (&bytes[count as usize..], self.offset + count);
            self.expecting = match self.expecting {
                Part::Prefix => self.prefix(byte)?,
                Part::Bytes(left) => self.skip(left - count)?,
                part => self.varint(byte)?.map_or(Ok(part), |number| self.after(part, number))?,
            };
            // The next message starts the count again, and may have come with this one.
            if matches!(self.expecting, Part::Prefix) {
                self.claim()?;
            }
        }
        self.claim()
    }

    fn claim(&mut self) -> Result<()> {
        let weight = self.offset + self.items * ITEM_BYTES;
        if weight > LIGHT_BYTES { self.memory.grow_to(weight) } else { Ok(()) }
    }

    fn prefix(&mut self, byte: u8) -> Result<Part> {
        self.number = (self.number.0 << 8 | u64::from(byte), self.number.1 + 1);
        let (prefix, 5) = self.number else { return Ok(Part::Prefix) };
        let (length, most) = (u64::from(prefix as u32), self.most_bytes);
        if length > most {
            return Err(too_large(format!("{most} bytes, and this has {length}"), "--max-message-bytes"));
        }
        (self.number, self.offset, self.items) = Default::default();
        self.memory.set(0);
        self.inside.push((self.request, length));
        // No compression is offered, so the service refuses such a message.
        self.skip(if prefix == length { 0 } else { length })
    }

    fn varint(&mut self, byte: u8) -> Result<Option<u64>> {
        let (so_far, count) = self.number;
        let number = so_far | u64::from(byte & 0x7f).checked_shl(7 * count).ok_or_else(malformed)?;
        self.number = if byte < 0x80 { (0, 0) } else { (number, count + 1) };
        Ok((byte < 0x80).then_some(number))
    }

    fn after(&mut self, part: Part, number: u64) -> Result<Part> {
        match (part, number & 7) {
            (Part::Key, 0) => Ok(Part::Varint),
            (Part::Key, 1) => self.skip(8),
            (Part::Key, 2) => {
                let fields = self.inside.last().map_or(&[][..], |(message, _)| &CONTRACT.messages[*message]);
                Ok(Part::Length(fields.get((number >> 3) as usize).copied().unwrap_or_default()))
            }
            (Part::Key, 5) => self.skip(4),
            (Part::Key, _) => Err(malformed()),
            (Part::Length(field), _) => self.enter(field, number),
            _ => self.skip(0),
        }
    }

    fn enter(&mut self, field: Field, length: u64) -> Result<Part> {
        self.items += u64::from(field.is_item);
        if self.items > self.most_items {
            let what = format!("{} operations, definitions, values and other list items", self.most_items);
            return Err(too_large(what, "--max-batch-items"));
        }
        let Some(message) = field.message else { return self.skip(length) };
        if self.inside.len() > DEEPEST {
            let message = format!("a request nests at most {DEEPEST} messages, which is past --max-value-depth");
            return Err(Failure::new(Reason::LimitExceeded, message));
        }
        self.inside.push((message, self.end_of(length)?));
        self.skip(0)
    }

    /// What comes next, when the present field has this many bytes left.
    fn skip(&mut self, left: u64) -> Result<Part> {
        self.end_of(left)?;
        if left > 0 {
            return Ok(Part::Bytes(left));
        }
        while self.inside.pop_if(|(_, end)| *end == self.offset).is_some() {}
        Ok(if self.inside.is_empty() { Part::Prefix } else { Part::Key })
    }

    fn end_of(&self, length: u64) -> Result<u64> {
        let fits = |end: &u64| self.inside.last().is_some_and(|(_, outer)| end <= outer);
        self.offset.checked_add(length).filter(fits).ok_or_else(malformed)
    }
}

fn too_large(what: String, flag: &str) -> Failure {
    Failure::new(Reason::LimitExceeded, format!("a request has at most {what}; split it, or raise {flag}"))
}

fn malformed() -> Failure {
    Failure::bad_request("the request is not valid protobuf")
}

impl Body for Weighed {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        Poll::Ready(ready!(Pin::new(&mut self.body).poll_frame(context)).map(|frame| {
            let frame = frame.map_err(|cause| Status::from_error(cause.into()))?;
            frame.data_ref().map(|bytes| self.weigher.take(bytes)).transpose()?;
            Ok(frame)
        }))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
