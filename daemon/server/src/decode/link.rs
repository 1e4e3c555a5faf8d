//! Contents, references, sites and annotations.

use std::sync::Arc;

use stillframe_engine::*;
use stillframe_proto::{self as pb, symbol_ref::By};

use super::{optional_symbol, symbol, values};
use crate::{
    failure::{Failure, Result},
    vocabulary::{self, known},
};

/// What a reference stands for. An id outlives its symbol, and then says so.
pub fn referent(state: &State, reference: Option<pb::SymbolRef>) -> Result<&Arc<Symbol>> {
    let id = match reference {
        Some(pb::SymbolRef { by: Some(By::Id(id)) }) => SymbolId(id),
        named => symbol(state, named)?,
    };
    Ok(state.referent(id)?)
}

pub fn content(pb::Content { kind, data, uses, type_uses }: pb::Content) -> Result<Content> {
    let written = |names: Vec<String>, is_type| names.into_iter().map(move |name| Use { name: name.into(), is_type });
    let uses = written(uses, false).chain(written(type_uses, true)).collect();
    Ok(Content { kind: vocabulary::parse_content_kind(kind)?.unwrap_or(ContentKind::Code), data, uses })
}

pub fn site(state: &State, request: &pb::PlanAccessRequest) -> Result<Site> {
    let through = match known(request.through)? {
        pb::Through::Unspecified => return Err(Failure::bad_request("set `through`")),
        pb::Through::Local => Through::Local,
        pb::Through::Module => Through::Module,
        pb::Through::Class => Through::Class,
        pb::Through::Instance => Through::Instance,
    };
    let scope = optional_symbol(state, request.scope.clone())?;
    Ok(Site { through, scope, name: request.name.as_str().into(), is_store: request.store })
}

pub fn annotation(state: &State, annotation: Option<pb::Annotation>) -> Result<Annotation> {
    let pb::Annotation { kind, data } = annotation.unwrap_or_default();
    let kind = vocabulary::parse_annotation_kind(kind)?;
    Ok(Annotation {
        kind: kind.ok_or_else(|| Failure::bad_request("the annotation needs a `kind`"))?,
        data: values(state, data)?,
    })
}
