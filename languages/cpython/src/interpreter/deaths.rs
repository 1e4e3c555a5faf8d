//! Knowing objects without keeping them alive, by hearing when their memory is freed.

use std::{
    cell::RefCell,
    ptr,
    rc::{Rc, Weak},
    sync::Once,
};

use foldhash::HashMap;
use pyo3::{ffi, prelude::*};

use super::{Gil, Obj, internals::*};

/// No two objects begin closer than this.
const GRAIN: usize = 2 * size_of::<usize>();
const GRAINS_IN_A_PAGE: usize = 4096;

static TABLES: Gil<RefCell<Vec<Weak<RefCell<Table>>>>> = Gil::new(RefCell::new(Vec::new()));

/// Names an object for as long as it lives, and nothing after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    slot: u32,
    generation: u32,
}

/// Gives objects handles, whose slots are small numbers.
pub struct Registry(Rc<RefCell<Table>>);

#[derive(Default)]
struct Table {
    /// One more than the slot at each address. Neighbours share a cache line, which a plain hash table would not.
    pages: HashMap<usize, Box<[u32; GRAINS_IN_A_PAGE]>>,
    slots: Vec<Slot>,
    dead: Vec<u32>,
    free: Vec<u32>,
}

struct Slot {
    /// Zero once it has died.
    object: usize,
    key: usize,
    generation: u32,
}

impl Handle {
    #[inline]
    pub fn slot(self) -> usize {
        self.slot as usize
    }

    /// No other handle has it.
    pub fn number(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }
}

impl Registry {
    pub fn new(py: Python) -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            // `tracemalloc` would take the hook away as it stopped, if it had come first.
            let tracer = is_tracing_memory().then(|| py.import("_tracemalloc").ok()).flatten();
            let frames = tracer.as_ref().and_then(|it| it.call_method0("get_traceback_limit").ok());
            tracer.iter().for_each(|it| _ = it.call_method0("stop"));
            // SAFETY: the hook passes every block on, so those that were allocated before it are freed as ever.
            unsafe { sf_hear_deaths(on_death) };
            tracer.iter().zip(frames).for_each(|(it, frames)| _ = it.call_method1("start", (frames,)));
        });
        let (table, mut tables) = (Rc::default(), TABLES.get(py).borrow_mut());
        tables.retain(|it| it.strong_count() > 0);
        tables.push(Rc::downgrade(&table));
        Self(table)
    }

    /// The object must be a list, a tuple or a dict, or of a type that [frees plainly](Obj::frees_plainly).
    pub fn enter(&self, object: Obj) -> Handle {
        self.0.borrow_mut().enter(block(object), object.address())
    }

    #[inline]
    pub fn find(&self, object: Obj) -> Option<Handle> {
        self.0.borrow().find(block(object), object.address())
    }

    /// Gives a dict a second handle, which stands for it as the variables of a module.
    pub fn enter_namespace(&self, dict: Obj) -> Option<Handle> {
        dict.is_any_dict().then(|| self.0.borrow_mut().enter(dict.address(), dict.address()))
    }

    #[inline]
    pub fn find_namespace(&self, dict: Obj) -> Option<Handle> {
        self.0.borrow().find(dict.address(), dict.address())
    }

    /// Whether the handle names this object.
    #[inline]
    pub fn names(&self, handle: Handle, object: Obj) -> bool {
        self.address(handle) == object.address()
    }

    /// `None` if it has died, or is dying.
    #[inline]
    pub fn object<'py>(&self, _: Python<'py>, handle: Handle) -> Option<Obj<'py>> {
        // SAFETY: its memory has not been freed, and it is whole while anything refers to it.
        unsafe { Obj::new(ptr::with_exposed_provenance_mut::<ffi::PyObject>(self.address(handle))) }
            .filter(|it| it.references() != 0)
    }

    /// The handle that has a slot, if any does.
    pub fn at(&self, slot: usize) -> Option<Handle> {
        let table = self.0.borrow();
        let generation = table.slots.get(slot).filter(|it| it.object != 0)?.generation;
        Some(Handle { slot: slot as u32, generation })
    }

    /// Has an object count as dead.
    pub fn retire(&self, handle: Handle) {
        if self.address(handle) != 0 {
            let mut table = self.0.borrow_mut();
            let key = table.slots[handle.slot()].key;
            table.bury(key);
        }
    }

    #[inline]
    pub fn has_dead(&self) -> bool {
        !self.0.borrow().dead.is_empty()
    }

    /// The slot of one that has died. It may be given out again from now on.
    #[inline]
    pub fn reap(&self) -> Option<usize> {
        let mut table = self.0.borrow_mut();
        let slot = table.dead.pop()?;
        table.free.push(slot);
        Some(slot as usize)
    }

    #[inline]
    fn address(&self, handle: Handle) -> usize {
        let table = self.0.borrow();
        table.slots.get(handle.slot()).filter(|it| it.generation == handle.generation).map_or(0, |it| it.object)
    }
}

impl Table {
    fn enter(&mut self, key: usize, object: usize) -> Handle {
        self.bury(key);
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot { object, key, generation: 0 });
            self.slots.len() as u32 - 1
        });
        let generation = self.slots[slot as usize].generation.wrapping_add(1);
        self.slots[slot as usize] = Slot { object, key, generation };
        let (page, grain) = place(key);
        self.pages.entry(page).or_insert_with(|| Box::new([0; _]))[grain] = slot + 1;
        Handle { slot, generation }
    }

    #[inline]
    fn find(&self, key: usize, object: usize) -> Option<Handle> {
        let (page, grain) = place(key);
        let slot = self.pages.get(&page)?[grain].checked_sub(1)?;
        let found = &self.slots[slot as usize];
        (found.object == object).then_some(Handle { slot, generation: found.generation })
    }

    #[inline]
    fn bury(&mut self, key: usize) {
        let (page, grain) = place(key);
        if let Some(entry) = self.pages.get_mut(&page).map(|it| &mut it[grain]).filter(|it| **it != 0) {
            let slot = std::mem::take(entry) - 1;
            self.slots[slot as usize].object = 0;
            self.dead.push(slot);
        }
    }
}

#[inline]
fn place(key: usize) -> (usize, usize) {
    (key / GRAIN / GRAINS_IN_A_PAGE, key / GRAIN % GRAINS_IN_A_PAGE)
}

#[inline]
fn block(object: Obj) -> usize {
    // SAFETY: it only reads the object's type.
    unsafe { sf_block(object.raw()) }
}

fn is_tracing_memory() -> bool {
    unsafe extern "C" {
        fn PyTraceMalloc_Untrack(domain: std::ffi::c_uint, address: usize) -> std::ffi::c_int;
    }
    // SAFETY: it does nothing for a block that is not tracked, and gives -2 if nothing is.
    unsafe { PyTraceMalloc_Untrack(0, 0) != -2 }
}

/// No method of a table frees anything of Python's, so none is borrowed now.
extern "C" fn on_death(key: usize) {
    // SAFETY: objects are freed with the GIL.
    let py = unsafe { Python::assume_attached() };
    for table in TABLES.get(py).borrow().iter().filter_map(Weak::upgrade) {
        table.borrow_mut().bury(key);
    }
}
