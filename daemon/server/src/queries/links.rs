use stillframe_engine::{FrameId, State, SymbolId};
use stillframe_proto::{self as pb, get_content_request::Of};

use super::Query;
use crate::{
    decode, encode,
    failure::{Failure, Result},
    paging::Window,
};

impl Query for pb::GetContentRequest {
    type Response = pb::GetContentResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let symbol = match self.of.ok_or_else(|| Failure::bad_request("set `symbol` or `frame`"))? {
            Of::Symbol(symbol) => decode::referent(state, Some(symbol))?,
            Of::Frame(frame) => &state.frame(FrameId(frame))?.procedure,
        };
        let content = state.content(symbol)?;
        let meant = content.uses.iter().map(|written| state.resolve_use(written, symbol.id).symbol());
        Ok(Self::Response {
            revision: 0,
            reference: Some(encode::reference(state, symbol)),
            content: Some(encode::content(content)),
            links: meant.map(|meant| meant.map(|it| state.link(it)).unwrap_or_default()).collect(),
        })
    }
}

impl Query for pb::ListUsersRequest {
    type Response = pb::ListUsersResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let window = Window::from(self.page);
        let users = state.users(decode::referent(state, self.symbol)?).into_iter();
        let users = users.skip_while(|user| user.symbol.id.0 < window.start);
        let (users, next) = window.fill(users.map(|user| (user.symbol.id.0, encode::user(state, user))));
        Ok(Self::Response { revision: 0, users, next })
    }
}

impl Query for pb::SuggestMovesRequest {
    type Response = pb::SuggestMovesResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let window = Window::from(self.page);
        let (suggestions, next) = window.fill(state.symbols_from(SymbolId(window.start)).filter_map(|symbol| {
            let module = state.path(state.sole_user(symbol)?);
            Some((symbol.id.0, pb::Suggestion { symbol: symbol.id.0, path: state.path(symbol), module_path: module }))
        }));
        Ok(Self::Response { revision: 0, suggestions, next })
    }
}
