//! Telling the engine which symbols and objects the next operations of a batch name.

use stillframe_engine::State;
use stillframe_proto::{self as pb, operation::Kind, symbol_ref::By};

/// What more would fetch does not stay in the processor's cache until it is used.
pub const OPERATIONS_AT_ONCE: usize = 64;

pub fn prefetch(state: &State, upcoming: &[pb::Operation]) {
    let kinds = upcoming.iter().take(OPERATIONS_AT_ONCE).filter_map(|operation| operation.kind.as_ref());
    state.prefetch_symbols(kinds.clone().filter_map(names));
    state.prefetch_objects(kinds.filter_map(object));
}

fn names(operation: &Kind) -> Option<(&str, Option<&str>)> {
    let (scope, name) = match operation {
        Kind::Resolve(request) => (&request.scope, Some(&request.name)),
        Kind::Define(request) => (&request.parent, request.definition.as_ref().map(|it| &it.name)),
        Kind::Redefine(request) => (&request.parent, request.definition.as_ref().map(|it| &it.name)),
        Kind::CreateObject(request) => (&request.symbol, None),
        _ => return None,
    };
    let By::Path(path) = scope.as_ref()?.by.as_ref()? else { return None };
    Some((path.split('.').next()?, name.map(String::as_str)))
}

fn object(operation: &Kind) -> Option<u64> {
    if let Kind::DestroyObject(request) = operation { Some(request.object) } else { None }
}
