//! The peer for state: Redis, with its append-only file flushed every second.

use std::{
    io::{BufRead, BufReader, Lines},
    net::TcpListener,
    process::{Child, ChildStdout, Command, Stdio},
};

use stillframe_integration_tests::{Output, Sandbox, in_repository, memory_of, seconds_of};

pub struct Redis {
    server: Child,
    port: String,
    _log: Lines<BufReader<ChildStdout>>,
    _folder: Sandbox,
}

impl Redis {
    pub fn start() -> Self {
        let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("find a port");
        let (port, folder) = (free.port().to_string(), Sandbox::default());
        let mut server = program("server");
        server.args(["--bind", "127.0.0.1", "--port", &port, "--save", "", "--appendonly", "yes"]);
        let server = server.args(["--appendfsync", "everysec"]).current_dir(folder.path()).stdout(Stdio::piped());
        let mut server = server.spawn().expect("`integration-tests/bench` installs Redis");
        let mut log = BufReader::new(server.stdout.take().expect("it is piped")).lines();
        assert!(log.any(|line| line.is_ok_and(|line| line.contains("Ready to accept"))), "Redis did not start");
        Self { server, port, _log: log, _folder: folder }
    }

    /// From 64 clients that each send 100 at a time, to 1,000 fields.
    pub fn stores_a_second(&self, stores: usize) -> f64 {
        let report = self.run(
            "benchmark",
            &format!("-t hset -c 64 -P 100 -r 1000 -n {stores} --csv").split(' ').collect::<Vec<_>>(),
        );
        let rate = report.lines().find_map(|line| line.strip_prefix("\"HSET\",\"")?.split('"').next()?.parse().ok());
        rate.expect("the report has a rate")
    }

    /// Adds hashes of four small numbers.
    pub fn add_objects(&self, count: usize) {
        let script =
            "for i = ARGV[1], ARGV[2] do redis.call('HSET', 'object:' .. i, 'a', i, 'b', 1, 'c', 2, 'd', 3) end";
        // Redis holds all that one script does until it ends.
        for first in (1..=count).step_by(2000) {
            self.run("cli", &["EVAL", script, "0", &first.to_string(), &count.min(first + 1999).to_string()]);
        }
        assert_eq!(self.run("cli", &["DBSIZE"]).trim(), count.to_string());
    }

    pub fn seconds(&self) -> f64 {
        seconds_of(self.server.id())
    }

    pub fn memory(&self) -> u64 {
        memory_of(self.server.id(), "VmRSS").expect("it runs, on Linux")
    }

    fn run(&self, name: &str, arguments: &[&str]) -> String {
        Output::of(program(name).args(["-h", "127.0.0.1", "-p", &self.port]).args(arguments)).success()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn program(name: &str) -> Command {
    Command::new(in_repository(&format!(".tools/redis/bin/redis-{name}")))
}
