//! `stillframe._native`.

mod stream;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<stream::Stream>()
}
