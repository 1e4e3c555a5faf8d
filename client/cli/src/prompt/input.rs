//! Reading commands: from a terminal with editing and history, or else line by line.

use std::{
    io::{self, IsTerminal, Write},
    mem,
    path::PathBuf,
    sync::Arc,
};

use parking_lot::Mutex;
use rustyline::{CompletionType, Config, Editor, error::ReadlineError, history::FileHistory};
use stillframe_client::Home;
use tokio::{
    io::{AsyncBufReadExt, BufReader, Split, Stdin},
    signal::ctrl_c,
    task::spawn_blocking,
};

use super::completion::Completer;
use crate::{line::Tone, terminal};

const HISTORY_FILE: &str = "debug-history";
const BRACKETED_PASTE_OFF: &str = "\x1b[?2004l";
const LONGEST_HISTORY: usize = 1000;

pub struct Input {
    source: Source,
    /// What was typed while the program ran, or pasted as several lines. The last line may be unfinished.
    ahead: String,
}

enum Source {
    Terminal {
        editor: Arc<Mutex<Editor<Completer, FileHistory>>>,
        /// A signal may end the command while a line is being edited.
        #[cfg(unix)]
        _modes: super::tty::Modes,
    },
    Pipe(Split<BufReader<Stdin>>),
}

impl Input {
    pub fn new() -> io::Result<Self> {
        let source = match io::stdin().is_terminal() {
            true => Source::Terminal {
                editor: Arc::new(Mutex::new(editor().map_err(io::Error::other)?)),
                #[cfg(unix)]
                _modes: super::tty::Modes::keep()?,
            },
            false => Source::Pipe(BufReader::new(tokio::io::stdin()).split(b'\n')),
        };
        Ok(Self { source, ahead: String::new() })
    }

    pub fn type_ahead(&mut self, keys: &str) {
        self.ahead.push_str(keys);
    }

    /// None at the end of the input.
    pub async fn read(&mut self, label: Option<String>, completer: Completer) -> io::Result<Option<String>> {
        let style = if label.is_some() { Tone::Notice } else { Tone::Plain }.style();
        let label = format!("(stillframe{})", label.map(|label| format!(" {label}")).unwrap_or_default());
        let prompt = (format!("{label} "), format!("{style}{label}{style:#} "));
        let line = match (&mut self.source, self.ahead.split_once('\n')) {
            (_, Some((line, rest))) => {
                let line = line.to_owned();
                self.ahead = rest.into();
                line
            }
            (Source::Pipe(lines), None) => tokio::select! {
                line = lines.next_segment() => match line? {
                    Some(line) => String::from_utf8_lossy(&line).trim_end().into(),
                    None => return Ok(None),
                },
                _ = ctrl_c() => return Ok(None),
            },
            (Source::Terminal { editor, .. }, None) => {
                let (editor, begun) = (editor.clone(), mem::take(&mut self.ahead));
                let text = spawn_blocking(move || edit(&mut editor.lock(), &prompt, &begun, completer)).await??;
                let Some((line, rest)) = text.as_ref().and_then(|text| text.split_once('\n')) else { return Ok(text) };
                self.ahead = rest.lines().flat_map(|line| [line, "\n"]).collect();
                return Ok(Some(line.into()));
            }
        };
        // As it would look had it been typed.
        terminal::print([prompt.0 + &line])?;
        Ok(Some(line))
    }
}

impl Drop for Input {
    /// The editor has no chance to undo this, if a signal ends the command while it waits.
    fn drop(&mut self) {
        if matches!(&self.source, Source::Terminal { editor, .. } if editor.is_locked()) && io::stdout().is_terminal() {
            _ = writeln!(io::stdout(), "{BRACKETED_PASTE_OFF}");
        }
    }
}

fn editor() -> rustyline::Result<Editor<Completer, FileHistory>> {
    let configuration = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
    let mut editor = Editor::with_config(configuration.max_history_size(LONGEST_HISTORY)?.build())?;
    // There is none at first.
    _ = history_file().map(|file| editor.load_history(&file));
    Ok(editor)
}

fn history_file() -> Option<PathBuf> {
    Some(Home::from_env()?.0.join(HISTORY_FILE))
}

fn edit(
    editor: &mut Editor<Completer, FileHistory>,
    prompt: &(String, String),
    mut begun: &str,
    completer: Completer,
) -> io::Result<Option<String>> {
    editor.set_helper(Some(completer));
    let line = loop {
        match editor.readline_with_initial(prompt, (mem::take(&mut begun), "")) {
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {}
            Err(ReadlineError::Eof) => break Ok(None),
            line => break line.map(Some).map_err(io::Error::other),
        }
    };
    editor.set_helper(None);
    // Debugging goes on where it cannot be written.
    _ = history_file().map(|file| editor.append_history(&file));
    line
}
