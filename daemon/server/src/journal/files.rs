//! Making, listing and flushing a store's files.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io,
    path::{Path, PathBuf},
};

pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect()
}

/// Only its owner can read it, as it holds a program's values.
pub fn create(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

pub fn make_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Windows flushes only what is open for writing, and has no need to flush a folder.
pub fn sync(path: &Path) -> io::Result<()> {
    match path.is_dir() {
        true if cfg!(windows) => Ok(()),
        true => File::open(path)?.sync_all(),
        false => OpenOptions::new().write(true).open(path)?.sync_data(),
    }
}
