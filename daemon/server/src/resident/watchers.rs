//! Who watches which symbols and sites. A commit costs only as much as the watchers that it concerns.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use stillframe_engine::{Commit, Plan, Revised, Site, State, SymbolId};
use stillframe_proto::{self as pb, Reason};
use tokio::sync::mpsc;
use uuid::Uuid;

use super::post::{Mail, News, Post};
use crate::{
    encode,
    failure::{Failure, Result},
};

const MOST_SITES: usize = 1_000_000;

#[derive(Default)]
pub struct Watchers {
    by_id: HashMap<u64, Watcher>,
    by_symbol: BTreeSet<(SymbolId, u64)>,
    of_everything: BTreeSet<u64>,
    /// By the hash of their name, and their id.
    sites: BTreeMap<(u64, u64), Planned>,
    last_site: u64,
    /// It has its own lock, so that no watcher waits for the session's.
    post: Arc<Mutex<Post>>,
}

struct Watcher {
    symbols: BTreeSet<SymbolId>,
    /// Each site's id, and the hash of its name.
    sites: HashMap<u64, u64>,
}

struct Planned {
    watcher: u64,
    site: Site,
    plan: Plan,
}

/// A watcher's end of the post. It ends when the session is closed.
pub struct Inbox {
    pub id: u64,
    turns: mpsc::Receiver<()>,
    post: Weak<Mutex<Post>>,
}

impl Inbox {
    pub async fn next(&mut self) -> Option<Mail> {
        self.turns.recv().await?;
        self.post.upgrade()?.lock().collect(self.id)
    }
}

/// What a watcher hears of.
#[derive(Clone)]
pub struct Interest {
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
    pub fn add(&mut self, Interest { symbols, everything }: Interest) -> Inbox {
        let id = 1 + Uuid::new_v4().as_u64_pair().1 % (1 << 52);
        self.by_symbol.extend(symbols.iter().map(|symbol| (*symbol, id)));
        self.of_everything.extend(everything.then_some(id));
        self.by_id.insert(id, Watcher { symbols, sites: HashMap::new() });
        Inbox { id, turns: self.post.lock().open(id), post: Arc::downgrade(&self.post) }
    }

    pub fn remove(&mut self, id: u64) {
        let Some(watcher) = self.by_id.remove(&id) else { return };
        watcher.symbols.into_iter().for_each(|symbol| _ = self.by_symbol.remove(&(symbol, id)));
        watcher.sites.into_iter().for_each(|(site, name)| _ = self.sites.remove(&(name, site)));
        self.of_everything.remove(&id);
        self.post.lock().close(id);
    }

    pub fn subscribe(&mut self, id: u64, add: &[SymbolId], remove: &[u64], remove_sites: &[u64]) -> Result<()> {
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

    pub fn add_site(&mut self, watcher: u64, site: Site, plan: Plan) -> Result<u64> {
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
    pub fn catch_up(&mut self, id: u64) {
        let Some(watcher) = self.by_id.get_mut(&id) else { return };
        self.post.lock().catch_up(id);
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
        let (wrong_plans, mut post) = (self.take_wrong_plans(commit, state), self.post.lock());
        self.tell_relinks(commit, state, &mut post);
        wrong_plans.into_iter().for_each(|(watcher, it)| post.leave(watcher, commit.revision, News::Invalidation(it)));
    }

    fn tell_relinks(&self, commit: &Commit, state: &State, post: &mut Post) {
        let of_everything: Vec<_> = self.of_everything.iter().copied().filter(|id| post.listens(*id)).collect();
        let audience = |change: Revised| {
            let general = if change.is_local() { &[] } else { &of_everything[..] };
            let own = self.by_symbol.range((change.id, 0)..=(change.id, u64::MAX)).map(|(_, watcher)| *watcher);
            own.filter(move |id| general.binary_search(id).is_err()).chain(general.iter().copied())
        };
        for (change, relink) in encode::relinks(commit, state, |change| audience(change).next().is_some()) {
            let relink = Arc::new(relink);
            audience(change).for_each(|watcher| post.leave(watcher, commit.revision, News::Relink(relink.clone())));
        }
    }

    /// Forgets the sites whose plans a commit has changed, and gives each with its watcher.
    fn take_wrong_plans(&mut self, commit: &Commit, state: &State) -> Vec<(u64, pb::Invalidation)> {
        if self.sites.is_empty() {
            return Vec::new();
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
        let forget = |((name, site), watcher, plan): (_, u64, Option<Plan>)| {
            self.sites.remove(&(name, site));
            self.by_id.get_mut(&watcher).map(|watcher| watcher.sites.remove(&site));
            (watcher, pb::Invalidation { site, plan: plan.map(encode::plan) })
        };
        wrong.into_iter().map(forget).collect()
    }
}

fn find(watchers: &mut HashMap<u64, Watcher>, id: u64) -> Result<&mut Watcher> {
    let message = || format!("watcher {id} is not connected; keep its `Watch` stream open");
    watchers.get_mut(&id).ok_or_else(|| Failure::new(Reason::WatcherNotFound, message()))
}
