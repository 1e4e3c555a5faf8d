//! Clients that behave badly, which no gRPC library can be made to.

use std::{
    fs,
    io::{self, Write},
    net::TcpStream,
};

use crate::{Daemon, PATIENCE};

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const DATA: u8 = 0;
const HEADERS: u8 = 1;
const SETTINGS: u8 = 4;
const END_OF_HEADERS: u8 = 4;

/// A connection that sends something and falls silent. It answers no ping.
pub struct Rude(TcpStream);

impl Rude {
    /// It stops in the middle of HTTP/2's first words.
    pub fn half_a_handshake(daemon: &Daemon) -> Self {
        Self::saying(daemon, &PREFACE[..10])
    }

    /// It stops in the middle of a batch.
    pub fn half_a_batch(daemon: &Daemon) -> Self {
        let token = fs::read_to_string(daemon.home().token_file()).expect("read the token");
        let headers = [
            (":method", "POST"),
            (":scheme", "http"),
            (":path", "/stillframe.v1.SessionService/Apply"),
            ("content-type", "application/grpc"),
            ("authorization", &format!("Bearer {}", token.trim())),
        ];
        let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
        let headers = headers.map(|(name, value)| [vec![0], text(name), text(value)].concat()).concat();
        // A message of a megabyte, and the first of its empty operations.
        let start = [&[0, 0, 16, 0, 0], &[0x12, 0].repeat(8000)[..]].concat();
        let frames =
            [frame(SETTINGS, 0, 0, &[]), frame(HEADERS, END_OF_HEADERS, 1, &headers), frame(DATA, 0, 1, &start)];
        Self::saying(daemon, &[PREFACE, &frames.concat()].concat())
    }

    fn saying(daemon: &Daemon, bytes: &[u8]) -> Self {
        let mut socket = TcpStream::connect(daemon.address()).expect("connect to the daemon");
        socket.set_read_timeout(Some(PATIENCE)).expect("set a time-out");
        socket.write_all(bytes).expect("write to the daemon");
        Self(socket)
    }

    /// Waits until the daemon hangs up.
    pub fn until_dropped(mut self) {
        let ending = io::copy(&mut self.0, &mut io::sink()).map_err(|cause| cause.kind());
        assert!(matches!(ending, Ok(_) | Err(io::ErrorKind::ConnectionReset)), "{ending:?}");
    }
}

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}
