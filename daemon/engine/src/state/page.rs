//! A state in parts that can be stored and put back one at a time, so that a checkpoint costs only what changed.

use std::{collections::BTreeSet, ops::RangeInclusive, sync::Arc};

use super::{Census, Effect, State};
use crate::{Result, model::*};

pub(super) const IDS_A_PAGE: u64 = 512;
const LAST_RUN: u64 = u64::MAX / IDS_A_PAGE;

/// Pages are put back in their order, as frames name symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Page {
    /// The settings, the writers, and what is known of the runtime.
    Books,
    Lessons,
    /// The symbols with a run of ids.
    Symbols(u64),
    /// Every stack and frame.
    Stacks,
    /// The variables, temporaries and objects with a run of ids.
    Values(u64),
}

impl Page {
    #[inline]
    fn of_cell(cell: &Cell) -> Self {
        if let Cell::Local(..) = cell { Self::Stacks } else { Self::of_value(cell.owner()) }
    }

    fn of_value(id: u64) -> Self {
        Self::Values(id / IDS_A_PAGE)
    }

    fn run_of_objects(self) -> Option<u64> {
        if let Self::Values(run @ ..=LAST_RUN) = self { Some(run) } else { None }
    }
}

pub(super) fn ids(run: u64) -> RangeInclusive<u64> {
    let first = run.saturating_mul(IDS_A_PAGE);
    first..=first.saturating_add(IDS_A_PAGE - 1)
}

impl Effect {
    /// Visits the pages of the objects that it holds, as each one's count of stored references is on its page.
    #[inline]
    pub(crate) fn held_pages(&self, visit: &mut impl FnMut(Page)) {
        self.held(&mut |object, hold| {
            if hold == Hold::Stored {
                visit(Page::of_value(object.0));
            }
        });
    }

    /// Visits the other pages that applying it changes. Its inverse has the same.
    #[inline]
    pub(crate) fn own_pages(&self, visit: &mut impl FnMut(Page)) {
        match self {
            Self::Settings(_)
            | Self::Writer(..)
            | Self::Runtime(_)
            | Self::Language(_)
            | Self::Lapse(_)
            | Self::Lateness(_) => visit(Page::Books),
            Self::Lessons(..) => visit(Page::Lessons),
            // A frame may have pinned the version that this replaces, and is stored otherwise from then on.
            Self::Symbol(id, _) => [Page::Symbols(id.0 / IDS_A_PAGE), Page::Stacks].into_iter().for_each(visit),
            Self::Stack(..) | Self::Frame(..) | Self::Local(..) | Self::Location(..) | Self::Seat(..) => {
                visit(Page::Stacks)
            }
            Self::Store(place, _) => visit(Page::of_cell(&place.cell)),
            Self::Object(id, _)
            | Self::Life(id, _)
            | Self::Class(id, _)
            | Self::Splice { list: id, .. }
            | Self::Entry { map: id, .. } => {
                visit(Page::of_value(id.0));
            }
            Self::Subscription(subscription, _) => visit(Page::of_value(subscription.source.0)),
            Self::Sighting { .. } | Self::Late { .. } | Self::Raise(_) | Self::Output { .. } | Self::Repeat => {}
        }
    }
}

impl State {
    /// Every page that holds anything.
    pub fn pages(&self) -> BTreeSet<Page> {
        let mut pages = BTreeSet::from([Page::Books, Page::Lessons, Page::Stacks]);
        pages.extend(self.symbols.from(SymbolId::MIN).map(|symbol| Page::Symbols(symbol.id.0 / IDS_A_PAGE)));
        let variables = self.statics.keys().map(|id| id.0).chain(self.temporaries.keys().map(|id| id.0));
        pages.extend(variables.chain(self.heap.subscriptions.keys().map(|it| it.source.0)).map(Page::of_value));
        pages.extend(self.heap.objects.runs(0).map(Page::Values));
        pages
    }

    /// The effects that put a page in place.
    pub fn page(&self, page: Page) -> impl Iterator<Item = Effect> {
        self.objects_on(page).chain(self.page_without_objects(page))
    }

    /// The first part of a page.
    pub fn objects_on(&self, page: Page) -> impl Iterator<Item = Effect> {
        let objects = page.run_of_objects().into_iter().flat_map(|run| self.heap.objects.of_run(run, ObjectId::MIN));
        objects.map(|(id, object)| Effect::Object(id, Some(object.clone().into())))
    }

    pub fn census(&self, page: Page) -> Census {
        let Some(run) = page.run_of_objects() else { return Census::default() };
        self.prefetch_objects(ids(run));
        self.heap.objects.census(run)
    }

    /// Takes away all that a page holds. The state means nothing until each of its pages is of one revision again.
    pub fn clear_page(&mut self, page: Page) {
        let removals: Vec<_> = self.page_without_objects(page).filter_map(removal).collect();
        removals.into_iter().rev().for_each(|removal| _ = self.place(removal));
        self.bytes = self.bytes.saturating_sub(page.run_of_objects().map_or(0, |run| self.heap.clear(run)));
    }

    /// Puts back one of a page's effects. A symbol may come before its parent, so it is checked later.
    pub fn put_back(&mut self, effect: Effect) -> Option<()> {
        let fits = if let Effect::Symbol(id, Some(symbol)) = &effect { symbol.id == *id } else { self.admits(&effect) };
        fits.then(|| self.place(effect))?
    }

    /// Puts back a page's objects unread. When one is first needed, `read` puts them in a state of their own.
    pub fn put_back_unread(
        &mut self,
        page: Page,
        census: Census,
        read: impl FnOnce(&mut State) -> Result<()> + Send + 'static,
    ) -> Option<()> {
        let run = page.run_of_objects().filter(|run| census.fits(*run) && self.heap.objects.lacks(*run))?;
        let (profile, expected) = (self.profile, census.clone());
        let read = move || {
            let mut state = State::at_revision(profile, 0);
            read(&mut state)?;
            let found @ Census { weight, .. } = state.heap.objects.census(run);
            let is_expected = found == Census { weight, ..expected };
            ensure!(is_expected, Damaged, "the session is damaged: a page's objects are not those that it lists");
            Ok((state.heap.objects.into_own(), weight))
        };
        self.bytes = self.bytes.checked_add(census.weight).filter(|bytes| *bytes <= isize::MAX as u64)?;
        self.heap.put_stored(run, census, Box::new(read));
        Some(())
    }

    /// Whether a page's symbols have their places in a shallow tree, once all pages are back.
    pub fn is_rooted(&self, page: Page) -> bool {
        let Page::Symbols(_) = page else { return true };
        let is_top = |symbol: &Arc<Symbol>| symbol.parent == SymbolId::GLOBAL && symbol.id != SymbolId::GLOBAL;
        let is_rooted = |id| self.lineage(id).take(Limits::NESTING + 2).last().is_some_and(is_top);
        self.page(page).all(|effect| matches!(effect, Effect::Symbol(id, _) if is_rooted(id)))
    }

    /// For a state whose pages have been replaced by those of a revision.
    pub fn turned_to(self, revision: u64) -> Self {
        Self { revision, ..self }
    }

    /// The rest of a page.
    pub fn page_without_objects(&self, page: Page) -> Box<dyn Iterator<Item = Effect> + '_> {
        match page {
            Page::Books => {
                let language = self.language.as_deref().cloned().map(|it| Effect::Language(Some(it.into())));
                let writers = self.writers.iter().map(|(id, writer)| Effect::Writer(*id, Some(*writer)));
                let always = [Effect::Settings(self.settings), Effect::Runtime(self.runtime().cloned().map(Box::new))];
                Box::new(
                    always
                        .into_iter()
                        .chain(language)
                        .chain(self.lapse.clone().map(|it| Effect::Lapse(Some(it))))
                        .chain((self.lateness > 0).then_some(Effect::Lateness(self.lateness)))
                        .chain(writers),
                )
            }
            Page::Lessons => {
                Box::new(self.lessons.iter().map(|(at, sealed)| Effect::Lessons(*at, Some(sealed.clone()))))
            }
            Page::Symbols(run) => {
                let symbols = self.symbols.from(SymbolId(*ids(run).start()));
                let symbols = symbols.take_while(move |symbol| ids(run).contains(&symbol.id.0));
                Box::new(symbols.map(|symbol| Effect::Symbol(symbol.id, Some(symbol.clone()))))
            }
            Page::Stacks => {
                let stacks = self.stacks.iter().map(|(id, stack)| Effect::Stack(*id, Some(stack.clone())));
                Box::new(stacks.chain(self.frames.iter().map(|(id, frame)| Effect::Frame(*id, Some(frame.clone())))))
            }
            Page::Values(run) => {
                let (first, last) = ids(run).into_inner();
                let store = |cell: Cell, value: &Value| Effect::Store(cell.into(), Some(value.clone()));
                let statics = self.statics.range(SymbolId(first)..=SymbolId(last));
                let temporaries = self.temporaries.range(TemporaryId(first)..=TemporaryId(last));
                let subscriptions = self.heap.subscribers(ObjectId(first)..=ObjectId(last));
                Box::new(
                    (statics.map(move |(id, value)| store(Cell::Static(*id), value)))
                        .chain(temporaries.map(move |(id, value)| store(Cell::Temporary(*id), value)))
                        .chain(subscriptions.map(|(it, order)| Effect::Subscription(it, Some(order)))),
                )
            }
        }
    }
}

fn removal(effect: Effect) -> Option<Effect> {
    Some(match effect {
        Effect::Writer(id, _) => Effect::Writer(id, None),
        Effect::Language(_) => Effect::Language(None),
        Effect::Lapse(_) => Effect::Lapse(None),
        Effect::Lateness(_) => Effect::Lateness(0),
        Effect::Lessons(revision, _) => Effect::Lessons(revision, None),
        Effect::Symbol(id, _) => Effect::Symbol(id, None),
        Effect::Stack(id, _) => Effect::Stack(id, None),
        Effect::Frame(id, _) => Effect::Frame(id, None),
        Effect::Store(place, _) => Effect::Store(place, None),
        Effect::Subscription(subscription, _) => Effect::Subscription(subscription, None),
        _ => return None,
    })
}
