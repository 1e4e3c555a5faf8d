//! Walking the pages of a list.

use crate::{
    Client, Error, Rpc,
    proto::{self, *},
};

/// A request for one page of a list.
pub trait Paged: Rpc + Clone {
    /// What the list holds.
    type Item;

    #[doc(hidden)]
    fn page(&mut self) -> &mut Page;

    /// A page's items, and the start of the next page or zero.
    #[doc(hidden)]
    fn split(response: Self::Response) -> (Vec<Self::Item>, u64);
}

/// A list that is fetched a page at a time, as it is read.
#[derive(Debug)]
pub struct Items<R: Paged> {
    client: Client,
    /// For the next page, if there is one.
    request: Option<R>,
    page: std::vec::IntoIter<R::Item>,
}

impl<R: Paged> Items<R> {
    /// The next item, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<R::Item>, Error> {
        while let (0, Some(request)) = (self.page.len(), &mut self.request) {
            let (items, next) = R::split(self.client.call(request.clone()).await?);
            request.page().start = next;
            self.request.take_if(|_| next == 0);
            self.page = items.into_iter();
        }
        Ok(self.page.next())
    }
}

impl Client {
    /// A list, from the request's page on. Unless the request names a position, each page reads the present anew.
    pub fn items<R: Paged>(&self, request: R) -> Items<R> {
        Items { client: self.clone(), request: Some(request), page: Default::default() }
    }

    /// The newest session that is no child of another.
    pub async fn newest_session(&self) -> Result<Option<proto::Session>, Error> {
        let mut sessions = self.items(ListSessionsRequest { page: Some(Page { start: 0, limit: 16 }) });
        let mut newest = None;
        while let Some(session) = sessions.next().await? {
            if session.parent.is_empty() {
                return Ok(Some(session));
            }
            newest.get_or_insert(session);
        }
        // Their parents have been closed.
        Ok(newest)
    }

    /// All the [`items`](Self::items) at once.
    pub async fn all<R: Paged>(&self, request: R) -> Result<Vec<R::Item>, Error> {
        let (mut items, mut all) = (self.items(request), Vec::new());
        while let Some(item) = items.next().await? {
            all.push(item);
        }
        Ok(all)
    }
}

macro_rules! paged {
    ($($request:ident => $field:ident: $item:ty,)*) => {$(
        impl Paged for $request {
            type Item = $item;

            fn page(&mut self) -> &mut Page {
                self.page.get_or_insert_default()
            }

            fn split(response: Self::Response) -> (Vec<$item>, u64) {
                (response.$field, response.next)
            }
        }
    )*};
}

paged! {
    ListSessionsRequest => sessions: proto::Session,
    ListMembersRequest => members: Symbol,
    ListDiagnosticsRequest => diagnostics: Diagnostic,
    ListVariablesRequest => variables: Variable,
    ListFramesRequest => frames: Frame,
    ListStacksRequest => stacks: Stack,
    ListObjectsRequest => objects: Object,
    ListDueRequest => due: Due,
    ListWritesRequest => writes: Write,
    TraceLineRequest => runs: LineRun,
    ListStepsRequest => runs: LineRun,
    ListCallsRequest => calls: Invocation,
    ListOutputRequest => output: WrittenText,
    ListUsersRequest => users: User,
    SuggestMovesRequest => suggestions: Suggestion,
}
