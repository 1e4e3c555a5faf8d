//! The files of one session. It exists from when its draft is renamed to be its head, until that is renamed back.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{
    Error, Head, Result,
    block::{Block, Kind},
};

const HEAD: &str = "head";
const DRAFT: &str = "draft";
/// It has the name a second time. A name whose newest session is damaged must not come to mean an older one.
const NAME: &str = "name";

/// What an acknowledged write survives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Durability {
    /// The daemon's death. A power cut can lose the last second
    Normal,
    /// A power cut too, at the cost of a disk flush for each write
    Full,
}

pub struct Folder {
    /// `None` for a session that is only in memory.
    path: Option<PathBuf>,
    pub durability: Durability,
    status: Mutex<Status>,
    /// A power cut could lose some of its last volume, or the folder itself.
    has_new_commits: AtomicBool,
    is_new: AtomicBool,
}

struct Status {
    head: Head,
    phase: Phase,
    /// What reading its past has found.
    damage: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Draft,
    Sound,
    /// Its head could not be read, and is left as it is.
    Headless,
    Deleted,
}

impl Folder {
    pub fn in_memory(head: Head) -> Self {
        Self::new(None, Durability::Normal, head, Phase::Draft)
    }

    pub(super) fn draft(path: PathBuf, durability: Durability, head: Head) -> Result<Self> {
        make_folder(&path)?;
        let name = Some(&head.name).filter(|name| !name.is_empty()).map(|name| Block::of(Kind::Head, name));
        let folder = Self::new(Some(path.clone()), durability, head, Phase::Draft);
        create(&path.join(DRAFT))?;
        name.iter().try_for_each(|name| create(&path.join(NAME))?.write_all(name.frame()))?;
        Ok(folder)
    }

    /// `None` for what a crash left half made or half deleted.
    pub(super) fn found(path: PathBuf, durability: Durability) -> Result<Option<Self>> {
        let (head, phase) = match read_head(&path) {
            Ok(head) => (head, Phase::Sound),
            Err(newer @ Error::Newer(_)) => return Err(newer),
            Err(_) if path.join(DRAFT).exists() || fs::read_dir(&path).is_ok_and(|it| it.count() == 0) => {
                return Ok(None);
            }
            Err(_) => {
                let name = |bytes: Vec<u8>| Block::read(&mut &*bytes, u64::MAX).ok()??.value(Kind::Head).ok();
                (Head::new(fs::read(path.join(NAME)).ok().and_then(name).unwrap_or_default(), 0, true), Phase::Headless)
            }
        };
        Ok(Some(Self::new(Some(path), durability, head, phase)))
    }

    fn new(path: Option<PathBuf>, durability: Durability, head: Head, phase: Phase) -> Self {
        let (status, is_new) = (Mutex::new(Status { head, phase, damage: None }), (phase == Phase::Draft).into());
        Self { path, durability, status, has_new_commits: false.into(), is_new }
    }

    pub fn is_stored(&self) -> bool {
        self.path.is_some()
    }

    pub fn head(&self) -> MappedMutexGuard<'_, Head> {
        MutexGuard::map(self.status.lock(), |status| &mut status.head)
    }

    /// Changes the head in memory, even if that cannot be stored.
    pub fn update(&self, change: impl FnOnce(&mut Head)) -> io::Result<()> {
        let mut status = self.status.lock();
        change(&mut status.head);
        match self.file(HEAD).filter(|_| status.phase == Phase::Sound) {
            Some(path) => OpenOptions::new().write(true).open(path)?.write_all(status.head.block().frame()),
            None => Ok(()),
        }
    }

    /// The same, safe from a power cut, and all or nothing.
    pub fn update_durably(&self, change: impl FnOnce(&mut Head)) -> io::Result<()> {
        let before = self.head().clone();
        let outcome = self.update(change).and_then(|()| self.sync_head());
        outcome.inspect_err(|_| _ = self.update(|head| (head.is_kept, head.ledger) = (before.is_kept, before.ledger)))
    }

    /// From now on the session exists.
    pub fn publish(&self) -> io::Result<()> {
        let mut status = self.status.lock();
        if let Some(path) = &self.path {
            create(&path.join(DRAFT))?.write_all(status.head.block().frame())?;
            fs::rename(path.join(DRAFT), path.join(HEAD))?;
        }
        status.phase = Phase::Sound;
        drop(status);
        self.note_commit();
        if self.durability == Durability::Full { self.flush() } else { Ok(()) }
    }

    /// Reads again a head that could not be read. If it is damaged, the files must speak for themselves.
    pub(super) fn mend_head(&self) -> Result<()> {
        let mut status = self.status.lock();
        let Some(path) = self.path.as_ref().filter(|_| status.phase == Phase::Headless) else { return Ok(()) };
        match read_head(path) {
            Ok(head) => (status.head, status.phase) = (head, Phase::Sound),
            Err(Error::Io(cause)) if cause.kind() != ErrorKind::NotFound => return Err(cause.into()),
            Err(_) => {
                let (volumes, ledger) = (self.volumes()?, &mut status.head.ledger);
                (ledger.edition, ledger.oldest_revision) = volumes.first().copied().unwrap_or_default();
                ledger.last_volume = u64::MAX;
            }
        }
        Ok(())
    }

    pub fn damage(&self) -> Option<String> {
        self.status.lock().damage.clone()
    }

    /// Says whether it is news.
    pub(super) fn note_damage(&self, damage: String) -> bool {
        self.status.lock().damage.replace(damage).is_none()
    }

    /// Whether the files of an edition should still be there.
    pub(super) fn has_edition(&self, edition: u64) -> bool {
        let Status { head, phase, .. } = &*self.status.lock();
        *phase != Phase::Deleted && head.ledger.edition == edition && head.ledger.void.is_none()
    }

    pub(super) fn file(&self, name: &str) -> Option<PathBuf> {
        self.path.as_ref().map(|path| path.join(name))
    }

    pub(super) fn volume_file(&self, edition: u64, revision: u64) -> Option<PathBuf> {
        self.file(&format!("{edition}-{revision}.log"))
    }

    /// The edition and first revision of each, in order.
    pub(super) fn volumes(&self) -> io::Result<Vec<(u64, u64)>> {
        let files = self.files()?.into_iter().filter(|file| file.extension().is_some_and(|it| it == "log"));
        let mut volumes: Vec<_> = files.filter_map(|file| volume_of(&file)).collect();
        volumes.sort_unstable();
        Ok(volumes)
    }

    /// Whether its files are shorter than its head says, or that says nothing of them.
    pub fn is_short(&self) -> bool {
        let ledger = self.head().ledger.clone();
        let own = self.volumes().unwrap_or_default().into_iter().filter(|(edition, _)| *edition == ledger.edition);
        let lengths = own.filter_map(|(edition, revision)| self.volume_file(edition, revision)?.metadata().ok());
        ledger.outline.is_none() || lengths.map(|file| file.len()).sum::<u64>() < ledger.stored_bytes
    }

    /// Deletes the volumes that the head does not claim, as a crash can leave. No one may be making one meanwhile.
    pub fn sweep(&self) -> io::Result<()> {
        let Status { head: Head { ledger, .. }, phase: Phase::Sound | Phase::Draft, .. } = &*self.status.lock() else {
            return Ok(());
        };
        let own = |it: &(u64, u64)| ledger.void.is_none() && it.0 == ledger.edition && it.1 <= ledger.last_volume;
        let first = self.volumes()?.into_iter().filter(own).rfind(|it| it.1 <= ledger.oldest_revision);
        let is_stray = |file: &PathBuf| volume_of(file).is_some_and(|volume| !own(&volume) || Some(volume) < first);
        self.files()?.into_iter().filter(is_stray).try_for_each(fs::remove_file)
    }

    /// From now on the session is gone, even if a crash stops [`Self::erase`]. Neither needs room on the disk.
    pub fn forget(&self) -> io::Result<()> {
        let mut status = self.status.lock();
        if let Some(path) = self.path.as_ref().filter(|_| matches!(status.phase, Phase::Sound | Phase::Headless)) {
            match fs::rename(path.join(HEAD), path.join(DRAFT)) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
        status.phase = Phase::Deleted;
        Ok(())
    }

    pub fn erase(&self) -> io::Result<()> {
        self.path.as_deref().map_or(Ok(()), erase)
    }

    pub(super) fn note_commit(&self) {
        self.has_new_commits.store(self.is_stored(), Relaxed);
    }

    pub(super) fn needs_flush(&self) -> bool {
        self.has_new_commits.load(Relaxed)
    }

    /// Makes all that was written so far survive a power cut.
    pub(super) fn flush(&self) -> io::Result<()> {
        let unflushed = self.begin_flush();
        self.end_flush(unflushed.revision, &unflushed.files.iter().try_for_each(|path| sync(path)))
    }

    pub(super) fn begin_flush(&self) -> Unflushed {
        self.has_new_commits.store(false, Relaxed);
        let ledger = &self.head().ledger;
        let mut files = Vec::from_iter(self.volume_file(ledger.edition, ledger.last_volume));
        if let Some(path) = self.path.as_ref().filter(|_| self.is_new.load(Relaxed)) {
            files.extend([path.join(HEAD)].into_iter().chain(path.ancestors().take(2).map(PathBuf::from)));
        }
        Unflushed { revision: ledger.outline.map_or(0, |outline| outline.revision), files }
    }

    pub(super) fn end_flush(&self, revision: u64, outcome: &io::Result<()>) -> io::Result<()> {
        match outcome {
            // It was deleted or rewritten meanwhile.
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            Err(cause) => {
                self.note_commit();
                Err(io::Error::new(cause.kind(), cause.to_string()))
            }
            Ok(()) => {
                self.is_new.store(false, Relaxed);
                self.update(|head| head.flushed = revision)
            }
        }
    }

    /// The files that it names come first.
    fn sync_head(&self) -> io::Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| self.status.lock().phase == Phase::Sound) else { return Ok(()) };
        sync(path).and_then(|()| sync(&path.join(HEAD)))
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        self.path.as_deref().map_or(Ok(Vec::new()), files_in)
    }
}

/// One that was never published was never a session.
impl Drop for Folder {
    fn drop(&mut self) {
        if self.status.get_mut().phase == Phase::Draft {
            _ = self.erase();
        }
    }
}

pub(super) struct Unflushed {
    pub revision: u64,
    pub files: Vec<PathBuf>,
}

fn read_head(folder: &Path) -> Result<Head> {
    Head::parse(&fs::read(folder.join(HEAD))?)
}

fn volume_of(file: &Path) -> Option<(u64, u64)> {
    let (edition, revision) = file.file_stem()?.to_str()?.split_once('-')?;
    edition.parse().ok().zip(revision.parse().ok())
}

pub(super) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect()
}

/// The draft goes last, as it says that the rest is to go.
pub(super) fn erase(folder: &Path) -> io::Result<()> {
    let mut files = files_in(folder)?;
    files.retain(|file| !file.ends_with(DRAFT));
    files.iter().for_each(|file| _ = fs::remove_file(file));
    fs::remove_dir_all(folder)
}

/// Only its owner can read it, as it holds a program's values.
pub(super) fn create(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

pub(super) fn make_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Windows flushes only what is open for writing, and has no need to flush a folder.
pub(super) fn sync(path: &Path) -> io::Result<()> {
    match path.is_dir() {
        true if cfg!(windows) => Ok(()),
        true => File::open(path)?.sync_all(),
        false => OpenOptions::new().write(true).open(path)?.sync_data(),
    }
}
