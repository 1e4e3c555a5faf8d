//! Frames, objects and their variables.

use stillframe_engine::{Frame, FrameId, Life, Object, ObjectId, State, Step, Variable};
use stillframe_proto::{self as pb, step};

use super::{
    directives, range, type_text,
    value::{self, object_kind, preview},
};

pub fn frame(state: &State, id: FrameId, frame: &Frame) -> pb::Frame {
    pb::Frame {
        id: id.0,
        procedure: frame.procedure.id.0,
        path: state.path(&frame.procedure),
        stack: frame.stack.0,
        depth: frame.depth,
        location: range(frame.location),
        file: frame.source().map(|source| source.path.clone()).unwrap_or_default(),
        call_site: range(frame.call_site),
        directives: directives(frame.directives),
        receiver: frame.receiver.as_ref().map(|receiver| preview(state, receiver)),
        environment: frame.environment.unwrap_or_default().0,
        stale: state.is_stale(frame),
        version: frame.procedure.version,
    }
}

pub fn object(state: &State, id: ObjectId, object: &Object) -> pb::Object {
    let life = match object.life {
        Life::Initializing(_) => pb::Life::Initializing,
        Life::Alive | Life::Fleeting | Life::Kept => pb::Life::Alive,
        Life::Terminating => pb::Life::Terminating,
        Life::Resurrected => pb::Life::Resurrected,
    };
    pb::Object {
        id: id.0,
        kind: object_kind(object).into(),
        symbol: object.symbol.0,
        type_name: state.type_name(object).to_owned(),
        references: state.references(id, object),
        life: life.into(),
        length: object.length(),
        parent: object.parent().unwrap_or_default().0,
    }
}

pub fn variable(state: &State, variable: Variable) -> pb::Variable {
    let into = match variable.step {
        Step::Member(name) => step::Into::Member(name.to_string()),
        Step::Symbol(symbol) => step::Into::Symbol(symbol.0),
        Step::Index(indices) => step::Into::Index(pb::Indices { indices: indices.into() }),
        Step::Key(key) => step::Into::Key(value::key(state, &key).into()),
    };
    pb::Variable {
        name: variable.name,
        step: Some(pb::Step { into: Some(into) }),
        r#type: type_text(&variable.shape),
        value: Some(preview(state, &variable.value)),
        alias_of: variable.alias_of.map(|place| state.place_name(&place)).unwrap_or_default(),
    }
}
