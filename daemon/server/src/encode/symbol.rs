use std::sync::Arc;

use stillframe_engine::{Resolution, Shape, State, Symbol, Tier};
use stillframe_proto::{self as pb, Outcome};

use super::{directives, link::annotation, range, type_text, value};
use crate::vocabulary;

const MOST_CANDIDATES: usize = 1_000;

pub fn symbol(state: &State, symbol: &Symbol) -> pb::Symbol {
    pb::Symbol {
        id: symbol.id.0,
        name: symbol.name.to_string(),
        kind: vocabulary::kind(symbol.kind).into(),
        path: state.path(symbol),
        address: state.address(symbol),
        parent: symbol.parent.0,
        access: vocabulary::access(symbol.visibility).into(),
        allocation: vocabulary::allocation(symbol.allocation).into(),
        r#type: type_text(&symbol.meaning.shape),
        type_symbol: symbol.meaning.shape.as_ref().and_then(Shape::symbol).unwrap_or_default().0,
        value: symbol.meaning.value.as_ref().map(|constant| value(state, constant)),
        modifiers: vocabulary::modifiers(symbol.modifiers),
        range: range(symbol.range),
        version: symbol.version,
        module: symbol.kind.is_module().then(|| header(symbol)),
        references: symbol.references().iter().map(ToString::to_string).collect(),
        link: state.link(symbol),
        annotations: symbol.accrued().annotations.iter().map(|it| annotation(state, it)).collect(),
    }
}

fn header(module: &Symbol) -> pb::ModuleHeader {
    let interfaces = module.interfaces().iter();
    pb::ModuleHeader {
        directives: directives(module.directives()),
        source: module.source().map(|source| pb::Source { path: source.path.clone(), ..Default::default() }),
        interfaces: interfaces.map(|it| pb::Implements { name: it.name.to_string(), range: range(it.range) }).collect(),
        bases: module.bases().iter().map(|base| base.0.into()).collect(),
    }
}

pub fn resolution(state: &State, resolution: Resolution) -> pb::Resolution {
    let only = |outcome: Outcome| pb::Resolution { outcome: outcome.into(), ..Default::default() };
    let among = |outcome, candidates: Vec<&Arc<Symbol>>, tier: Tier| pb::Resolution {
        tier: vocabulary::tier(tier).into(),
        candidates: candidates.iter().take(MOST_CANDIDATES).map(|candidate| symbol(state, candidate)).collect(),
        ..only(outcome)
    };
    match resolution {
        Resolution::Resolved(found, tier) => {
            pb::Resolution { symbol: Some(symbol(state, found)), ..among(Outcome::Resolved, Vec::new(), tier) }
        }
        Resolution::Intrinsic(_) => pb::Resolution { tier: pb::Tier::Intrinsic.into(), ..only(Outcome::Resolved) },
        Resolution::Duplicate(candidates, tier) => among(Outcome::Duplicate, candidates, tier),
        Resolution::Ambiguous(candidates, tier) => among(Outcome::Ambiguous, candidates, tier),
        Resolution::BadProperty(accessors, tier, problem) => pb::Resolution {
            problem: vocabulary::reason(problem).into(),
            ..among(Outcome::BadProperty, accessors, tier)
        },
        Resolution::LateBound => only(Outcome::LateBound),
        Resolution::Unbound => only(Outcome::Unbound),
    }
}
