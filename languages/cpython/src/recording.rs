//! Keeping a session's heap equal to the program's.
//!
//! Each object that the program reaches is sent once, and gets a shadow: what the session was last told of it. The
//! shadow does not keep it alive. Only an object that is [expected](Scribe::expect) to change is compared with its
//! shadow at once. An [audit](Scribe::audit) goes round the rest, and what that finds is marked as late.

mod audit;
mod classes;
mod entries;
pub mod environment;
mod expecting;
mod fields;
mod functions;
mod hidden;
mod layout;
mod members;
mod messages;
mod modules;
mod objects;
mod portraits;
mod repeats;
mod rows;
mod scribe;
mod texts;
mod values;

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use foldhash::HashMap;
use pyo3::prelude::*;
use smallvec::SmallVec;
use stillframe_client::proto::Value;
use stillframe_core::{Mirror, Name, Packed, Routine};

pub use self::{
    expecting::{Change, Mark},
    fields::{Fields, Style},
    layout::is_mortal,
    modules::{Home, is_hidden},
    portraits::Portrait,
    scribe::{Cause, Scribe},
    values::Part,
};
use crate::interpreter::{Handle, Obj, Owned, Registry};

/// What a recording needs to know of the runtime.
pub trait Language {
    /// What a function's code runs, if the session has its source.
    fn routine(&self, _code: Obj, _mirror: &mut Mirror) -> Option<Routine> {
        None
    }

    /// Whether the objects that only this class's attributes reach need not be followed.
    fn is_library(&self, _class: Obj) -> bool {
        false
    }

    /// Whether it records a test, and so only what that uses: no module's variables until code names them, and none of
    /// the runner's objects.
    fn is_testing(&self) -> bool {
        false
    }

    /// Whether it has its own words for values.
    fn portrays(&self) -> bool {
        false
    }

    /// `None` reads the value as Python's. It may run any code.
    fn portray<'py>(&self, _value: &Bound<'py, PyAny>) -> Option<Portrait<'py>> {
        None
    }
}

/// All that the session has of the program's objects, classes and modules.
pub struct Heap {
    /// The mirror's, when this began.
    pub epoch: u64,
    registry: Registry,
    /// By slot.
    shadows: Vec<Shadow>,
    /// Those that were created empty, nearest first.
    unfilled: VecDeque<Handle>,
    /// The objects that have died. A frame that has thrown still shows them, so they stay until a statement runs.
    gone: Vec<u64>,
    /// The slots of the dead that someone has asked to hear of.
    pub departed: Vec<usize>,
    /// By the address of a dict, the instances that it is the `__dict__` of, if anything else can reach it.
    views: HashMap<usize, SmallVec<[Handle; 1]>>,
    /// By the address of an interned string.
    names: HashMap<usize, (Owned, Name)>,
    homes: modules::Homes,
    /// For each procedure whose reads were sent: how often its file had changed, and their digest unless it has none.
    pub described: HashMap<u64, (u32, Option<u64>)>,
    functions: HashMap<(usize, u32), Packed>,
    texts: texts::Recent,
    short_texts: texts::Short,
    environment: environment::Environment,
    clock: scribe::Clock,
    round: audit::Round,
    /// How many parts may be followed, and how many are.
    limit: Option<usize>,
    used: usize,
    /// Something is no longer followed though it lives, so what refers to it must be sent again.
    has_retired: bool,
    /// How many have died or been retired.
    pub losses: u64,
    watched: scribe::Watched,
}

#[derive(Default)]
struct Shadow {
    /// Its id in the session, if it is an object there.
    id: u64,
    /// The last statement in which it was known to be as the session has it.
    seen: u64,
    /// How many instructions that may change it are under way.
    marks: u16,
    is_awaited: bool,
    body: Body,
}

#[derive(Clone, Default)]
enum Body {
    /// Only its death is of interest.
    #[default]
    Bare,
    /// It never changes.
    Constant(Rc<Packed>),
    /// A long string, which is the one item of a list.
    Text,
    Object(Rc<RefCell<objects::Object>>),
    Class(Rc<classes::Class>),
    /// A dict, as the variables of some modules.
    Namespace(Rc<[Rc<modules::Module>]>),
}

impl Heap {
    pub fn new(py: Python, epoch: u64, limit: Option<usize>) -> Self {
        let (shadows, unfilled, gone, departed, views, names, homes, functions, texts) = Default::default();
        let (short_texts, environment, clock, round, watched, losses) = Default::default();
        let (registry, used, has_retired) = (Registry::new(py), 0, false);
        Self {
            epoch,
            registry,
            shadows,
            unfilled,
            gone,
            departed,
            views,
            names,
            homes,
            described: HashMap::default(),
            functions,
            texts,
            short_texts,
            losses,
            environment,
            clock,
            round,
            limit,
            used,
            has_retired,
            watched,
        }
    }

    /// Has an object's slot appear in `departed` when it dies, and returns that slot.
    pub fn await_death(&mut self, object: Obj) -> usize {
        let slot = self.registry.find(object).unwrap_or_else(|| self.enter(object, 0, Body::Bare)).slot();
        self.shadows[slot].is_awaited = true;
        slot
    }

    #[inline]
    pub fn slot_of(&self, object: Obj) -> Option<usize> {
        self.registry.find(object).map(Handle::slot)
    }

    /// The id of an object or a class, if it is followed.
    pub fn id_of(&self, value: Obj) -> Option<u64> {
        let shadow = &self.shadows[self.registry.find(value)?.slot()];
        match &shadow.body {
            Body::Object(_) => Some(shadow.id),
            Body::Class(class) => class.followed_symbol(),
            _ => None,
        }
    }

    pub fn object<'py>(&self, py: Python<'py>, id: u64) -> Option<Bound<'py, PyAny>> {
        self.registry.object(py, self.handle_with(id)?).map(Obj::own)
    }

    /// The dict whose variables a source's module has.
    pub fn namespace<'py>(&self, py: Python<'py>, source: stillframe_core::SourceId) -> Option<Bound<'py, PyAny>> {
        self.registry.object(py, self.homes.namespace_for(source)?).map(Obj::own)
    }

    /// The keys that the session has for some of a map's own.
    pub fn keys(&self, py: Python, map: Obj, keys: &[Obj]) -> Vec<Option<Value>> {
        let body = self.registry.find(map).map(|handle| &self.shadows[handle.slot()].body);
        let Some(Body::Object(object)) = body else { return Vec::new() };
        object.try_borrow().ok().and_then(|it| Some(it.entries()?.keys(py, &self.registry, keys))).unwrap_or_default()
    }

    fn handle_with(&self, id: u64) -> Option<Handle> {
        let has_id =
            |it: &Shadow| it.id == id || matches!(&it.body, Body::Class(class) if class.followed_symbol() == Some(id));
        let slots = self.shadows.iter().enumerate().filter(|(_, it)| id != 0 && has_id(it));
        slots.into_iter().find_map(|(slot, _)| self.registry.at(slot))
    }

    fn enter(&mut self, object: Obj, id: u64, body: Body) -> Handle {
        self.shade(self.registry.enter(object), id, body)
    }

    fn shade(&mut self, handle: Handle, id: u64, body: Body) -> Handle {
        if self.shadows.len() <= handle.slot() {
            self.shadows.resize_with(handle.slot() + 1, Shadow::default);
        }
        self.shadows[handle.slot()] = Shadow { id, seen: self.clock.statements, body, ..Shadow::default() };
        handle
    }

    /// Stops following something that lives on.
    fn retire(&mut self, handle: Handle) {
        self.registry.retire(handle);
        self.has_retired = true;
        self.losses += 1;
    }

    /// Drops the shadows of what has died.
    #[inline(never)]
    fn reap(&mut self) {
        while let Some(slot) = self.registry.reap() {
            let Shadow { id, is_awaited, body, .. } = std::mem::take(&mut self.shadows[slot]);
            self.losses += 1;
            self.departed.extend(is_awaited.then_some(slot));
            match body {
                Body::Object(object) => {
                    self.forget_object(&object.borrow());
                    self.gone.push(id);
                }
                Body::Text if !self.texts.keeps(id) => self.gone.push(id),
                _ => {}
            }
        }
    }
}
