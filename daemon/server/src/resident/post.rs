//! What waits for each watcher, and their turns to send it.
//!
//! A writer only leaves its news here. Watchers are woken a few at a time, so a crowd cannot take the processors.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use foldhash::HashMap;
use stillframe_proto as pb;
use tokio::sync::mpsc;

/// How many relinks and invalidations may wait for one watcher.
pub const BACKLOG: usize = 10_000;
pub const BATCHES_A_TURN: usize = 8;
const TURNS_A_ROUND: usize = 8;
const REST: Duration = Duration::from_millis(1);

/// Wakes one watcher.
type Bell = mpsc::Sender<()>;

#[derive(Default)]
pub struct Post {
    boxes: HashMap<u64, Mailbox>,
    /// Those that wait for a turn. Its task starts with the first watcher.
    line: Option<mpsc::UnboundedSender<Bell>>,
}

struct Mailbox {
    /// Each with the revision of its batch.
    news: VecDeque<(u64, News)>,
    /// It has missed something, and gets no more until it has heard so.
    is_lagging: bool,
    is_in_line: bool,
    bell: Bell,
    line: mpsc::UnboundedSender<Bell>,
}

pub enum News {
    Relink(Arc<pb::Relink>),
    Invalidation(pb::Invalidation),
}

pub enum Mail {
    News(Vec<(u64, News)>),
    Missed,
}

impl Post {
    /// The receiver rings at each of the watcher's turns.
    pub fn open(&mut self, id: u64) -> mpsc::Receiver<()> {
        let ((bell, turns), line) = (mpsc::channel(1), self.line.get_or_insert_with(deal_turns).clone());
        self.boxes.insert(id, Mailbox { news: VecDeque::new(), is_lagging: false, is_in_line: false, bell, line });
        turns
    }

    pub fn close(&mut self, id: u64) {
        self.boxes.remove(&id);
    }

    pub fn listens(&self, id: u64) -> bool {
        self.boxes.get(&id).is_some_and(|mailbox| !mailbox.is_lagging)
    }

    pub fn leave(&mut self, id: u64, revision: u64, news: News) {
        let Some(mailbox) = self.boxes.get_mut(&id).filter(|mailbox| !mailbox.is_lagging) else { return };
        mailbox.news.push_back((revision, news));
        if mailbox.news.len() > BACKLOG {
            (mailbox.news, mailbox.is_lagging) = (VecDeque::new(), true);
        }
        mailbox.line_up();
    }

    /// Takes the news of a few whole batches.
    pub fn collect(&mut self, id: u64) -> Option<Mail> {
        let mailbox = self.boxes.get_mut(&id)?;
        mailbox.is_in_line = false;
        if mailbox.is_lagging {
            return Some(Mail::Missed);
        }
        let end_of_batch = |start| match mailbox.news.get(start) {
            Some((revision, _)) => mailbox.news.partition_point(|(other, _)| other <= revision),
            None => start,
        };
        let count = (0..BATCHES_A_TURN).fold(0, |start, _| end_of_batch(start));
        let news = mailbox.news.drain(..count).collect();
        if !mailbox.news.is_empty() {
            mailbox.line_up();
        }
        Some(Mail::News(news))
    }

    pub fn catch_up(&mut self, id: u64) {
        self.boxes.entry(id).and_modify(|mailbox| mailbox.is_lagging = false);
    }
}

impl Mailbox {
    fn line_up(&mut self) {
        if !std::mem::replace(&mut self.is_in_line, true) {
            _ = self.line.send(self.bell.clone());
        }
    }
}

fn deal_turns() -> mpsc::UnboundedSender<Bell> {
    let (line, mut waiting) = mpsc::unbounded_channel::<Bell>();
    tokio::spawn(async move {
        let mut round = Vec::new();
        while waiting.recv_many(&mut round, TURNS_A_ROUND).await > 0 {
            round.drain(..).for_each(|bell| _ = bell.try_send(()));
            if !waiting.is_empty() {
                tokio::time::sleep(REST).await;
            }
        }
    });
    line
}
