//! What a stopped runtime shows in its own words. It is passed on to debuggers, and is never stored.

use std::collections::HashMap;

use stillframe_engine::{Opaque, State};
use stillframe_proto::{self as pb, PartGroup, value::Kind};

use crate::{decode, encode::Extent, failure::Result, paging::Window, queries};

/// What the frames of a recording have around them at one stop, by their ids.
#[derive(Default)]
pub struct Contexts(HashMap<u64, (u64, Option<pb::Value>)>);

impl Contexts {
    /// Also gives the glance at the stack that stopped. What makes no sense is left out, as a stop cannot be refused.
    pub fn with_glance(given: Vec<pb::FrameContext>, stack: u64, state: &State) -> (Self, Option<pb::Glance>) {
        let (mut contexts, mut glance) = (Self::default(), queries::glance(state, stack, |_| false));
        let top = glance.as_ref().and_then(|glance| Some(glance.frames.as_ref()?.frames.first()?.id));
        for pb::FrameContext { frame, environment, receiver, locals } in given {
            let receiver = receiver.and_then(|receiver| value(state, receiver, Extent::Listed).ok());
            contexts.0.insert(frame, (environment, receiver));
            if let Some((glance, locals)) = glance.as_mut().zip(locals).filter(|_| top == Some(frame)) {
                glance.locals = listing(state, locals, PartGroup::Unspecified, queries::GLANCED_VARIABLES).ok();
            }
        }
        contexts.surround(glance.iter_mut().flat_map(|it| &mut it.frames).flat_map(|it| &mut it.frames));
        (contexts, glance)
    }

    pub fn surround<'a>(&self, frames: impl IntoIterator<Item = &'a mut pb::Frame>) {
        for frame in frames {
            if let Some(context) = self.0.get(&frame.id) {
                (frame.environment, frame.receiver) = context.clone();
            }
        }
    }
}

/// A runtime's listing, as a read of the same parts would give it.
pub fn listing(
    state: &State,
    pb::ListVariablesResponse { variables, named, indexed, .. }: pb::ListVariablesResponse,
    group: PartGroup,
    window: Window,
) -> Result<pb::ListVariablesResponse> {
    let row = |row: pb::Variable| {
        Ok(pb::Variable { value: Some(value(state, row.value.unwrap_or_default(), Extent::Listed)?), ..row })
    };
    let rows = variables.into_iter().take(window.limit).map(row).collect::<Result<Vec<_>>>()?;
    let (variables, _) = window.fill_counting(rows);
    let count = match group {
        PartGroup::Unspecified => named.saturating_add(indexed),
        PartGroup::Named => named,
        PartGroup::Indexed => indexed,
    };
    // An empty page is the last, or a debugger would ask for it for ever.
    let end = window.start.saturating_add(variables.len() as u64);
    let next = if end < count && !variables.is_empty() { end } else { 0 };
    Ok(pb::ListVariablesResponse { revision: state.revision(), variables, named, indexed, next })
}

/// A runtime's value, as a read would give it.
pub fn value(state: &State, given: pb::Value, extent: Extent) -> Result<pb::Value> {
    Ok(match given.kind {
        Some(Kind::Object(object)) if !object.text.is_empty() => {
            let pb::ObjectRef { id, type_name, text, length, .. } = *object;
            extent.sketch(state, state.referable(id)?, Opaque { type_name, text }, length)
        }
        _ => extent.value(state, &decode::value(state, given)?),
    })
}
