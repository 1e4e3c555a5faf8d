//! Hearing events through `sys.monitoring`, from Python 3.12.
//!
//! A place that does not matter is switched off the first time that it runs, and then costs nothing.

use std::{cell::Cell, mem, ptr, slice};

use pyo3::{exceptions::PyRuntimeError, ffi, prelude::*, types::PyFrame};

use super::{Builtins, Entry, Exit, Frame, Gil, Listener, Obj, Thread, Wanted, events::tell};

/// The debugger's own id is left for `pdb`, which the program may use.
const TOOLS: [u8; 3] = [4, 3, 0];

static DISABLE: Gil<Cell<*mut ffi::PyObject>> = Gil::new(Cell::new(ptr::null_mut()));

pub struct Events {
    tool: u8,
    set_events: Py<PyAny>,
    set_local_events: Py<PyAny>,
    restart_events: Py<PyAny>,
    /// The bits of each group.
    entries: u32,
    lines: u32,
    exits: u32,
    exceptions: u32,
    instructions: u32,
}

type Arguments<'a, 'py> = &'a [Obj<'py>];

macro_rules! callback {
    ($py:expr, $event:expr) => {{
        unsafe extern "C" fn call(
            _: *mut ffi::PyObject,
            arguments: *const *mut ffi::PyObject,
            count: usize,
            _keywords: *mut ffi::PyObject,
        ) -> *mut ffi::PyObject {
            // SAFETY: CPython calls it with the GIL, and with that many objects.
            let (py, arguments) = unsafe {
                let count = ffi::PyVectorcall_NARGS(count) as usize;
                (
                    Python::assume_attached(),
                    if count > 0 { slice::from_raw_parts(arguments.cast(), count) } else { &[] },
                )
            };
            deliver(py, arguments, $event)
        }
        function($py, call)
    }};
}

impl Events {
    pub fn start(py: Python) -> PyResult<Self> {
        let monitoring =
            Builtins::of_sys(py, "monitoring").ok_or_else(|| PyRuntimeError::new_err("no `sys.monitoring`"))?;
        let claim = |tool: &u8| monitoring.call_method1("use_tool_id", (tool, "stillframe")).is_ok();
        let tool = TOOLS
            .into_iter()
            .find(claim)
            .ok_or_else(|| PyRuntimeError::new_err("other tools use all of `sys.monitoring`"))?;
        DISABLE.get(py).set(monitoring.getattr("DISABLE")?.into_ptr());
        let hear = |name: &str, callback: PyResult<Bound<PyAny>>| {
            let event: u32 = monitoring.getattr("events")?.getattr(name)?.extract()?;
            monitoring.call_method1("register_callback", (tool, event, callback?)).map(|_| event)
        };
        Ok(Self {
            tool,
            set_events: monitoring.getattr("set_events")?.unbind(),
            set_local_events: monitoring.getattr("set_local_events")?.unbind(),
            restart_events: monitoring.getattr("restart_events")?.unbind(),
            entries: hear("PY_START", callback!(py, |it, thread, frame, _| it.enter(thread, frame, Entry::Call)))?
                | hear("PY_RESUME", callback!(py, |it, thread, frame, _| it.enter(thread, frame, Entry::Resumption)))?
                | hear(
                    "PY_THROW",
                    callback!(py, |it, thread, frame, _| it.enter(thread, frame, Entry::Resumption).map(|_| true)),
                )?,
            lines: hear(
                "LINE",
                callback!(py, |it, thread, frame, given| it.line(thread, frame, number(given, 1) as u32)),
            )? | hear("JUMP", callback!(py, turn))?,
            exits: hear("PY_RETURN", callback!(py, give_back))?
                | hear("PY_YIELD", callback!(py, |it, thread, frame, _| it.exit(thread, frame, Exit::Yield, None)))?
                | hear(
                    "PY_UNWIND",
                    callback!(py, |it, thread, frame, _| it.exit(thread, frame, Exit::Throw, None).map(|_| true)),
                )?,
            exceptions: hear("RAISE", callback!(py, raise))?,
            instructions: hear(
                "INSTRUCTION",
                callback!(py, |it, thread, frame, given| it.instruction(thread, frame, number(given, 1) / 2)),
            )?,
        })
    }

    /// With `restart`, places that were switched off are heard again.
    pub fn listen(&self, py: Python, wanted: Wanted, restart: bool) {
        let groups = [
            (wanted.entries, self.entries),
            (wanted.lines, self.lines),
            (wanted.exits, self.exits),
            (wanted.exceptions, self.exceptions),
        ];
        let events = groups.into_iter().filter(|(is_wanted, _)| *is_wanted).fold(0, |all, (_, bits)| all | bits);
        // These fail only if the program has taken the tool away.
        _ = self.set_events.call1(py, (self.tool, events));
        if restart {
            _ = self.restart_events.call0(py);
        }
    }

    /// Has a frame that is being entered tell of its instructions, and perhaps its lines. `told` is its code's own.
    #[inline]
    pub fn follow(&self, frame: Frame, with_lines: bool, told: &Cell<u32>) {
        let events = told.get() | self.instructions | if with_lines { self.lines } else { 0 };
        if told.replace(events) != events {
            let code = frame.code().own();
            _ = self.set_local_events.bind(code.py()).call1((self.tool, &code, events));
        }
    }

    /// The same for a frame of any thread that has begun already.
    pub fn adopt(&self, object: &Bound<PyFrame>, with_lines: bool, told: &Cell<u32>) {
        self.follow(object.into(), with_lines, told);
    }
}

/// Makes another line the next to run, in the event of a line.
pub fn jump(frame: &Bound<PyAny>, line: u32) -> PyResult<()> {
    frame.setattr("f_lineno", line)
}

#[inline]
fn number(arguments: Arguments, index: usize) -> usize {
    arguments.get(index).and_then(|it| it.int()).unwrap_or(0).max(0) as usize
}

#[inline]
fn turn<'py>(listener: &dyn Listener, thread: Thread<'py>, frame: Frame<'py>, given: Arguments) -> PyResult<bool> {
    let (from, to) = (number(given, 1) / 2, number(given, 2) / 2);
    if to > from { Ok(false) } else { listener.turn(thread, frame, from, to) }
}

#[inline]
fn give_back<'py>(
    listener: &dyn Listener,
    thread: Thread<'py>,
    frame: Frame<'py>,
    given: Arguments<'_, 'py>,
) -> PyResult<bool> {
    listener.exit(thread, frame, Exit::Return, given.get(2).copied())
}

fn raise<'py>(
    listener: &dyn Listener,
    thread: Thread<'py>,
    frame: Frame<'py>,
    given: Arguments<'_, 'py>,
) -> PyResult<bool> {
    if let Some(error) = given.get(2).and_then(|it| it.own().cast_into::<pyo3::exceptions::PyBaseException>().ok()) {
        // SAFETY: it is an exception, and the call gives a new reference or null.
        let trace = unsafe { Bound::from_owned_ptr_or_opt(error.py(), ffi::PyException_GetTraceback(error.as_ptr())) };
        listener.exception(thread, frame, (&error).into(), trace.as_ref().map(Into::into))?;
    }
    Ok(true)
}

#[inline]
fn deliver<'py>(
    py: Python<'py>,
    arguments: Arguments<'_, 'py>,
    event: impl FnOnce(&dyn Listener, Thread<'py>, Frame<'py>, Arguments<'_, 'py>) -> PyResult<bool>,
) -> *mut ffi::PyObject {
    let thread = Thread::current(py);
    // The program can get hold of a callback, and call it from anywhere.
    let frame = thread.top().filter(|frame| arguments.first() == Some(&frame.code()));
    let answer = match frame.map(|frame| tell(py, |listener| event(listener, thread, frame, arguments))) {
        Some(Ok(false)) => DISABLE.get(py).get(),
        // SAFETY: it only names a static.
        Some(Ok(_)) | None => unsafe { ffi::Py_None() },
        Some(Err(error)) => {
            error.restore(py);
            return ptr::null_mut();
        }
    };
    // SAFETY: both are kept alive for ever.
    unsafe { ffi::Py_NewRef(answer) }
}

/// CPython calls it directly, with no wrapper that counts against the recursion limit.
fn function(py: Python<'_>, call: ffi::vectorcallfunc) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: both take the same words. The definition is leaked, so it outlasts the function.
    unsafe {
        let with_count = mem::transmute::<ffi::vectorcallfunc, ffi::PyCFunctionFastWithKeywords>(call);
        let definition = ffi::PyMethodDef {
            ml_name: c"stillframe".as_ptr(),
            ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: with_count },
            ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
            ml_doc: ptr::null(),
        };
        let function = ffi::PyCFunction_NewEx(Box::leak(definition.into()), ptr::null_mut(), ptr::null_mut());
        let function = Bound::from_owned_ptr_or_err(py, function)?;
        (*function.as_ptr().cast::<ffi::PyCFunctionObject>()).vectorcall = Some(call);
        Ok(function)
    }
}
