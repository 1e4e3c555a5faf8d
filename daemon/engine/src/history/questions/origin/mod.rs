//! Following a value back to the statement that made it.
//!
//! It takes turns at two things: `stores` finds the statement that put a value in a place, and `sources` works out from
//! what that statement reads where it had the value from. It goes on only while there is exactly one answer.

mod arguments;
mod callees;
mod keys;
mod sources;
mod statement;
mod stores;

use self::{
    keys::Key,
    sources::Inquiry,
    statement::Statement,
    stores::{Store, Way},
};
use super::{Reader, Spot};
use crate::{
    Result,
    history::{Cursor, Late, Past, commit::Mark},
    model::*,
    state::State,
    view::{Origin, Route, Target},
};

const MOST_LINKS: usize = 100;

#[derive(Debug)]
pub struct Trail {
    /// Newest first.
    pub links: Vec<Link>,
    pub end: Reason,
    pub leads: Vec<Lead>,
}

/// A statement that put the value somewhere.
#[derive(Debug)]
pub struct Link {
    pub spot: Spot,
    pub name: String,
    pub value: Value,
    /// What the value's objects then were. An argument's may not be there yet at the spot.
    pub state: State,
    pub passage: Passage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    Stored,
    Passed,
    Returned,
    Seen,
}

/// Why a trail ends.
#[derive(Debug)]
pub enum Reason {
    Made,
    /// A parameter was given no argument.
    Default,
    More,
    /// The runtime does not say what its statements read.
    NoReads,
    /// It does, but none of that accounts for the value.
    Unexplained,
    /// More than one thing does.
    Ambiguous,
    /// This line may or may not have assigned the same value again.
    MaybeRepeated(u32),
    NotCaptured,
    FirstSight,
    Late(Late),
    HistoryBegins,
}

/// A value that can be asked about next.
#[derive(Debug)]
pub struct Lead {
    pub spot: Spot,
    pub name: String,
    pub expression: String,
    pub value: Value,
}

/// A value in a place at some time.
#[derive(Clone, Debug)]
struct Held {
    place: Place,
    mark: Mark,
    value: Value,
    /// What the program calls it, and what finds it from the frame. Nothing may.
    name: String,
    expression: Option<String>,
    frame: Option<FrameId>,
}

/// What is followed next.
#[derive(Clone, Debug)]
enum Quarry {
    Held(Held),
    /// A part of what a frame is about to yield.
    Yielded(FrameId, Mark, Vec<Key>),
}

/// The index of a term, with the part of it that the value is.
type Root = (u32, Vec<Key>);

enum Next {
    Quarry(Quarry),
    End(Reason, Vec<Held>),
}

struct Hunt<'a> {
    reader: Reader<'a>,
    value: Value,
    links: Vec<Link>,
}

impl Past<'_> {
    /// With no route it follows the result of `frame`. `is_due` ends a long trail early.
    pub fn origin(
        self,
        at: Cursor,
        frame: Option<FrameId>,
        route: Option<(&Route, &str)>,
        is_due: impl Fn() -> bool,
    ) -> Result<Trail> {
        let (mark, mut reader) = (at.mark, Reader::from(self, at));
        let held = reader.read(mark, |state| match route {
            Some((route, name)) => Held::at_end_of(route, name, state, mark),
            None => frame.and_then(|id| Held::result_of(id, state, mark)).ok_or_else(|| {
                error!(NoValue, "no call is about to return there; give the position at which one ends")
            }),
        })??;
        let mut hunt = Hunt { reader, value: held.value.clone(), links: Vec::new() };
        let mut quarry = Quarry::Held(held);
        let (end, leads) = loop {
            quarry = match hunt.follow(quarry)? {
                Next::End(reason, leads) => break (reason, leads),
                Next::Quarry(Quarry::Held(held))
                    if held.expression.is_some() && (hunt.is_nearly_full() || is_due()) =>
                {
                    break (Reason::More, vec![held]);
                }
                Next::Quarry(_) if hunt.links.len() >= MOST_LINKS => break (Reason::More, Vec::new()),
                Next::Quarry(next) => next,
            };
        };
        let leads = leads.into_iter().filter_map(|held| hunt.lead(held).transpose()).collect::<Result<_>>()?;
        Ok(Trail { links: hunt.links, end, leads })
    }
}

impl Held {
    fn at_end_of(route: &Route, name: &str, state: &State, mark: Mark) -> Result<Self> {
        let (value, _) = state.read(route)?;
        let Target::Slot(slot) = state.locate(route)? else {
            let cure = "ask for one of the variables in it";
            return Err(error!(
                NotAssignable,
                "`{name}` is no variable, field or item that the recording follows; {cure}"
            ));
        };
        let frame = if let Origin::Frame(frame) = route.origin { Some(frame) } else { None };
        let name = if route.steps.is_empty() { name.into() } else { state.short_name(&slot.place) };
        Ok(Self { place: slot.place, mark, value, name, expression: None, frame })
    }

    fn result_of(id: FrameId, state: &State, mark: Mark) -> Option<Self> {
        let frame = state.frame(id).ok()?;
        Some(Self {
            place: Cell::Local(id, frame.procedure.id).into(),
            mark,
            value: state.gathered(frame.result()?.clone()),
            name: call_name(&frame.procedure),
            expression: Some("return".into()),
            frame: Some(id),
        })
    }
}

fn call_name(procedure: &Symbol) -> String {
    format!("{}()", name::without_repeat(&procedure.name))
}

impl<'a> Hunt<'a> {
    fn is_nearly_full(&self) -> bool {
        self.links.len() + 1 >= MOST_LINKS
    }

    fn lead(&mut self, Held { mark, value, name, expression, frame, .. }: Held) -> Result<Option<Lead>> {
        let Some(expression) = expression else { return Ok(None) };
        Ok(Some(Lead { spot: self.reader.spot_in(mark, frame)?, name, expression, value }))
    }

    /// The marks are those of the spot, and of the state.
    fn link(&mut self, [mark, shown]: [Mark; 2], frame: Option<FrameId>, name: String, passage: Passage) -> Result<()> {
        let spot = self.reader.spot_in(mark, frame)?;
        let state = self.reader.read(shown, State::clone)?;
        self.links.push(Link { spot, name, value: self.value.clone(), state, passage });
        Ok(())
    }

    /// Adds the link by which a value came to be where it is.
    fn follow(&mut self, quarry: Quarry) -> Result<Next> {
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

    /// Those of the line that a frame is at.
    fn flows(&mut self, id: FrameId, mark: Mark, is_it: impl Fn(&State, &Flow, &Reads) -> bool) -> Result<Vec<Flow>> {
        let state = self.reader.state(mark)?;
        let frame = state.frame(id)?;
        let Some(reads) = frame.reads() else { return Ok(Vec::new()) };
        Ok(reads.flows_at(frame.location.line).filter(|flow| is_it(state, flow, reads)).copied().collect())
    }

    /// Those that may have made a store. Its own statement may have changed what their targets mean.
    fn flows_into(&mut self, store: &Store, frame: FrameId) -> Result<Vec<Flow>> {
        let is_it = |state: &State, flow: &Flow, reads: &Reads| leads_to(flow, reads, &store.place, state, frame);
        let flows = self.flows(frame, store.to, is_it)?;
        match flows.is_empty().then(|| Statement::start(&mut self.reader, frame, store.from)).transpose()?.flatten() {
            Some(start) => self.flows(frame, start, is_it),
            None => Ok(flows),
        }
    }

    /// `None` if the runtime does not say what the frame's statements read.
    fn inquire(&mut self, frame: FrameId, mark: Mark, roots: &[Root]) -> Result<Option<Inquiry<'_, 'a>>> {
        let statement = Statement::before(&mut self.reader, frame, mark, roots.iter().map(|it| it.0))?;
        Ok(statement.map(|statement| Inquiry::new(&mut self.reader, statement, self.value.clone())))
    }

    fn explain(&mut self, frame: FrameId, mark: Mark, roots: Vec<Root>) -> Result<Next> {
        match self.inquire(frame, mark, &roots)? {
            Some(inquiry) => inquiry.conclude(&roots),
            None => Ok(Next::End(Reason::NoReads, Vec::new())),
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
