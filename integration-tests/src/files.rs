//! What a daemon has left in its home.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Every file under a folder, in order.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut entries = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_file() { vec![path] } else { files_under(&path) }).collect()
}

/// Their lengths, added up.
pub fn bytes_under(folder: &Path) -> u64 {
    files_under(folder).iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

/// Whether any of them has a text, even in a block that is compressed.
pub fn is_written_under(folder: &Path, text: &str) -> bool {
    let has_text = |bytes: &[u8]| bytes.windows(text.len()).any(|part| part == text.as_bytes());
    let inflated = |bytes: &[u8]| {
        let length = zstd::zstd_safe::find_frame_compressed_size(bytes).ok()?;
        zstd::decode_all(&bytes[..length]).ok()
    };
    files_under(folder).into_iter().filter_map(|file| fs::read(file).ok()).any(|bytes| {
        has_text(&bytes) || (0..bytes.len()).filter_map(|start| inflated(&bytes[start..])).any(|it| has_text(&it))
    })
}

/// Text that compression cannot shrink by much.
pub fn noise(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}
