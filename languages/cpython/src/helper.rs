//! The debugger that `connect` gives an interpreter, which says which statement and which call it is in.

mod debugger;
mod hooks;
mod recorder;
mod tasks;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<debugger::Debugger>()?;
    module.add_class::<debugger::Site>()?;
    module.add_class::<debugger::Source>()
}
