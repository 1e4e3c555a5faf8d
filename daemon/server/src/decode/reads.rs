//! What a procedure's statements read.

use stillframe_engine::{Assignment, Flow, Reads, Term, TermKind};
use stillframe_proto as pb;

use crate::{
    failure::{Failure, Result},
    vocabulary::{parse_flow_kind, parse_term_kind},
};

pub fn reads(reads: pb::Reads) -> Result<Reads> {
    let pb::Reads { parameters, takes_receiver, terms, flows, assignments, gatherers } = reads;
    let count = terms.len();
    let assignment = |pb::Assignment { name, line, next_line, conditional }| Assignment {
        name: name.into(),
        line,
        next_line,
        is_conditional: conditional,
    };
    Ok(Reads {
        parameters: parameters.into_iter().map(Into::into).collect(),
        takes_receiver,
        gatherers: gatherers.into_iter().map(Into::into).collect(),
        terms: terms.into_iter().enumerate().map(|(index, it)| term(it, index)).collect::<Result<_>>()?,
        flows: flows.into_iter().map(|it| flow(it, count)).collect::<Result<_>>()?,
        assignments: assignments.into_iter().map(assignment).collect(),
    })
}

fn term(pb::Term { kind, text, line, operands }: pb::Term, index: usize) -> Result<Term> {
    let operands = operands.into_iter().map(|it| Ok((it.label.into(), among(index, it.term)?)));
    let kind = parse_term_kind(kind)?.unwrap_or(TermKind::Unknown);
    Ok(Term { kind, text: text.into(), line, operands: operands.collect::<Result<_>>()? })
}

fn flow(pb::Flow { kind, line, source, target }: pb::Flow, terms: usize) -> Result<Flow> {
    let kind = parse_flow_kind(kind)?.ok_or_else(|| Failure::bad_request("set the flow's `kind`"))?;
    Ok(Flow { kind, line, source: among(terms, source)?, target: among(terms, target)? })
}

fn among(terms: usize, index: u32) -> Result<u32> {
    let is_there = (index as usize) < terms;
    is_there.then_some(index).ok_or_else(|| Failure::bad_request(format!("no earlier term has the index {index}")))
}
