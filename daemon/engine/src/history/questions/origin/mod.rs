//! Following a value back to the statement that made it.
//!
//! It takes turns at two things: `stores` finds the statement that put a value in a place, and `sources` works out from
//! what that statement reads where it had the value from. It goes on only while there is exactly one answer.

mod arguments;
mod callees;
mod flows;
mod keys;
mod links;
mod parts;
mod sources;
mod statement;
mod stores;

use self::keys::Key;
use super::{Reader, Spot};
use crate::{
    Result,
    history::{Cursor, Late, Past, commit::Mark},
    model::*,
    state::State,
    view::{Origin, Route, Target},
};

const MOST_LINKS: usize = 100;
/// The expression that stands for what a frame is about to return.
pub const RESULT: &str = "return";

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
            expression: Some(RESULT.into()),
            frame: Some(id),
        })
    }
}

fn call_name(procedure: &Symbol) -> String {
    format!("{}()", name::without_repeat(&procedure.name))
}

impl Hunt<'_> {
    fn is_nearly_full(&self) -> bool {
        self.links.len() + 1 >= MOST_LINKS
    }

    fn lead(&mut self, Held { mark, value, name, expression, frame, .. }: Held) -> Result<Option<Lead>> {
        let Some(expression) = expression else { return Ok(None) };
        Ok(Some(Lead { spot: self.reader.spot_in(mark, frame)?, name, expression, value }))
    }
}
