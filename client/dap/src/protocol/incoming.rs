//! Reading the editor's messages, within bounds.

use std::io::{self, BufRead, ErrorKind, Read};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::Ticket;

const MOST_HEADER_BYTES: u64 = 1 << 10;
const MOST_CONTENT_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    Request(Request),
    Response(Response),
}

/// The answer to `runInTerminal` or `startDebugging`.
#[derive(Deserialize)]
pub struct Response {
    #[serde(default)]
    pub request_seq: u64,
    pub success: bool,
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub ticket: Ticket,
    #[serde(default)]
    arguments: Value,
}

impl Request {
    pub fn command(&self) -> &str {
        &self.ticket.command
    }

    pub fn arguments<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        match &self.arguments {
            Value::Null => T::deserialize(Map::new()),
            // Lua has one empty table for both.
            Value::Array(items) if items.is_empty() => T::deserialize(Map::new()),
            arguments => T::deserialize(arguments),
        }
    }
}

/// The next message, or none once the editor has hung up.
pub fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    read_framed(input)
}

pub fn read_framed<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<Option<T>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut content = vec![0; read_content_length(input)?];
    input.read_exact(&mut content).map_err(|_| malformed("it ends before its Content-Length does"))?;
    serde_json::from_slice(&content).map(Some).map_err(|error| malformed(&error.to_string()))
}

fn read_content_length(input: &mut impl BufRead) -> io::Result<usize> {
    let mut header = input.take(MOST_HEADER_BYTES);
    let mut length = None;
    loop {
        let mut line = Vec::new();
        header.read_until(b'\n', &mut line)?;
        let line = line.strip_suffix(b"\r\n").ok_or_else(|| malformed("its header is too long, or has no CRLF"))?;
        if line.is_empty() {
            return length.ok_or_else(|| malformed("it has no Content-Length"));
        }
        match String::from_utf8_lossy(line).to_ascii_lowercase().split_once(':') {
            Some(("content-length", value)) => length = Some(content_length(value.trim())?),
            Some(("content-type", _)) => {}
            _ => return Err(malformed(&format!("`{}` is not a header of the protocol", line.escape_ascii()))),
        }
    }
}

fn content_length(value: &str) -> io::Result<usize> {
    let length = value.parse().ok().filter(|length| *length <= MOST_CONTENT_BYTES);
    length.ok_or_else(|| malformed(&format!("its Content-Length, {value}, is not from 0 to {MOST_CONTENT_BYTES}")))
}

fn malformed(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the editor sent a malformed DAP message: {why}"))
}
