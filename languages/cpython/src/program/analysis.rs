//! The statements and procedures of compiled code.

use foldhash::HashSet;
use pyo3::{ffi, prelude::*};
use stillframe_core::Procedure;

use crate::interpreter::Obj;

#[derive(Default)]
pub struct Analysis {
    /// Sorted.
    pub statements: Vec<u32>,
    pub procedures: Vec<Procedure>,
    /// The statements that run when a function is called.
    pub bodies: HashSet<u32>,
}

impl Analysis {
    pub fn of(top_level: &Bound<PyAny>) -> Self {
        let mut analysis = Self::default();
        _ = analysis.walk(top_level, false);
        analysis.procedures.pop();
        analysis.statements.sort_unstable();
        analysis.statements.dedup();
        analysis
    }

    /// Adds a code object after those in it, and returns its last line.
    fn walk(&mut self, code: &Bound<PyAny>, is_in_function: bool) -> PyResult<u32> {
        let (py, start) = (code.py(), self.statements.len());
        let name: String = code.getattr(intern!(py, "co_name"))?.extract()?;
        // From 3.14, annotations are the body of a function that no one wrote.
        if name == "__annotate__" {
            return Ok(0);
        }
        let first_line = code.getattr(intern!(py, "co_firstlineno"))?.extract()?;
        let is_function = code.getattr(intern!(py, "co_flags"))?.extract::<i32>()? & ffi::CO_OPTIMIZED != 0;
        let is_body = is_in_function || (is_function && (!name.starts_with('<') || name == "<lambda>"));
        line_ranges(code, |_, _, line| {
            let is_new = line > 0 && self.statements[start..].last() != Some(&line);
            self.statements.extend(is_new.then_some(line));
        })?;
        let own = &self.statements[start..];
        let mut last_line = own.iter().copied().max().unwrap_or(0);
        // The line of its `def` belongs to the code around it, unless it has no other.
        self.bodies.extend(own.iter().filter(|&&line| is_body && (line != first_line || line == last_line)));
        for inner in inner_code(code) {
            last_line = last_line.max(self.walk(&inner, is_body)?);
        }
        self.procedures.push(Procedure { name, first_line, last_line });
        Ok(last_line)
    }
}

/// That of the functions and classes which it makes.
pub fn inner_code<'py>(code: &Bound<'py, PyAny>) -> Vec<Bound<'py, PyAny>> {
    let constants = code.getattr(intern!(code.py(), "co_consts")).ok();
    constants
        .iter()
        .flat_map(|it| Obj::from(it).array())
        .flatten()
        .filter(|it| it.is_code())
        .map(|it| it.own())
        .collect()
}

/// Each range of instructions, in bytes, with its line.
pub fn line_ranges(code: &Bound<PyAny>, mut each: impl FnMut(usize, usize, u32)) -> PyResult<()> {
    for range in code.call_method0(intern!(code.py(), "co_lines"))?.try_iter()? {
        let range = range?;
        let number = |index: usize| Obj::from(&range).array().get(index).and_then(|it| (*it)?.int()).unwrap_or(0);
        each(number(0) as usize, number(1) as usize, number(2) as u32);
    }
    Ok(())
}
