//! The state of a session, and the effects that change it. Nothing here knows a language's rules.

mod apply;
mod effect;
mod group_index;
mod heap;
mod id_map;
mod name_index;
mod objects;
mod page;
mod parts;
mod prefetch;
mod restore;
mod symbol_table;
mod tail_map;

use std::sync::Arc;

use arcstr::ArcStr;
pub use effect::Effect;
pub(crate) use heap::Heap;
use imbl::OrdMap;
pub use objects::Census;
pub use page::Page;
use stillframe_expr::Patience;
pub(crate) use symbol_table::{Mention, SymbolTable, Tag};
use tail_map::TailMap;

use crate::{Result, model::*};

/// Everything that a session holds at one position.
///
/// Its collections are persistent: a clone takes constant time, and shares all that does not change afterwards.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub(crate) profile: Profile,
    pub(crate) settings: Settings,
    /// They are its daemon's, and no effect changes them.
    pub(crate) limits: Limits,
    /// These two are its caller's, likewise.
    pub(crate) patience: Patience,
    pub(crate) clearance: Clearance,
    /// The last id that the batch under way has chosen, which `writers` has only once it ends.
    pub(crate) last_chosen: u64,
    pub(crate) revision: u64,
    /// Beside the heap's indexes.
    pub(crate) bytes: u64,
    pub(crate) writers: OrdMap<WriterId, Writer>,
    pub(crate) mirror: Option<WriterId>,
    pub(crate) runtime: Option<Arc<Runtime>>,
    pub(crate) language: Option<Arc<Language>>,
    pub(crate) lapse: Option<ArcStr>,
    pub(crate) lateness: u64,
    pub(crate) lessons: OrdMap<u64, Arc<Vec<u8>>>,
    pub(crate) symbols: SymbolTable,
    /// A declared variable that is absent has its initial value.
    pub(crate) statics: OrdMap<SymbolId, Value>,
    pub(crate) temporaries: OrdMap<TemporaryId, Value>,
    pub(crate) stacks: TailMap<StackId, Stack>,
    pub(crate) frames: TailMap<FrameId, SharedFrame>,
    pub(crate) heap: Heap,
}

impl State {
    pub fn new(profile: Profile, settings: Settings) -> Self {
        let mut state = Self {
            profile,
            settings,
            limits: Limits::DEFAULT,
            patience: Patience::default(),
            clearance: Clearance::Public,
            last_chosen: 0,
            revision: 0,
            bytes: 0,
            writers: OrdMap::new(),
            mirror: None,
            runtime: None,
            language: None,
            lapse: None,
            lateness: 0,
            lessons: OrdMap::new(),
            symbols: SymbolTable::default(),
            statics: OrdMap::new(),
            temporaries: OrdMap::new(),
            stacks: TailMap::default(),
            frames: TailMap::default(),
            heap: Heap::default(),
        };
        state.apply(Effect::Writer(WriterId::DAEMON, Some(Writer::default())));
        state.apply(Effect::Stack(StackId::MAIN, Some(Stack { name: arcstr::literal!("main"), top: None })));
        state
    }

    /// For a caller who may give up.
    pub fn within(self, patience: Patience) -> Self {
        Self { patience, ..self }
    }

    pub fn cleared(self, clearance: Clearance) -> Self {
        Self { clearance, ..self }
    }

    pub fn profile(&self) -> Profile {
        self.profile
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The memory that it takes, by its own count.
    #[inline]
    pub fn bytes(&self) -> u64 {
        (self.bytes + self.heap.overhead()).saturating_sub_signed(self.heap.objects.excess)
    }

    /// The one writer of a mirrored session.
    pub fn mirror(&self) -> Option<WriterId> {
        self.mirror
    }

    /// The latest runtime, if the session has ever had one.
    pub fn runtime(&self) -> Option<&Runtime> {
        self.runtime.as_deref()
    }

    pub fn writer(&self, id: WriterId) -> Result<&Writer> {
        self.writers.get(&id).ok_or_else(|| error!(BadId, "writer {} was never granted", id.0))
    }

    pub fn symbol_count(&self) -> usize {
        self.symbols.count()
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub fn object_count(&self) -> usize {
        self.heap.count()
    }

    pub fn symbol(&self, id: SymbolId) -> Result<&Arc<Symbol>> {
        self.symbols.get(id).ok_or_else(|| error!(SymbolNotFound, "no symbol has the id {id}"))
    }

    #[inline]
    pub fn frame(&self, id: FrameId) -> Result<&SharedFrame> {
        self.frames.get(&id).ok_or_else(|| error!(FrameNotFound, "no live frame has the id {id}"))
    }

    #[inline]
    pub fn stack(&self, id: StackId) -> Result<&Stack> {
        self.stacks.get(&id).ok_or_else(|| error!(StackNotFound, "no stack has the id {id}"))
    }

    pub fn object(&self, id: ObjectId) -> Result<&Object> {
        self.heap.get(id).ok_or_else(|| error!(ObjectNotFound, "no live object has the id {id}"))
    }

    /// An object that a value may name. A mirror can learn of an object's end before it learns of all that held it.
    pub fn referable(&self, id: u64) -> Result<ObjectId> {
        let was_issued = |mirror: WriterId| {
            let last = self.writers.get(&mirror).map_or(0, |writer| writer.last_id);
            (*mirror.ids().start()..=last.max(self.last_chosen)).contains(&id)
        };
        if !self.mirror.is_some_and(was_issued) {
            self.object(ObjectId(id))?;
        }
        Ok(ObjectId(id))
    }

    /// How many slots hold an object.
    pub fn references(&self, id: ObjectId, object: &Object) -> u64 {
        self.heap.references(id, object)
    }

    pub fn temporary(&self, id: TemporaryId) -> Result<&Value> {
        self.temporaries.get(&id).ok_or_else(|| error!(TemporaryNotFound, "no temporary has the id {id}"))
    }

    /// What was stored in a cell, if anything.
    pub(crate) fn cell(&self, cell: &Cell) -> Option<&Value> {
        match cell {
            Cell::Static(symbol) => self.statics.get(symbol),
            Cell::Temporary(temporary) => self.temporaries.get(temporary),
            Cell::Local(frame, symbol) => self.frames.get(frame)?.local(*symbol)?.value(),
            Cell::Field(object, symbol) => self.heap.get(*object)?.field(*symbol),
            Cell::Item(list, index) => match self.heap.get(*list)?.contents() {
                Contents::List(items) => items.get(*index),
                _ => None,
            },
            Cell::Entry(map, key) => match self.heap.get(*map)?.contents() {
                Contents::Map(map) => map.get(key),
                _ => None,
            },
        }
    }
}

/// Something to change, which is copied first if another state shares it. That is seldom, and stays out of line.
#[inline(always)]
fn own<T: Clone>(shared: &mut triomphe::Arc<T>) -> &mut T {
    #[cold]
    fn copy<T: Clone>(shared: &mut triomphe::Arc<T>) {
        triomphe::Arc::make_mut(shared);
    }
    if !shared.is_unique() {
        copy(shared);
    }
    triomphe::Arc::get_mut(shared).expect("it has no other holder")
}
