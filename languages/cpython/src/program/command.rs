//! Deciding whether a command runs Python, and having that start the debugger.
//!
//! A command that may run Python gets two variables, with which Python starts the debugger as its `sitecustomize`. That
//! takes both away again. If a shell replaces the first, `stillframe-children.pth` finds that file by the second. A
//! Python that is told to read neither is given the file as its script.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    io::Read,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use pyo3::prelude::*;

use super::{debugger::Debugger, invocation::Invocation};
use crate::interpreter::Builtins;

pub type Variables = Vec<(OsString, OsString)>;

pub const OPTIONS_VARIABLE: &str = "STILLFRAME_CHILD";
pub const PATH_VARIABLE: &str = "PYTHONPATH";
/// Of a longer command, the rest is taken for data.
const MOST_WORDS: usize = 64;
const ISOLATED: &str = "A child Python that has -E, -I or -S and reads its standard input is not followed.";
const INDIRECT: &str = "A Python that it starts is not followed if that gets -E, -I, -S or a new environment, \
    or gets a new PYTHONPATH and does not have the package stillframe installed.";

/// A program that is about to be run.
pub struct Command {
    /// Its file, or a name to look for.
    pub file: OsString,
    pub arguments: Vec<OsString>,
    pub variables: Variables,
    pub folder: PathBuf,
}

impl Command {
    /// `None` if it is to run as it is.
    pub fn followed(mut self, py: Python) -> Option<Self> {
        let debugger = Debugger::current(py)?;
        let (options, boot) =
            (debugger.heritage(py)?.arguments().join("\x1f"), Builtins::get(py).package.join("_boot"));
        let own: PathBuf = Builtins::of_sys(py, "executable").and_then(|it| it.extract().ok()).unwrap_or_default();
        let is_own = !self.file.is_empty() && own == self.file;
        let interpreter = is_own.then(|| own.clone()).or_else(|| self.python());
        self.doubt(interpreter.as_deref(), &own).into_iter().for_each(|doubt| debugger.remark(py, doubt));
        interpreter?;
        let is_direct = is_own || is_python(&self.file);
        if is_direct {
            let python = Invocation::parse(&self.arguments);
            let is_debugged = python.runs("-m", "stillframe") && python.program[1] == "stillframe";
            // That one only waits for its parent's end.
            if is_debugged || python.runs("-c", "from multiprocessing.resource_tracker import") {
                return None;
            }
            if python.letters.iter().any(|it| b"EIS".contains(it)) {
                if python.program.first().is_none_or(|first| first == "-") || python.letters.contains(&b'i') {
                    debugger.remark(py, ISOLATED.into());
                    return None;
                }
                let script = [boot.join("sitecustomize.py").into(), options.into()];
                self.arguments = [&python.start[..], &script, &python.program].concat();
                return Some(self);
            }
        }
        if !is_direct && !self.is_python_script() {
            debugger.remark(py, format!("The child `{}` is not Python. {INDIRECT}", self.name()));
        }
        let theirs = self.variable(PATH_VARIABLE).map(OsStr::to_owned);
        let options = [boot.as_os_str(), options.as_ref()].join("\x1f".as_ref());
        let path = Vec::from_iter([boot.into_os_string()].into_iter().chain(theirs)).join(":".as_ref());
        self.variables.retain(|(name, _)| name != OPTIONS_VARIABLE && name != PATH_VARIABLE);
        self.variables.extend([(PATH_VARIABLE.into(), path), (OPTIONS_VARIABLE.into(), options)]);
        Some(self)
    }

    /// Why a Python that it runs may never meet the breakpoints.
    fn doubt(&self, interpreter: Option<&Path>, own: &Path) -> Option<String> {
        let Some(interpreter) = interpreter else {
            return Some(format!(
                "The child `{}` is not Python. Any Python that it starts is not followed.",
                self.name()
            ));
        };
        let (name, condition) = (interpreter.display(), "if it is of the same version, or has the package stillframe");
        (interpreter.canonicalize().ok()? != own.canonicalize().ok()?)
            .then(|| format!("{name} is another Python. It is followed only {condition}."))
    }

    /// The Python that a word of it names, or that a script which it names does, as in `sh -c 'cd app && pytest'`.
    fn python(&self) -> Option<PathBuf> {
        let whole = [&self.file].into_iter().chain(&self.arguments).map(|it| it.as_bytes());
        let words = whole.flat_map(|it| [it].into_iter().chain(split_words(it).filter(|word| word.len() < it.len())));
        words.take(MOST_WORDS).map(OsStr::from_bytes).find_map(|word| {
            let file = self.find(word);
            if is_python(word) { Some(file) } else { python_of_script(&file).map(|it| self.find(&it)) }
        })
    }

    /// Whether it is a script that goes straight to Python, with no options.
    fn is_python_script(&self) -> bool {
        let start = self.arguments.first().and_then(|name| start_of_script(&self.find(name))).unwrap_or_default();
        let first_line = start.split(|it| *it == b'\n').next().unwrap_or_default();
        matches!(Vec::from_iter(split_words(first_line))[..], [last] | [_, last] if is_python(OsStr::from_bytes(last)))
    }

    fn name(&self) -> String {
        Path::new(&self.file).file_name().unwrap_or_default().display().to_string()
    }

    fn find(&self, word: &OsStr) -> PathBuf {
        let folders = self.variable("PATH").filter(|_| !word.as_bytes().contains(&b'/')).into_iter();
        let mut files = folders.flat_map(env::split_paths).map(|folder| folder.join(word));
        files.find(|it| it.is_file()).unwrap_or_else(|| self.folder.join(word))
    }

    fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.iter().find(|it| it.0 == name).map(|it| it.1.as_os_str())
    }
}

fn is_python(file: &OsStr) -> bool {
    let version = Path::new(file).file_name().and_then(|it| it.as_bytes().strip_prefix(b"python"));
    version.is_some_and(|it| it.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.'))
}

/// The first word near its start that speaks of Python, whether as its interpreter or as a command.
fn python_of_script(file: &Path) -> Option<OsString> {
    let start = start_of_script(file)?;
    let word = split_words(&start).find(|word| word.windows(6).any(|it| it == b"python"))?;
    Some(OsStr::from_bytes(word).into())
}

/// What follows its `#!`.
fn start_of_script(file: &Path) -> Option<Vec<u8>> {
    file.metadata().ok().filter(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)?;
    let mut start = Vec::new();
    File::open(file).and_then(|it| it.take(4096).read_to_end(&mut start)).ok()?;
    start.strip_prefix(b"#!").map(Into::into)
}

fn split_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| byte.is_ascii_whitespace() || b";&|()'\"`".contains(byte)).filter(|it| !it.is_empty())
}
