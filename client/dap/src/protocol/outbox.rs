//! Writing to the editor, each message at once and in one piece.

use std::{
    fs::File,
    io::{self, Write},
    sync::Arc,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::object;
use crate::failure::Result;

/// What a response repeats of its request.
#[derive(Clone, Deserialize)]
pub struct Ticket {
    pub seq: i64,
    pub command: String,
}

/// Clones share the output. Writing blocks, so an editor that stops reading holds its adapter back and fills no queue.
#[derive(Clone)]
pub struct Outbox(Arc<Mutex<Output>>);

struct Output {
    /// None once the editor has disconnected.
    file: Option<File>,
    last_seq: u64,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Message<'a, B> {
    Request {
        command: &'a str,
        arguments: B,
    },
    Response {
        request_seq: i64,
        command: &'a str,
        success: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        body: B,
    },
    Event {
        event: &'a str,
        body: B,
    },
}

#[derive(Serialize)]
struct Numbered<'a, B> {
    seq: u64,
    #[serde(flatten)]
    message: Message<'a, B>,
}

impl Outbox {
    /// Goes round `Stdout`, whose line buffer would write a header apart from its content.
    pub fn stdout() -> io::Result<Self> {
        #[cfg(unix)]
        let file = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into();
        #[cfg(windows)]
        let file = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?.into();
        Ok(Self(Arc::new(Mutex::new(Output { file: Some(file), last_seq: 0 }))))
    }

    pub fn respond(&self, Ticket { seq, command }: &Ticket, outcome: Result<impl Serialize>) {
        let (request_seq, success) = (*seq, outcome.is_ok());
        match outcome {
            Ok(body) => self.send(Message::Response { request_seq, command, success, message: None, body }),
            Err(failure) => {
                let message = Some(failure.to_string());
                self.send(Message::Response { request_seq, command, success, message, body: json!({}) });
            }
        }
    }

    pub fn event(&self, event: &str, body: impl Serialize) {
        self.send(Message::Event { event, body });
    }

    pub fn request(&self, command: &str, arguments: impl Serialize) {
        self.send(Message::Request { command, arguments });
    }

    pub fn output(&self, category: &str, text: &str) {
        self.event("output", object! { "category": category, "output": text });
    }

    /// Prints a line of the adapter's own in the editor's console.
    pub fn say(&self, line: &str) {
        self.output("console", &format!("{line}\n"));
    }

    /// Drops every message from now on.
    pub fn close(&self) {
        self.0.lock().file = None;
    }

    fn send(&self, message: Message<impl Serialize>) {
        let mut output = self.0.lock();
        output.last_seq += 1;
        // Only a map whose keys are not strings fails, and the protocol has none.
        let Ok(content) = serde_json::to_vec(&Numbered { seq: output.last_seq, message }) else { return };
        let header = format!("Content-Length: {}\r\n\r\n", content.len());
        // An editor that has gone has closed the input too, and that ends the adapter.
        let _ = output.file.as_mut().map(|file| file.write_all(&[header.as_bytes(), &content].concat()));
    }
}
