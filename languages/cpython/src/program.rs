//! `python -m stillframe`: CPython itself as a mirrored runtime.

mod analysis;
mod calls;
mod children;
mod code;
mod command;
mod courier;
mod debugger;
mod editions;
mod effects;
mod expressions;
mod files;
mod hooks;
mod host;
mod invocation;
mod launch;
mod loaded;
mod options;
mod output;
mod plan;
mod reads;
mod recorder;
mod results;
mod scopes;
mod stretches;
mod tasks;
mod tracebacks;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(launch::main, module)?)?;
    module.add_class::<stretches::Stretch>()?;
    module.add_class::<stretches::Tests>()
}
