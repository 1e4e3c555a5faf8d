//! The files of one session. It exists from when its draft is renamed to be its head, until that is renamed back.

use std::{
    fs::{self, OpenOptions},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{
    Error, Head, Result,
    block::{Block, Kind},
    files::{create, files_in, make_folder, sync},
    volume::Volume,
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

    /// A copy, so that no caller holds the lock.
    pub fn head(&self) -> Head {
        self.status.lock().head.clone()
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
        let before = self.head();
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

    /// Has a head that was damaged be written again, for a session that goes on.
    pub(super) fn renew_head(&self) -> io::Result<()> {
        let mut status = self.status.lock();
        if let Some(path) = self.file(HEAD).filter(|_| status.phase == Phase::Headless) {
            create(&path)?.write_all(status.head.block().frame())?;
            status.phase = Phase::Sound;
        }
        Ok(())
    }

    pub fn damage(&self) -> Option<String> {
        self.status.lock().damage.clone()
    }

    /// Logs the first that is found, and gives the words for it.
    pub(super) fn note_damage(&self, revision: u64, cause: &Error) -> String {
        let mut status = self.status.lock();
        if status.damage.replace(cause.at(revision)).is_none() {
            tracing::error!(name = status.head.name, revision, %cause, "found damage in a session's past");
        }
        cause.at(revision)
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
    fn volumes(&self) -> io::Result<Vec<(u64, u64)>> {
        Ok(volumes_among(&self.files()?))
    }

    /// Those that are there of the volumes that the head claims, oldest first.
    pub(super) fn own_volumes(&self) -> io::Result<Vec<Arc<Volume>>> {
        let own = self.head().ledger.claimed(self.volumes()?);
        let found = |(edition, revision)| Volume::found(revision, self.volume_file(edition, revision)).map(Arc::new);
        own.into_iter().map(found).collect()
    }

    /// Deletes the volumes that the head does not claim, as a crash can leave. No one may be making one meanwhile.
    pub fn sweep(&self) -> io::Result<()> {
        let Status { head: Head { ledger, .. }, phase: Phase::Sound | Phase::Draft, .. } = &*self.status.lock() else {
            return Ok(());
        };
        let files = self.files()?;
        let own = ledger.claimed(volumes_among(&files));
        let is_stray = |file: &&PathBuf| volume_of(file).is_some_and(|volume| own.binary_search(&volume).is_err());
        files.iter().filter(is_stray).try_for_each(fs::remove_file)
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
        match self.path.as_deref().map(erase) {
            Some(Err(cause)) if cause.kind() != ErrorKind::NotFound => Err(cause),
            _ => Ok(()),
        }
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
        let ledger = self.head().ledger;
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

fn volumes_among(files: &[PathBuf]) -> Vec<(u64, u64)> {
    let logs = files.iter().filter(|file| file.extension().is_some_and(|it| it == "log"));
    let mut volumes: Vec<_> = logs.filter_map(|file| volume_of(file)).collect();
    volumes.sort_unstable();
    volumes
}

fn volume_of(file: &Path) -> Option<(u64, u64)> {
    let (edition, revision) = file.file_stem()?.to_str()?.split_once('-')?;
    edition.parse().ok().zip(revision.parse().ok())
}

/// The draft goes last, as it says that the rest is to go.
pub(super) fn erase(folder: &Path) -> io::Result<()> {
    let mut files = files_in(folder)?;
    files.retain(|file| !file.ends_with(DRAFT));
    files.iter().for_each(|file| _ = fs::remove_file(file));
    fs::remove_dir_all(folder)
}
