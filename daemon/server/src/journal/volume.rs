//! One file of a session's history: a whole checkpoint, then segments. It only ever grows, and needs no other file.
//!
//! Beside it is an index of its segments. What that lacks is found by reading the volume.

use std::{
    fs::{self, File},
    io::{self, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::{Mutex, MutexGuard};
use stillframe_engine::Commit;

use super::{
    Error, Result,
    block::{Block, CUT_SHORT, Kind, read_frame},
    codec::{Decoded, Decoder, Encoder, Stored, records},
    files::{self, create},
};

/// Opening a volume reads about this much of it at most.
const MOST_UNINDEXED: u64 = 256 << 10;
/// A long run of blocks is written in pieces of this size.
const PIECE_BYTES: usize = 1 << 20;

pub const MISSING: Error = Error::Damaged("some of its history is missing");

pub struct Volume {
    /// That of its first checkpoint.
    pub revision: u64,
    /// With none, all of it stays unwritten.
    path: Option<PathBuf>,
    contents: Mutex<Contents>,
    /// Its files go when its last reader does.
    is_discarded: AtomicBool,
}

#[derive(Default)]
struct Contents {
    written: u64,
    unwritten: Vec<u8>,
    /// The file may go on past what counts as written.
    has_remains: bool,
    /// The first is that of the checkpoint. It is empty until it is needed.
    ends: Vec<End>,
    indexed: u64,
}

/// How a segment ends. Its commits lie between the end before and its summary.
#[derive(Clone, Copy)]
pub struct End {
    pub revision: u64,
    /// Where its summary is, and its checkpoint's table if it has one.
    pub summary: u64,
    pub table: Option<u64>,
    /// Where the next segment starts. Only the index stores it.
    pub next: u64,
}

records! {
    End { revision, summary, table, next }
}

impl Volume {
    pub fn new(revision: u64, path: Option<PathBuf>) -> Self {
        // A crash may have left one, even one that shares its file.
        path.iter().for_each(|path| remove(path));
        Self { revision, path, contents: Mutex::default(), is_discarded: false.into() }
    }

    pub fn found(revision: u64, path: Option<PathBuf>) -> io::Result<Self> {
        let written = path.as_ref().map_or(Ok(0), |path| fs::metadata(path).map(|file| file.len()))?;
        Ok(Self {
            revision,
            path,
            contents: Mutex::new(Contents { written, ..Contents::default() }),
            is_discarded: false.into(),
        })
    }

    /// Its first bytes, as a volume elsewhere. One that is whole and will not grow may share its file.
    pub fn copy(&self, length: u64, path: Option<PathBuf>, may_share: bool) -> Result<Self> {
        let ends = self.ends(|ends| ends.iter().take_while(|end| end.next <= length).copied().collect())?;
        let mut copy = Self::new(self.revision, path);
        let is_shared = may_share && self.path.iter().zip(&copy.path).any(|(from, to)| fs::hard_link(from, to).is_ok());
        if is_shared {
            *copy.contents.get_mut() = Contents { written: length, ..Contents::default() };
        } else {
            let (mut source, mut piece) = (self.read(0..length)?, Vec::new());
            while source.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)? > 0 {
                copy.contents.get_mut().unwritten.append(&mut piece);
                copy.write_out(false)?;
            }
        }
        copy.contents.get_mut().ends = ends;
        copy.sync().map(|()| copy.write_index())?;
        Ok(copy)
    }

    pub fn length(&self) -> u64 {
        self.contents.lock().length()
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        let contents = self.contents.lock();
        (contents.unwritten.capacity() + contents.ends.capacity() * size_of::<End>()) as u64
    }

    /// How much waits for room on the disk.
    pub fn backlog(&self) -> usize {
        self.path.as_ref().map_or(0, |_| self.contents.lock().unwritten.len())
    }

    /// Adds a block, in memory, and says where it starts.
    pub fn push(&self, block: &Block) -> u64 {
        let mut contents = self.contents.lock();
        let start = contents.length();
        contents.unwritten.extend_from_slice(block.frame());
        start
    }

    /// The same for one of many, which are written as they add up.
    pub fn pour(&self, block: &Block) -> io::Result<()> {
        self.push(block);
        if self.backlog() >= PIECE_BYTES { self.write_out(false) } else { Ok(()) }
    }

    pub fn end_segment(&self, revision: u64, summary: u64, table: Option<u64>) {
        self.push(&Block::of(Kind::End, &End { revision, summary, table, next: 0 }));
        let mut contents = self.contents.lock();
        let next = contents.length();
        contents.ends.push(End { revision, summary, table, next });
    }

    /// Writes all that was pushed. After a failure it is all still there to write.
    pub fn write_out(&self, must_sync: bool) -> io::Result<()> {
        let mut contents = self.contents.lock();
        let Some(path) = self.path.as_ref().filter(|_| !contents.unwritten.is_empty()) else { return Ok(()) };
        // A file that has gone must not come back with a hole at its start.
        let mut file = if contents.written == 0 { create(path) } else { File::options().write(true).open(path) }?;
        if contents.has_remains {
            _ = fs::remove_file(path.with_extension("index"));
            file.set_len(contents.written)?;
            (contents.has_remains, contents.indexed) = (false, 0);
        }
        file.seek(SeekFrom::Start(contents.written))?;
        let outcome =
            file.write_all(&contents.unwritten).and_then(|()| if must_sync { file.sync_data() } else { Ok(()) });
        outcome.inspect_err(|_| contents.has_remains = file.set_len(contents.written).is_err())?;
        contents.written += std::mem::take(&mut contents.unwritten).len() as u64;
        if contents.ends.last().is_some_and(|last| last.next > contents.indexed + MOST_UNINDEXED) {
            drop(contents);
            self.write_index();
        }
        Ok(())
    }

    /// For one that will not grow again.
    pub fn close(&self) -> io::Result<()> {
        self.sync()?;
        self.contents.lock().unwritten.shrink_to_fit();
        self.write_index();
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.write_out(false)?;
        self.path.as_deref().map_or(Ok(()), files::sync)
    }

    /// Takes back all from an offset on. The file keeps it until something is written in its place.
    pub fn cut(&self, length: u64) {
        let contents = &mut *self.contents.lock();
        contents.unwritten.truncate(length.saturating_sub(contents.written) as usize);
        contents.has_remains |= length < contents.written;
        contents.written = contents.written.min(length);
        while contents.ends.pop_if(|end| end.next > length).is_some() {}
    }

    pub fn discard(&self) {
        self.is_discarded.store(true, Relaxed);
    }

    /// Looks at the ends of its segments, of which there is at least one.
    pub fn ends<T>(&self, look: impl FnOnce(&[End]) -> T) -> Result<T> {
        let mut contents = self.contents.lock();
        if contents.ends.is_empty() {
            let (ends, indexed, is_stale) = MutexGuard::unlocked(&mut contents, || self.find_ends())?;
            (contents.ends, contents.indexed, contents.has_remains) = (ends, indexed, is_stale);
        }
        Ok(look(&contents.ends))
    }

    /// The first of a range.
    pub fn block_in(&self, range: Range<u64>) -> Result<Block> {
        Block::read(&mut self.read(range)?, u64::MAX)?.ok_or(CUT_SHORT)
    }

    /// Each with the offset after it. They go on past one that only fails its checksum.
    pub fn blocks(&self, range: Range<u64>) -> Result<impl Iterator<Item = Result<(Block, u64)>> + use<>> {
        let capacity = range.end.saturating_sub(range.start).min(64 << 10) as usize;
        let (mut bytes, mut offset) = (BufReader::with_capacity(capacity, self.read(range.clone())?), range.start);
        Ok(std::iter::from_fn(move || {
            let frame = (offset < range.end).then(|| read_frame(&mut bytes, u64::MAX))?;
            offset = frame.as_ref().map_or(range.end, |frame| offset + frame.len() as u64);
            Some(frame.and_then(Block::from_frame).map(|block| (block, offset)))
        }))
    }

    /// The same for those that are commits.
    pub fn commits(&self, range: Range<u64>) -> Result<impl Iterator<Item = Result<(Block, u64)>> + use<>> {
        Ok(self.blocks(range)?.filter(|block| block.as_ref().map_or(true, |(block, _)| block.is(Kind::Commit))))
    }

    fn read(&self, range: Range<u64>) -> Result<Box<dyn Read>> {
        let (written, unwritten) = {
            let Contents { written, unwritten, .. } = &*self.contents.lock();
            let [start, end] =
                [range.start, range.end].map(|at| at.saturating_sub(*written).min(unwritten.len() as u64));
            (*written, Cursor::new(unwritten.get(start as usize..end as usize).unwrap_or_default().to_vec()))
        };
        let Some(path) = self.path.as_ref().filter(|_| range.start < written) else { return Ok(Box::new(unwritten)) };
        let mut file = File::open(path)
            .map_err(|cause| if cause.kind() == ErrorKind::NotFound { MISSING } else { cause.into() })?;
        file.seek(SeekFrom::Start(range.start))?;
        Ok(Box::new(file.take(range.end.min(written).saturating_sub(range.start)).chain(unwritten)))
    }

    /// With how far the index reached, and whether it claimed more than there is.
    fn find_ends(&self) -> Result<(Vec<End>, u64, bool)> {
        let (mut ends, length) = (self.read_index().unwrap_or_default(), self.length());
        let is_stale = ends.last().is_some_and(|last| last.next > length);
        ends.retain(|end| end.next <= length);
        let indexed = ends.last().map_or(0, |last| last.next);
        for block in self.blocks(indexed..length)? {
            match block
                .and_then(|(it, next)| it.is(Kind::End).then(|| Ok(End { next, ..it.value(Kind::End)? })).transpose())
            {
                Ok(end) => ends.extend(end),
                Err(cause) if cause.may_pass() || ends.is_empty() => return Err(cause),
                Err(_) => {}
            }
        }
        let begins = ends.first().is_some_and(|first| first.revision == self.revision && first.table.is_some());
        let is_ordered = ends.is_sorted_by(|a, b| a.revision < b.revision && a.next <= b.summary && b.summary < b.next);
        let can_go_on = ends.last().is_some_and(|last| last.revision <= Commit::LAST_REVISION);
        (begins && is_ordered && can_go_on).then_some((ends, indexed, is_stale)).ok_or(MISSING)
    }

    fn read_index(&self) -> Option<Vec<End>> {
        let bytes = fs::read(self.path.as_ref()?.with_extension("index")).ok()?;
        Block::read(&mut &*bytes, u64::MAX).ok()??.value(Kind::Index).ok()
    }

    fn write_index(&self) {
        let contents = &mut *self.contents.lock();
        let Some(path) = self.path.as_ref().filter(|_| contents.written > MOST_UNINDEXED) else { return };
        let index = Block::of(Kind::Index, &contents.ends);
        _ = create(&path.with_extension("index")).and_then(|mut file| file.write_all(index.frame()));
        contents.indexed = contents.ends.last().map_or(0, |last| last.next);
    }
}

impl Contents {
    fn length(&self) -> u64 {
        self.written + self.unwritten.len() as u64
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        self.path.iter().filter(|_| self.is_discarded.load(Relaxed)).for_each(|path| remove(path));
    }
}

fn remove(volume: &Path) {
    _ = fs::remove_file(volume.with_extension("index"));
    _ = fs::remove_file(volume);
}
