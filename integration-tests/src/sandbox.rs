//! A scratch folder in which the binary runs, away from the user's own daemon and settings.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use stillframe_client::Home;
use tempfile::TempDir;

use crate::Output;

/// A working folder with a `STILLFRAME_HOME` inside. It is deleted on drop.
pub struct Sandbox(TempDir);

impl Default for Sandbox {
    fn default() -> Self {
        Self(TempDir::new().expect("create a scratch folder"))
    }
}

impl Sandbox {
    /// The folder that commands run in.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The state folder that commands are given.
    pub fn home(&self) -> Home {
        Home(self.path().join("home"))
    }

    /// Writes a file under the folder, and returns its full path.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(relative);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("create the file's folder");
        fs::write(&path, contents).expect("write the file");
        path
    }

    /// The binary with these arguments, and no `STILLFRAME_` variable but the home.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("STILLFRAME_")) {
            command.env_remove(name);
        }
        command.args(arguments).env("STILLFRAME_HOME", self.home().0).current_dir(self.path()).stdin(Stdio::null());
        command
    }

    /// Runs the binary to its end.
    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.command(arguments))
    }
}

/// `STILLFRAME_BIN`, else the binary that was built with the same profile as the running test.
fn binary() -> PathBuf {
    let path = env::var_os("STILLFRAME_BIN").map(PathBuf::from).unwrap_or_else(|| {
        let test = env::current_exe().expect("find the running test");
        let profile = test.ancestors().nth(2).expect("tests run from target/PROFILE/deps");
        profile.join("stillframe").with_extension(env::consts::EXE_EXTENSION)
    });
    path.canonicalize().unwrap_or_else(|error| {
        panic!("no binary at {} ({error}): run `integration-tests/run`, or set STILLFRAME_BIN", path.display())
    })
}
