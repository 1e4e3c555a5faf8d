//! What a daemon tells Prometheus.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::{Duration, Instant},
};

use crate::{Daemon, PATIENCE};

/// The address of `--monitor`.
pub struct Monitor(pub String);

impl Monitor {
    /// Starts a daemon that has one, with more flags for `serve`.
    pub fn start(flags: &[&str]) -> (Daemon, Self) {
        let daemon = Daemon::start_with(&[&["--monitor", "127.0.0.1:0"], flags].concat());
        let line = daemon.next_line().expect("a second line");
        let monitor = Self(line.strip_prefix("Monitoring on ").expect("the monitor's address").into());
        (daemon, monitor)
    }

    /// The whole response, headers included.
    pub fn get(&self, path: &str) -> String {
        let (mut socket, mut response) = (TcpStream::connect(&self.0).expect("connect to the monitor"), String::new());
        write!(socket, "GET {path} HTTP/1.0\r\n\r\n").expect("ask the monitor");
        socket.read_to_string(&mut response).expect("read the monitor's answer");
        response
    }

    /// `name` lacks the common prefix, and has any labels.
    pub fn read(&self, name: &str) -> u64 {
        let (page, start) = (self.get("/metrics"), format!("stillframe_{name} "));
        let value = page.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok());
        value.unwrap_or_else(|| panic!("{name} is not in:\n{page}"))
    }

    /// Waits for a reading. Prometheus has no events.
    pub async fn until(&self, name: &str, is_right: impl Fn(u64) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_right(self.read(name)) {
            assert!(Instant::now() < deadline, "{name} stays at {}", self.read(name));
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}
