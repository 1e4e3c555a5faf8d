//! Giving the debugger to a Python command that was written without it.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

const INTERPRETER: &str = if cfg!(windows) { "python" } else { "python3" };
const DEBUGGER: [&str; 2] = ["-m", "stillframe"];

/// Takes `app.py`, `python3 app.py`, `python3 -m app` or an installed script. Any other command stays as it is.
/// `path` is the PATH that the launch sets, if any.
pub fn with_debugger(command: Vec<String>, folder: &Path, path: Option<OsString>) -> Vec<String> {
    let Some((program, arguments)) = command.split_first() else { return command };
    if uses_plugin(&command) {
        return command;
    }
    let script = if is_python(program) { Some(vec![program.clone()]) } else { as_script(program, folder, path) };
    let Some(mut words) = script else { return command };
    words.extend_from_slice(arguments);

    let start = end_of_options(&mut words);
    if words.len() > start && !words[start..].starts_with(&DEBUGGER.map(String::from)) {
        words.splice(start..start, DEBUGGER.map(String::from));
    }
    words
}

/// Has pytest keep each test that fails as a session. Any other command stays as it is.
pub fn recording_each_test(mut command: Vec<String>) -> Vec<String> {
    if let Some(start) = start_of_pytest(&command).filter(|_| !uses_plugin(&command)) {
        // By its module, as a package that is only on Python's path has no entry point.
        let plugin = ["-p", "no:stillframe", "-p", "stillframe.pytest_plugin", "--stillframe"];
        command.splice(start..start, plugin.map(String::from));
    }
    command
}

/// Where pytest's own arguments begin, if the command runs it.
pub fn start_of_pytest(command: &[String]) -> Option<usize> {
    if Path::new(command.first()?).file_stem().is_some_and(|name| name == "pytest") {
        return Some(1);
    }
    let mut words = command.to_vec();
    // A tool such as `uv run` may come first.
    let python = words.iter().position(|it| is_python(it))?;
    words.drain(..python);
    let start = end_of_options(&mut words);
    let arguments = words.get(start..)?.strip_prefix(&["-m", "pytest"].map(String::from))?;
    Some(command.len() - arguments.len())
}

/// pytest's plugin starts the debugger itself.
fn uses_plugin(command: &[String]) -> bool {
    command.iter().any(|argument| argument.starts_with("--stillframe"))
}

fn is_python(program: &str) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    let version = name.trim_end_matches(".exe").strip_prefix("python");
    version.is_some_and(|version| version.chars().all(|it| it.is_ascii_digit() || it == '.'))
}

/// Where the program begins in a command of Python's. It spells `-um app` and `-mapp` with `-m` as a word of its own.
fn end_of_options(words: &mut Vec<String>) -> usize {
    let mut index = 1;
    while let Some(word) = words.get(index).filter(|it| it.starts_with('-') && it.len() > 1).cloned() {
        // The first letter that takes a value ends a cluster.
        let valued = word.find(['m', 'c', 'W', 'X']).filter(|_| !word.starts_with("--"));
        match valued.map(|at| (&word[..at], &word[at..=at], &word[at + 1..])) {
            Some((flags, letter @ ("m" | "c"), value)) => {
                let flags = Some(flags.to_owned()).filter(|it| it != "-");
                let (start, value) = (index + flags.iter().len(), Some(value.to_owned()).filter(|it| !it.is_empty()));
                words.splice(index..=index, [flags, Some(format!("-{letter}")), value].into_iter().flatten());
                return start;
            }
            Some((.., "")) => index += 2,
            _ => index += 1 + usize::from(word == "--check-hash-based-pycs"),
        }
    }
    index
}

/// The interpreter of a Python script, and then the script.
fn as_script(program: &str, folder: &Path, path: Option<OsString>) -> Option<Vec<String>> {
    let is_source = program.ends_with(".py");
    let places = path.or_else(|| env::var_os("PATH")).unwrap_or_default();
    let on_path = || env::split_paths(&places).map(|it| it.join(program)).find(|it| folder.join(it).is_file());
    let path = match Path::new(program).components().count() {
        1 if !is_source => on_path()?,
        _ => PathBuf::from(program),
    };
    let mut words = interpreter_of(&folder.join(&path)).or(is_source.then(|| vec![INTERPRETER.into()]))?;
    words.push(path.to_str()?.into());
    Some(words)
}

/// From its first line, if that names Python.
fn interpreter_of(script: &Path) -> Option<Vec<String>> {
    let line = BufReader::new(File::open(script).ok()?.take(512)).lines().next()?.ok()?;
    let words = line.strip_prefix("#!")?.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    Some(Vec::from_iter(words.map(String::from))).filter(|words| words.first().is_some_and(|it| is_python(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn debugged(command: &str) -> String {
        with_debugger(words(command), Path::new("/nowhere"), None).join(" ")
    }

    fn words(command: &str) -> Vec<String> {
        command.split(' ').map(Into::into).collect()
    }

    #[test]
    fn a_cluster_of_options_is_split_before_the_program() {
        assert_eq!(debugged("python -um app"), "python -u -m stillframe -m app");
        assert_eq!(
            debugged("python -Wignore::Warning -uX dev -mapp"),
            "python -Wignore::Warning -uX dev -m stillframe -m app"
        );
        assert_eq!(debugged("python -umstillframe app.py"), "python -u -m stillframe app.py");
    }

    #[test]
    fn only_the_interpreter_runs_pytest() {
        let commands = ["pytest -q", "python -um pytest -q", "uv run python -mpytest", "python app.py -m pytest"];
        assert_eq!(commands.map(|it| start_of_pytest(&words(it))), [Some(1), Some(3), Some(4), None]);
    }

    #[test]
    fn the_debugger_comes_after_the_options_of_python() {
        assert_eq!(debugged("app.py -v"), format!("{INTERPRETER} -m stillframe app.py -v"));
        assert_eq!(debugged("bin/python3.12 -u -X dev app.py"), "bin/python3.12 -u -X dev -m stillframe app.py");
        assert_eq!(debugged("python -m app -m stillframe"), "python -m stillframe -m app -m stillframe");
        assert_eq!(debugged("python -c pass"), "python -m stillframe -c pass");
    }

    #[test]
    fn other_commands_stay_as_they_are() {
        for command in ["python -u -m stillframe app.py", "python -m pytest --stillframe", "python -X", "./rhai a.py"] {
            assert_eq!(debugged(command), command);
        }
    }
}
