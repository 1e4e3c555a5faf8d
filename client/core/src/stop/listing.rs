//! A page of a subject's parts, for a recording, which keeps none of it.

use std::ops::Range;

use stillframe_proto::{ListCallback, ListVariablesResponse, PartGroup, Place};

use super::showing::{Session, Showing, with_unique_names};
use crate::{Parts, Request, Subject};

/// It takes up to two requests, as the number of variables or fields decides which items are on the page.
pub(super) struct Listing {
    asked: ListCallback,
    /// Once the first is answered.
    page: Option<ListVariablesResponse>,
}

impl Listing {
    pub fn new(asked: ListCallback) -> Self {
        Self { asked, page: None }
    }

    pub fn place(&self) -> Option<&Place> {
        self.asked.place.as_ref()
    }

    pub fn request(&self, of: Subject) -> Request {
        let Range { start, end } = self.items();
        Request::Parts { of, named: self.page.is_none(), start, count: end.saturating_sub(start) }
    }

    /// Takes an answer, and gives the page if that completes it.
    pub fn add(&mut self, parts: Parts, showing: &mut Showing, session: &mut Session) -> Option<ListVariablesResponse> {
        let start = self.items().start;
        if let Some(mut page) = self.page.take() {
            page.variables.extend(showing.variables(Vec::new(), parts.items, start, session));
            return Some(page);
        }
        let (named, indexed) = (parts.named.len() as u64, parts.length.unwrap_or(0));
        let room = if self.asked.only() == PartGroup::Indexed { 0 } else { self.asked.count as usize };
        let on_page = with_unique_names(parts.named).into_iter().skip(self.asked.start as usize).take(room);
        let variables = showing.variables(on_page.collect(), Vec::new(), 0, session);
        self.page = Some(ListVariablesResponse { variables, named, indexed, ..Default::default() });
        if self.items().is_empty() { self.page.take() } else { None }
    }

    /// Those that the page has room for, after its variables and fields.
    fn items(&self) -> Range<u64> {
        let (start, page) = match (self.asked.only(), &self.page) {
            (PartGroup::Named, _) | (_, None) => return 0..0,
            (PartGroup::Indexed, Some(page)) => (self.asked.start, page),
            (PartGroup::Unspecified, Some(page)) => (self.asked.start.saturating_sub(page.named), page),
        };
        let room = u64::from(self.asked.count) - page.variables.len() as u64;
        start..page.indexed.min(start.saturating_add(room))
    }
}
