use stillframe_engine::{Group, ObjectId, Origin, Route, State};
use stillframe_proto as pb;

use super::Query;
use crate::{decode, encode, failure::Result, paging::Window};

const MOST_ROWS: usize = 1_000;
const MOST_OF_A_CYCLE: usize = 20;

impl Query for pb::GetObjectRequest {
    type Response = pb::GetObjectResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let id = ObjectId(self.object);
        let object = Some(encode::object(state, id, state.object(id)?));
        let parts = super::values::list(
            state,
            &Route { origin: Origin::Object(id), ..Route::default() },
            Group::All,
            None.into(),
        )?;
        Ok(Self::Response { revision: 0, object, variables: parts.variables, next: parts.next })
    }
}

impl Query for pb::ListObjectsRequest {
    type Response = pb::ListObjectsResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let window = Window::from(self.page);
        let objects = state.objects(decode::optional_symbol(state, self.symbol)?, ObjectId(window.start));
        let (objects, next) = window.fill(objects.map(|(id, object)| (id.0, encode::object(state, id, object))));
        Ok(Self::Response { revision: 0, objects, next })
    }
}

impl Query for pb::ListDueRequest {
    type Response = pb::ListDueResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let window = Window::from(self.page);
        let (due, next) =
            window.fill(state.waiting(ObjectId(window.start)).map(|due| (due.object.0, encode::due(due))));
        Ok(Self::Response { revision: 0, due, next })
    }
}

impl Query for pb::ExplainObjectRequest {
    type Response = pb::ExplainObjectResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let id = ObjectId(self.object);
        let explanation = state.explain(id)?;
        Ok(Self::Response {
            revision: 0,
            object: Some(encode::object(state, id, state.object(id)?)),
            reachable: explanation.path.is_some(),
            path: explanation.path.unwrap_or_default(),
            links: explanation.links,
            holders: explanation.holders,
        })
    }
}

impl Query for pb::SurveyHeapRequest {
    type Response = pb::SurveyHeapResponse;

    fn answer(self, state: &State) -> Result<Self::Response> {
        let survey = state.survey();
        let types =
            survey.types.into_iter().take(MOST_ROWS).map(|(r#type, count)| pb::TypeCount { type_name: r#type, count });
        let leaks = survey.leaks.iter().take(MOST_ROWS).map(|cycle| {
            let shown = cycle.iter().take(MOST_OF_A_CYCLE).map(|id| Ok(encode::object(state, *id, state.object(*id)?)));
            Ok(pb::Cycle { objects: shown.collect::<Result<_>>()?, size: cycle.len() as u64 })
        });
        let leaks = leaks.collect::<Result<_>>()?;
        Ok(Self::Response { revision: 0, types: types.collect(), leaks, unreachable: survey.unreachable })
    }
}
