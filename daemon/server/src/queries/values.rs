use stillframe_engine::{Group, Route, State};
use stillframe_proto as pb;

use super::Query;
use crate::{decode, encode, failure::Result, paging::Window};

impl Query for pb::GetValueRequest {
    type Response = pb::GetValueResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let route = decode::route(state, self.place)?;
        self.watchable.then(|| state.watchable(&route)).transpose()?;
        let (value, shape) = state.read(&route)?;
        Ok(Self::Response { revision: 0, value: Some(encode::value(state, &value)), r#type: encode::type_text(&shape) })
    }
}

impl Query for pb::ListVariablesRequest {
    type Response = pb::ListVariablesResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        list(state, &decode::route(state, self.place)?, decode::group(self.only)?, self.page.into())
    }
}

pub(super) fn list(state: &State, route: &Route, group: Group, window: Window) -> Result<pb::ListVariablesResponse> {
    let listing = state.list(route, group, window.start)?;
    let (variables, next) = window.fill_counting(listing.variables.map(|variable| encode::variable(state, variable)));
    Ok(pb::ListVariablesResponse { revision: 0, variables, named: listing.named, indexed: listing.indexed, next })
}
