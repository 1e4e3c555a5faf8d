//! Threads and their frames, read without making frame objects.

use std::{
    iter,
    marker::PhantomData,
    ptr::{self, NonNull},
    slice,
};

use pyo3::{ffi, prelude::*, types::PyFrame};

use super::{Depth, Obj, internals::*};

/// Enough for the debugger's own calls, and for a watch at the very limit.
const SPARE_DEPTH: i32 = 200;

/// A thread that has not ended. Another than the present one is good until the GIL is released.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread<'py>(pub(super) *mut ffi::PyThreadState, PhantomData<Python<'py>>);

/// A frame that is on a stack or in a frame object. It is good for as long as that holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame<'py>(NonNull<RawFrame>, PhantomData<Python<'py>>);

impl<'py> Thread<'py> {
    #[inline]
    pub fn current(_: Python<'py>) -> Self {
        // SAFETY: a thread that has the GIL has a state.
        Self(unsafe { sf_thread() }, PhantomData)
    }

    /// The newest is first.
    pub fn all(_: Python<'py>) -> impl Iterator<Item = Self> {
        let some = |thread: *mut ffi::PyThreadState| (!thread.is_null()).then_some(Self(thread, PhantomData));
        // SAFETY: a state leaves the list only with the GIL.
        unsafe { iter::successors(some(sf_newest_thread()), move |thread| some(ffi::PyThreadState_Next(thread.0))) }
    }

    #[inline]
    pub fn py(self) -> Python<'py> {
        // SAFETY: a `Thread` exists only while the GIL is held.
        unsafe { Python::assume_attached() }
    }

    /// No other thread will have it.
    #[inline]
    pub fn id(self) -> u64 {
        // SAFETY: the thread has not ended.
        unsafe { sf_thread_id(self.0) }
    }

    /// As `threading.get_ident` gives it.
    pub fn ident(self) -> std::ffi::c_ulong {
        // SAFETY: the thread has not ended.
        unsafe { sf_thread_ident(self.0) }
    }

    #[inline]
    pub fn top(self) -> Option<Frame<'py>> {
        // SAFETY: the thread has not ended.
        Frame::new(unsafe { sf_top(self.0) })
    }

    /// The first frame of one that `threading` has started has its `Thread`, with its name.
    pub fn name(self) -> String {
        let name = self
            .frames()
            .last()
            .and_then(|it| it.slots().get(0))
            .and_then(|it| it.stored_as(intern!(self.py(), "_name")));
        name.and_then(Obj::string).unwrap_or_else(|| format!("Thread {}", self.ident()))
    }

    /// The asyncio loop that it runs, from Python 3.14.
    pub fn running_loop(self) -> Option<Obj<'py>> {
        // SAFETY: the thread has not ended, and keeps it alive.
        unsafe { Obj::new(sf_running_loop(self.0)) }
    }

    /// Its frames from the top down.
    pub fn frames(self) -> impl Iterator<Item = Frame<'py>> {
        iter::successors(self.top(), |frame| frame.caller())
    }

    /// The same as objects, which stay good whatever the thread does next.
    pub fn frame_objects(self, py: Python<'py>) -> impl Iterator<Item = Bound<'py, PyFrame>> {
        // SAFETY: both calls give a new reference to a frame, or null.
        unsafe {
            let own = move |frame: *mut ffi::PyFrameObject| {
                Bound::from_owned_ptr_or_opt(py, frame.cast()).map(|it| it.cast_into_unchecked::<PyFrame>())
            };
            iter::successors(own(ffi::PyThreadState_GetFrame(self.0)), move |it| {
                own(ffi::PyFrame_GetBack(it.as_ptr().cast()))
            })
        }
    }

    /// Does work that is to use none of the program's recursion limit.
    #[inline]
    pub fn with_spare_depth<T>(self, work: impl FnOnce() -> T) -> T {
        self.lending(SPARE_DEPTH, work)
    }

    /// Runs a program as though nothing had called it.
    pub fn at_the_bottom<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(*mut ffi::PyThreadState, *mut RawFrame);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: the frames that ran meanwhile have ended, and those below have not moved.
                unsafe { sf_swap_top(self.0, self.1) };
            }
        }
        // SAFETY: the hidden frames wait in a call of C code, and are put back before that returns.
        let (_restore, depth) =
            unsafe { (Restore(self.0, sf_swap_top(self.0, ptr::null_mut())), sf_lend_depth(self.0, 0)) };
        self.lending(depth, work)
    }

    #[inline]
    fn lending<T>(self, calls: i32, work: impl FnOnce() -> T) -> T {
        // SAFETY: it only changes a count.
        unsafe { sf_lend_depth(self.0, calls) };
        let outcome = work();
        // SAFETY: as above.
        unsafe { sf_lend_depth(self.0, -calls) };
        outcome
    }
}

impl<'py> From<&Bound<'py, PyFrame>> for Frame<'py> {
    #[inline]
    fn from(object: &Bound<'py, PyFrame>) -> Self {
        // SAFETY: a frame object always has its frame.
        Self(unsafe { NonNull::new_unchecked(sf_frame_of(object.as_ptr())) }, PhantomData)
    }
}

impl<'py> Frame<'py> {
    #[inline]
    pub(super) fn new(frame: *mut RawFrame) -> Option<Self> {
        NonNull::new(frame).map(|frame| Self(frame, PhantomData))
    }

    /// It is the same for as long as the call lasts, across any suspension.
    #[inline]
    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// For a frame that is on a stack.
    #[inline]
    pub fn caller(self) -> Option<Self> {
        // SAFETY: the frames below one that runs are there too.
        Self::new(unsafe { sf_caller(self.0.as_ptr()) })
    }

    #[inline]
    pub fn code(self) -> Obj<'py> {
        // SAFETY: a frame that has begun has code.
        unsafe { Obj::new(sf_code(self.0.as_ptr())).unwrap_unchecked() }
    }

    #[inline]
    pub fn globals(self) -> Option<Obj<'py>> {
        // SAFETY: the frame keeps them alive.
        unsafe { Obj::new(sf_globals(self.0.as_ptr())) }
    }

    /// The mapping that a module or a class body stores its names in.
    pub fn names(self) -> Option<Obj<'py>> {
        // SAFETY: the frame keeps it alive.
        unsafe { Obj::new(sf_locals(self.0.as_ptr())) }
    }

    #[inline]
    pub fn generator(self) -> Option<Obj<'py>> {
        // SAFETY: whoever runs a generator keeps it alive.
        unsafe { Obj::new(sf_generator(self.0.as_ptr())) }
    }

    /// The instruction that it is at, in code units.
    #[inline]
    pub fn offset(self) -> Option<usize> {
        // SAFETY: the frame is there.
        unsafe { sf_offset(self.0.as_ptr()) }.try_into().ok()
    }

    pub fn line(self) -> u32 {
        let bytes = self.offset().map_or(-1, |offset| 2 * offset as i32);
        // SAFETY: it is a code object.
        unsafe { ffi::PyCode_Addr2Line(self.code().raw().cast(), bytes) }.max(0) as u32
    }

    /// What each variable holds, which for one that is shared is its cell.
    #[inline]
    pub fn slots(self) -> Slots<'py> {
        let mut count = 0;
        // SAFETY: the frame has that many.
        Slots(unsafe { slice::from_raw_parts(sf_slots(self.0.as_ptr(), &mut count), count as usize) })
    }

    /// The value stack, in the event of an instruction. Where CPython does not say how deep it is, `depth` must.
    #[inline]
    pub fn stack(self, depth: Option<Depth>) -> Slots<'py> {
        let mut count = 0;
        // SAFETY: the stack follows the variables, and holds that many values before this instruction.
        Slots(unsafe {
            let depth = sf_stack_depth(self.0.as_ptr()).try_into().ok().or(depth.map(|it| it.0)).unwrap_or(0);
            slice::from_raw_parts(sf_slots(self.0.as_ptr(), &mut count).add(count as usize), depth)
        })
    }

    /// Later versions have a proxy for this. From 3.12, code counts on its variables staying bound.
    #[cfg(not(Py_3_13))]
    pub fn set_slot(self, index: usize, value: Option<Bound<'py, PyAny>>) {
        let slots = self.slots().0;
        if index < slots.len() && (value.is_some() || cfg!(not(Py_3_12))) {
            let new = value.map_or(ptr::null_mut(), Bound::into_ptr);
            // SAFETY: the slot owns one reference, before and after.
            unsafe {
                ffi::Py_XDECREF(sf_slots(self.0.as_ptr(), &mut 0).add(index).cast::<*mut ffi::PyObject>().replace(new))
            };
        }
    }
}

/// Some of a frame's words, each of which is empty or refers to an object.
#[derive(Clone, Copy)]
pub struct Slots<'py>(&'py [usize]);

#[derive(Clone, Copy)]
pub struct Word<'py>(&'py usize);

impl<'py> Word<'py> {
    /// The same bits twice mean the same address.
    #[inline]
    pub fn bits(self) -> usize {
        *self.0
    }

    #[inline]
    pub fn object(self) -> Option<Obj<'py>> {
        // From 3.14 the lowest bits tell a borrowed reference, and together an integer that is no object.
        const TAGS: usize = 3;
        let bits = Some(*self.0).filter(|bits| bits & TAGS != TAGS)?;
        // SAFETY: the frame keeps it alive.
        unsafe { Obj::new(ptr::with_exposed_provenance_mut(bits & !TAGS)) }
    }
}

impl<'py> Slots<'py> {
    #[inline]
    pub fn get(self, index: usize) -> Option<Obj<'py>> {
        Word(self.0.get(index)?).object()
    }

    /// From an index on.
    #[inline]
    pub fn words(self, start: usize) -> impl Iterator<Item = Word<'py>> {
        self.0.get(start..).unwrap_or_default().iter().map(Word)
    }

    /// Counting from zero at the top.
    #[inline]
    pub fn below_top(self, depth: usize) -> Option<Obj<'py>> {
        self.get(self.0.len().checked_sub(depth + 1)?)
    }
}

/// Whether the running Python lays out its frames as the headers that this was compiled with do.
pub fn is_as_compiled(py: Python) -> bool {
    let thread = Thread::current(py);
    let agrees = |object: Bound<PyFrame>| {
        let frame = Frame::from(&object);
        let has = |name, value: Option<Obj>| object.getattr(name).is_ok_and(|it| Some(Obj::from(&it)) == value);
        thread.top() == Some(frame)
            && has(intern!(py, "f_globals"), frame.globals())
            && has(intern!(py, "f_code"), Some(frame.code()))
    };
    thread.frame_objects(py).next().is_none_or(agrees)
}
