//! The unit of every stored file: a length, a kind, contents that may be compressed, and the CRC-32 of the last two.

use std::{
    borrow::Cow,
    io::{self, Read},
    mem::replace,
};

use parking_lot::Mutex;
use stillframe_engine::{Commit, Effect, State};
use zstd::{
    bulk::{Compressor, Decompressor},
    zstd_safe::get_frame_content_size,
};

use super::{
    Error, FORMAT, Result,
    codec::{Decoder, Encoder, Fault, NOTHING, Stored},
};
use crate::quota::Quota;

/// A state is cut into blocks of about this many bytes.
const STATE_BLOCK_BYTES: usize = 64 << 10;
const ALWAYS_AFFORDABLE: u64 = 8 << 20;
/// Less than this gains too little.
const LEAST_COMPRESSED: usize = 512;
/// The bit of the kind's byte that says so.
const COMPRESSED: u8 = 0x80;
const LENGTH_BYTES: usize = size_of::<u64>();
const CHECKSUM_BYTES: usize = size_of::<u32>();

pub const CUT_SHORT: Error = Error::Damaged("it is cut short");
pub const MISFIT: Error = Error::Damaged("a block does not fit those before it");

#[derive(Clone, Copy)]
pub enum Kind {
    /// The profile and revision of an export's first state.
    Start = 0,
    /// Some of the effects that build a state.
    Effects = 1,
    Commit = 2,
    Summary = 3,
    /// Where each page of a checkpoint is.
    Table = 4,
    /// Of a segment.
    End = 5,
    Index = 6,
    Head = 7,
    /// Of a page whose objects are read only when they are needed.
    Census = 8,
    /// The effects that build those objects.
    Objects = 9,
}

/// Its checksum is right.
pub struct Block(Vec<u8>);

impl Block {
    pub fn of(kind: Kind, value: &impl Stored) -> Self {
        let mut encoder = Encoder::new(&NOTHING);
        value.write(&mut encoder);
        Self::new(kind, &encoder.bytes)
    }

    /// The largest size that there is memory to make or to read. Either holds the contents three times over, and
    /// the allocator still holds some of the time before.
    pub fn largest(memory: &Quota) -> u64 {
        (memory.overdraft() / 5).max(ALWAYS_AFFORDABLE)
    }

    /// `state` is the one after the commit, and `most` the size that it may have.
    pub fn of_commit(commit: &Commit, state: &State, most: u64) -> Result<Self> {
        let write = |encoder: &mut Encoder| {
            let mut before = 0;
            (commit.revision, (commit.gap, commit.steps.len())).write(encoder);
            commit.steps.iter().for_each(|start| (start - replace(&mut before, *start)).write(encoder));
            encoder.each(commit.effects.iter(), |effect, encoder| encoder.effect(effect));
        };
        let mut size = 12 * commit.effects.len() as u64;
        if commit.written > ALWAYS_AFFORDABLE {
            size = Some(Encoder::measure(state, write)).filter(|size| *size <= most).ok_or(Fault::NoMemory)?;
        }
        let mut encoder = Encoder::new(state);
        encoder.bytes.reserve(size as usize);
        write(&mut encoder);
        Ok(Self::new(Kind::Commit, &encoder.bytes))
    }

    /// Gives the blocks for some effects of a state.
    pub fn each_of(
        kind: Kind,
        mut effects: impl Iterator<Item = Effect>,
        state: &State,
        mut give: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        let mut encoder = Encoder::new(state);
        effects.try_for_each(|effect| {
            effect.in_parts(&mut |part| {
                if encoder.bytes.len() >= STATE_BLOCK_BYTES {
                    give(Self::new(kind, &replace(&mut encoder, Encoder::new(state)).bytes))?;
                }
                encoder.effect(&part);
                Ok::<_, Error>(())
            })
        })?;
        if encoder.bytes.is_empty() { Ok(()) } else { give(Self::new(kind, &encoder.bytes)) }
    }

    fn new(kind: Kind, contents: &[u8]) -> Self {
        let compressed = (contents.len() >= LEAST_COMPRESSED).then(|| compress(contents).ok()).flatten();
        Self(match compressed.filter(|compressed| compressed.len() < contents.len()) {
            Some(compressed) => framed(&[&[kind as u8 | COMPRESSED], &compressed]),
            None => framed(&[&[kind as u8], contents]),
        })
    }

    /// `None` for an empty frame, which ends an export.
    pub fn read(file: &mut impl Read, most: u64) -> Result<Option<Self>> {
        let frame = read_frame(file, most)?;
        (frame.len() > LENGTH_BYTES).then(|| Self::from_frame(frame)).transpose()
    }

    pub fn from_frame(frame: Vec<u8>) -> Result<Self> {
        let has_kind = !checked(&frame)?.is_empty();
        Ok(has_kind.then_some(Self(frame)).ok_or(Fault::Malformed)?)
    }

    /// As it is stored.
    pub fn frame(&self) -> &[u8] {
        &self.0
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.0[LENGTH_BYTES] & !COMPRESSED == kind as u8
    }

    /// The length of its contents, before compression.
    pub fn size(&self) -> u64 {
        let claimed = self.compressed().and_then(|bytes| get_frame_content_size(bytes).ok()?);
        claimed.unwrap_or(self.body().len() as u64)
    }

    pub fn value<T: Stored>(&self, kind: Kind) -> Result<T> {
        Ok(Decoder::new(&self.contents(kind)?, &NOTHING, FORMAT).read()?)
    }

    /// `state` is the one before the commit, and `room` the memory that it may take.
    pub fn commit(&self, state: &State, format: u32, room: u64) -> Result<Commit> {
        let contents = self.contents(Kind::Commit)?;
        let mut decoder = Decoder::new(&contents, state, format).within(room);
        let (revision, (gap, mut steps)): (_, (_, Vec<u32>)) = decoder.read()?;
        if format > 1 {
            for index in 1..steps.len() {
                steps[index] = steps[index].checked_add(steps[index - 1]).ok_or(Fault::Malformed)?;
            }
        }
        Ok(Commit::new(revision, decoder.effects(steps.len())?, steps, gap))
    }

    pub fn contents(&self, kind: Kind) -> Result<Cow<'_, [u8]>> {
        match self.compressed() {
            _ if !self.is(kind) => Err(MISFIT),
            None => Ok(self.body().into()),
            Some(bytes) => Ok(decompress(bytes, self.size()).ok_or(Fault::Malformed)?.into()),
        }
    }

    fn compressed(&self) -> Option<&[u8]> {
        (self.0[LENGTH_BYTES] & COMPRESSED != 0).then(|| self.body())
    }

    fn body(&self) -> &[u8] {
        &self.0[LENGTH_BYTES + 1..self.0.len() - CHECKSUM_BYTES]
    }
}

/// Each context is large and slow to make, and threads are many, so they are lent.
fn lent<C, T>(
    idle: &Mutex<Vec<C>>,
    make: impl FnOnce() -> io::Result<C>,
    work: impl FnOnce(&mut C) -> io::Result<T>,
) -> io::Result<T> {
    const MOST_IDLE: usize = 4;
    let taken = idle.lock().pop();
    let mut context = taken.map_or_else(make, Ok)?;
    let outcome = work(&mut context);
    let mut idle = idle.lock();
    idle.truncate(MOST_IDLE - 1);
    idle.push(context);
    outcome
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    const QUICKEST_LEVEL: i32 = 1;
    static IDLE: Mutex<Vec<Compressor>> = Mutex::new(Vec::new());
    lent(&IDLE, || Compressor::new(QUICKEST_LEVEL), |compressor| compressor.compress(bytes))
}

fn decompress(bytes: &[u8], size: u64) -> Option<Vec<u8>> {
    static IDLE: Mutex<Vec<Decompressor>> = Mutex::new(Vec::new());
    let mut contents = Vec::new();
    contents.try_reserve_exact(size.try_into().ok()?).ok()?;
    lent(&IDLE, Decompressor::new, |decompressor| decompressor.decompress_to_buffer(bytes, &mut contents)).ok()?;
    Some(contents)
}

/// The pieces, between their length and their checksum.
pub fn framed(pieces: &[&[u8]]) -> Vec<u8> {
    let length = pieces.iter().map(|piece| piece.len()).sum::<usize>() + CHECKSUM_BYTES;
    let mut frame = Vec::with_capacity(LENGTH_BYTES + length);
    frame.extend((length as u64).to_le_bytes());
    pieces.iter().for_each(|piece| frame.extend_from_slice(piece));
    frame.extend(crc32fast::hash(&frame[LENGTH_BYTES..]).to_le_bytes());
    frame
}

/// What stands between a frame's length and its checksum.
pub fn checked(frame: &[u8]) -> Result<&[u8]> {
    let parts =
        frame[LENGTH_BYTES..].split_last_chunk().filter(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() == **sum);
    parts.map(|(rest, _)| rest).ok_or(Error::Damaged("a block fails its checksum"))
}

/// A length, and so many bytes. Memory grows with what arrives, not with the length that the frame claims.
pub fn read_frame(file: &mut impl Read, most: u64) -> Result<Vec<u8>> {
    let prefix = read_array(file)?;
    let length = u64::from_le_bytes(prefix);
    let mut frame = Vec::with_capacity(LENGTH_BYTES + length.min(1 << 20) as usize);
    frame.extend(prefix);
    match file.take(length.min(most)).read_to_end(&mut frame)? as u64 {
        read if read == length => Ok(frame),
        read if read == most => Err(Error::TooLarge(most)),
        _ => Err(CUT_SHORT),
    }
}

pub fn read_array<const N: usize>(file: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    match file.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(CUT_SHORT),
        outcome => Ok(outcome.map(|()| bytes)?),
    }
}
