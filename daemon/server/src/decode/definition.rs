use std::sync::Arc;

use stillframe_engine::*;
use stillframe_proto::{self as pb, symbol_ref::By};

use super::{formula, nonzero, symbol};
use crate::{
    failure::{Failure, Result},
    vocabulary,
};

pub fn definition(state: &State, definition: Option<pb::Definition>) -> Result<Definition> {
    let pb::Definition {
        name,
        kind,
        access,
        r#type,
        value,
        modifiers,
        range: at,
        members,
        module,
        references,
        id,
        content,
    } = definition.ok_or_else(|| Failure::bad_request("set `definition`"))?;
    let kind = vocabulary::parse_kind(kind)?.ok_or_else(|| Failure::bad_request(format!("`{name}` needs a `kind`")))?;
    let has_header = module.is_some() || !references.is_empty();
    Ok(Definition {
        id: nonzero(id),
        declaration: Declaration {
            name: name.into(),
            kind,
            access: vocabulary::parse_access(access)?,
            modifiers: vocabulary::parse_modifiers(&modifiers)?,
            declared_type: r#type.map(|it| declared_type(state, it)).transpose()?,
            value: formula(state, &value)?.map(Box::new),
            header: has_header.then(|| header(state, *module.unwrap_or_default(), references)).transpose()?,
            content: content.map(super::content).transpose()?.map(Arc::new),
        },
        range: range(at),
        members: members.into_iter().map(|member| self::definition(state, Some(member))).collect::<Result<_>>()?,
    })
}

fn declared_type(state: &State, declared: pb::DeclaredType) -> Result<DeclaredType> {
    let dimension = |dimension: &pb::Dimension| {
        let upper =
            formula(state, &dimension.upper)?.ok_or_else(|| Failure::bad_request("a dimension needs `upper`"))?;
        Ok(Dimension { lower: formula(state, &dimension.lower)?, upper })
    };
    let dimensions: Box<[_]> = declared.dimensions.iter().map(dimension).collect::<Result<_>>()?;
    Ok(DeclaredType {
        name: declared.name.into(),
        dimensions: (declared.array || !dimensions.is_empty()).then_some(dimensions),
        length: formula(state, &declared.length)?.map(Box::new),
    })
}

fn header(state: &State, module: pb::ModuleHeader, references: Vec<String>) -> Result<Box<Header>> {
    // An id may be that of a class which this very definition adds.
    let base = |base: pb::SymbolRef| match base.by {
        Some(By::Id(id)) => Ok(SymbolId(id)),
        _ => symbol(state, Some(base)),
    };
    Ok(Box::new(Header {
        directives: directives(module.directives.unwrap_or_default())?,
        source: module.source.map(source),
        interfaces: interfaces(module.interfaces),
        bases: module.bases.into_iter().map(base).collect::<Result<_>>()?,
        references: references.into_iter().map(Into::into).collect(),
    }))
}

fn source(pb::Source { path, text, statements }: pb::Source) -> Arc<Source> {
    let mut statements: Vec<_> = statements.into_iter().map(|statement| range(Some(statement))).collect();
    statements.sort();
    Arc::new(Source { path, text, statements })
}

pub(super) fn directives(pb::Directives { explicit, compare, base }: pb::Directives) -> Result<Directives> {
    let base = u8::try_from(base).ok().filter(|base| *base <= 1);
    Ok(Directives {
        explicit,
        compare: vocabulary::parse_compare(compare)?.unwrap_or_default(),
        base: base.ok_or_else(|| Failure::bad_request("Option Base is 0 or 1"))?,
    })
}

pub fn interfaces(statements: Vec<pb::Implements>) -> Vec<Implements> {
    statements.into_iter().map(|it| Implements { name: it.name.into(), range: range(it.range) }).collect()
}

pub fn range(range: Option<pb::Range>) -> Range {
    let pb::Range { line, column, end_line, end_column } = range.unwrap_or_default();
    Range { line, column, end_line, end_column }
}
