//! A module file: a signature, the format, a head, runs of symbols up to an empty one, then parts up to `None`.
//!
//! Each is a frame as in an export, which ends in its CRC-32. Bodies and sources are parts, and no symbol holds its
//! own, so a reader can keep the table and let each part go.

use std::{io::Read, sync::Arc};

use stillframe_engine::{Content, Profile, Range, Settings, Symbol, SymbolId, Writer, WriterId};

use super::{
    Error, FORMAT, Result,
    archive::read_start,
    block::{checked, framed, read_frame},
    codec::{Decoded, Decoder, Encoder, Fault, NOTHING, Stored, records, variants},
};

pub const SIGNATURE: &[u8; 12] = b"Stillframe:M";

#[derive(Clone, PartialEq)]
pub struct Head {
    /// A UUID that the files of one export share, and those of one rescope.
    pub set: String,
    /// Zero for the global file, and from 1 for the modules in their order.
    pub index: usize,
    /// Only the global file has it.
    pub origin: Option<Origin>,
}

/// The session that a set of files came from.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub name: String,
    pub profile: Profile,
    pub settings: Settings,
    /// They say which ids have been given out.
    pub writers: Vec<(WriterId, Writer)>,
    /// The names that the files were given, by index.
    pub files: Vec<String>,
}

pub enum Part {
    /// The content that a symbol was declared with, and what has taken its place.
    Body { declared: Option<Arc<Content>>, replacement: Option<Arc<Content>> },
    /// More of a module's source.
    Source { text: String, statements: Vec<Range> },
}

records! {
    Head { set, index, origin }
    Origin { name, profile, settings, writers, files }
}

variants! {
    Part { 0 Body { declared, replacement }, 1 Source { text, statements } }
}

pub fn start(head: &Head) -> Vec<u8> {
    [&SIGNATURE[..], &FORMAT.to_le_bytes(), &frame(head)].concat()
}

/// An empty run ends the table.
pub fn symbols(run: Vec<Symbol>) -> Vec<u8> {
    frame(&run)
}

/// `None` ends the file.
pub fn part(part: Option<(SymbolId, Part)>) -> Vec<u8> {
    frame(&part)
}

fn frame(value: &impl Stored) -> Vec<u8> {
    let mut encoder = Encoder::new(&NOTHING);
    value.write(&mut encoder);
    framed(&[&encoder.bytes])
}

/// A file that is being read.
pub struct ModuleFile<R> {
    pub head: Head,
    frames: Frames<R>,
}

impl<R: Read> ModuleFile<R> {
    /// Reads the head. No frame may take more than `most` bytes.
    pub fn open(mut file: R, most: u64) -> Result<Self> {
        let format = read_start(&mut file, SIGNATURE, "it does not start as a module file of Stillframe does")?;
        let mut frames = Frames { file, format, most };
        Ok(Self { head: frames.next()?, frames })
    }

    /// The next run of the table, or `None` where the parts start.
    pub fn symbols(&mut self) -> Result<Option<Vec<Symbol>>> {
        Ok(Some(self.frames.next()?).filter(|run: &Vec<_>| !run.is_empty()))
    }

    /// The next part and its symbol, or `None` at the end of the file.
    pub fn part(&mut self) -> Result<Option<(SymbolId, Part)>> {
        match self.frames.next()? {
            None if self.frames.file.read(&mut [0])? > 0 => Err(Error::Damaged("it goes on after its end")),
            part => Ok(part),
        }
    }
}

struct Frames<R> {
    file: R,
    format: u32,
    most: u64,
}

impl<R: Read> Frames<R> {
    fn next<T: Stored>(&mut self) -> Result<T> {
        let frame = read_frame(&mut self.file, self.most)?;
        let mut decoder = Decoder::new(checked(&frame)?, &NOTHING, self.format);
        Ok(Some(decoder.read()?).filter(|_| decoder.bytes.is_empty()).ok_or(Fault::Malformed)?)
    }
}
