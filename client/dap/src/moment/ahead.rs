//! Reading on in a long list, while an editor that asks for page after page takes in the last one.

use std::{collections::VecDeque, mem, ops::Range};

use stillframe_client::proto::Variable;
use tokio::task::JoinHandle;

use crate::failure::{Failure, Result};

const PAGES: usize = 3;

#[derive(Default)]
pub struct Ahead {
    /// The container that was last paged, and where that page ended.
    last: (u32, u64),
    pages: VecDeque<Reading>,
}

/// A page that is being read. Dropping it cancels that.
pub struct Reading {
    offsets: Range<u64>,
    task: JoinHandle<Result<Vec<Variable>>>,
}

impl Ahead {
    /// Gives the page that is asked for. If it follows the last one, the next few are started too.
    pub fn turn<F>(&mut self, container: u32, asked: Range<u64>, end: u64, read: impl Fn(Range<u64>) -> F) -> Reading
    where
        F: Future<Output = Result<Vec<Variable>>> + Send + 'static,
    {
        let start = |offsets: Range<u64>| Reading { task: tokio::spawn(read(offsets.clone())), offsets };
        let follows = mem::replace(&mut self.last, (container, asked.end)) == (container, asked.start);
        let page = self.pages.pop_front().filter(|page| follows && page.offsets == asked).unwrap_or_else(|| {
            self.pages.clear();
            start(asked.clone())
        });
        let size = asked.end - asked.start;
        let starts = (self.pages.len()..PAGES).map(|index| asked.end + size * index as u64);
        let next = starts.take_while(|first| follows && *first < end).map(|first| first..end.min(first + size));
        self.pages.extend(next.map(start));
        page
    }
}

impl Reading {
    pub async fn parts(mut self) -> Result<Vec<Variable>> {
        (&mut self.task).await.map_err(|_| Failure::Cancelled)?
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        self.task.abort();
    }
}
