//! A page that is bounded by its entries, its bytes and the time that it takes.

use std::{
    cell::OnceCell,
    time::{Duration, Instant},
};

use stillframe_engine::{Position, questions::Sink};
use stillframe_proto as pb;

use crate::{
    decode,
    paging::{MOST_BYTES, Window, position_of, start_of},
};

/// These leave a person's first answer under a second, with the time that it takes to wake a session.
pub const DUE: Duration = Duration::from_millis(400);
const OVERDUE: Duration = Duration::from_millis(700);

pub struct Page<F, T> {
    window: Window,
    /// When it was first asked. Finding its start may be slow, and must not leave it with no time.
    began: OnceCell<Instant>,
    encode: F,
    entries: Vec<T>,
    bytes: usize,
}

impl<F, T> Page<F, T> {
    pub fn new(page: Option<pb::Page>, encode: F) -> Self {
        Self { window: page.into(), began: OnceCell::new(), encode, entries: Vec::new(), bytes: 0 }
    }

    /// `None` for a first page.
    pub fn start(&self) -> Option<Position> {
        decode::nonzero(self.window.start).map(position_of)
    }

    /// Its entries, and the start of the next page or zero.
    pub fn end(self, next: Option<Position>) -> (Vec<T>, u64) {
        (self.entries, next.map_or(0, start_of))
    }
}

impl<F: FnMut(E) -> T, E, T: prost::Message> Sink<E> for Page<F, T> {
    fn room(&self) -> usize {
        if self.bytes < MOST_BYTES { self.window.limit.saturating_sub(self.entries.len()) } else { 0 }
    }

    fn add(&mut self, entry: E) {
        self.bytes += self.entries.push_mut((self.encode)(entry)).encoded_len();
    }

    fn is_due(&self) -> bool {
        self.began.get_or_init(Instant::now).elapsed() > DUE
    }

    fn is_overdue(&self) -> bool {
        self.began.get_or_init(Instant::now).elapsed() > OVERDUE
    }
}
