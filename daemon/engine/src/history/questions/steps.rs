//! The statements that one call has run, with what each assigned.

use super::{
    Reader, Sink, Spot,
    activation::{Activation, DeedKind},
};
use crate::{
    Result,
    history::{Cursor, Past, Position},
    model::*,
    state::State,
    view::{Group, Origin, Route},
};

const MOST_ASSIGNED: usize = 8;

#[derive(Debug)]
pub struct Assigned {
    /// Just before the statement.
    pub spot: Spot,
    /// The state that it left, which the values are of.
    pub after: State,
    pub values: Vec<(String, Value)>,
}

impl Past<'_> {
    /// Newest first, from the one before that which the frame is in at the cursor.
    pub fn steps(self, from: Cursor, id: FrameId, page: &mut dyn Sink<Assigned>) -> Result<Option<Position>> {
        let frame = from.state.begun_frame(id)?.clone();
        let (mut activation, mut reader) = (Activation::before(self, from.mark, id, &frame), Reader::from(self, from));
        let mut later = None;
        while let Some(deed) = activation.next()? {
            let advance = match deed.kind {
                // A comprehension's turns are all one statement, whose start has no turn.
                DeedKind::Statement(advance) if !advance.to.is_turn() => advance,
                DeedKind::Beginning => break,
                _ => continue,
            };
            if let Some((end, next)) = later.replace((deed.from, deed.to)) {
                if page.room() == 0 {
                    return Ok(Some(next.position()));
                }
                let (after, spot) = (reader.read(end, State::clone)?, reader.spot_in(deed.to, Some(id))?);
                let values = match frame.reads() {
                    Some(reads) => targets(reads, advance.to.line, &after, id),
                    None => changes(&spot.state, &after, after.variables_origin(id)?),
                };
                page.add(Assigned { spot, after, values });
                if page.is_due() {
                    return Ok(Some(deed.to.position()));
                }
            }
        }
        Ok(None)
    }
}

/// What the places that a line stores in hold.
fn targets(reads: &Reads, line: u32, state: &State, frame: FrameId) -> Vec<(String, Value)> {
    let mut values = Vec::<(String, _)>::new();
    for flow in reads.flows_at(line).filter(|it| matches!(it.kind, FlowKind::Store | FlowKind::Add)) {
        let text = reads.term(flow.target).text.as_str();
        if values.len() < MOST_ASSIGNED && values.iter().all(|(known, _)| known != text) {
            values.extend(state.evaluate(text, Origin::Frame(frame)).ok().map(|value| (text.into(), value)));
        }
    }
    values
}

fn changes(before: &State, after: &State, origin: Origin) -> Vec<(String, Value)> {
    let route = Route { origin, ..Route::default() };
    let was = |step| before.read(&Route { steps: [step].into(), ..route.clone() }).ok().map(|(value, _)| value);
    let variables = after.list(&route, Group::Named, 0).into_iter().flat_map(|listing| listing.variables);
    let changed = variables.filter(|it| was(it.step.clone()) != Some(after.gathered(it.value.clone())));
    changed.take(MOST_ASSIGNED).map(|it| (it.name, it.value)).collect()
}
