//! Who watches which symbols and sites. A commit costs only as much as the watchers that it concerns.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use stillframe_engine::{Commit, Plan, Revised, Site, State, SymbolId};
use stillframe_proto::{self as pb, Reason};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use uuid::Uuid;

use crate::{
    encode,
    failure::{Failure, Result},
};

/// How many relinks and invalidations may wait for one watcher.
pub(super) const BACKLOG: usize = 10_000;
const MOST_SITES: usize = 1_000_000;

#[derive(Default)]
pub struct Watchers {
    by_id: HashMap<u64, Watcher>,
    by_symbol: BTreeSet<(SymbolId, u64)>,
    of_everything: BTreeSet<u64>,
    /// By the hash of their name, and their id.
    sites: BTreeMap<(u64, u64), Planned>,
    last_site: u64,
}

struct Watcher {
    inbox: mpsc::UnboundedSender<Mail>,
    room: Arc<Semaphore>,
    /// It has missed something, and gets no more until it has heard so.
    lagging: bool,
    symbols: BTreeSet<SymbolId>,
    /// Each site's id, and the hash of its name.
    sites: HashMap<u64, u64>,
}

struct Planned {
    watcher: u64,
    site: Site,
    plan: Plan,
}

pub(super) enum Mail {
    /// With the room that it takes in the backlog.
    News(u64, News, #[expect(dead_code, reason = "it is held to be dropped")] OwnedSemaphorePermit),
    Missed,
}

/// What one commit means to one watcher.
#[derive(Default)]
pub(super) struct News {
    pub relinks: Vec<Arc<pb::Relink>>,
    pub invalidations: Vec<pb::Invalidation>,
}

/// What a watcher hears of.
#[derive(Clone)]
pub(super) struct Interest {
    pub symbols: BTreeSet<SymbolId>,
    pub everything: bool,
}

impl Interest {
    pub fn covers(&self, change: Revised) -> bool {
        self.symbols.contains(&change.id) || self.everything && !change.is_local()
    }
}

/// What watchers do.
impl Watchers {
    /// Its id is random, so that one from before a restart names no other watcher.
    pub(super) fn add(&mut self, Interest { symbols, everything }: Interest) -> (u64, mpsc::UnboundedReceiver<Mail>) {
        let (id, (inbox, mail)) = (1 + Uuid::new_v4().as_u64_pair().1 % (1 << 52), mpsc::unbounded_channel());
        self.by_symbol.extend(symbols.iter().map(|symbol| (*symbol, id)));
        self.of_everything.extend(everything.then_some(id));
        let room = Arc::new(Semaphore::new(BACKLOG));
        self.by_id.insert(id, Watcher { inbox, room, lagging: false, symbols, sites: HashMap::new() });
        (id, mail)
    }

    pub(super) fn remove(&mut self, id: u64) {
        let Some(watcher) = self.by_id.remove(&id) else { return };
        watcher.symbols.into_iter().for_each(|symbol| _ = self.by_symbol.remove(&(symbol, id)));
        watcher.sites.into_iter().for_each(|(site, name)| _ = self.sites.remove(&(name, site)));
        self.of_everything.remove(&id);
    }

    pub(super) fn subscribe(&mut self, id: u64, add: &[SymbolId], remove: &[u64], remove_sites: &[u64]) -> Result<()> {
        let watcher = find(&mut self.by_id, id)?;
        for symbol in remove.iter().copied().map(SymbolId) {
            watcher.symbols.remove(&symbol);
            self.by_symbol.remove(&(symbol, id));
        }
        for site in remove_sites {
            watcher.sites.remove(site).map(|name| self.sites.remove(&(name, *site)));
        }
        watcher.symbols.extend(add);
        self.by_symbol.extend(add.iter().map(|symbol| (*symbol, id)));
        Ok(())
    }

    pub(super) fn add_site(&mut self, watcher: u64, site: Site, plan: Plan) -> Result<u64> {
        if self.sites.len() >= MOST_SITES {
            return Err(Failure::new(Reason::LimitExceeded, format!("a session has at most {MOST_SITES} sites")));
        }
        let (id, name) = (self.last_site + 1, site.name_hash());
        find(&mut self.by_id, watcher)?.sites.insert(id, name);
        self.sites.insert((name, id), Planned { watcher, site, plan });
        self.last_site = id;
        Ok(id)
    }

    /// It is about to be told to read everything again.
    pub(super) fn catch_up(&mut self, id: u64) {
        let Some(watcher) = self.by_id.get_mut(&id) else { return };
        watcher.lagging = false;
        watcher.sites.drain().for_each(|(site, name)| _ = self.sites.remove(&(name, site)));
    }
}

/// What writers do.
impl Watchers {
    /// `state` is the one after the commit.
    pub fn follow(&mut self, commit: &Commit, state: &State) {
        if self.by_id.is_empty() || commit.symbol_effects().next().is_none() {
            return;
        }
        let mut news = HashMap::new();
        self.gather_relinks(commit, state, &mut news);
        self.gather_invalidations(commit, state, &mut news);
        for (id, news) in news {
            if let Some(watcher) = self.by_id.get_mut(&id) {
                watcher.tell(commit.revision, news);
            }
        }
    }

    fn gather_relinks(&self, commit: &Commit, state: &State, news: &mut HashMap<u64, News>) {
        let listens = |id: &u64| self.by_id.get(id).is_some_and(|watcher| !watcher.lagging);
        let of_everything: Vec<_> = self.of_everything.iter().copied().filter(listens).collect();
        let audience = |change: Revised| {
            let general = if change.is_local() { &[] } else { &of_everything[..] };
            let own = self.by_symbol.range((change.id, 0)..=(change.id, u64::MAX)).map(|(_, watcher)| *watcher);
            own.filter(move |id| listens(id) && general.binary_search(id).is_err()).chain(general.iter().copied())
        };
        for (change, relink) in encode::relinks(commit, state, |change| audience(change).next().is_some()) {
            let relink = Arc::new(relink);
            for watcher in audience(change) {
                let relinks = &mut news.entry(watcher).or_default().relinks;
                relinks.extend((relinks.len() <= BACKLOG).then(|| relink.clone()));
            }
        }
    }

    fn gather_invalidations(&mut self, commit: &Commit, state: &State, news: &mut HashMap<u64, News>) {
        if self.sites.is_empty() {
            return;
        }
        let spans = match commit.replanned_names() {
            Some(names) => names.into_iter().map(|name| (name, 0)..=(name, u64::MAX)).collect(),
            None => vec![(0, 0)..=(u64::MAX, u64::MAX)],
        };
        let sites = spans.into_iter().flat_map(|span| self.sites.range(span));
        let replanned = sites.map(|(key, planned)| (*key, planned, state.plan(&planned.site).ok()));
        let wrong: Vec<_> = replanned
            .filter(|(_, old, new)| *new != Some(old.plan))
            .map(|(key, old, new)| (key, old.watcher, new))
            .collect();
        for ((name, site), watcher, plan) in wrong {
            self.sites.remove(&(name, site));
            self.by_id.get_mut(&watcher).map(|watcher| watcher.sites.remove(&site));
            news.entry(watcher)
                .or_default()
                .invalidations
                .push(pb::Invalidation { site, plan: plan.map(encode::plan) });
        }
    }
}

impl Watcher {
    fn tell(&mut self, revision: u64, news: News) {
        if !self.lagging {
            let room = self.room.clone().try_acquire_many_owned((news.relinks.len() + news.invalidations.len()) as u32);
            self.lagging = room.is_err();
            _ = self.inbox.send(room.map_or(Mail::Missed, |room| Mail::News(revision, news, room)));
        }
    }
}

fn find(watchers: &mut HashMap<u64, Watcher>, id: u64) -> Result<&mut Watcher> {
    let message = || format!("watcher {id} is not connected; keep its `Watch` stream open");
    watchers.get_mut(&id).ok_or_else(|| Failure::new(Reason::WatcherNotFound, message()))
}
