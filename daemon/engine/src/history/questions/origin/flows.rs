//! Which of a line's flows made a store.

use super::{Hunt, statement::Statement, stores::Store};
use crate::{
    Result,
    history::commit::Mark,
    model::*,
    state::State,
    view::{Origin, Target},
};

impl Hunt<'_> {
    /// Those of the line that a frame is at.
    pub(super) fn flows(
        &mut self,
        id: FrameId,
        mark: Mark,
        is_it: impl Fn(&State, &Flow, &Reads) -> bool,
    ) -> Result<Vec<Flow>> {
        let state = self.reader.state(mark)?;
        let frame = state.frame(id)?;
        let Some(reads) = frame.reads() else { return Ok(Vec::new()) };
        Ok(reads.flows_at(frame.location.line).filter(|flow| is_it(state, flow, reads)).copied().collect())
    }

    /// Those that may have made a store. Its own statement may have changed what their targets mean.
    pub(super) fn flows_into(&mut self, store: &Store, frame: FrameId) -> Result<Vec<Flow>> {
        let is_it = |state: &State, flow: &Flow, reads: &Reads| leads_to(flow, reads, &store.place, state, frame);
        let flows = self.flows(frame, store.to, is_it)?;
        match flows.is_empty().then(|| Statement::start(&mut self.reader, frame, store.from)).transpose()?.flatten() {
            Some(start) => self.flows(frame, start, is_it),
            None => Ok(flows),
        }
    }
}

fn leads_to(flow: &Flow, reads: &Reads, place: &Place, state: &State, frame: FrameId) -> bool {
    let target = reads.term(flow.target);
    let is_owner = |term: &Term| {
        let object = state.evaluate(&term.text, Origin::Frame(frame)).ok().and_then(|it| it.as_object());
        object.is_some_and(|it| it.0 == place.cell.owner())
    };
    let is_result = state.frame(frame).is_ok_and(|it| place.cell == Cell::Local(frame, it.procedure.id));
    match (flow.kind, &place.cell) {
        (FlowKind::Return, _) => is_result,
        (FlowKind::Yield, _) => false,
        _ if is_result => false,
        (FlowKind::Add, _) => is_owner(target),
        // A variable that closures share is a local of each frame that has it.
        (FlowKind::Store, Cell::Local(..)) => target.text == state.owner_and_name(&place.cell).1,
        (FlowKind::Store, cell) => match state.target_named(&target.text, Origin::Frame(frame)) {
            Ok(Target::Slot(slot)) => slot.place == *place,
            // Its key may come from a call.
            _ => matches!(cell, Cell::Item(..) | Cell::Entry(..)) && is_owner(reads.first_operand(target)),
        },
    }
}
