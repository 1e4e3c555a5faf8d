//! A state in a volume: a table of where its pages are. A page that has not changed is not stored again.

use std::{collections::BTreeMap, mem::take};

use foldhash::HashSet;
use stillframe_engine::{self as engine, Page, Profile, Reason, State};
use tokio::task::block_in_place;

use super::{
    FORMAT, Key, Result,
    block::{Block, Kind, MISFIT},
    codec::{Decoded, Decoder, Encoder, Fault, Stored, Unseal, records, stored_as},
    volume::{End, Volume},
};

/// About what a table takes for each page.
const ENTRY_BYTES: u64 = 16;
/// Objects that weigh less than this together take more to keep unread than to read.
const LEAST_LEFT_UNREAD: u64 = 4 << 10;

#[derive(Clone)]
pub struct Checkpoint {
    revision: u64,
    profile: Profile,
    pages: Pages,
}

#[derive(Clone, Default)]
struct Pages(BTreeMap<Page, Entry>);

#[derive(Clone, Copy)]
struct Entry {
    /// The revision of the checkpoint that first had the page as it is.
    version: u64,
    /// Where its blocks are.
    start: u64,
    length: u64,
    /// Their bytes before compression.
    size: u64,
    /// The memory that it takes.
    weight: u64,
}

records! {
    Checkpoint { revision, profile, pages }
    Entry { version, start, length, size, weight }
}

stored_as! {
    Pages as Vec<(Page, Entry)>:
        |pages| pages.0.iter().map(|(page, entry)| (*page, *entry)).collect(), |pages| Some(Pages(pages.into_iter().collect()));
}

/// A state that has all of a checkpoint's pages but those that have changed since.
pub struct Relative<'a> {
    pub state: &'a State,
    pub checkpoint: &'a Checkpoint,
    pub changed: &'a HashSet<Page>,
}

impl Checkpoint {
    /// It has no pages, so all of the state's have changed since.
    pub fn before(state: &State) -> Self {
        Self { revision: state.revision(), profile: state.profile(), pages: Pages::default() }
    }

    pub fn read(volume: &Volume, end: End) -> Result<Self> {
        let checkpoint: Self = volume.block_in(end.table.ok_or(MISFIT)?..end.next)?.value(Kind::Table)?;
        (checkpoint.revision == end.revision).then_some(checkpoint).ok_or(MISFIT)
    }

    /// The bytes of all its pages, as they are stored.
    pub fn length(&self) -> u64 {
        self.pages.0.values().fold(0, |sum, entry| sum.saturating_add(entry.length))
    }

    /// About how much it would take to store again these pages as they were, and a table.
    pub fn cost_of(&self, changed: &HashSet<Page>) -> u64 {
        let sizes = changed.iter().filter_map(|page| self.pages.0.get(page)).map(|entry| entry.size);
        sizes.fold(ENTRY_BYTES * self.pages.0.len() as u64, u64::saturating_add)
    }

    /// Reads all of it.
    pub fn state(&self, volume: &Volume) -> Result<State> {
        let state = State::at_revision(self.profile, self.revision);
        let (checkpoint, changed) = (&Self::before(&state), &HashSet::default());
        self.state_from(Relative { state: &state, checkpoint, changed }, volume, |_| Ok(()))
    }

    /// Reads only the pages that another state lacks, and shares the rest with it. `admit` hears their weight first.
    pub fn state_from(&self, other: Relative, volume: &Volume, admit: impl FnOnce(u64) -> Result<()>) -> Result<State> {
        let is_shared = |page: &Page| {
            let [own, others] = [self, other.checkpoint].map(|it| it.pages.0.get(page).map(|entry| entry.version));
            own == others && !other.changed.contains(page)
        };
        let lacking: Vec<_> = self.pages.0.iter().filter(|(page, _)| !is_shared(page)).collect();
        admit(lacking.iter().fold(0, |sum, (_, entry)| entry.weight.saturating_add(sum)))?;
        let mut state = other.state.clone().turned_to(self.revision);
        let present: HashSet<_> = other.checkpoint.pages.0.keys().chain(other.changed).collect();
        present.into_iter().filter(|page| !is_shared(page)).for_each(|page| state.clear_page(*page));
        lacking.iter().try_for_each(|(page, entry)| entry.read(**page, volume, &mut state))?;
        lacking.iter().all(|(page, _)| state.is_rooted(**page)).then_some(state).ok_or(MISFIT)
    }
}

impl Relative<'_> {
    /// Adds a checkpoint of the state to a volume, and says where its table is.
    ///
    /// If the one before is in another volume, `previous` is that, and the pages that have not changed are copied.
    pub fn write(self, volume: &Volume, previous: Option<&Volume>) -> Result<(Checkpoint, u64)> {
        let mut pages = self.checkpoint.pages.0.clone();
        pages.retain(|page, _| !self.changed.contains(page));
        if let Some(previous) = previous {
            for (page, entry) in &mut pages {
                let copied = entry.copy(previous, volume);
                // The state has the page too, so damage ends here.
                *entry = copied
                    .or_else(|_| self.write_page(*page, volume).map(|it| Entry { version: entry.version, ..it }))?;
            }
        }
        let mut changed: Vec<_> = self.changed.iter().copied().collect();
        changed.sort_unstable();
        for page in changed {
            pages.extend(Some((page, self.write_page(page, volume)?)).filter(|(_, entry)| entry.length > 0));
        }
        let checkpoint = Checkpoint { pages: Pages(pages), ..Checkpoint::before(self.state) };
        let table = volume.push(&Block::of(Kind::Table, &checkpoint));
        Ok((checkpoint, table))
    }

    fn write_page(&self, page: Page, volume: &Volume) -> Result<Entry> {
        let (state, start, census) = (self.state, volume.length(), self.state.census(page));
        let (mut size, mut weight) = (0, census.weight);
        let mut add = |block: Block| {
            size += block.size();
            Ok(volume.pour(&block)?)
        };
        let rest = state.page_without_objects(page).inspect(|effect| weight += effect.weight());
        if census.weight < LEAST_LEFT_UNREAD {
            Block::each_of(Kind::Effects, state.objects_on(page).chain(rest), state, add)?;
        } else {
            Block::each_of(Kind::Effects, rest, state, &mut add)?;
            Block::each_of(Kind::Objects, state.objects_on(page), state, &mut add)?;
            add(Block::of(Kind::Census, &census))?;
        }
        Ok(Entry { version: state.revision(), start, length: volume.length() - start, size, weight })
    }
}

impl Entry {
    fn blocks(&self, volume: &Volume) -> Result<impl Iterator<Item = Result<(Block, u64)>>> {
        volume.blocks(self.start..self.start.saturating_add(self.length))
    }

    /// All its blocks are checked now, so that damage is found while an earlier checkpoint can still stand in.
    fn read(&self, page: Page, volume: &Volume, state: &mut State) -> Result<()> {
        let mut objects = Vec::new();
        for block in self.blocks(volume)? {
            match block?.0 {
                block if block.is(Kind::Objects) => objects.push(block),
                block if block.is(Kind::Census) => {
                    let read = reader_of(take(&mut objects));
                    state.put_back_unread(page, block.value(Kind::Census)?, read).ok_or(MISFIT)?;
                }
                block => put_back(&block, Kind::Effects, state, &|_| None)?,
            }
        }
        objects.is_empty().then_some(()).ok_or(MISFIT)
    }

    fn copy(&self, from: &Volume, to: &Volume) -> Result<Self> {
        let start = to.length();
        for block in self.blocks(from)? {
            to.pour(&block?.0)?;
        }
        Ok(Self { start, ..*self })
    }
}

fn reader_of(objects: Vec<Block>) -> impl FnOnce(&mut State) -> engine::Result<()> {
    move |state| {
        let is_large = objects.len() > 1;
        let read = || objects.into_iter().try_for_each(|block| put_back(&block, Kind::Objects, state, &|_| None));
        // Even a brief request may be the first to need a long list.
        let outcome = if is_large { block_in_place(read) } else { read() };
        outcome.map_err(|cause| engine::Error::new(Reason::Damaged, format!("an object cannot be read, as {cause}")))
    }
}

fn put_back(block: &Block, kind: Kind, state: &mut State, unseal: Unseal) -> Result<()> {
    let effects = Decoder::new(&block.contents(kind)?, state, FORMAT).unsealing(unseal).effects(0)?;
    effects.into_iter().try_for_each(|effect| state.put_back(effect)).ok_or(MISFIT)
}

impl Key {
    /// A state that was read without its program's key, with the secrets that the key opens.
    pub fn unsealed(self, sealed: &State) -> Result<State> {
        let mut state = sealed.clone();
        for page in sealed.pages().into_iter().filter(|page| sealed.lacks_secrets_on(*page)) {
            state.clear_page(page);
            let open = |block| put_back(&block, Kind::Effects, &mut state, &|bytes| self.open(bytes));
            Block::each_of(Kind::Effects, sealed.page(page), sealed, open)?;
        }
        Ok(state)
    }
}
