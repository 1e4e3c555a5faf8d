//! Reading and writing tracebacks, without the modules that do so.

use std::{fmt::Write, iter, path::PathBuf};

use pyo3::{
    exceptions::{PyBaseException, PySyntaxError},
    prelude::*,
    types::{PyDict, PyFrame, PyString, PyTraceback},
};

use super::code::Codes;
use crate::{
    interpreter::{Builtins, Frame, Obj},
    showing::{message_of, peek, qualified_name},
};

const MOST_CAUSES: usize = 20;
/// Python too says how often a line repeats, beyond this.
const MOST_REPEATS: usize = 3;

pub type Place<'py> = (Bound<'py, PyFrame>, u32);

/// From the outermost frame in.
pub fn walk<'py>(trace: Option<Bound<'py, PyAny>>) -> impl Iterator<Item = Place<'py>> {
    let entry = |it: Bound<'py, PyAny>| it.cast_into::<PyTraceback>().ok();
    let entries =
        iter::successors(trace.and_then(entry), move |it| entry(it.getattr(intern!(it.py(), "tb_next")).ok()?));
    entries.filter_map(|it| {
        let line = it.getattr(intern!(it.py(), "tb_lineno")).ok()?.extract().unwrap_or(0);
        Some((it.getattr(intern!(it.py(), "tb_frame")).ok()?.cast_into().ok()?, line))
    })
}

/// What `BaseException` has under a name, whatever a subclass says.
fn field<'py>(error: &Bound<'py, PyAny>, name: &Bound<'py, PyString>) -> Option<Bound<'py, PyAny>> {
    let getter = Obj::from(&error.py().get_type::<PyBaseException>()).stored_as(name)?.own();
    getter.call_method1(intern!(error.py(), "__get__"), (error,)).ok().filter(|it| !it.is_none())
}

pub fn places<'py>(error: &Bound<'py, PyAny>) -> Vec<Place<'py>> {
    walk(field(error, intern!(error.py(), "__traceback__"))).collect()
}

/// Before 3.12, an exception gets its traceback only when it is caught.
pub fn attach(error: &Bound<PyAny>, trace: Option<&Bound<PyAny>>) {
    let py = error.py();
    _ = py.get_type::<PyBaseException>().call_method1(intern!(py, "with_traceback"), (error, trace));
}

/// A file that does not compile never had a frame, so one is made up to show its error in.
pub fn place_of_syntax_error<'py>(error: &Bound<'py, PyAny>) -> Option<Place<'py>> {
    let py = error.py();
    let path = peek(error.cast::<PySyntaxError>().ok()?, intern!(py, "filename")).ok()?;
    path.extract::<PathBuf>().ok().filter(|it| it.is_file())?;
    let main = Builtins::module(py, "__main__").and_then(|it| Obj::from(&it).own_dict().map(Obj::own));
    let is_main = |globals: &Bound<PyAny>| globals.get_item("__file__").and_then(|it| it.eq(&path)).unwrap_or(false);
    let globals = main.filter(is_main).unwrap_or_else(|| PyDict::new(py).into_any());
    let line = peek(error, intern!(py, "lineno")).ok().and_then(|it| it.extract().ok()).unwrap_or(1_u32);
    Some((made_up_frame(&globals, &path).ok()?, line.max(1)))
}

/// A frame at the top level of a file.
pub fn made_up_frame<'py>(globals: &Bound<'py, PyAny>, path: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyFrame>> {
    // It fails, and its traceback has its frame.
    let code = Builtins::compile(&PyString::new(path.py(), "1 // 0"), path, "eval", false)?;
    let error = Builtins::run(&code, globals, globals).err();
    let place = error.and_then(|it| walk(it.traceback(path.py()).map(Bound::into_any)).next());
    place.map(|(frame, _)| frame).ok_or_else(|| crate::showing::Unable::new_err("there is no frame to evaluate in."))
}

/// As Python prints it.
pub fn format(codes: &Codes, error: &Bound<PyAny>) -> String {
    let (py, mut text, mut seen) = (error.py(), String::new(), Vec::new());
    let mut next = Some((error.clone(), ""));
    while let Some((error, link)) =
        next.filter(|(it, _)| seen.len() < MOST_CAUSES && !seen.contains(&Obj::from(it).address()))
    {
        seen.push(Obj::from(&error).address());
        text = format_one(codes, &error) + link + &text;
        let is_suppressed =
            field(&error, intern!(py, "__suppress_context__")).is_some_and(|it| Obj::from(&it).truth() == Some(true));
        let cause = field(&error, intern!(py, "__cause__"))
            .map(|it| (it, "\nThe above exception was the direct cause of the following exception:\n\n"));
        let context = field(&error, intern!(py, "__context__"))
            .map(|it| (it, "\nDuring handling of the above exception, another exception occurred:\n\n"));
        next = cause.or(context.filter(|_| !is_suppressed));
    }
    text
}

fn format_one(codes: &Codes, error: &Bound<PyAny>) -> String {
    let (py, kind) = (error.py(), Obj::from(error).kind());
    let places = Vec::from_iter(places(error).iter().map(|(frame, line)| (codes.of(Frame::from(frame)), *line)));
    let mut text = String::from(if places.is_empty() { "" } else { "Traceback (most recent call last):\n" });
    for run in places.chunk_by(|one, other| std::rc::Rc::ptr_eq(&one.0, &other.0) && one.1 == other.1) {
        for (code, line) in run.iter().take(MOST_REPEATS).filter(|(code, _)| !code.file.is_hidden) {
            _ = writeln!(text, "  File \"{}\", line {line}, in {}", code.file.path.display(), code.name);
            code.file.read_loaded(py);
            (code.edition.text())
                .lines()
                .nth((*line as usize).wrapping_sub(1))
                .into_iter()
                .for_each(|it| _ = writeln!(text, "    {}", it.trim()));
        }
        if run.len() > MOST_REPEATS {
            _ = writeln!(text, "  [Previous line repeated {} more times]", run.len() - MOST_REPEATS);
        }
    }
    let module = kind
        .stored_as(intern!(py, "__module__"))
        .and_then(Obj::string)
        .filter(|it| it != "__main__" && it != "builtins");
    let (name, message) = (module.map(|it| it + ".").unwrap_or_default() + &qualified_name(kind), message_of(error));
    text + &name + if message.is_empty() { "" } else { ": " } + &message + "\n"
}
