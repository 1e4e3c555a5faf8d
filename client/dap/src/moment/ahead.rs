//! Reading on in a long list, while an editor that asks for page after page takes in the last one.

use std::{collections::VecDeque, mem, ops::Range};

use stillframe_client::proto::Variable;
use tokio::sync::oneshot;

use super::variables::Listing;
use crate::failure::Result;

/// A call costs as much as several hundred items do, so each one reads this many pages.
const PAGES_A_CALL: usize = 4;

#[derive(Default)]
pub struct Ahead {
    /// The container that was last paged, and where that page ended.
    last: (u32, u64),
    pages: VecDeque<(Range<u64>, Reading)>,
}

/// A page that is being read. It never comes if that fails.
pub type Reading = oneshot::Receiver<Listing>;

impl Ahead {
    /// Gives the page that is asked for, if it was foreseen. If it follows the last one, later ones are started.
    pub fn turn<F>(
        &mut self,
        container: u32,
        asked: Range<u64>,
        end: u64,
        read: impl FnOnce(Range<u64>) -> F,
        show: impl Fn(Vec<Variable>) -> Option<Listing> + Send + 'static,
    ) -> Option<Reading>
    where
        F: Future<Output = Result<Vec<Variable>>> + Send + 'static,
    {
        let follows = mem::replace(&mut self.last, (container, asked.end)) == (container, asked.start);
        let page = self.pages.pop_front().filter(|(offsets, _)| follows && *offsets == asked);
        if page.is_none() {
            self.pages.clear();
        }
        let (size, start) = (asked.end - asked.start, self.pages.back().map_or(asked.end, |(last, _)| last.end));
        if follows && start < end && self.pages.len() < 2 * PAGES_A_CALL {
            let firsts = (0..PAGES_A_CALL as u64).map(|index| start + size * index).take_while(|first| *first < end);
            let senders = firsts.map(|first| self.expect(first..end.min(first + size))).collect();
            tokio::spawn(deal(read(start..end.min(start + size * PAGES_A_CALL as u64)), show, size as usize, senders));
        }
        page.map(|(_, reading)| reading)
    }

    fn expect(&mut self, offsets: Range<u64>) -> oneshot::Sender<Listing> {
        let (sender, reading) = oneshot::channel();
        self.pages.push_back((offsets, reading));
        sender
    }
}

/// Splits what is read among its pages. It gives up once no one waits for the last.
async fn deal(
    read: impl Future<Output = Result<Vec<Variable>>>,
    show: impl Fn(Vec<Variable>) -> Option<Listing>,
    size: usize,
    mut pages: Vec<oneshot::Sender<Listing>>,
) -> Option<()> {
    let last = pages.last_mut()?;
    let mut parts = tokio::select! {
        parts = read => parts.ok()?.into_iter(),
        () = last.closed() => return None,
    };
    for page in pages {
        page.send(show(parts.by_ref().take(size).collect())?).ok()?;
        // The editor may be waiting for an earlier one.
        tokio::task::yield_now().await;
    }
    Some(())
}
