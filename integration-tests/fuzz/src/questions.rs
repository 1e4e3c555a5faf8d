//! Every question about a recording. It may be refused, but must end.

use stillframe_engine::{
    FrameId, Position, Session,
    questions::{Call, Calls, Event, Sink, Trace},
};
use stillframe_server::fuzzing::route;

use crate::reads::{parts, roots};

struct Few<T>(Vec<T>);

impl<T> Sink<T> for Few<T> {
    fn room(&self) -> usize {
        4_usize.saturating_sub(self.0.len())
    }

    fn add(&mut self, entry: T) {
        self.0.push(entry);
    }

    fn is_due(&self) -> bool {
        false
    }

    fn is_overdue(&self) -> bool {
        false
    }
}

pub fn all(session: &Session) {
    let patience = Default::default();
    let (past, state) = (session.past(&patience), session.state());
    let cursor = |position| past.cursor_at(position, &[]);
    _ = (past.failure(), past.timeline(3), past.output(None, &mut Few(Vec::new())));
    _ = past.position_of_time(2).map(|at| past.locate(Some(at), Some(Event::Exception)));
    for (module, _) in state.sources().take(2) {
        let trace = Trace { module: module.id, line: 1, condition: None, frame: None, backwards: true, beyond: None };
        _ = (past.count_lines(module), past.trace(&trace, None, &mut Few(Vec::new())));
    }
    let mut calls = Few(Vec::<Call>::new());
    _ = past.calls(&Calls::Tree { root: None, levels: u32::MAX }, None, &mut calls);
    for Call { spot, .. } in calls.0 {
        let frame = spot.frame.unwrap_or(FrameId(0));
        _ = past.calls(&Calls::Tree { root: spot.frame, levels: 1 }, None, &mut Few(Vec::new()));
        _ = cursor(spot.position).map(|from| past.steps(from, frame, &mut Few(Vec::new())));
    }
    let places = roots(state).into_iter().rev().flat_map(|root| parts(state, &root));
    for route in places.filter_map(|place| route(state, Some(place)).ok()).take(3) {
        let now = cursor(Position { revision: state.revision(), step: None });
        _ = now.map(|now| past.origin(now, None, Some((&route, "")), || false));
    }
}
