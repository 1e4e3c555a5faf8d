//! Adding the link by which a value came to be where it is, and finding what to follow next.

use super::{
    Hunt, Link, Next, Passage, Quarry, Reason, Root, call_name,
    keys::Key,
    sources::Inquiry,
    statement::Statement,
    stores::{Store, Way},
};
use crate::{Result, history::commit::Mark, model::*, state::State};

impl<'a> Hunt<'a> {
    /// The marks are those of the spot, and of the state.
    fn link(&mut self, [mark, shown]: [Mark; 2], frame: Option<FrameId>, name: String, passage: Passage) -> Result<()> {
        let spot = self.reader.spot_in(mark, frame)?;
        let state = self.reader.read(shown, State::clone)?;
        self.links.push(Link { spot, name, value: self.value.clone(), state, passage });
        Ok(())
    }

    pub(super) fn follow(&mut self, quarry: Quarry) -> Result<Next> {
        let end = |reason| Ok(Next::End(reason, Vec::new()));
        let mut held = match quarry {
            Quarry::Held(held) if held.value == Value::NotCaptured => return end(Reason::NotCaptured),
            Quarry::Held(held) => held,
            Quarry::Yielded(id, mark, path) => {
                let name = call_name(&self.reader.state(mark)?.frame(id)?.procedure) + &self.label(mark, &path)?;
                self.link([mark; 2], Some(id), name, Passage::Returned)?;
                let flows = self.flows(id, mark, |_, flow, _| flow.kind == FlowKind::Yield)?;
                return self.explain(id, mark, flows.iter().map(|it| (it.source, path.clone())).collect());
            }
        };
        // The line of a conditional assignment that may have given the value, with the start of its run.
        let mut maybe = None;
        loop {
            let Some(store) = self.last_store(&held)? else { return end(Reason::HistoryBegins) };
            match store.way {
                Way::Conditional(frame, line) => {
                    if maybe.is_none() && self.may_have_assigned(&store, frame)? {
                        maybe = Some((line, Statement::start(&mut self.reader, frame, store.from)?));
                    }
                    held.mark = store.from;
                }
                _ => {
                    let doubted = maybe.filter(|(_, start)| Some(store.from) < *start);
                    let next = self.through(store, held.name)?;
                    return doubted.map_or(Ok(next), |(line, _)| end(Reason::MaybeRepeated(line)));
                }
            }
        }
    }

    fn may_have_assigned(&mut self, store: &Store, frame: FrameId) -> Result<bool> {
        let roots = Vec::from_iter(self.flows_into(store, frame)?.iter().map(|it| (it.source, Vec::new())));
        let Some(mut inquiry) = self.inquire(frame, store.from, &roots)? else { return Ok(true) };
        inquiry.may_give(&roots)
    }

    /// `name` is what the place was called where the value was read.
    fn through(&mut self, mut store: Store, name: String) -> Result<Next> {
        let (seen, mut path) = (store.to, Vec::new());
        while let Way::Filling = store.way {
            let Some((holder, key)) = self.holder(&store)?.filter(|_| path.len() < Limits::NESTING) else { break };
            path.insert(0, key);
            store = holder;
        }
        if let Way::Filling | Way::Sighting | Way::Late(_) = store.way {
            let frame = self.reader.running_frame(seen)?;
            self.link([seen; 2], frame, name, Passage::Seen)?;
            return Ok(Next::End(
                if let Way::Late(late) = store.way { Reason::Late(late) } else { Reason::FirstSight },
                Vec::new(),
            ));
        }
        let (after, label) = (self.reader.past.filled(&self.value, seen.max(store.to))?, self.label(seen, &path)?);
        let own_name = self.reader.state(store.to)?.short_name(&store.place);
        if let Some((callee, before)) = self.call_given(&store)? {
            let caller = self.reader.state(store.to)?.frame(callee)?.caller;
            self.link([before, after], caller, own_name.clone() + &label, Passage::Passed)?;
            return self.explain_argument((callee, before, after), &own_name, &path);
        }
        let Some(frame) = self.reader.running_frame(store.from)? else {
            return self.link([after; 2], None, name, Passage::Stored).map(|()| Next::End(Reason::NoReads, Vec::new()));
        };
        let (flows, state) = (self.flows_into(&store, frame)?, self.reader.state(store.to)?);
        let Frame { procedure, .. } = &**state.frame(frame)?;
        let target = flows.first().filter(|it| it.kind == FlowKind::Store).zip(procedure.accrued().reads.as_ref());
        let (name, passage) = match (target, &store.place.cell) {
            _ if store.place.cell == Cell::Local(frame, procedure.id) => {
                (call_name(procedure) + &label, Passage::Returned)
            }
            (Some((flow, reads)), _) => (format!("{}{label}", reads.term(flow.target).text), Passage::Stored),
            (None, Cell::Local(..) | Cell::Static(_)) => (own_name + &label, Passage::Stored),
            (None, _) => (name, Passage::Stored),
        };
        self.link([after; 2], Some(frame), name, passage)?;
        self.explain(frame, store.from, flows.iter().map(|it| (it.source, path.clone())).collect())
    }

    fn label(&mut self, mark: Mark, path: &[Key]) -> Result<String> {
        let state = self.reader.state(mark)?;
        Ok(path.iter().map(|key| key.label(state)).collect())
    }

    /// `None` if the runtime does not say what the frame's statements read.
    pub(super) fn inquire(&mut self, frame: FrameId, mark: Mark, roots: &[Root]) -> Result<Option<Inquiry<'_, 'a>>> {
        let statement = Statement::before(&mut self.reader, frame, mark, roots.iter().map(|it| it.0))?;
        Ok(statement.map(|statement| Inquiry::new(&mut self.reader, statement, self.value.clone())))
    }

    fn explain(&mut self, frame: FrameId, mark: Mark, roots: Vec<Root>) -> Result<Next> {
        match self.inquire(frame, mark, &roots)? {
            Some(inquiry) => inquiry.conclude(&roots, false),
            None => Ok(Next::End(Reason::NoReads, Vec::new())),
        }
    }
}
