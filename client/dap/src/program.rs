//! Running a launched command: as the adapter's child, or in the editor's terminal.

use std::{
    env, path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, Command},
    sync::oneshot,
    task::JoinHandle,
    time::timeout,
};

use crate::{
    daemon::ADDRESS_VARIABLE,
    failure::{Result, failure},
    protocol::{Outbox, arguments::Launch},
};

/// How long to wait for the end of a program's output, which its own children may hold open.
const LAST_OUTPUT: Duration = Duration::from_millis(500);
/// How long a program that was asked to end has before it is killed.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// A child whose output goes to the editor's console.
pub struct Program {
    kill: Option<oneshot::Sender<()>>,
    supervisor: JoinHandle<()>,
}

impl Program {
    /// Calls `exited` with the exit status, after the last output.
    pub fn spawn(launch: &Launch, outbox: &Outbox, exited: impl FnOnce(i32) + Send + 'static) -> Result<Self> {
        let (program, arguments) = split(launch)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.current_dir(folder(launch)?);
        for (name, value) in &launch.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut child = detach(&mut command).spawn().map_err(|why| failure!("cannot run `{program}`: {why}"))?;

        let stdout = tokio::spawn(forward(child.stdout.take(), "stdout", outbox.clone()));
        let stderr = tokio::spawn(forward(child.stderr.take(), "stderr", outbox.clone()));
        let (kill, killed) = oneshot::channel();
        let supervisor = tokio::spawn(async move {
            tokio::select! {
                Ok(()) = killed => kill_group(&mut child),
                _ = child.wait() => {}
            }
            let status = child.wait().await;
            let _ = timeout(LAST_OUTPUT, async { tokio::join!(stdout, stderr) }).await;
            exited(status.map_or(1, exit_code));
        });
        Ok(Self { kill: Some(kill), supervisor })
    }

    pub fn kill(&mut self) {
        self.kill.take().map(|kill| kill.send(()));
    }

    /// Kills it, but not at once if it has been asked to end.
    pub async fn end(mut self, asked: bool) {
        if !asked || timeout(LAST_WORDS, &mut self.supervisor).await.is_err() {
            self.kill();
            self.wait().await;
        }
    }

    pub async fn wait(self) {
        let _ = self.supervisor.await;
    }
}

/// The arguments of `runInTerminal`.
pub fn in_terminal(launch: &Launch, kind: &str) -> Result<Value> {
    // The terminal has not inherited what tells the adapter its daemon. A token stays out: editors type these in.
    let inherited = ["STILLFRAME_HOME", ADDRESS_VARIABLE].map(|name| Some((name.into(), Some(env::var(name).ok()?))));
    let env = Value::from_iter(inherited.into_iter().flatten().chain(launch.env.clone()));
    let (title, cwd) = (split(launch)?.0, folder(launch)?);
    Ok(json!({ "kind": kind, "title": title, "cwd": cwd.to_string_lossy(), "args": launch.command, "env": env }))
}

/// Keeps the signals that are meant for the editor or the adapter away from a child.
pub fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    return command.process_group(0);
    #[cfg(windows)]
    return command.creation_flags(0x0800_0200); // CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP
}

/// The command may be only a wrapper, such as a shell.
fn kill_group(child: &mut Child) {
    #[cfg(unix)]
    if let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    let _ = child.start_kill();
}

fn split(launch: &Launch) -> Result<(&String, &[String])> {
    launch.command.split_first().ok_or_else(|| failure!("`command` is empty. Give a program, then its arguments."))
}

fn folder(launch: &Launch) -> Result<path::PathBuf> {
    let asked = launch.cwd.as_deref().unwrap_or(".".as_ref());
    let folder = path::absolute(asked).ok().filter(|folder| folder.is_dir());
    folder.ok_or_else(|| failure!("`cwd` is `{}`, which is not a folder.", asked.display()))
}

async fn forward(pipe: Option<impl AsyncRead + Unpin>, category: &str, outbox: Outbox) {
    let Some(mut pipe) = pipe else { return };
    let mut bytes = Vec::with_capacity(1 << 16);
    while let Ok(1..) = pipe.read_buf(&mut bytes).await {
        // What looks invalid at the very end may be the start of a character.
        let whole = bytes.len() - bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        if whole > 0 {
            outbox.output(category, &String::from_utf8_lossy(&bytes[..whole]));
            bytes.drain(..whole);
        }
    }
    if !bytes.is_empty() {
        outbox.output(category, &String::from_utf8_lossy(&bytes));
    }
}

/// As a shell reports it.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
