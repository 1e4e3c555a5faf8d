//! Every read, of everything that a session holds. A read may be refused, but must end, and give what clients can decode.

use prost::Message;
use stillframe_engine::{Effect, Motion, ObjectId, Origin, Position, Seek, Session, StackId, State, Symbol, SymbolId};
use stillframe_proto::{self as pb, get_content_request, get_source_request};
use stillframe_server::fuzzing::{Query, route, site};

const PAGE: Option<pb::Page> = Some(pb::Page { start: 0, limit: 8 });

/// A request with these fields.
macro_rules! request {
    ($type:ident { $($fields:tt)* }) => { pb::$type { $($fields)*, ..Default::default() } };
}
pub(crate) use request;

pub fn ask<Q: Query<Response: Message + Default>>(state: &State, query: Q) -> Option<Q::Response> {
    let answer = query.answer(state).ok()?;
    Some(Message::decode(&answer.encode_to_vec()[..]).expect("a client can decode the answer"))
}

pub fn everything(state: &State) {
    ask(state, pb::ListMembersRequest::default());
    ask(state, pb::ListDiagnosticsRequest::default());
    ask(state, pb::SuggestMovesRequest::default());
    ask(state, pb::ListObjectsRequest::default());
    ask(state, pb::ListDueRequest::default());
    ask(state, pb::SurveyHeapRequest::default());
    ask(state, pb::ListStacksRequest::default());
    state.symbols_from(SymbolId::MIN).for_each(|it| symbol(state, it));
    for (ObjectId(object), _) in state.objects(None, ObjectId::MIN) {
        ask(state, request!(ExplainObjectRequest { object }));
        ask(state, request!(DispatchRequest { object }));
    }
    for (StackId(stack), _) in state.stacks(StackId::MIN) {
        for pb::Frame { id, .. } in
            ask(state, request!(ListFramesRequest { stack })).into_iter().flat_map(|it| it.frames)
        {
            ask(state, request!(GetSourceRequest { of: Some(get_source_request::Of::Frame(id)) }));
            ask(state, request!(GetContentRequest { of: Some(get_content_request::Of::Frame(id)) }));
            ask(state, request!(GetValueRequest { place: Some(pb::Place::frame(id).expression("unbound")) }));
            _ = state.completions(Origin::Frame(stillframe_engine::FrameId(id)), "");
        }
    }
    for place in roots(state).iter().flat_map(|root| parts(state, root)) {
        ask(state, request!(GetValueRequest { place: Some(place.clone()) }));
        parts(state, &place);
    }
}

fn symbol(state: &State, it: &Symbol) {
    let (symbol, scope) = (|| Some(it.id.0.into()), || Some(it.parent.0.into()));
    ask(state, request!(GetSymbolRequest { symbol: Some(state.address(it).into()) }));
    ask(state, request!(GetScopeRequest { symbol: symbol() }));
    ask(state, request!(GetClassRequest { symbol: symbol() }));
    ask(state, request!(ListUsersRequest { symbol: symbol() }));
    ask(state, request!(GetContentRequest { of: symbol().map(get_content_request::Of::Symbol) }));
    ask(state, request!(ResolveRequest { scope: scope(), name: it.name.to_string() }));
    let through = 1 + (it.id.0 % 4) as i32;
    let plan = request!(PlanAccessRequest {
        through,
        scope: scope(),
        name: it.name.to_string(),
        store: it.order.is_multiple_of(2)
    });
    _ = site(state, &plan).map(|site| state.plan(&site));
    state.statement_at(it, 2, 1);
}

/// Steps through all of history, each way, asks who wrote some variables, and then asks the questions.
pub fn history(session: &Session) -> stillframe_engine::Result<()> {
    let patience = Default::default();
    let past = session.past(&patience);
    let (state, motions) = (session.state(), [Motion::Continue, Motion::Next, Motion::StepIn, Motion::StepOut]);
    let seek = |from, backwards, motion| {
        let (stack, breakpoints, starts_at_exception) = Default::default();
        let seek = Seek {
            backwards,
            motion,
            stack,
            breakpoints,
            filters: stillframe_engine::Filters { raised: true, uncaught: true, escaping: true, just_my_code: true },
            just_my_code: true,
            starts_at_exception,
        };
        past.seek(from, &seek).map(|landing| landing.cursor)
    };
    for motion in motions {
        seek(Some(seek(None, true, motion)?), false, motion)?;
    }
    let places = roots(state).into_iter().rev().flat_map(|root| parts(state, &root));
    for place in places.filter_map(|place| state.place_at(&route(state, Some(place)).ok()?).ok()).take(2) {
        past.writes(&place, Position { revision: state.revision(), step: None })?
            .try_for_each(|write| write.map(drop))?;
    }
    crate::questions::all(session);
    Ok(())
}

/// Whatever can have variables.
pub fn roots(state: &State) -> Vec<pb::Place> {
    let root = |effect: Effect| match effect {
        Effect::Settings(_) => Some(pb::Place::scope(SymbolId::GLOBAL.0)),
        Effect::Symbol(id, Some(symbol)) if symbol.kind.is_module() => Some(pb::Place::scope(id.0)),
        Effect::Frame(id, _) => Some(pb::Place::frame(id.0)),
        Effect::Object(id, _) => Some(pb::Place::object(id.0)),
        Effect::Store(place, _) => match place.cell {
            stillframe_engine::Cell::Temporary(id) => Some(pb::Place::temporary(id.0)),
            _ => None,
        },
        _ => None,
    };
    state.effects().filter_map(root).collect()
}

/// The first variables, fields or elements of a place.
pub fn parts(state: &State, place: &pb::Place) -> Vec<pb::Place> {
    let listed = ask(state, request!(ListVariablesRequest { place: Some(place.clone()), page: PAGE }));
    let part =
        |it: pb::Variable| pb::Place { path: place.path.iter().cloned().chain(it.step).collect(), ..place.clone() };
    listed.into_iter().flat_map(|listed| listed.variables).map(part).collect()
}
