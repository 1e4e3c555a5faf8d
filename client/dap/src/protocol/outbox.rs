//! Writing to the editor, each message at once and in one piece.

use std::{
    fs::File,
    io::{self, Write},
    sync::Arc,
};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Json, object, questions};
use crate::failure::Failure;

/// What a response repeats of its request.
#[derive(Clone, Deserialize)]
pub struct Ticket {
    pub seq: i64,
    pub command: String,
}

impl Ticket {
    /// A person asked for this, and no view of the editor's has a place for its failure.
    fn is_action(&self) -> bool {
        !self.command.starts_with(questions::PREFIX)
            && !matches!(
                self.command.as_str(),
                "threads"
                    | "stackTrace"
                    | "exceptionInfo"
                    | "scopes"
                    | "variables"
                    | "evaluate"
                    | "completions"
                    | "source"
                    | "breakpointLocations"
                    | "modules"
                    | "loadedSources"
            )
    }
}

/// Clones share the output. Writing blocks, so an editor that stops reading holds its adapter back and fills no queue.
#[derive(Clone)]
pub struct Outbox(Arc<Mutex<Output>>);

struct Output {
    /// None once the editor has disconnected.
    file: Option<File>,
    last_seq: u64,
}

impl Outbox {
    /// Goes round `Stdout`, whose line buffer would write a header apart from its content.
    pub fn stdout() -> io::Result<Self> {
        #[cfg(unix)]
        let file: File = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into();
        #[cfg(windows)]
        let file = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?.into();
        // A page of a long list then fits in a pipe, and the adapter goes on to the next.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
        Ok(Self(Arc::new(Mutex::new(Output { file: Some(file), last_seq: 0 }))))
    }

    pub fn respond(&self, ticket: &Ticket, outcome: Result<impl Into<Json>, Failure>) {
        let envelope = object! {
            "type": "response",
            "request_seq": ticket.seq,
            "command": ticket.command,
            "success": outcome.is_ok(),
            "message": outcome.as_ref().err().map(Failure::to_string),
        };
        let describe = |failure: Failure| {
            let show_user = ticket.is_action() && !failure.is_routine();
            let sentence = if show_user { capitalized(failure.to_string()) } else { failure.to_string() };
            json!({ "error": { "id": failure.id(), "format": sentence, "showUser": show_user } }).into()
        };
        self.send(envelope, "body", outcome.map_or_else(describe, Into::into));
    }

    pub fn refuse(&self, ticket: &Ticket, failure: Failure) {
        self.respond(ticket, Err::<Json, _>(failure));
    }

    pub fn event(&self, event: &str, body: Value) {
        self.send(json!({ "type": "event", "event": event }), "body", body.into());
    }

    /// Returns its number.
    pub fn request(&self, command: &str, arguments: impl Into<Json>) -> u64 {
        self.send(json!({ "type": "request", "command": command }), "arguments", arguments.into())
    }

    pub fn output(&self, category: &str, text: &str) {
        self.event("output", json!({ "category": category, "output": text }));
    }

    /// Prints a line of the adapter's own in the editor's console.
    pub fn say(&self, line: &str) {
        self.output("console", &format!("{line}\n"));
    }

    /// Drops every message from now on.
    pub fn close(&self) {
        self.0.lock().file = None;
    }

    /// Adds a number and one last field to the envelope.
    fn send(&self, envelope: Value, field: &str, Json(value): Json) -> u64 {
        let Output { file: Some(file), last_seq } = &mut *self.0.lock() else { return 0 };
        *last_seq += 1;
        let envelope = envelope.to_string();
        let start = format!(r#"{},"seq":{last_seq},"{field}":"#, envelope.trim_end_matches('}'));
        let header = format!("Content-Length: {}\r\n\r\n", start.len() + value.len() + 1);
        // An editor that has gone has closed the input too, and that ends the adapter.
        let _ = file.write_all(&[header.as_bytes(), start.as_bytes(), &value, b"}"].concat());
        *last_seq
    }
}

/// A dialog shows a sentence with nothing before it. A first word that may be a name or a path keeps its case.
fn capitalized(mut sentence: String) -> String {
    let is_word = sentence.trim_start_matches(|it: char| it.is_ascii_lowercase()).starts_with(' ');
    if let Some(first) = sentence.get_mut(..1).filter(|_| is_word) {
        first.make_ascii_uppercase();
    }
    sentence
}
