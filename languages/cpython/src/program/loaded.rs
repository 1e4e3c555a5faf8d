//! Whether a file still has the text that the program loaded from it.
//!
//! None of this runs Python code, so it may be asked in the middle of a recording's work.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use foldhash::HashMap;
use pyo3::{
    ffi,
    prelude::*,
    types::{IntoPyDict, PySet, PyTuple},
};

use super::analysis::inner_code;
use crate::interpreter::{Builtins, Obj, Thread};

type Any<'py> = Bound<'py, PyAny>;

pub fn is_newer_than_process(file: &Path) -> Option<bool> {
    static START: OnceLock<Option<SystemTime>> = OnceLock::new();
    let facts = fs::metadata(file).ok()?;
    // A file that is moved into place keeps the time of its last write.
    let moved = SystemTime::UNIX_EPOCH + Duration::new(facts.ctime().try_into().ok()?, facts.ctime_nsec() as u32);
    Some(facts.modified().ok()?.max(moved) > (*START.get_or_init(start_of_process))?)
}

fn start_of_process() -> Option<SystemTime> {
    let (status, uptime) = (fs::read_to_string("/proc/self/stat").ok()?, fs::read_to_string("/proc/uptime").ok()?);
    let started: f64 = status.rsplit_once(") ")?.1.split(' ').nth(19)?.parse().ok()?;
    // Both are rounded to hundredths of a second, and nothing is imported in the first two.
    let age = uptime.split(' ').next()?.parse::<f64>().ok()? - (started + 2.0) / 100.0;
    SystemTime::now().checked_sub(Duration::try_from_secs_f64(age).unwrap_or_default())
}

/// Whether all of a file's code that the program holds is found in this top level.
pub fn is_what_runs(py: Python, file: &Path, top_level: Option<Any>) -> PyResult<bool> {
    let (compiled, mut waiting) = (PySet::empty(py)?, Vec::from_iter(top_level));
    while let Some(code) = waiting.pop() {
        compiled.add(likeness(&code)?)?;
        waiting.extend(inner_code(&code));
    }
    let objects = Builtins::all_objects(py)?;
    let of_functions = objects.iter().filter_map(|it| Some(Obj::from(it).function()?.0));
    let mut is_its = HashMap::<PathBuf, bool>::default();
    for code in Thread::all(py).flat_map(Thread::frames).map(|it| it.code()).chain(of_functions).map(Obj::own) {
        let name = code.getattr(intern!(py, "co_filename"))?.extract().unwrap_or_default();
        if *is_its.entry(name).or_insert_with_key(|name| name.canonicalize().is_ok_and(|it| it == file))
            && code.getattr(intern!(py, "co_name"))?.ne("__annotate__")?
            && !compiled.contains(likeness(&code)?)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Equal code need not have equal lines, and `types.coroutine` sets a flag after it is compiled.
fn likeness<'py>(code: &Any<'py>) -> PyResult<(Any<'py>, Any<'py>)> {
    let py = code.py();
    let flags = code.getattr("co_flags")?.extract::<i32>()? & !ffi::CO_ITERABLE_COROUTINE;
    let unmarked = code.call_method("replace", (), Some(&[("co_flags", flags)].into_py_dict(py)?))?;
    Ok((unmarked, py.get_type::<PyTuple>().call1((code.call_method0("co_lines")?,))?))
}
