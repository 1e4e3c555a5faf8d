//! Having the Python processes that a program starts become sessions too.
//!
//! A command that may run Python gets two variables, with which Python starts the debugger as its `sitecustomize`. That
//! takes both away again. A Python that is told to read neither is given that file as its script.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    io::Read,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::PermissionsExt,
    },
    path::{Path, PathBuf},
};

use pyo3::{
    prelude::*,
    types::{PyBytes, PyDict, PyList, PyTuple},
};

use super::{debugger::Debugger, invocation::Invocation};
use crate::{
    interpreter::{Builtins, Call, intercept},
    showing::entries_of,
};

type Any<'py> = Bound<'py, PyAny>;
type Variables = Vec<(OsString, OsString)>;

const OPTIONS_VARIABLE: &str = "STILLFRAME_CHILD";
const PATH_VARIABLE: &str = "PYTHONPATH";
/// Of a longer command, the rest is taken for data.
const MOST_WORDS: usize = 64;

/// A program that is about to be run.
struct Command {
    /// Its file, or a name to look for.
    file: OsString,
    arguments: Vec<OsString>,
    variables: Variables,
    folder: PathBuf,
}

pub fn intercept_commands(py: Python) -> PyResult<()> {
    let posix = Builtins::borrow_module(py, "posix")?;
    intercept(&Builtins::borrow_module(py, "_posixsubprocess")?.getattr("fork_exec")?, fork_exec)?;
    intercept(&posix.getattr("posix_spawn")?, spawn)?;
    intercept(&posix.getattr("posix_spawnp")?, spawn)?;
    intercept(&posix.getattr("execv")?, execv)?;
    intercept(&posix.getattr("execve")?, execve)?;
    intercept(&posix.getattr("system")?, system)
}

/// What `subprocess` and `multiprocessing` call.
fn fork_exec<'py>(call: &Call<'py>) -> PyResult<Any<'py>> {
    let (py, mut given) = (call.py(), Vec::from_iter(&call.arguments));
    let read = |[arguments, files, _, _, folder, variables]: &[Any; 6]| {
        let assignments = if variables.is_none() { None } else { Some(words(variables)?) };
        let variables = assignments.map_or_else(own_variables, |all| all.iter().filter_map(split_assignment).collect());
        let folder = word(folder).unwrap_or_default().into();
        Some(Command { file: words(files)?.into_iter().next()?, arguments: words(arguments)?, variables, folder })
    };
    if let Some(Command { arguments, variables, .. }) =
        given.first_chunk().and_then(read).and_then(|it| it.followed(py))
    {
        let assignments = variables.into_iter().map(|(name, value)| [name, value].join("=".as_ref()));
        (given[0], given[5]) = (list(py, arguments)?, list(py, assignments)?);
    }
    // With a `preexec_fn` it forks as `os.fork` does, and that child is gone at once.
    Debugger::aside_from_forks(py, || call.pass_with(&PyTuple::new(py, given)?))
}

fn spawn<'py>(call: &Call<'py>) -> PyResult<Any<'py>> {
    call.pass_with(&with_variables(&call.arguments)?.unwrap_or_else(|| call.arguments.clone()))
}

fn execve<'py>(call: &Call<'py>) -> PyResult<Any<'py>> {
    let arguments = with_variables(&call.arguments)?.unwrap_or_else(|| call.arguments.clone());
    Debugger::send_all(call.py());
    call.pass_with(&arguments)
}

fn execv<'py>(call: &Call<'py>) -> PyResult<Any<'py>> {
    let (py, given) = (call.py(), Vec::from_iter(&call.arguments));
    if let [file, arguments] = &given[..]
        && with_variables(&(file, arguments, py.None()).into_pyobject(py)?)?.is_some()
    {
        let variables = mapping(py, own_variables())?;
        return Builtins::borrow_module(py, "posix")?.call_method1("execve", (file, arguments, variables));
    }
    Debugger::send_all(py);
    call.pass()
}

fn system<'py>(call: &Call<'py>) -> PyResult<Any<'py>> {
    let (py, line) = (call.py(), call.arguments.get_item(0).ok().as_ref().and_then(word));
    let command =
        |line| Command { file: "sh".into(), arguments: vec![line], variables: own_variables(), folder: "".into() };
    let Some(Command { arguments, variables, .. }) = line.map(command).and_then(|it| it.followed(py)) else {
        return call.pass();
    };
    let mut line = Vec::new();
    for (name, value) in variables.iter().filter(|(name, _)| name == OPTIONS_VARIABLE || name == PATH_VARIABLE) {
        let quoted = Vec::from_iter(value.as_bytes().split(|it| *it == b'\'')).join(&br"'\''"[..]);
        line.extend([b"export ", name.as_bytes(), b"='", &quoted, b"'; "].concat());
    }
    line.extend(arguments[0].as_bytes());
    call.pass_with(&PyTuple::new(py, [PyBytes::new(py, &line)])?)
}

/// A file, its arguments and a mapping of its variables, as they are to be if the command is followed.
fn with_variables<'py>(given: &Bound<'py, PyTuple>) -> PyResult<Option<Bound<'py, PyTuple>>> {
    let py = given.py();
    let read = |(file, arguments, variables): (Any, Any, Any)| {
        let pairs = || -> Option<Variables> {
            entries_of(&variables).ok()?.iter().map(|(it, value)| word(it).zip(word(value))).collect()
        };
        let variables = if variables.is_none() { own_variables() } else { pairs()? };
        // A file that is given by its descriptor has no name.
        Some(Command {
            file: word(&file).unwrap_or_default(),
            arguments: words(&arguments)?,
            variables,
            folder: "".into(),
        })
    };
    let Some(command) = given.extract().ok().and_then(read).and_then(|it| it.followed(py)) else { return Ok(None) };
    (given.get_item(0)?, list(py, command.arguments)?, mapping(py, command.variables)?).into_pyobject(py).map(Some)
}

impl Command {
    /// `None` if it is to run as it is.
    fn followed(mut self, py: Python) -> Option<Self> {
        let debugger = Debugger::current(py)?;
        let (options, boot) = (debugger.heritage(py)?.arguments(), Builtins::get(py).package.join("_boot"));
        let own = Builtins::of_sys(py, "executable").as_ref().and_then(word).unwrap_or_default();
        let name = Path::new(&self.file).file_name().unwrap_or_default().display().to_string();
        let is_own = !own.is_empty() && own == self.file;
        let Some(interpreter) = is_own.then(|| own.clone().into()).or_else(|| self.python()) else {
            debugger
                .remark(py, format!("The child `{name}` is not Python. Any Python that it starts is not followed."));
            return None;
        };
        if interpreter.canonicalize().is_ok_and(|it| Path::new(&own).canonicalize().is_ok_and(|own| it != own)) {
            let condition = "if it is of the same version, or has the package stillframe";
            debugger
                .remark(py, format!("{} is another Python. It is followed only {condition}.", interpreter.display()));
        }
        if is_own || is_python(&self.file) {
            let python = Invocation::parse(&self.arguments);
            let is_debugged = python.runs("-m", "stillframe") && python.program[1] == "stillframe";
            // That one only waits for its parent's end.
            if is_debugged || python.runs("-c", "from multiprocessing.resource_tracker import") {
                return None;
            }
            if python.letters.iter().any(|it| b"EIS".contains(it)) {
                if python.program.first().is_none_or(|first| first == "-") || python.letters.contains(&b'i') {
                    let which = "A child Python that has -E, -I or -S and reads its standard input";
                    debugger.remark(py, format!("{which} is not followed."));
                    return None;
                }
                let script = [boot.join("sitecustomize.py").into(), options.join("\x1f").into()];
                self.arguments = [&python.start[..], &script, &python.program].concat();
                return Some(self);
            }
        }
        let theirs = self.variable(PATH_VARIABLE).map(OsStr::to_owned);
        let path = Vec::from_iter([boot.into_os_string()].into_iter().chain(theirs)).join(":".as_ref());
        self.variables.retain(|(name, _)| name != OPTIONS_VARIABLE && name != PATH_VARIABLE);
        self.variables.extend([(PATH_VARIABLE.into(), path), (OPTIONS_VARIABLE.into(), options.join("\x1f").into())]);
        Some(self)
    }

    /// The Python that a word of it names, or that a script which it names does, as in `sh -c 'cd app && pytest'`.
    fn python(&self) -> Option<PathBuf> {
        let whole = [&self.file].into_iter().chain(&self.arguments).map(|it| it.as_bytes());
        let words = whole.flat_map(|it| [it].into_iter().chain(split_words(it).filter(|word| word.len() < it.len())));
        words.filter(|it| !it.is_empty()).take(MOST_WORDS).map(OsStr::from_bytes).find_map(|word| {
            let file = self.find(word);
            if is_python(word) { Some(file) } else { python_of_script(&file).map(|it| self.find(&it)) }
        })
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
    file.metadata().ok().filter(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)?;
    let mut start = Vec::new();
    File::open(file).and_then(|it| it.take(4096).read_to_end(&mut start)).ok()?;
    let word = split_words(start.strip_prefix(b"#!")?).find(|word| word.windows(6).any(|it| it == b"python"))?;
    Some(OsStr::from_bytes(word).into())
}

fn split_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| byte.is_ascii_whitespace() || b";&|()'\"`".contains(byte))
}

fn own_variables() -> Variables {
    env::vars_os().collect()
}

fn split_assignment(text: &OsString) -> Option<(OsString, OsString)> {
    let mut parts = text.as_bytes().splitn(2, |it| *it == b'=').map(|it| OsStr::from_bytes(it).to_owned());
    parts.next().zip(parts.next())
}

/// A text, bytes or a path.
fn word(value: &Any) -> Option<OsString> {
    let of_bytes = || Some(OsString::from_vec(value.cast::<PyBytes>().ok()?.as_bytes().into()));
    of_bytes().or_else(|| value.extract::<PathBuf>().ok().map(Into::into))
}

fn words(values: &Any) -> Option<Vec<OsString>> {
    (values.is_instance_of::<PyList>() || values.is_instance_of::<PyTuple>()).then_some(())?;
    values.try_iter().ok()?.map(|it| word(&it.ok()?)).collect()
}

fn list(py: Python<'_>, words: impl IntoIterator<Item = OsString>) -> PyResult<Any<'_>> {
    PyList::new(py, Vec::from_iter(words.into_iter().map(|it| PyBytes::new(py, it.as_bytes())))).map(Bound::into_any)
}

fn mapping(py: Python<'_>, variables: Variables) -> PyResult<Bound<'_, PyDict>> {
    let mapping = PyDict::new(py);
    variables.iter().try_for_each(|(name, value)| mapping.set_item(name.as_bytes(), value.as_bytes())).map(|()| mapping)
}
