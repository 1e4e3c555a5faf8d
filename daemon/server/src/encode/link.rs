//! Contents, references, plans and moves.

use std::sync::Arc;

use stillframe_engine::{Annotation, Commit, Content, Plan, Rescoped, Revised, State, Symbol, User};
use stillframe_proto as pb;

use super::{range, value};
use crate::vocabulary;

pub fn reference(state: &State, symbol: &Symbol) -> pb::Reference {
    pb::Reference {
        symbol: symbol.id.0,
        address: state.address(symbol),
        version: symbol.version,
        link: state.link(symbol),
    }
}

pub fn content(Content { kind, data, uses }: &Content) -> pb::Content {
    let names = |is_type| uses.iter().filter(|it| it.is_type == is_type).map(|it| it.name.to_string()).collect();
    pb::Content {
        kind: vocabulary::content_kind(*kind).into(),
        data: data.clone(),
        uses: names(false),
        type_uses: names(true),
    }
}

pub fn ticket(state: &State, id: u64, stub: &Symbol) -> pb::Ticket {
    let source = state.source_of(stub);
    pb::Ticket {
        id,
        reference: Some(reference(state, stub)),
        path: state.path(stub),
        stub: stub.present_content().map(content),
        file: source.map(|source| source.path.clone()).unwrap_or_default(),
        range: range(stub.range),
        text: source.map(|source| source.lines(stub.range)).unwrap_or_default(),
    }
}

/// What a commit did to the symbols that are wanted. `after` is the state that it made.
pub fn relinks<'a>(
    commit: &'a Commit,
    after: &State,
    is_wanted: impl Fn(Revised) -> bool,
) -> impl Iterator<Item = (Revised<'a>, pb::Relink)> {
    let mut changes = commit.revised(is_wanted);
    changes.retain(|change| change.is_relinked());
    // Undoing the commit takes as long as making it did, and only a symbol that has left its place needs that.
    let before = changes.iter().any(|change| !change.is_in_place()).then(|| commit.symbols_before(after));
    changes.into_iter().map(move |change| {
        let before = change.old.map(|old| reference(before.as_ref().unwrap_or(after), old));
        (change, pb::Relink { before, after: change.new.map(|new| reference(after, new)) })
    })
}

pub fn plan(Plan { instruction, row, symbol }: Plan) -> pb::Plan {
    pb::Plan {
        instruction: vocabulary::instruction(instruction).into(),
        row: row.into(),
        symbol: symbol.unwrap_or_default().0,
    }
}

pub(super) fn annotation(state: &State, Annotation { kind, data }: &Annotation) -> pb::Annotation {
    pb::Annotation {
        kind: vocabulary::annotation_kind(*kind).into(),
        data: data.iter().map(|it| value(state, it)).collect(),
    }
}

pub fn rescoped(Rescoped { moves, bodies, unchecked }: &Rescoped) -> pb::RescopeResponse {
    let (before, after) = (&moves.before, &moves.after);
    let describe = |(old, new): (&Arc<Symbol>, &Arc<Symbol>)| pb::Move {
        before: Some(reference(before, old)),
        after: Some(reference(after, new)),
        path: after.path(new),
    };
    let pairs = moves.symbols.iter().filter_map(|id| before.symbol(*id).ok().zip(after.symbol(*id).ok()));
    let unchecked = unchecked.iter().filter_map(|stub| after.path_of(*stub)).collect();
    pb::RescopeResponse { receipt: None, moves: pairs.map(describe).collect(), bodies: *bodies, unchecked }
}

pub fn user(state: &State, User { symbol, is_stale }: User) -> pb::User {
    pb::User {
        symbol: symbol.id.0,
        path: state.path(symbol),
        module_path: state.path_of(symbol.module).unwrap_or_default(),
        file: state.source_of(symbol).map(|source| source.path.clone()).unwrap_or_default(),
        range: range(symbol.range),
        stale: is_stale,
    }
}
