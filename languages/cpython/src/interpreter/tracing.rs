//! Hearing events through each thread's trace function, before Python 3.12.
//!
//! Ours is a C function, which passes each event on to any that the program has set. `sys.gettrace` does not show it.
//! Setting another takes its place, so a profile function stands beside it, and each puts the other back.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    ffi::{CStr, c_char, c_int, c_void},
};

use pyo3::{
    ffi,
    prelude::*,
    types::{PyCFunction, PyFrame},
};

use super::{
    Builtins, Entry, Exit, Frame, Gil, Listener, Notes, Obj, Thread, Wanted,
    events::tell,
    internals::{PySys_AddAuditHook, sf_frame_of},
    visit,
};

/// In `f_trace_opcodes`, which the program can only set to 1.
const FOR_US_ALONE: c_char = 2;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Hooks {
    trace: Option<ffi::Py_tracefunc>,
    profile: Option<ffi::Py_tracefunc>,
}

unsafe extern "C" {
    fn sf_hooks(thread: *mut ffi::PyThreadState) -> Hooks;
    fn sf_set_hooks(thread: *mut ffi::PyThreadState, hooks: Hooks);
    fn sf_ask_for_gil(thread: *mut ffi::PyThreadState);
    fn sf_hear_threads(listener: extern "C" fn());
    fn sf_traces_opcodes(frame: *mut ffi::PyFrameObject) -> *mut c_char;
    fn sf_traced_line(frame: *mut ffi::PyFrameObject) -> c_int;
    fn sf_is_suspending(frame: *mut ffi::PyFrameObject) -> c_int;
    fn sf_is_starting(frame: *mut ffi::PyFrameObject) -> c_int;
}

struct State {
    wanted: Cell<Wanted>,
    /// The program's own functions, by the id of their thread.
    displaced: RefCell<BTreeMap<u64, Hooks>>,
    /// What `sys.setprofile` used to call, and the address of its new definition.
    set_profile: Cell<Option<(ffi::PyCFunction, usize)>>,
    /// The address of the definition of the C function that the last event was a call of.
    last_called: Cell<Option<usize>>,
    /// The call that is returning began while the program had no profile function.
    hides_return: Cell<bool>,
    /// Some thread's trace function has been set, and no event of its own will tell of that.
    is_displaced: Cell<bool>,
    /// For each code unit, whether the listener has had enough of its instruction.
    silenced: OnceCell<Notes<RefCell<Vec<bool>>>>,
}

static STATE: Gil<State> = Gil::new(State {
    wanted: Cell::new(Wanted { entries: false, lines: false, exits: false, exceptions: false }),
    displaced: RefCell::new(BTreeMap::new()),
    set_profile: Cell::new(None),
    last_called: Cell::new(None),
    hides_return: Cell::new(false),
    is_displaced: Cell::new(false),
    silenced: OnceCell::new(),
});

pub struct Events(());

impl Events {
    pub fn start(py: Python) -> PyResult<Self> {
        let setter = Builtins::of_sys(py, "setprofile").and_then(|it| it.cast_into_exact::<PyCFunction>().ok());
        if let Some(setter) = setter {
            // SAFETY: it is a built-in function. Its new definition lives for ever, and takes one argument as the old did.
            unsafe {
                let definition = &mut (*setter.as_ptr().cast::<ffi::PyCFunctionObject>()).m_ml;
                if (**definition).ml_flags == ffi::METH_O {
                    let original = (**definition).ml_meth.PyCFunction;
                    let ml_meth = ffi::PyMethodDefPointer { PyCFunction: set_profile };
                    *definition = Box::leak(Box::new(ffi::PyMethodDef { ml_meth, ..**definition }));
                    STATE.get(py).set_profile.set(Some((original, definition.addr())));
                }
            }
        }
        // SAFETY: both hooks live for ever, and take no data.
        unsafe {
            PySys_AddAuditHook(audit, std::ptr::null_mut());
            sf_hear_threads(hook_new_thread);
        }
        Ok(Self(()))
    }

    /// Only instructions are switched off here, and they need no restart.
    pub fn listen(&self, py: Python, wanted: Wanted, _restart: bool) {
        let state = STATE.get(py);
        state.wanted.set(wanted);
        Thread::all(py).for_each(|thread| state.hook(thread));
    }

    /// Has the frame that runs tell of its instructions. Its lines always come.
    #[inline]
    pub fn follow(&self, frame: Frame, _with_lines: bool, _told: &Cell<u32>) {
        // SAFETY: in an event, the frame on top has an object, which this only borrows.
        unsafe {
            let object = ffi::PyEval_GetFrame();
            if !object.is_null()
                && Frame::new(sf_frame_of(object.cast())) == Some(frame)
                && *sf_traces_opcodes(object) == 0
            {
                *sf_traces_opcodes(object) = FOR_US_ALONE;
            }
        }
    }

    /// The same for a frame of any thread that has begun already.
    pub fn adopt(&self, object: &Bound<PyFrame>, _with_lines: bool, _told: &Cell<u32>) {
        // SAFETY: it is a frame object.
        let flag = unsafe { &mut *sf_traces_opcodes(object.as_ptr().cast()) };
        if *flag == 0 {
            *flag = FOR_US_ALONE;
        }
    }
}

/// Makes another line the next to run, in the event of a line.
pub fn jump(frame: &Bound<PyAny>, line: u32) -> PyResult<()> {
    // CPython takes a frame with no trace function of Python's for one that is not traced.
    let theirs = frame.getattr("f_trace")?;
    frame.setattr("f_trace", true)?;
    let outcome = frame.setattr("f_lineno", line);
    frame.setattr("f_trace", theirs).and(outcome)
}

fn is(hook: Option<ffi::Py_tracefunc>, ours: ffi::Py_tracefunc) -> bool {
    hook.is_some_and(|hook| hook as usize == ours as usize)
}

impl State {
    /// Puts our functions in front of the program's, or if nothing is wanted takes them away.
    #[inline]
    fn hook(&self, thread: Thread) {
        // SAFETY: the thread has not ended.
        let present = unsafe { sf_hooks(thread.0) };
        let (is_wanted, ours) =
            (self.wanted.get() != Wanted::default(), [is(present.trace, trace), is(present.profile, profile)]);
        if ours == [is_wanted; 2] {
            return;
        }
        let mut displaced = self.displaced.borrow_mut();
        let before = displaced.remove(&thread.id()).unwrap_or_default();
        let theirs = Hooks {
            trace: if ours[0] { before.trace } else { present.trace },
            profile: if ours[1] { before.profile } else { present.profile },
        };
        if is_wanted && (theirs.trace.is_some() || theirs.profile.is_some()) {
            displaced.insert(thread.id(), theirs);
        }
        // SAFETY: each function is given the object that the program set with its own, which ours only pass on.
        unsafe {
            sf_set_hooks(
                thread.0,
                if is_wanted { Hooks { trace: Some(trace), profile: Some(profile) } } else { theirs },
            )
        };
    }

    #[inline]
    fn hook_displaced(&self, py: Python) {
        if self.is_displaced.take() {
            Thread::all(py).for_each(|thread| self.hook(thread));
        }
    }

    #[inline]
    fn is_silenced(&self, frame: Frame) -> bool {
        let units = self.silenced.get().and_then(|notes| notes.get(frame.code()));
        units.zip(frame.offset()).is_some_and(|(units, offset)| units.borrow().get(offset) == Some(&true))
    }

    #[cold]
    fn silence(&self, frame: Frame, offset: usize) {
        let notes = self.silenced.get_or_init(|| Notes::new(frame.code().py()));
        let units = notes.get(frame.code()).unwrap_or_default();
        let length = units.borrow().len().max(offset + 1);
        units.borrow_mut().resize(length, false);
        units.borrow_mut()[offset] = true;
        notes.set(frame.code(), units);
    }

    #[inline]
    fn theirs(&self, thread: Thread) -> Hooks {
        self.displaced.borrow().get(&thread.id()).copied().unwrap_or_default()
    }
}

unsafe extern "C" fn trace(
    theirs: *mut ffi::PyObject,
    object: *mut ffi::PyFrameObject,
    what: c_int,
    argument: *mut ffi::PyObject,
) -> c_int {
    // SAFETY: CPython calls it with the GIL, and a frame.
    let (py, frame, is_private) = unsafe {
        let is_private = what == ffi::PyTrace_OPCODE && *sf_traces_opcodes(object) == FOR_US_ALONE;
        (Python::assume_attached(), Frame::new(sf_frame_of(object.cast())), is_private)
    };
    let state = STATE.get(py);
    state.last_called.set(None);
    state.hook_displaced(py);
    if is_private && frame.is_some_and(|frame| state.is_silenced(frame)) {
        return 0;
    }
    // SAFETY: it is given what this was.
    unsafe { pass_on(theirs, object, what, argument, is_private) }
}

/// Gives an event to the program's function, and then to the listener. It takes what a trace function does.
#[inline(never)]
unsafe fn pass_on(
    theirs: *mut ffi::PyObject,
    object: *mut ffi::PyFrameObject,
    what: c_int,
    argument: *mut ffi::PyObject,
    is_private: bool,
) -> c_int {
    // SAFETY: its caller has the GIL, a frame, and an object or null.
    let (py, frame, given) =
        unsafe { (Python::assume_attached(), Frame::new(sf_frame_of(object.cast())), Obj::new(argument)) };
    let (state, thread) = (STATE.get(py), Thread::current(py));
    // SAFETY: the program's function is given what CPython would have given it.
    let status = state
        .theirs(thread)
        .trace
        .filter(|_| !is_private)
        .map_or(0, |it| unsafe { it(theirs, object, what, argument) });
    state.hook(thread);
    let Some(frame) = frame.filter(|_| status == 0) else { return status };
    let wanted = state.wanted.get();
    // SAFETY: each only reads the frame.
    let ask = |question: unsafe extern "C" fn(*mut ffi::PyFrameObject) -> c_int| unsafe { question(object) };
    let event = |listener: &dyn Listener| match (what, given.map(Obj::array)) {
        (ffi::PyTrace_OPCODE, _) => {
            let offset = frame.offset().unwrap_or(0);
            listener
                .instruction(thread, frame, offset)
                .inspect(|matters| _ = (!matters).then(|| state.silence(frame, offset)))
        }
        (ffi::PyTrace_LINE, _) => listener.line(thread, frame, ask(sf_traced_line).max(0) as u32),
        (ffi::PyTrace_CALL, _) => {
            listener.enter(thread, frame, if ask(sf_is_starting) != 0 { Entry::Call } else { Entry::Resumption })
        }
        (ffi::PyTrace_RETURN, _) if !wanted.exits => Ok(true),
        (ffi::PyTrace_RETURN, None) => listener.exit(thread, frame, Exit::Throw, None),
        (ffi::PyTrace_RETURN, _) => {
            listener.exit(thread, frame, if ask(sf_is_suspending) != 0 { Exit::Yield } else { Exit::Return }, given)
        }
        (ffi::PyTrace_EXCEPTION, Some(&[_, Some(error), trace])) if wanted.exceptions => {
            listener.exception(thread, frame, error, trace.filter(|it| !it.is_none())).map(|()| true)
        }
        _ => Ok(true),
    };
    match thread.with_spare_depth(|| tell(py, event)) {
        Ok(_) => 0,
        Err(error) => {
            error.restore(py);
            -1
        }
    }
}

extern "C" fn hook_new_thread() {
    // SAFETY: it is called with the GIL.
    let py = unsafe { Python::assume_attached() };
    STATE.get(py).hook(Thread::current(py));
}

/// Only the call of a built-in function has an event at its end. If any other, such as one through `ctypes`, is about to
/// set the trace function, the thread is made to give up the GIL after it, and whoever takes that puts ours back.
unsafe extern "C" fn audit(event: *const c_char, _arguments: *mut ffi::PyObject, _data: *mut c_void) -> c_int {
    // SAFETY: CPython calls it with the GIL, and the name of an event.
    let (py, event) = unsafe { (Python::assume_attached(), CStr::from_ptr(event)) };
    let state = STATE.get(py);
    if event == c"sys.settrace" && state.last_called.get().is_none() && state.wanted.get() != Wanted::default() {
        state.is_displaced.set(true);
        if std::thread::Builder::new().spawn(|| visit(|py| STATE.get(py).hook_displaced(py))).is_ok() {
            // SAFETY: the thread has the GIL, and the one that has just been started will take it.
            unsafe { sf_ask_for_gil(Thread::current(py).0) };
        }
    }
    0
}

/// CPython reports the return of a call that began under our function, and the module `profile` fails if it hears that.
unsafe extern "C" fn set_profile(module: *mut ffi::PyObject, function: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: CPython calls it with the GIL.
    let py = unsafe { Python::assume_attached() };
    let (state, thread) = (STATE.get(py), Thread::current(py));
    let (original, definition) = state.set_profile.get().expect("it is kept before this can be called");
    let hides_return = state.last_called.take() == Some(definition) && state.theirs(thread).profile.is_none();
    // SAFETY: CPython's own function is given what it would have been.
    let outcome = unsafe { original(module, function) };
    state.hook(thread);
    state.hides_return.set(hides_return);
    outcome
}

unsafe extern "C" fn profile(
    theirs: *mut ffi::PyObject,
    object: *mut ffi::PyFrameObject,
    what: c_int,
    argument: *mut ffi::PyObject,
) -> c_int {
    // SAFETY: CPython calls it with the GIL.
    let py = unsafe { Python::assume_attached() };
    let (state, thread) = (STATE.get(py), Thread::current(py));
    state.hook_displaced(py);
    // SAFETY: it is an object or null.
    let called = unsafe { Obj::new(argument) }.filter(|_| what == ffi::PyTrace_C_CALL);
    state.last_called.set(called.and_then(Obj::builtin).map(|(address, _)| address));
    let own = if state.hides_return.take() { None } else { state.theirs(thread).profile };
    // SAFETY: the program's function is given what CPython would have given it.
    let status = own.map_or(0, |it| unsafe { it(theirs, object, what, argument) });
    state.hook(thread);
    status
}
