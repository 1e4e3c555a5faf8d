//! What a variables reference stands for, and which of its parts a request asks for.

use std::{iter, ops::Range};

use stillframe_client::proto::{PartGroup, Place};

use crate::protocol::arguments::{self, Filter};

/// More items than this come as ranges, unless the editor pages for itself.
const MOST_UNPAGED: u64 = 1_000;
/// More than this come as ranges whatever the editor asks.
const MOST_PAGED: u64 = 1_000_000;
/// Leaves room for fields, and for items that were added after the length was read.
const MOST_PARTS: u64 = 2 * MOST_PAGED;
/// A long list is read in stretches of this many items.
const WINDOW: u64 = 5_000;

#[derive(Clone)]
pub struct Container {
    pub subject: Subject,
    /// The frame in which a new value for one of its parts is evaluated.
    pub frame: u64,
    /// What its parts' expressions extend: empty for a scope, and none if no expression reaches it.
    expression: Option<String>,
    /// The offsets of its items.
    pub items: Range<u64>,
    /// It is a range of another container's items.
    is_range: bool,
}

#[derive(Clone)]
pub enum Subject {
    Place(Place),
    /// The module of this procedure, which is looked up only if it is opened.
    ModuleOf(u64),
    /// The main project's modules.
    Project,
}

/// The parts to list, and then the items that are too many to list.
pub struct Selection {
    pub windows: Vec<Window>,
    pub folded: Range<u64>,
}

/// Parts that can be read apart from the rest.
pub struct Window {
    pub group: PartGroup,
    pub offsets: Range<u64>,
}

impl Window {
    pub fn has_all_fields(&self) -> bool {
        self.group != PartGroup::Indexed && self.offsets == (0..MOST_PARTS)
    }
}

impl From<Place> for Subject {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl Container {
    pub fn new(subject: Subject, frame: u64, expression: Option<&str>, length: u64) -> Self {
        Self { subject, frame, expression: expression.map(Into::into), items: 0..length, is_range: false }
    }

    /// None for a part whose name is only a label, such as a set's `#0`.
    pub fn expression_of(&self, part: &str) -> Option<String> {
        let whole = self.expression.as_deref()?;
        if part.starts_with(['[', '(']) && part.ends_with([']', ')']) {
            return Some([whole, part].concat());
        }
        let is_name = !part.starts_with(['[', '(', '#']) && !part.contains(char::is_whitespace);
        is_name.then(|| [whole, if whole.is_empty() { "" } else { "." }, part].concat())
    }

    pub fn select(&self, asked: &arguments::Variables, editor_pages: bool) -> Selection {
        let count = asked.count.filter(|count| *count > 0).map(u64::from);
        let start = self.items.start.saturating_add(asked.start.unwrap_or(0).into());
        let up_to = |count| start..start.saturating_add(count);
        let items = start..up_to(count.unwrap_or(u64::MAX)).end.min(self.items.end);
        let most = if count.is_some() || editor_pages { MOST_PAGED } else { MOST_UNPAGED };
        let are_too_many = items.end.saturating_sub(start) > most;
        let parts = up_to(count.unwrap_or(MOST_PARTS).min(MOST_PARTS));

        let named = || Window { group: PartGroup::Named, offsets: parts.clone() };
        let is_whole = asked.filter.is_none() && !self.is_range && start == 0;
        let (windows, folded) = match asked.filter {
            Some(Filter::Named) if self.is_range => (Vec::new(), 0..0),
            // A collection is said to have one field, however many it has.
            Some(Filter::Named) if !self.items.is_empty() && parts == (0..1) => {
                (vec![Window { offsets: 0..MOST_PARTS, ..named() }], 0..0)
            }
            Some(Filter::Named) => (vec![named()], 0..0),
            _ if are_too_many => (Vec::from_iter(is_whole.then(named)), items),
            _ if self.is_range => (item_windows(items.clone(), items.end).collect(), 0..0),
            Some(Filter::Indexed) => (item_windows(items, parts.end).collect(), 0..0),
            None if is_whole && count.is_none() && items.end > WINDOW => {
                (iter::once(named()).chain(item_windows(items, parts.end)).collect(), 0..0)
            }
            None => (vec![Window { group: PartGroup::Unspecified, offsets: parts }], 0..0),
        };
        Selection { windows, folded }
    }

    /// Splits items into few enough ranges, and names each.
    pub fn ranges(&self, items: Range<u64>) -> impl Iterator<Item = (String, Self)> {
        let mut size = MOST_UNPAGED;
        while (items.end - items.start).div_ceil(size) > MOST_UNPAGED {
            size *= MOST_UNPAGED;
        }
        let starts = iter::successors(Some(items.start), move |start| start.checked_add(size));
        starts.take_while(move |start| *start < items.end).map(move |start| {
            let items = start..start.saturating_add(size).min(items.end);
            (format!("[{start}..{}]", items.end - 1), Self { items, is_range: true, ..self.clone() })
        })
    }
}

/// The last one runs on to `end`, in case there are more items by now.
fn item_windows(items: Range<u64>, end: u64) -> impl Iterator<Item = Window> {
    let next = move |start: &u64| start.checked_add(WINDOW).filter(|next| *next < items.end);
    iter::successors(Some(items.start), next)
        .map(move |start| Window { group: PartGroup::Indexed, offsets: start..next(&start).unwrap_or(end) })
}
