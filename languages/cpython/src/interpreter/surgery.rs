//! Changing what Python code cannot, for the sake of an edit.

use pyo3::{
    ffi,
    prelude::*,
    types::{PyCode, PyFunction, PyTuple},
};

use super::Obj;

/// Gives a function other code, with a cell for each of that code's free variables.
#[pyfunction]
pub fn refit(function: &Bound<PyFunction>, code: &Bound<PyCode>, cells: &Bound<PyTuple>) -> PyResult<()> {
    let py = function.py();
    if code.getattr("co_freevars")?.len()? != cells.len() || !cells.iter().all(|it| Obj::from(&it).is_cell()) {
        return Err(pyo3::exceptions::PyValueError::new_err("the cells do not fit the code"));
    }
    let closure = if cells.is_empty() { py.None().into_bound(py) } else { cells.clone().into_any() };
    // The old cells must not die while the function has the new ones and the old code.
    let _before = function.getattr("__closure__")?;
    // SAFETY: it is a function, which cannot be called before it has the code that these cells are for.
    if unsafe { ffi::PyFunction_SetClosure(function.as_ptr(), closure.as_ptr()) } < 0 {
        return Err(PyErr::fetch(py));
    }
    function.setattr("__code__", code)
}

/// Has some code make a function or a class of other code from now on, which has the same free variables.
#[pyfunction]
pub fn renew_constant(outer: &Bound<PyCode>, index: usize, code: &Bound<PyCode>) -> PyResult<()> {
    let constants = outer.getattr("co_consts")?.cast_into::<PyTuple>()?;
    if !constants.get_item(index)?.cast::<PyCode>()?.getattr("co_freevars")?.eq(code.getattr("co_freevars")?)? {
        return Err(pyo3::exceptions::PyValueError::new_err("the code does not fit its place"));
    }
    // SAFETY: the tuple has that item. The old one is leaked, as a frame may have borrowed it.
    unsafe { ffi::PyTuple_SET_ITEM(constants.as_ptr(), index as isize, code.clone().into_ptr()) };
    Ok(())
}
