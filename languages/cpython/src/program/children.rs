//! Having the Python processes that a program starts become sessions too, by amending each call that runs a command.

use std::{
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::PathBuf,
};

use pyo3::{
    prelude::*,
    types::{PyBytes, PyDict, PyList, PyTuple},
};

use super::{
    command::{Command, OPTIONS_VARIABLE, PATH_VARIABLE, Variables},
    debugger::Debugger,
};
use crate::{
    interpreter::{Builtins, Call, intercept},
    showing::entries_of,
};

type Any<'py> = Bound<'py, PyAny>;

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
    let command = |line| {
        let arguments = vec!["sh".into(), "-c".into(), line];
        Command { file: "sh".into(), arguments, variables: own_variables(), folder: "".into() }
    };
    let Some(Command { arguments, variables, .. }) = line.map(command).and_then(|it| it.followed(py)) else {
        return call.pass();
    };
    let mut line = Vec::new();
    for (name, value) in variables.iter().filter(|(name, _)| name == OPTIONS_VARIABLE || name == PATH_VARIABLE) {
        let quoted = Vec::from_iter(value.as_bytes().split(|it| *it == b'\'')).join(&br"'\''"[..]);
        line.extend([b"export ", name.as_bytes(), b"='", &quoted, b"'; "].concat());
    }
    line.extend(arguments[2].as_bytes());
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
