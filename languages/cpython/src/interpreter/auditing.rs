//! What CPython tells its audit hooks, which the program can neither see nor take away.

use std::{
    cell::Cell,
    ffi::{CStr, c_char, c_int, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
};

use pyo3::{ffi, prelude::*};

use super::{Gil, Obj, Thread, internals::*};

pub enum Audited<'py> {
    /// This code is about to run, as a module's does.
    Run(Bound<'py, PyAny>),
    /// This exception has ended the program, and is about to be printed.
    Uncaught(Bound<'py, PyAny>),
}

type Listener = fn(Audited);

static LISTENER: Gil<Cell<Option<Listener>>> = Gil::new(Cell::new(None));

pub fn hear_audits(py: Python, listener: Listener) {
    if LISTENER.get(py).replace(Some(listener)).is_none() {
        // SAFETY: the hook lives for ever, and takes no data.
        unsafe { PySys_AddAuditHook(audit, std::ptr::null_mut()) };
    }
}

unsafe extern "C" fn audit(event: *const c_char, arguments: *mut ffi::PyObject, _data: *mut c_void) -> c_int {
    // SAFETY: CPython calls it with a GIL, the name of an event, and a tuple.
    let (event, arguments) = unsafe { (CStr::from_ptr(event).to_bytes(), Obj::new(arguments)) };
    // SAFETY: as above. Another interpreter may have a GIL of its own.
    if matches!(event, b"exec" | b"sys.excepthook") && unsafe { sf_is_main_interpreter() } != 0 {
        Python::try_attach(|py| {
            let news = match (event, arguments.map_or(&[][..], Obj::array)) {
                (b"exec", [Some(code)]) if code.is_code() => Audited::Run(code.own()),
                (_, [_, _, Some(error), _]) if Thread::current(py).top().is_none() => Audited::Uncaught(error.own()),
                _ => return,
            };
            LISTENER.get(py).get().into_iter().zip([news]).for_each(|(listener, news)| {
                _ = catch_unwind(AssertUnwindSafe(|| listener(news)));
            });
        });
    }
    0
}
