//! `stillframe._native`.

use pyo3::prelude::*;

#[pymodule]
fn _native(_module: &Bound<PyModule>) -> PyResult<()> {
    Ok(())
}
