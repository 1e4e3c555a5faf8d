//! Finding module files, and writing a set of them so that all appear or none.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use stillframe_client::proto::MODULE_FILE_EXTENSION;
use tempfile::{NamedTempFile, TempPath};

/// The module files in a folder, by name.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(about(folder))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == MODULE_FILE_EXTENSION));
    if files.is_empty() {
        let cause = format!("it holds no .{MODULE_FILE_EXTENSION} files; `stillframe export --modules` writes them");
        return Err(about(folder)(io::Error::other(cause)));
    }
    files.sort();
    Ok(files)
}

/// Names the file in an error.
pub fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// New, owner-only files under temporary names. Unless they are finished, a drop leaves nothing behind.
#[derive(Default)]
pub struct Drafts {
    /// Only one is open, as a set can have more files than a process may keep open.
    open: Option<(PathBuf, BufWriter<File>)>,
    by_target: BTreeMap<PathBuf, TempPath>,
    new_folders: Vec<PathBuf>,
    placed: Vec<PathBuf>,
}

impl Drafts {
    pub fn make_folder(&mut self, folder: &Path) -> io::Result<()> {
        if !folder.is_dir() {
            fs::create_dir(folder).map_err(about(folder))?;
            self.new_folders.push(folder.into());
        }
        Ok(())
    }

    pub fn append(&mut self, target: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = match self.open.take_if(|(open, _)| open == target) {
            Some(file) => file,
            None => {
                self.close()?;
                (target.into(), BufWriter::new(self.reopen(target).map_err(about(target))?))
            }
        };
        file.1.write_all(bytes).map_err(about(target))?;
        self.open = Some(file);
        Ok(())
    }

    /// Gives each file its name, and returns them. It overwrites nothing.
    pub fn finish(mut self) -> io::Result<Vec<String>> {
        self.close()?;
        for (target, draft) in &self.by_target {
            File::options().append(true).open(draft).and_then(|file| file.sync_all()).map_err(about(target))?;
        }
        while let Some((target, draft)) = self.by_target.pop_first() {
            draft.persist_noclobber(&target).map_err(|refusal| match refusal.error.kind() {
                io::ErrorKind::AlreadyExists => {
                    about(&target)(io::Error::other("it exists; remove it, or write elsewhere"))
                }
                _ => about(&target)(refusal.error),
            })?;
            self.placed.push(target);
        }
        self.new_folders.clear();
        Ok(self.placed.drain(..).map(|file| file.display().to_string()).collect())
    }

    fn reopen(&mut self, target: &Path) -> io::Result<File> {
        if let Some(draft) = self.by_target.get(target) {
            return File::options().append(true).open(draft);
        }
        let (file, draft) = NamedTempFile::new_in(folder_of(target))?.into_parts();
        self.by_target.insert(target.into(), draft);
        Ok(file)
    }

    fn close(&mut self) -> io::Result<()> {
        self.open.take().map_or(Ok(()), |(target, mut file)| file.flush().map_err(about(&target)))
    }
}

impl Drop for Drafts {
    fn drop(&mut self) {
        self.open = None;
        self.by_target.clear();
        // The failure that led here says more than these would.
        self.placed.iter().for_each(|file| _ = fs::remove_file(file));
        self.new_folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}
