//! Giving the debugger to a Python command that was written without it.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

const INTERPRETER: &str = if cfg!(windows) { "python" } else { "python3" };
const DEBUGGER: [&str; 2] = ["-m", "stillframe"];

/// Takes `app.py`, `python3 app.py`, `python3 -m app` or an installed script. Any other command stays as it is.
pub fn with_debugger(command: Vec<String>, folder: &Path) -> Vec<String> {
    let Some((program, arguments)) = command.split_first() else { return command };
    if uses_plugin(&command) {
        return command;
    }
    let script = if is_python(program) { Some(vec![program.clone()]) } else { as_script(program, folder) };
    let Some(mut words) = script else { return command };
    words.extend_from_slice(arguments);

    let mut start = 1;
    while let Some(option) = words.get(start).filter(|word| is_interpreter_option(word)) {
        start += if matches!(option.as_str(), "-W" | "-X" | "--check-hash-based-pycs") { 2 } else { 1 };
    }
    let rest = words.get(start..).unwrap_or_default();
    let is_debugged =
        rest.first().is_none_or(|it| it == "-mstillframe") || rest.get(..2).is_some_and(|it| it == DEBUGGER);
    if !is_debugged {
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
    command.windows(2).position(|words| words == ["-m", "pytest"]).map(|start| start + 2)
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

fn is_interpreter_option(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("-m") && !word.starts_with("-c")
}

/// The interpreter of a Python script, and then the script.
fn as_script(program: &str, folder: &Path) -> Option<Vec<String>> {
    let is_source = program.ends_with(".py");
    let on_path = || env::split_paths(&env::var_os("PATH")?).map(|it| it.join(program)).find(|it| it.is_file());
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
        with_debugger(command.split(' ').map(Into::into).collect(), Path::new("/nowhere")).join(" ")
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
