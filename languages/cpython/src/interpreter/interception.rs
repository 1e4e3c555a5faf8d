//! Standing in front of a built-in function, which stays the object that the program knows, with no frame of its own.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
};

use pyo3::{
    exceptions::PyRuntimeError,
    ffi,
    prelude::*,
    types::{PyCFunction, PyDict, PyTuple},
};

use super::Gil;

/// A call that the program has made.
pub struct Call<'py> {
    pub arguments: Bound<'py, PyTuple>,
    keywords: Option<Bound<'py, PyDict>>,
    original: Bound<'py, PyAny>,
}

type Interceptor = for<'py> fn(&Call<'py>) -> PyResult<Bound<'py, PyAny>>;

/// C gives a function no sign of which it is, so each has an entry of its own.
const ENTRIES: [ffi::PyCFunctionWithKeywords; 10] = [
    enter::<0>, enter::<1>, enter::<2>, enter::<3>, enter::<4>, enter::<5>, enter::<6>, enter::<7>, enter::<8>,
    enter::<9>,
];

/// With the function as it was.
type Intercepted = (Py<PyAny>, Interceptor);

static INTERCEPTED: Gil<RefCell<Vec<Intercepted>>> = Gil::new(RefCell::new(Vec::new()));

impl<'py> Call<'py> {
    pub fn py(&self) -> Python<'py> {
        self.arguments.py()
    }

    /// Makes it as it was meant.
    pub fn pass(&self) -> PyResult<Bound<'py, PyAny>> {
        self.pass_with(&self.arguments)
    }

    pub fn pass_with(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        self.original.call(arguments, self.keywords.as_ref())
    }
}

/// It holds for the function of any later import of its module too. Anything but a built-in function is left alone.
pub fn intercept(function: &Bound<PyAny>, interceptor: Interceptor) -> PyResult<()> {
    let py = function.py();
    let entry = ENTRIES.get(INTERCEPTED.get(py).borrow().len());
    let Some((entry, function)) = entry.zip(function.cast_exact::<PyCFunction>().ok()) else { return Ok(()) };
    // SAFETY: it is a built-in function, whose definition CPython keeps in memory that can be written. The copy of that
    // lives for ever, and the function is then called as any that takes a tuple and a dict is.
    unsafe {
        let function = &mut *function.as_ptr().cast::<ffi::PyCFunctionObject>();
        let copy = Box::leak(Box::new(*function.m_ml));
        let original =
            Bound::from_owned_ptr_or_err(py, ffi::PyCFunction_NewEx(copy, function.m_self, function.m_module))?;
        INTERCEPTED.get(py).borrow_mut().push((original.unbind(), interceptor));
        (*function.m_ml).ml_meth = ffi::PyMethodDefPointer { PyCFunctionWithKeywords: *entry };
        (*function.m_ml).ml_flags = ffi::METH_VARARGS | ffi::METH_KEYWORDS;
        function.vectorcall = None;
    }
    Ok(())
}

unsafe extern "C" fn enter<const INDEX: usize>(
    _module: *mut ffi::PyObject,
    arguments: *mut ffi::PyObject,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let work = |py: Python| {
        let (original, interceptor) = {
            let (original, interceptor) = &INTERCEPTED.get(py).borrow()[INDEX];
            (original.bind(py).clone(), *interceptor)
        };
        // SAFETY: CPython calls it with a tuple, and a dict or null.
        let call = unsafe {
            let keywords = Bound::from_borrowed_ptr_or_opt(py, keywords).map(|it| it.cast_into_unchecked());
            Call { arguments: Bound::from_borrowed_ptr(py, arguments).cast_into_unchecked(), keywords, original }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| interceptor(&call)));
        let outcome = outcome.unwrap_or_else(|_| Err(PyRuntimeError::new_err("Stillframe's debugger has failed")));
        outcome.map_err(|error| error.restore(py)).map_or(ptr::null_mut(), Bound::into_ptr)
    };
    // SAFETY: its caller has the GIL, even if the interpreter is being finalized.
    unsafe { Python::attach_unchecked(work) }
}
