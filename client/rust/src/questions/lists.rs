//! How much of a list to read.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Id, spot::nonempty};
use crate::{Error, Paged, Session, SessionRpc, proto::Page};

/// A part of a list.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    page: Page,
    /// After this long, it asks for no further page.
    patience: Duration,
}

impl Extent {
    /// One page of the RPC, which comes soon, but may be short or empty though there is more. `start` is the `next` of
    /// the part before, and a `limit` of zero leaves that to the daemon.
    pub fn page(start: Option<Id>, limit: u32) -> Self {
        Self::up_to(start, limit).within(Duration::ZERO)
    }

    /// As many pages as it takes to fill the limit, or to end the list.
    pub fn up_to(start: Option<Id>, limit: u32) -> Self {
        Self { page: Page { start: start.unwrap_or_default().0, limit }, patience: Duration::MAX }
    }

    /// It may then be short too.
    pub fn within(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// `glean` takes from each page what is not an item, and returns its notice.
    pub(super) async fn read<R: SessionRpc + Paged, T: From<R::Item>>(
        mut self,
        session: &Session,
        mut request: R,
        mut glean: impl FnMut(&mut R::Response) -> String,
    ) -> Result<(Vec<T>, Rest), Error> {
        let (mut items, mut notice, began) = (Vec::new(), None, Instant::now());
        loop {
            *request.page() = self.page;
            let mut response = session.call(request.clone()).await?;
            notice = notice.or(nonempty(glean(&mut response)));
            let (page, next) = R::split(response);
            self.page = Page { start: next, limit: self.page.limit.saturating_sub(page.len() as u32) };
            items.extend(page.into_iter().map(T::from));
            if began.elapsed() >= self.patience || next == 0 || self.page.limit == 0 {
                return Ok((items, Rest { more: next != 0, next: Id::new(next), notice }));
            }
        }
    }
}

/// What a list says besides its items.
#[derive(Clone, Debug, Serialize)]
pub struct Rest {
    pub more: bool,
    /// The `start` of the rest.
    pub next: Option<Id>,
    /// What a person should know of the answer.
    pub notice: Option<String>,
}
