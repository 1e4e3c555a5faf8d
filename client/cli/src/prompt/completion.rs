//! What Tab offers: commands, files, and the program's names.

use std::{fs, path::Path, sync::Arc, time::Duration};

use rustyline::{Context, Helper, completion, highlight::Highlighter, hint::Hinter, validate::Validator};
use stillframe_dap::driver::{Driver, Frame};
use tokio::{runtime::Handle, time::timeout};

use super::verbs::{self, Verb};
use crate::terminal::printable;

/// The keyboard is dead while a completion is sought.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Completer {
    driver: Arc<Driver>,
    frame: Option<Frame>,
}

impl Completer {
    pub fn new(driver: Arc<Driver>, frame: Option<Frame>) -> Self {
        Self { driver, frame }
    }

    /// The end of the text that they replace, and the candidates.
    async fn candidates<'a>(&self, text: &'a str) -> (&'a str, Vec<String>) {
        let word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
        let name = text.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
        let commands = || verbs::names().map(Into::into).collect();
        let (before, is_first) = (&text[..text.len() - word.len()], text.split_whitespace().count() <= 2);
        match verbs::parse(before) {
            (Verb::Other, "") if verbs::names().any(|command| command.starts_with(word)) => (word, commands()),
            (Verb::Help, "") => (word, commands()),
            (Verb::Catch, "") => (word, ["none", "uncaught", "escaping", "raised"].map(Into::into).into()),
            (Verb::List | Verb::Question("lines" | "trace"), "") if is_first => (word, self.files(word).await),
            (Verb::Break { .. } | Verb::Delete, "") if is_first => {
                let functions = if name == word { self.names(word).await } else { Vec::new() };
                (word, [self.files(word).await, functions].concat())
            }
            (Verb::Other, _) => (name, self.names(text.trim_start().trim_start_matches('!')).await),
            _ => (name, self.names(text.trim_start().split_once(' ').unwrap_or_default().1).await),
        }
    }

    async fn names(&self, expression: &str) -> Vec<String> {
        self.driver.completions(expression, self.frame.as_ref()).await.unwrap_or_default()
    }

    /// Those that are loaded, and what else the folder has of the frame's kind of source.
    async fn files(&self, begun: &str) -> Vec<String> {
        let folder = &begun[..begun.rfind('/').map_or(0, |slash| slash + 1)];
        let kind = self.frame.as_ref().and_then(Frame::file).and_then(|file| Path::new(file).extension());
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        let nearby = entries.filter_map(|entry| {
            let (path, name) = (entry.path(), entry.file_name().into_string().ok()?);
            let is_wanted = !name.starts_with('.') && (path.is_dir() || kind.is_none() || path.extension() == kind);
            is_wanted.then(|| format!("{folder}{name}{}", if path.is_dir() { "/" } else { "" }))
        });
        let loaded = self.driver.files().await.unwrap_or_default();
        nearby.chain(loaded.iter().filter_map(|path| Some(Path::new(path).file_name()?.to_str()?.into()))).collect()
    }
}

impl completion::Completer for Completer {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let found = Handle::current().block_on(timeout(PATIENCE, self.candidates(&line[..cursor])));
        let (begun, mut candidates) = found.unwrap_or_default();
        let fits = |it: &str| it.to_lowercase().starts_with(&begun.to_lowercase());
        let has_exact = candidates.iter().any(|it| it.starts_with(begun));
        candidates.retain(|it| if has_exact { it.starts_with(begun) } else { fits(it) } && printable(it) == *it);
        candidates.sort();
        candidates.dedup();
        Ok((cursor - begun.len(), candidates))
    }
}

impl Hinter for Completer {
    type Hint = String;
}

impl Highlighter for Completer {}
impl Validator for Completer {}
impl Helper for Completer {}
