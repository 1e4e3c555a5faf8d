//! The files that code objects come from.

use std::{
    cell::{Cell, OnceCell, RefCell},
    fs,
    path::{self, Path, PathBuf},
    rc::Rc,
    time::SystemTime,
};

use foldhash::HashMap;
use pyo3::{
    prelude::*,
    types::{PyBytes, PyString},
};
use stillframe_core::{Source, SourceId};

use super::{
    analysis::Analysis,
    editions::{Edition, Editions},
    loaded::{is_newer_than_process, is_what_runs},
};
use crate::interpreter::{Builtins, Obj, Owned};

/// Python leaves the import machinery out of its tracebacks too.
const MACHINERY: [&str; 4] = ["importlib._bootstrap", "importlib._bootstrap_external", "zipimport", "runpy"];
/// The debugger's own files that run on the program's stacks.
const OWN_FILES: [&str; 3] = ["_boot/sitecustomize.py", "stretches.py", "pytest_plugin.py"];
const TEST_RUNNERS: [&str; 2] = ["_pytest.", "pluggy."];

/// A file of the program's. A library's is read only when a breakpoint, a stack or a recording needs it.
pub struct File {
    pub path: PathBuf,
    /// Its frames are left out of stacks.
    pub is_hidden: bool,
    /// Code that was compiled from a string has no text to show.
    pub can_stop: bool,
    pub is_library: bool,
    pub recording: Cell<Recording>,
    /// The session's module for its newest edition.
    pub source: Cell<Option<SourceId>>,
    pub editions: Editions,
    /// Its top level has begun. A library's is taken to have.
    pub has_run: Cell<bool>,
    /// Its time and length when it was last read.
    stamp: Cell<Option<(SystemTime, u64)>>,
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
    libraries: RefCell<Option<Vec<String>>>,
    pub is_testing: Cell<bool>,
    /// The debugger's own.
    package: PathBuf,
}

impl Files {
    pub fn new(py: Python) -> Self {
        let landmark =
            Builtins::of_module(py, "encodings", intern!(py, "__file__")).and_then(|it| it.extract::<PathBuf>().ok());
        let standard_library = landmark.and_then(|it| Some(real(it.parent()?.parent()?)));
        let (by_name, by_path, libraries, is_testing) = Default::default();
        Self { by_name, by_path, standard_library, libraries, is_testing, package: real(&Builtins::get(py).package) }
    }

    /// Says what is to be recorded of the code that is met from now on.
    pub fn choose(&self, libraries: Option<&[String]>, is_testing: bool) {
        self.libraries.replace(libraries.map(|names| names.iter().map(|name| format!("{name}.")).collect()));
        self.is_testing.set(is_testing);
        self.by_name.borrow_mut().clear();
    }

    pub fn all(&self) -> Vec<Rc<File>> {
        self.by_path.borrow().values().cloned().collect()
    }

    /// Reads the program's own modules that were imported before the debugger came.
    pub fn note_loaded(&self, py: Python) {
        let Some(modules) = Builtins::of_sys(py, "modules") else { return };
        let path_of = |(.., module): (usize, Obj, Obj)| module.stored_as(intern!(py, "__file__"))?.string();
        let paths = Vec::from_iter(Obj::from(&modules).entries(0).filter_map(path_of));
        for path in paths.iter().map(Path::new).filter(|it| it.extension().is_some_and(|it| it == "py")) {
            if let Some(file) = (!self.is_library(path)).then(|| self.at(path, false)) {
                file.has_run.set(true);
                file.read_loaded(py);
            }
        }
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
        file.recording.set(match &*self.libraries.borrow() {
            _ if !file.can_stop => Recording::Never,
            _ if !file.is_library => Recording::Always,
            _ if self.is_testing.get() && is_named(&TEST_RUNNERS.map(Into::into)) => Recording::Never,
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
        let new = |path: &PathBuf| {
            let (is_hidden, is_library) = (is_machinery || self.is_machinery(path), self.is_library(path));
            let (source, editions, stamp, top_level, frozen) = Default::default();
            File {
                path: path.clone(),
                is_hidden,
                can_stop: !is_hidden && !is_text,
                is_library,
                recording: Cell::new(Recording::Never),
                source,
                editions,
                has_run: is_library.into(),
                stamp,
                top_level,
                frozen,
            }
        };
        self.by_path.borrow_mut().entry(path).or_insert_with_key(|path| new(path).into()).clone()
    }

    fn is_machinery(&self, path: &Path) -> bool {
        let within = |folder: &PathBuf| path.strip_prefix(folder).ok()?.to_str();
        let module = self.standard_library.as_ref().and_then(within).and_then(|it| it.strip_suffix(".py"));
        module.is_some_and(|it| MACHINERY.contains(&it.replace('/', ".").as_str()))
            || within(&self.package).is_some_and(|it| OWN_FILES.contains(&it))
    }

    pub fn is_library(&self, path: &Path) -> bool {
        self.standard_library.as_ref().is_some_and(|it| path.starts_with(it))
            || path.iter().any(|it| it == "site-packages" || it == "dist-packages")
    }
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).or_else(|_| path::absolute(path)).unwrap_or_else(|_| path.into())
}

impl File {
    /// It is the person's own code.
    #[inline]
    pub fn is_own(&self) -> bool {
        self.can_stop && !self.is_library
    }

    pub fn has_source(&self, source: SourceId) -> bool {
        self.source.get() == Some(source) || self.editions.has_source(source)
    }

    pub fn text<'a>(&self, py: Python, edition: &'a Edition) -> &'a str {
        if edition.text.get().is_none() {
            _ = edition.text.set(self.read(py));
        }
        edition.text()
    }

    /// Reads it, if that was not done as it was imported. It may have been written over since.
    pub fn read_loaded(&self, py: Python) {
        if !self.can_stop || self.editions.first().text.get().is_some() {
            return;
        }
        let saved = Edition::of(self.read(py));
        let differs = || matches!(is_what_runs(py, &self.path, self.compile(py, &saved).ok()), Ok(false));
        if is_newer_than_process(&self.path) == Some(true) && differs() {
            self.editions.lose_first(saved);
        } else {
            _ = self.editions.first().text.set(saved.text().into());
        }
    }

    /// What it has been saved with since it was read, if that is news.
    pub fn saved_text(&self, py: Python) -> Option<String> {
        self.stamp.get().filter(|before| self.present_stamp().is_some_and(|now| now != *before))?;
        Some(self.read(py)).filter(|text| text != self.editions.newest().text())
    }

    fn present_stamp(&self) -> Option<(SystemTime, u64)> {
        let facts = fs::metadata(&self.path).ok().filter(|it| it.is_file())?;
        Some((facts.modified().ok()?, facts.len()))
    }

    /// It is empty if it cannot be read.
    fn read(&self, py: Python) -> String {
        self.stamp.set(self.present_stamp());
        let bytes = self.stamp.get().and_then(|_| fs::read(&self.path).ok()).unwrap_or_default();
        let decoded = declared_encoding(&bytes)
            .and_then(|it| PyBytes::new(py, &bytes).call_method1("decode", (it,)).ok()?.extract().ok());
        as_python_reads(&decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub fn compile<'py>(&self, py: Python<'py>, edition: &Edition) -> PyResult<Bound<'py, PyAny>> {
        let [text, path] = [self.text(py, edition), &self.path.to_string_lossy()].map(|it| PyString::new(py, it));
        // The import has given its warnings, or will.
        Builtins::without_warnings(py, || Builtins::compile(&text, &path, "exec", false))
    }

    /// One that does not compile has the statements that are left of the one that runs, if any does.
    pub fn analyse(&self, py: Python, edition: &Rc<Edition>) -> Source {
        let (text, path) = (self.text(py, edition).to_owned(), self.path.to_string_lossy().into_owned());
        let frozen = || Builtins::frozen_code(py, self.frozen.get().filter(|_| !text.is_empty())?);
        let known = || self.top_level.take().map(|it| it.get(py).own()).or_else(frozen);
        let code = Rc::ptr_eq(edition, &self.editions.first()).then(known).flatten();
        let left = || {
            let applied = Some(self.editions.applied()).filter(|it| !Rc::ptr_eq(it, edition))?;
            let before = Analysis::of(&self.compile(py, &applied).ok()?).statements;
            let statements = before.into_iter().map(|it| applied.newest_line(it)).filter(|it| *it > 0).collect();
            Some(Analysis { statements, ..Analysis::default() })
        };
        let analysis = code.or_else(|| self.compile(py, edition).ok()).map(|it| Analysis::of(&it)).or_else(left);
        let Analysis { statements, procedures, bodies } = analysis.unwrap_or_default();
        _ = edition.bodies.set(bodies);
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

pub fn as_python_reads(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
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
