//! Hears a project's files change, and judges when a save is over.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::{Instant, timeout_at};

use crate::syntax::FileKind;
use crate::{Error, Options, files, project};

/// The steps of one save come closer together than this, on a machine that is not busy.
const PAUSE: Duration = Duration::from_millis(50);
/// How long the files must be still before what they lack is taken to be gone.
const LONG_PAUSE: Duration = Duration::from_secs(1);
/// The same, while a program that wrote to one of them has not closed it.
const WRITERS_PAUSE: Duration = Duration::from_secs(30);
const CLOSED: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));

/// The changes to the files of a project and its references.
pub struct Saves {
    watcher: RecommendedWatcher,
    events: UnboundedReceiver<notify::Result<Event>>,
    /// The folders and the single files that count.
    watched: Vec<PathBuf>,
    /// The files that were written to and not yet closed. Only Linux says when one is.
    open: HashSet<PathBuf>,
}

impl Saves {
    /// Watches nothing yet.
    pub fn new() -> Result<Self, Error> {
        let (sender, events) = mpsc::unbounded_channel();
        let watcher = notify::recommended_watcher(move |event| _ = sender.send(event))?;
        Ok(Self { watcher, events, watched: Vec::new(), open: HashSet::new() })
    }

    /// Watches what [`read`](crate::read) would read. Call it before each reading, as a folder may have been replaced.
    pub fn watch(&mut self, path: &Path, options: &Options) -> Result<(), Error> {
        let roots = project::roots(path, options)?;
        let found = roots.iter().flat_map(|root| files::find(root, &roots)).flatten();
        let targets = found.filter(|file| file.is_symlink()).filter_map(|link| dunce::canonicalize(link).ok());
        let outside = targets.filter(|file| !roots.iter().any(|root| file.starts_with(root)));
        self.watched = outside.chain(roots.clone()).collect();
        // A save may replace a file, so it is watched through its folder. Folders go last, and so stay recursive.
        let (folders, files): (Vec<_>, Vec<_>) = self.watched.iter().partition(|path| path.is_dir());
        for folder in files.into_iter().filter_map(|file| file.parent()) {
            self.watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(folders.into_iter().try_for_each(|folder| self.watcher.watch(folder, RecursiveMode::Recursive))?)
    }

    /// Waits up to `time` for a change. If one comes, waits until the save seems to be over.
    pub async fn come_within(&mut self, time: Duration) -> bool {
        let came = self.change_within(time).await;
        while came && self.change_within(PAUSE).await {}
        came
    }

    /// Whether what was just read may have been a save in progress: a file cut short, or missing for a moment.
    /// That is worth a longer wait if loading it would lose something.
    pub async fn were_unfinished(&mut self, is_lossy: bool) -> bool {
        let time = match is_lossy {
            false => Duration::ZERO,
            true if self.open.is_empty() => LONG_PAUSE,
            true => WRITERS_PAUSE,
        };
        let came = self.come_within(time).await;
        if is_lossy && !came {
            self.open.clear();
        }
        came
    }

    async fn change_within(&mut self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        while let Ok(Some(event)) = timeout_at(deadline, self.events.recv()).await {
            // After a failure or an overflow, anything may have changed.
            if event.ok().is_none_or(|event| event.need_rescan() || self.note(event)) {
                return true;
            }
        }
        false
    }

    /// Says whether an event can change what is read.
    fn note(&mut self, Event { kind, mut paths, .. }: Event) -> bool {
        let is_write = matches!(kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any));
        // What has gone may have been a folder.
        let may_be_folder = |path: &Path| !is_write && kind != CLOSED && !path.is_file();
        paths.retain(|path| self.is_watched(path) && (FileKind::of(path).is_some() || may_be_folder(path)));
        if paths.is_empty() || (kind.is_access() && kind != CLOSED) {
            return false;
        }
        if is_write && cfg!(target_os = "linux") {
            self.open.extend(paths);
        } else if !matches!(kind, EventKind::Modify(ModifyKind::Metadata(_))) {
            self.open.retain(|file| !paths.iter().any(|path| file.starts_with(path)));
        }
        true
    }

    fn is_watched(&self, path: &Path) -> bool {
        let mut inside = self.watched.iter().filter_map(|root| path.strip_prefix(root).ok());
        inside.any(|relative| !relative.iter().any(files::is_hidden))
    }
}
