//! Finds source files, and turns their bytes into text.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use walkdir::{DirEntry, WalkDir};

use crate::Problem;
use crate::syntax::FileKind;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// The source files at or under `root`, in the order of their names, and the places that could not be searched.
/// Hidden entries and the folders in `except` are left out.
pub fn find(root: &Path, except: &[PathBuf]) -> Vec<Result<PathBuf, Problem>> {
    let is_left_out = |entry: &DirEntry| is_hidden(entry.file_name()) || except.iter().any(|path| path == entry.path());
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    // Links can lead to one file or folder by several ways.
    let mut seen = HashSet::new();
    let mut is_new = |path: &Path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()));
    walk.filter_entry(|entry| (entry.depth() == 0 || !is_left_out(entry)) && is_new(entry.path()))
        .filter_map(|entry| match entry {
            Ok(entry) => {
                (entry.file_type().is_file() && FileKind::of(entry.path()).is_some()).then(|| Ok(entry.into_path()))
            }
            Err(error) => {
                // A loop of links has no I/O error, and hides nothing.
                let (path, cause) = (error.path()?, error.io_error()?);
                (path.is_dir() || FileKind::of(path).is_some()).then(|| Err(unreadable(path, cause)))
            }
        })
        .collect()
}

pub fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// A file's text. A byte order mark decides its encoding, then `encoding`, then a guess.
pub fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| {
        bytes.reserve(file.metadata()?.len().min(MAX_FILE_BYTES) as usize);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    });
    if read.map_err(|cause| unreadable(path, &cause))? as u64 > MAX_FILE_BYTES {
        return Err(Problem::of_file(path, format!("a module may have at most {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let marked = Encoding::for_bom(&bytes).map(|(marked, _)| marked);
    let (text, encoding, malformed) = marked.or(encoding).unwrap_or_else(|| guess(&bytes)).decode(&bytes);
    if !malformed {
        return Ok(text.into_owned());
    }
    let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
    let (line, start) = before.split('\n').enumerate().last().unwrap_or_default();
    Err(Problem {
        file: path.into(),
        line: line as u32 + 1,
        column: start.encode_utf16().count() as u32 + 1,
        message: format!("this is not {} text; name the file's encoding with --encoding", encoding.name()),
    })
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector is far slower than the parser, and lines of plain ASCII tell it nothing.
    if !bytes.is_ascii() {
        for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()) {
            detector.feed(line, false);
        }
    }
    detector.feed(&[], true);
    detector.guess(None, Utf8Detection::Allow)
}

fn unreadable(path: &Path, cause: &std::io::Error) -> Problem {
    Problem::of_file(path, format!("cannot read it: {cause}"))
}
