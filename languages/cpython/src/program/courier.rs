//! The process that writes recordings to files, however the program ends. It is the command `stillframe courier`.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    net::Shutdown,
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::{self, Path, PathBuf},
    process::Command,
};

use pyo3::prelude::*;

use crate::interpreter::{Builtins, Servant};

const NO_BINARY: &str = "writing a recording needs the `stillframe` command, which is neither beside this Python nor \
    on PATH. Install it, or name it in STILLFRAME_BIN";

pub struct Courier {
    line: Servant<UnixStream>,
    /// That of the daemon which it runs for this program, if there was none.
    pub home: Option<PathBuf>,
}

impl Courier {
    /// With a home, it looks for a daemon there.
    pub fn call(py: Python, home: Option<&Path>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(binary(py));
        command.arg("courier").stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        home.into_iter().for_each(|home| _ = command.env("STILLFRAME_HOME", home).env_remove("STILLFRAME_ADDR"));
        let absent = |cause: io::Error| {
            if cause.kind() == io::ErrorKind::NotFound { io::Error::other(NO_BINARY) } else { cause }
        };
        // It fails if the program has its children reaped for it.
        _ = command.spawn().map_err(absent)?.wait();
        drop(command);
        let mut home = String::new();
        BufReader::new(&ours).read_line(&mut home)?;
        let home = home.strip_suffix('\n').ok_or_else(|| io::Error::other("the `stillframe` command has failed"))?;
        Ok(Self { line: Servant::secluding(ours)?, home: (!home.is_empty()).then(|| home.into()) })
    }

    /// Has a session written to a file at the end.
    pub fn order(&self, session: &str, file: &Path) -> io::Result<()> {
        self.send("session", session, "", Some(file))
    }

    /// Says which stretch a session's program is in, or with no name that it is in none.
    pub fn insure(&self, session: &str, stretch: &str, file: Option<&Path>) -> io::Result<()> {
        self.send("stretch", session, stretch, file)
    }

    fn send(&self, kind: &str, session: &str, stretch: &str, file: Option<&Path>) -> io::Result<()> {
        let file = file.map(path::absolute).transpose()?.unwrap_or_default();
        let order = format!("{kind}\0{session}\0{stretch}\0{}\0", file.display());
        self.line.ask(move |line| line.write_all(order.as_bytes()))?
    }

    /// Waits until the files are written, and gives what a person should know.
    pub fn dismiss(self) -> Vec<String> {
        let finish = |line: &mut UnixStream| {
            _ = line.shutdown(Shutdown::Write);
            BufReader::new(line).lines().map_while(Result::ok).collect()
        };
        self.line.ask(finish).unwrap_or_default()
    }

    pub fn dismiss_aloud(self) {
        self.dismiss().into_iter().for_each(|line| _ = writeln!(io::stderr(), "stillframe: {line}"));
    }
}

/// Fails now, and not after a long run, if a recording could not be written there.
pub fn check_destination(file: &Path) -> io::Result<()> {
    let fail = |why: &dyn std::fmt::Display| io::Error::other(format!("cannot write {}: {why}", file.display()));
    if file.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(fail(&"it is not an ordinary file"));
    }
    let probe = file.with_added_extension(format!("{}.part", std::process::id()));
    std::fs::File::create_new(&probe).and_then(|_| std::fs::remove_file(probe)).map_err(|cause| fail(&cause))
}

fn binary(py: Python) -> PathBuf {
    let python = Builtins::of_sys(py, "executable").and_then(|it| it.extract::<PathBuf>().ok());
    let beside = || python.map(|it| it.with_file_name("stillframe")).filter(|it| it.is_file());
    let named = env::var_os("STILLFRAME_BIN").filter(|it| !it.is_empty());
    named.map(Into::into).or_else(beside).unwrap_or_else(|| "stillframe".into())
}
