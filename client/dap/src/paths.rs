//! One file has two names: local, as the editor spells it, and remote, as the runtime does.
//!
//! Either may be a Windows path on any platform, so they are strings and not `Path`s.

use std::{collections::HashMap, fs, path::Path};

use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::protocol::arguments::PathMapping;

const SEPARATORS: [char; 2] = ['/', '\\'];
const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Paths {
    mappings: Vec<PathMapping>,
    write_uris: bool,
    /// How the editor has spelt each file, by its remote path.
    spellings: Mutex<HashMap<Remote, String>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Remote {
    pub path: String,
    /// Windows is on one side or the other.
    pub ignore_case: bool,
}

pub struct Local {
    pub path: String,
    /// The editor can open it by itself.
    pub exists: bool,
}

impl Remote {
    pub fn exact(path: impl Into<String>) -> Self {
        Self { path: path.into(), ignore_case: false }
    }

    /// The same for every spelling of the file.
    pub fn key(&self) -> Self {
        if self.ignore_case { Self { path: self.path.to_lowercase(), ignore_case: true } } else { self.clone() }
    }

    pub fn matches(&self, path: &str) -> bool {
        self.key() == Self { path: path.into(), ..*self }.key()
    }
}

impl Paths {
    pub fn new(mappings: Vec<PathMapping>, write_uris: bool) -> Self {
        Self { mappings, write_uris, spellings: Mutex::default() }
    }

    pub fn remote(&self, spelling: &str) -> Remote {
        let local = from_uri(spelling);
        let mapped = self.mappings.iter().find_map(|it| rebase(&local, &from_uri(&it.local_root), &it.remote_root));
        let path = mapped.unwrap_or_else(|| resolve(&local));
        Remote { ignore_case: is_windows(&local) || is_windows(&path), path }
    }

    /// The editor has this file open, so [`Self::local`] will spell it the same way.
    pub fn remember(&self, spelling: &str) {
        let key = self.remote(spelling).key();
        self.spellings.lock().insert(key, spelling.into());
    }

    /// What the editor would show for this file, if it is on this machine.
    pub fn read(&self, remote: &str) -> Option<Vec<u8>> {
        fs::read(from_uri(&self.local(remote).path)).ok()
    }

    pub fn local(&self, remote: &str) -> Local {
        let spelt =
            |ignore_case| self.spellings.lock().get(&Remote { path: remote.into(), ignore_case }.key()).cloned();
        if let Some(path) = spelt(false).or_else(|| spelt(true)) {
            return Local { path, exists: true };
        }
        let mapped = self.mappings.iter().find_map(|it| rebase(remote, &it.remote_root, &from_uri(&it.local_root)));
        let path = mapped.unwrap_or_else(|| remote.into());
        let exists = Path::new(&path).is_absolute() && Path::new(&path).is_file();
        Local { path: if self.write_uris { to_uri(&path) } else { path }, exists }
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

fn is_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..] | [b'\\', b'\\', ..])
}

/// The path under another root, if it is under this one.
fn rebase(path: &str, from: &str, to: &str) -> Option<String> {
    let windows = is_windows(from);
    let is_separator = |c| c == '/' || (windows && c == '\\');
    let same = |a: &str, b: &str| a == b || (windows && a.to_lowercase() == b.to_lowercase());
    let mut names = path.split(is_separator);
    let mut root = from.trim_end_matches(is_separator).split(is_separator);
    root.all(|expected| names.next().is_some_and(|name| same(name, expected))).then(|| {
        let path = [to.trim_end_matches(SEPARATORS)].into_iter().chain(names).collect::<Vec<_>>().join("/");
        with_own_separators(path)
    })
}

/// Runtimes name a file by its real path.
fn resolve(path: &str) -> String {
    let real = Some(Path::new(path)).filter(|path| path.is_absolute()).and_then(|path| fs::canonicalize(path).ok());
    let real = real.as_deref().and_then(Path::to_str).unwrap_or(path);
    // On Windows that gives a verbatim path, which no runtime uses.
    let plain = real.strip_prefix(r"\\?\UNC").map(|share| format!(r"\{share}"));
    with_own_separators(plain.unwrap_or_else(|| real.trim_start_matches(r"\\?\").into()))
}

fn with_own_separators(path: String) -> String {
    if is_windows(&path) { path.replace('/', "\\") } else { path }
}

/// The path in a `file:` URI. Anything else is a path already.
fn from_uri(spelling: &str) -> String {
    let Some(rest) = spelling.strip_prefix("file://") else { return spelling.into() };
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    match rest.strip_prefix('/') {
        Some(drive) if is_windows(drive) => drive.into(),
        Some(_) => rest.into(),
        None => format!(r"\\{rest}"),
    }
}

fn to_uri(path: &str) -> String {
    let rest = match path.strip_prefix(r"\\") {
        Some(share) => share.replace('\\', "/"),
        None if is_windows(path) => format!("/{}", path.replace('\\', "/")),
        None if path.starts_with('/') => path.into(),
        None => return path.into(),
    };
    format!("file://{}", utf8_percent_encode(&rest, ESCAPED_IN_URIS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_matches_whole_names() {
        assert_eq!(rebase("/app/a/m.py", "/app/", "/srv").as_deref(), Some("/srv/a/m.py"));
        assert_eq!(rebase("/app/m.py", "/", "/srv/").as_deref(), Some("/srv/app/m.py"));
        assert_eq!(rebase("/apple/m.py", "/app", "/srv"), None);
        assert_eq!(rebase("/App/m.py", "/app", "/srv"), None);
    }

    #[test]
    fn a_path_takes_the_separators_of_its_new_root() {
        assert_eq!(rebase("/srv/a/M.bas", "/srv", "C:/A b").as_deref(), Some(r"C:\A b\a\M.bas"));
        assert_eq!(rebase(r"c:\a B/a\M.bas", r"C:\A b\", "/srv").as_deref(), Some("/srv/a/M.bas"));
    }

    #[test]
    fn uris_name_the_same_files_both_ways() {
        for (path, uri) in [
            ("/a b/ü#.py", "file:///a%20b/%C3%BC%23.py"),
            (r"C:\A b\M.bas", "file:///C:/A%20b/M.bas"),
            (r"\\host\share\M.bas", "file://host/share/M.bas"),
            ("<string>", "<string>"),
        ] {
            assert_eq!(to_uri(path), uri);
            assert_eq!(with_own_separators(from_uri(uri)), path);
        }
    }
}
