//! The files through which clients find the daemon. Only their owner can read them.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use stillframe_proto::home::{Home, UNIX_PREFIX, spelling};

use super::{
    Options, StartError,
    listener::Listener,
    socket::{self, Note},
};
use crate::gate::Tokens;

/// A file that holds room for those that a daemon must write to start, so that it starts on a full disk.
const RESERVE: &str = "reserve";
const RESERVE_BYTES: usize = 32 << 10;

/// A home folder that no other daemon can use until this is dropped.
pub struct ClaimedHome {
    home: Home,
    note: Option<Note>,
    is_published: bool,
    _lock: File,
}

impl ClaimedHome {
    pub fn claim(home: &Home) -> Result<Self, StartError> {
        let folder = home.0.display();
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let lock = builder.recursive(true).create(&home.0).and_then(|()| File::create(home.0.join("lock")));
        let lock = lock.map_err(StartError::io(format_args!("write in {folder}")))?;
        match lock.try_lock() {
            Ok(()) => {
                remove_drafts(&home.0);
                Ok(Self { home: home.clone(), note: None, is_published: false, _lock: lock })
            }
            Err(TryLockError::WouldBlock) => Err(StartError::HomeInUse(folder.to_string())),
            Err(TryLockError::Error(cause)) => Err(StartError::io(format_args!("lock {folder}"))(cause)),
        }
    }

    pub fn tokens(&self, Options { token, read_token, .. }: &Options) -> Result<Tokens, StartError> {
        let find = |given: &Option<String>, file| given.clone().map_or_else(|| self.token(file), Ok);
        let (full, read_only) = (find(token, self.home.token_file())?, find(read_token, self.home.read_token_file())?);
        if full == read_only {
            return Err(StartError::Usage("the read-only token is the same as the full one; choose another".into()));
        }
        Ok(Tokens { full, read_only })
    }

    /// The token that is there, or on first start a new one.
    fn token(&self, file: PathBuf) -> Result<String, StartError> {
        let token = match fs::read_to_string(&file) {
            Ok(token) if !token.trim().is_empty() => Ok(token.trim().to_owned()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => new_token().and_then(|token| self.write(&file, &token).map(|()| token)),
        };
        token.map_err(StartError::io(format_args!("use {}", file.display())))
    }

    pub fn path(&self) -> &Path {
        &self.home.0
    }

    /// Says where the daemon listens, and opens the home's socket, unless `--listen` has named that one.
    pub fn publish(&mut self, address: &str, mut aliases: Vec<String>) -> Result<Option<Listener>, StartError> {
        let file = self.home.socket_file();
        let own = || spelling(&format!("{UNIX_PREFIX}{}", file.display()));
        let mut listener = None;
        _ = fs::remove_file(self.home.0.join(RESERVE));
        if !aliases.contains(&own()) {
            let bound = socket::bind(&self.home).map_err(StartError::io(format_args!("listen on {}", file.display())));
            (listener, self.note) = bound.map(|(listener, note)| (Some(listener), Some(note)))?;
            aliases.push(own());
        }
        for (file, text) in [(self.home.aliases_file(), &*aliases.join("\n")), (self.home.address_file(), address)] {
            self.write(&file, text).map_err(StartError::io(format_args!("write {}", file.display())))?;
        }
        self.is_published = true;
        self.fill_reserve();
        Ok(listener)
    }

    fn fill_reserve(&self) {
        _ = self.write(&self.home.0.join(RESERVE), &" ".repeat(RESERVE_BYTES));
    }

    /// Clients must cease to trust a port before it is free for anyone to take.
    pub fn withdraw(&mut self) {
        self.note = None;
    }

    /// A temporary file is owner-only from the start, and the rename shows readers all of it or none.
    fn write(&self, path: &Path, line: &str) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.home.0)?;
        writeln!(file, "{line}")?;
        file.persist(path)?;
        Ok(())
    }
}

/// A daemon that was killed as it wrote a file has left one.
fn remove_drafts(home: &Path) {
    let files = fs::read_dir(home).into_iter().flatten().flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().starts_with(".tmp"))
        .for_each(|file| _ = fs::remove_file(file.path()));
}

fn new_token() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

impl Drop for ClaimedHome {
    fn drop(&mut self) {
        _ = fs::remove_file(self.home.address_file());
        // A daemon that could not start may have found a killed one's port taken, which clients must go on avoiding.
        if self.is_published {
            _ = fs::remove_file(self.home.aliases_file());
        }
    }
}
