//! The folder that has a folder for each stored session. They share no file, so nothing that befalls one reaches another.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use uuid::Uuid;

use super::{
    Allowance, Durability, Folder, Head, Result,
    files::{files_in, make_folder},
    folder, migration,
};

/// With more sessions to flush than this, one flush of the whole file system is quicker.
#[cfg(target_os = "linux")]
const FEW_TO_FLUSH: usize = 32;

pub struct Store {
    pub path: PathBuf,
    pub(super) durability: Durability,
}

pub struct Found {
    /// Counts sessions from 1, in the order of creation.
    pub serial: u64,
    pub id: Uuid,
    pub folder: Folder,
}

impl Store {
    pub fn new(home: &Path, durability: Durability) -> Self {
        Self { path: home.join("sessions"), durability }
    }

    /// Every session, oldest first, of which it reads only the heads. It deletes what a crash left half done.
    pub fn open(&self, allowance: &Allowance) -> Result<Vec<Found>> {
        make_folder(&self.path)?;
        migration::migrate(self, allowance)?;
        let (mut sessions, mut remains) = (Vec::new(), Vec::new());
        for path in files_in(&self.path)? {
            let Some((serial, id)) = identity(&path) else { continue };
            match Folder::found(path.clone(), self.durability)? {
                Some(folder) => sessions.push(Found { serial, id, folder }),
                None => remains.push(path),
            }
        }
        for path in remains {
            _ = folder::erase(&path).inspect_err(|cause| tracing::warn!(%cause, "cannot delete half a session"));
        }
        sessions.sort_unstable_by_key(|session| (session.serial, session.id));
        Ok(sessions)
    }

    /// The folder of a session that exists once it is published.
    pub fn draft(&self, serial: u64, id: Uuid, head: Head) -> Result<Folder> {
        Folder::draft(self.path.join(format!("{serial}-{id}")), self.durability, head)
    }

    /// Makes all that was written so far survive a power cut.
    pub fn flush(&self, folders: impl Iterator<Item = Arc<Folder>>) -> io::Result<()> {
        let folders: Vec<_> = folders.filter(|folder| folder.needs_flush()).collect();
        #[cfg(target_os = "linux")]
        if folders.len() > FEW_TO_FLUSH {
            let revisions: Vec<_> = folders.iter().map(|folder| folder.begin_flush().revision).collect();
            let outcome = std::fs::File::open(&self.path).and_then(|store| Ok(rustix::fs::syncfs(store)?));
            return all(folders.iter().zip(revisions).map(|(folder, revision)| folder.end_flush(revision, &outcome)));
        }
        all(folders.iter().map(|folder| folder.flush()))
    }
}

/// Goes on past a failure.
fn all(outcomes: impl Iterator<Item = io::Result<()>>) -> io::Result<()> {
    outcomes.collect::<Vec<_>>().into_iter().collect()
}

fn identity(folder: &Path) -> Option<(u64, Uuid)> {
    let (serial, id) = folder.file_name()?.to_str()?.split_once('-')?;
    serial.parse().ok().filter(|serial| *serial < u64::MAX / 2).zip(id.parse().ok())
}
