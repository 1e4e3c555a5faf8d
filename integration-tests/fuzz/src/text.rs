//! Mutating a text.

use fastrand::Rng;

use crate::{MutateBytes, pick};

/// `words` are those of the text's language, with `|` between them.
pub fn mutate(text: &[u8], words: &str, rng: &mut Rng, mutate_bytes: MutateBytes) -> Vec<u8> {
    let (before, rest) = text.split_at(rng.usize(..=text.len()));
    let (piece, after) = rest.split_at(rng.usize(..=rest.len().min(12)));
    let word = pick(rng, &Vec::from_iter(words.split('|'))).as_bytes();
    match rng.u8(..32) {
        // For what recurses, or takes quadratic time.
        0 => [before, &piece.repeat(1 << rng.u8(1..12)), after].concat(),
        1..8 => [before, word, rest].concat(),
        8..12 => [before, word, after].concat(),
        12..16 => [text, word].concat(),
        _ => mutate_bytes(text),
    }
}
