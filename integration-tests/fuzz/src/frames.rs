//! Changing a file that is made of checksummed frames.

use fastrand::Rng;

use crate::{MutateBytes, pick};

const SIGNATURE: &[u8] = b"Stillframe";
/// A whole signature, and the format.
const START_BYTES: usize = 16;
const COMPRESSED: u8 = 0x80;

/// A part of a file.
#[derive(Clone)]
enum Piece {
    /// A frame's contents, without its length and checksum.
    Block(Vec<u8>),
    Other(Vec<u8>),
}

/// Lengths and checksums are put right, so that the change reaches the decoder.
pub fn mutate(input: &[u8], rng: &mut Rng, mutate_bytes: MutateBytes) -> Vec<u8> {
    let mut pieces = pieces(input);
    // By a byte, so that a long block has its share.
    let mut offset = rng.usize(..=input.len());
    let is_reached = |piece: &Piece| offset.checked_sub(piece.bytes().len()).map(|rest| offset = rest).is_none();
    let Some(at) = pieces.iter().position(is_reached) else { return mutate_bytes(input) };
    match (rng.u8(..32), &mut pieces[at]) {
        (0, _) => return mutate_bytes(input),
        (1, _) => _ = pieces.remove(at),
        (2, _) => pieces.insert(at, pick(rng, &pieces)),
        (3..20, Piece::Block(block)) if offset < block.len() => {
            // Most bytes are ids, tags, counts or flags.
            let (old, largest) = (block[offset], [&[0xff; 9][..], &[1]].concat());
            let small = [0, 1, 2, rng.u8(..64), old.wrapping_add(1), old.wrapping_sub(1)];
            let new = if rng.u8(..8) == 0 {
                pick(rng, &[&largest[..], &[0xff, 0xff, 0xff, 0xff, 0x0f]])
            } else {
                &[pick(rng, &small)]
            };
            block.splice(offset..=offset, new.iter().copied());
        }
        (_, Piece::Block(bytes) | Piece::Other(bytes)) => *bytes = mutate_bytes(bytes),
    }
    pieces.iter().flat_map(Piece::bytes).collect()
}

/// Of the first frame.
pub fn length(input: &[u8]) -> Option<usize> {
    usize::try_from(u64::from_le_bytes(*input.first_chunk()?)).ok()?.checked_add(8)
}

/// The same file with no block compressed, so that a change reaches its decoder.
pub fn inflated(file: &[u8]) -> Vec<u8> {
    let inflate = |piece: Piece| match &piece {
        Piece::Block(bytes) if bytes.first() >= Some(&COMPRESSED) => {
            Piece::Block([vec![bytes[0] - COMPRESSED], zstd::decode_all(&bytes[1..]).unwrap()].concat())
        }
        _ => piece,
    };
    pieces(file).into_iter().flat_map(|piece| inflate(piece).bytes()).collect()
}

fn pieces(mut input: &[u8]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while !input.is_empty() {
        let length = if input.starts_with(SIGNATURE) { Some(START_BYTES) } else { length(input) };
        let (bytes, rest) = length.and_then(|length| input.split_at_checked(length)).unwrap_or((input, &[]));
        let block = bytes.get(8..bytes.len().saturating_sub(4)).map(|contents| Piece::Block(contents.into()));
        pieces.push(block.filter(|block| block.bytes() == bytes).unwrap_or_else(|| Piece::Other(bytes.into())));
        input = rest;
    }
    pieces
}

impl Piece {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Other(bytes) => bytes.clone(),
            Self::Block(contents) => {
                let (length, checksum) = (contents.len() as u64 + 4, crc32fast::hash(contents));
                [&length.to_le_bytes()[..], contents, &checksum.to_le_bytes()].concat()
            }
        }
    }
}
