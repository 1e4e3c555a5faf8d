//! The secrets met so far, and finding them again inside other text.

use std::{collections::BTreeSet, ops::Bound::*};

use foldhash::HashSet;

/// A shorter secret would be found everywhere by chance, so it is known only on its own.
const SHORTEST_INSIDE: usize = 6;
/// This much of a secret is enough to know it by.
const LONGEST_KEPT: usize = 48;
/// A text that was cut gives a secret away if it ends in this much of one.
const SHORTEST_CUT: usize = 8;

#[derive(Default)]
pub struct Known {
    short: HashSet<String>,
    /// None is the start of another, so only the one before a text in this order can be the start of it.
    long: BTreeSet<Vec<u8>>,
    starts: HashSet<u64>,
    /// A bit for the first byte of each, which rules out most places in a text at once.
    firsts: u128,
}

impl Known {
    /// Says whether it is new.
    pub fn add(&mut self, secret: &str) -> bool {
        let secret = secret.trim();
        if secret.len() < SHORTEST_INSIDE {
            return !secret.is_empty() && self.short.insert(secret.into());
        }
        // A repr, JSON and a URL each escape some characters, and leave the rest as they are.
        let plain =
            secret.split(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it)).max_by_key(|run| run.len());
        let mut is_new = self.add_inside(secret);
        if let Some(plain) =
            plain.filter(|plain| plain.len() >= SHORTEST_CUT && plain.len() * 2 >= secret.len().min(LONGEST_KEPT))
        {
            is_new |= self.add_inside(plain);
        }
        is_new
    }

    /// Withholds each text that has exactly this in it.
    pub fn add_inside(&mut self, secret: &str) -> bool {
        let kept = &secret.as_bytes()[..secret.len().min(LONGEST_KEPT)];
        let Some(start) = start_of(kept).filter(|_| !self.starts_with_one(kept)) else { return false };
        while let Some(longer) = self.next_after(kept).filter(|next| next.starts_with(kept)).map(<[u8]>::to_vec) {
            self.long.remove(&longer);
        }
        self.starts.insert(start);
        self.firsts |= 1 << (kept[0] % 128);
        self.long.insert(kept.into())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.short.contains(text.trim()) || self.is_long_one_in(text)
    }

    /// A weak password, such as `postgres`, is also in the ordinary names of a program.
    pub fn is_in_name(&self, name: &str) -> bool {
        let is_words = name.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_');
        if is_words {
            name.len() >= 2 * SHORTEST_INSIDE && self.long.contains(name.as_bytes())
        } else {
            self.is_long_one_in(name)
        }
    }

    fn is_long_one_in(&self, text: &str) -> bool {
        let cut = text.trim_end_matches(['\'', '"']).strip_suffix('…').map(|cut| cut.trim_end_matches(['\'', '"']));
        let bytes = cut.unwrap_or(text).as_bytes();
        let is_cut_short =
            |rest: &[u8]| rest.len() >= SHORTEST_CUT && self.next_after(rest).is_some_and(|it| it.starts_with(rest));
        let mut rests = (0..bytes.len().saturating_sub(SHORTEST_INSIDE - 1)).map(|at| &bytes[at..]);
        !self.long.is_empty()
            && rests.any(|rest| {
                self.firsts >> (rest[0] % 128) & 1 == 1
                    && start_of(rest).is_some_and(|start| self.starts.contains(&start))
                    && (self.starts_with_one(rest) || cut.is_some() && is_cut_short(rest))
            })
    }

    fn starts_with_one(&self, text: &[u8]) -> bool {
        self.long
            .range::<[u8], _>((Unbounded, Included(text)))
            .next_back()
            .is_some_and(|secret| text.starts_with(secret))
    }

    fn next_after(&self, text: &[u8]) -> Option<&[u8]> {
        self.long.range::<[u8], _>((Excluded(text), Unbounded)).next().map(Vec::as_slice)
    }
}

/// Its first bytes as a number, which is quicker to hash.
#[inline]
fn start_of(text: &[u8]) -> Option<u64> {
    let [a, b, c, d, e, f]: [u8; SHORTEST_INSIDE] = *text.first_chunk()?;
    Some(u64::from_le_bytes([a, b, c, d, e, f, 0, 0]))
}
