//! The files that code objects come from, and their statements and procedures.

use std::{
    cell::{Cell, OnceCell, RefCell},
    fs,
    path::{self, Path, PathBuf},
    rc::Rc,
};

use foldhash::HashMap;
use pyo3::{
    prelude::*,
    types::{PyBytes, PyString},
};
use stillframe_core::{Procedure, Source, SourceId};

use crate::interpreter::{Builtins, Obj, Owned};

/// Python leaves the import machinery out of its tracebacks too.
const MACHINERY: [&str; 4] = ["importlib._bootstrap", "importlib._bootstrap_external", "zipimport", "runpy"];

/// A file of the program's. It is read when a breakpoint, a stack or a recording first needs it, and only then.
pub struct File {
    pub path: PathBuf,
    /// Its frames are left out of stacks.
    pub is_hidden: bool,
    /// Code that was compiled from a string has no text to show.
    pub can_stop: bool,
    pub is_library: bool,
    pub recording: Cell<Recording>,
    pub source: Cell<Option<SourceId>>,
    /// Its top level as it was imported, which saves compiling it again.
    pub top_level: RefCell<Option<Owned>>,
    /// So does the name of a module that is built into the interpreter.
    frozen: OnceCell<String>,
}

/// When a file's lines are recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    Never,
    /// Not while a library is being imported.
    WhenCalled,
    Always,
}

pub struct Files {
    by_name: RefCell<HashMap<String, Rc<File>>>,
    by_path: RefCell<HashMap<PathBuf, Rc<File>>>,
    standard_library: Option<PathBuf>,
    /// Each ends in a dot. With none named, a recording takes them all.
    libraries: Option<Vec<String>>,
}

impl Files {
    pub fn new(py: Python, libraries: Option<&[String]>) -> Self {
        let landmark =
            Builtins::of_module(py, "encodings", intern!(py, "__file__")).and_then(|it| it.extract::<PathBuf>().ok());
        let standard_library = landmark.and_then(|it| Some(real(it.parent()?.parent()?)));
        let libraries = libraries.map(|names| names.iter().map(|name| format!("{name}.")).collect());
        Self { by_name: RefCell::default(), by_path: RefCell::default(), standard_library, libraries }
    }

    /// The file of some code that runs with these globals.
    pub fn of(&self, name: &Bound<PyAny>, globals: Option<Obj>) -> Rc<File> {
        let (py, text) = (name.py(), Obj::from(name).string().unwrap_or_default());
        if let Some(file) = self.by_name.borrow().get(&text) {
            return file.clone();
        }
        let global = |name: &Bound<PyString>| globals.and_then(|it| it.entry(name.into())).filter(|it| it.is_str());
        let frozen = text.strip_prefix("<frozen ").and_then(|it| it.strip_suffix('>'));
        let module = frozen.map(Into::into).or_else(|| global(intern!(py, "__name__"))?.string()).unwrap_or_default();
        let path = frozen.and_then(|_| global(intern!(py, "__file__"))).map_or_else(|| name.clone(), Obj::own);
        let file = self.at(
            &path.extract::<PathBuf>().unwrap_or_else(|_| text.clone().into()),
            MACHINERY.contains(&module.as_str()),
        );
        frozen.into_iter().for_each(|name| _ = file.frozen.set(name.into()));
        // A module that runs as the main one still has its name in its spec.
        let spec =
            globals.and_then(|it| it.entry(intern!(py, "__spec__").into())?.stored_as(intern!(py, "name"))?.string());
        let is_named = |names: &[String]| {
            [Some(&module), spec.as_ref()]
                .into_iter()
                .flatten()
                .any(|it| names.iter().any(|name| format!("{it}.").starts_with(name)))
        };
        file.recording.set(match &self.libraries {
            _ if !file.can_stop => Recording::Never,
            _ if !file.is_library => Recording::Always,
            Some(names) if is_named(names) => Recording::Always,
            Some(_) => Recording::Never,
            None => Recording::WhenCalled,
        });
        self.by_name.borrow_mut().insert(text, file.clone());
        file
    }

    pub fn known(&self, name: &str) -> Option<Rc<File>> {
        self.by_name.borrow().get(name).cloned()
    }

    pub fn at(&self, path: &Path, is_machinery: bool) -> Rc<File> {
        let is_text = path.as_os_str().as_encoded_bytes().starts_with(b"<");
        let path = if is_text { path.into() } else { real(path) };
        let new = |path: &PathBuf| File {
            path: path.clone(),
            is_hidden: is_machinery,
            can_stop: !is_machinery && !is_text,
            is_library: self.is_library(path),
            recording: Cell::new(Recording::Never),
            source: Cell::new(None),
            top_level: RefCell::new(None),
            frozen: OnceCell::new(),
        };
        self.by_path.borrow_mut().entry(path).or_insert_with_key(|path| new(path).into()).clone()
    }

    fn is_library(&self, path: &Path) -> bool {
        self.standard_library.as_ref().is_some_and(|it| path.starts_with(it))
            || path.iter().any(|it| it == "site-packages" || it == "dist-packages")
    }
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).or_else(|_| path::absolute(path)).unwrap_or_else(|_| path.into())
}

impl File {
    /// Its text, which is empty if it cannot be read.
    pub fn text(&self, py: Python) -> String {
        let bytes = Some(&self.path).filter(|it| it.is_file()).and_then(|it| fs::read(it).ok()).unwrap_or_default();
        let decoded = declared_encoding(&bytes)
            .and_then(|it| PyBytes::new(py, &bytes).call_method1("decode", (it,)).ok()?.extract().ok());
        let text = decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
    }

    /// It has no statements if it does not compile.
    pub fn analyse(&self, py: Python) -> Source {
        let (text, path) = (self.text(py), self.path.to_string_lossy().into_owned());
        // The import has given its warnings, or will.
        let compile = || {
            Builtins::without_warnings(py, || {
                Builtins::compile(&PyString::new(py, &text), &PyString::new(py, &path), "exec", false).ok()
            })
        };
        let (mut statements, mut procedures) = (Vec::new(), Vec::new());
        let frozen = || Builtins::frozen_code(py, self.frozen.get().filter(|_| !text.is_empty())?);
        if let Some(code) = self.top_level.take().map(|it| it.get(py).own()).or_else(frozen).or_else(compile) {
            _ = walk(&code, &mut statements, &mut procedures);
            procedures.pop();
            statements.sort_unstable();
            statements.dedup();
        }
        let is_package = self.path.file_name().is_some_and(|it| it == "__init__.py" || it == "__main__.py");
        let name =
            self.path.parent().and_then(Path::file_name).filter(|_| is_package).map(|it| it.to_string_lossy().into());
        Source {
            path,
            name,
            text,
            statements: statements.into_iter().map(Into::into).collect(),
            procedures,
            is_library: self.is_library,
        }
    }
}

/// As `# coding: latin-1` in one of its first two lines gives it.
fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let comments = bytes
        .split(|&it| it == b'\n')
        .take(2)
        .map(String::from_utf8_lossy)
        .filter(|it| it.trim_start().starts_with('#'));
    let name_in = |line: &str| {
        let (_, rest) = line.split_once("coding:").or_else(|| line.split_once("coding="))?;
        rest.trim_start().split(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it)).next().map(String::from)
    };
    comments.into_iter().find_map(|line| name_in(&line))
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

/// Adds a code object after those in it, and returns its last line.
fn walk(code: &Bound<PyAny>, statements: &mut Vec<u32>, procedures: &mut Vec<Procedure>) -> PyResult<u32> {
    let (py, mut last_line) = (code.py(), 0);
    let name: String = code.getattr(intern!(py, "co_name"))?.extract()?;
    // From 3.14, annotations are the body of a function that no one wrote.
    if name == "__annotate__" {
        return Ok(0);
    }
    line_ranges(code, |_, _, line| {
        statements.extend((line > 0 && statements.last() != Some(&line)).then_some(line));
        last_line = last_line.max(line);
    })?;
    let constants = code.getattr(intern!(py, "co_consts"))?;
    for inner in Obj::from(&constants).array().iter().flatten().filter(|it| it.is_code()) {
        last_line = last_line.max(walk(&inner.own(), statements, procedures)?);
    }
    procedures.push(Procedure { name, first_line: code.getattr(intern!(py, "co_firstlineno"))?.extract()?, last_line });
    Ok(last_line)
}
