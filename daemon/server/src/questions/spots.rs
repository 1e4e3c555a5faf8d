//! The parts that answers share.

use std::sync::Arc;

use foldhash::HashMap;
use stillframe_engine::{Modifiers, Source, State, Value, questions::Spot};
use stillframe_proto as pb;

use crate::{encode, text::prefix};

const LONGEST_SOURCE_LINE: usize = 500;

/// Encodes spots, and finds each line of source only once.
#[derive(Default)]
pub struct Spots {
    /// By the address of a source, which is kept so that no other can come to have that.
    lines: HashMap<(usize, u32), (Arc<Source>, String)>,
}

impl Spots {
    pub fn encode(&mut self, Spot { state, position, frame: id }: &Spot) -> Option<pb::Spot> {
        let position = encode::position(*position);
        let Some((id, frame)) = id.and_then(|id| Some((id, state.frame(id).ok()?))) else {
            return Some(pb::Spot { position, ..Default::default() });
        };
        let source = frame.module.as_ref().and_then(|module| module.header.as_ref()?.source.as_ref());
        Some(pb::Spot {
            position,
            frame: id.0,
            stack: frame.stack.0,
            procedure_path: state.path(&frame.procedure),
            file: source.map(|it| it.path.clone()).unwrap_or_default(),
            location: encode::range(frame.location),
            source: source.map(|it| self.line(it, frame.location.line)).unwrap_or_default(),
            library: frame.module.as_ref().is_some_and(|module| module.is(Modifiers::LIBRARY)),
        })
    }

    fn line(&mut self, source: &Arc<Source>, line: u32) -> String {
        let find = || {
            let text = line.checked_sub(1).and_then(|index| source.text.lines().nth(index as usize));
            (source.clone(), prefix(text.unwrap_or_default(), LONGEST_SOURCE_LINE).into())
        };
        self.lines.entry((Arc::as_ptr(source).addr(), line)).or_insert_with(find).1.clone()
    }
}

pub fn named(state: &State, name: impl ToString, value: &Value) -> pb::NamedValue {
    pb::NamedValue { name: name.to_string(), value: Some(encode::preview(state, value)), problem: String::new() }
}
