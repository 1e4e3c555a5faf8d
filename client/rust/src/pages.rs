//! Walking the pages of a list.

use crate::{
    Client, Error, Rpc,
    proto::{self, *},
};

/// A request for one page of a list.
pub trait Paged: Rpc + Clone {
    /// What the list holds.
    type Item;

    /// The field that says which page.
    fn page(&mut self) -> &mut Page;

    /// A page's items, and the start of the next page or zero.
    fn split(response: Self::Response) -> (Vec<Self::Item>, u64);
}

impl Client {
    /// Every item of a list, from the request's page on. Unless the request names a position, each page reads the
    /// present anew.
    pub async fn all<R: Paged>(&self, mut request: R) -> Result<Vec<R::Item>, Error> {
        let mut all = Vec::new();
        loop {
            let (items, next) = R::split(request.clone().send(self).await?);
            all.extend(items);
            if next == 0 {
                return Ok(all);
            }
            request.page().start = next;
        }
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
    ListUsersRequest => users: User,
    SuggestMovesRequest => suggestions: Suggestion,
}
