use std::{path::PathBuf, time::Duration};

use clap::{builder::BoolishValueParser, value_parser};
use stillframe_proto::home::{self, DEFAULT_ADDRESS};

use crate::{
    journal::Durability,
    limits::{Limits, Patience},
    node::Node,
    registry::Retention,
};

/// The flags of `stillframe serve`.
#[derive(Clone, clap::Args)]
pub struct Options {
    /// Where to listen: HOST:PORT, or unix:PATH
    #[arg(long, env = "STILLFRAME_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub listen: String,

    /// Speak TLS there, with this PEM certificate chain. It is read again when it changes
    #[arg(long, env = "STILLFRAME_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's PEM key
    #[arg(long, env = "STILLFRAME_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// Also serve health and /metrics there, with no token or TLS
    #[arg(long, env = "STILLFRAME_MONITOR", value_name = "ADDR")]
    pub monitor: Option<String>,

    /// This daemon's name among several. Its sessions' ids start with it
    #[arg(long, env = "STILLFRAME_NODE", value_name = "NAME")]
    pub node: Option<Node>,

    /// Keep sessions only in memory, and write no journal
    #[arg(long, env = "STILLFRAME_IN_MEMORY", value_parser = BoolishValueParser::new())]
    pub in_memory: bool,

    /// What an acknowledged write survives
    #[arg(long, env = "STILLFRAME_SYNC", value_enum, default_value_t = Durability::Normal)]
    pub sync: Durability,

    /// How long an unused session stays in memory
    #[arg(long, env = "STILLFRAME_IDLE_SECS", value_name = "S", default_value_t = 600)]
    pub idle_secs: u32,

    /// How long the session of a program that has ended is kept after its last use
    #[arg(long, env = "STILLFRAME_KEEP_ENDED_SECS", value_name = "S", default_value_t = 7 * 24 * 3600)]
    pub keep_ended_secs: u32,

    /// Delete any session that is not kept, and that no one has used for this long [default: never]
    #[arg(long, env = "STILLFRAME_KEEP_UNUSED_SECS", value_name = "S", value_parser = value_parser!(u32).range(1..))]
    pub keep_unused_secs: Option<u32>,

    /// Ask for no token. Any user of this machine can then read and change every session
    #[arg(long, env = "STILLFRAME_NO_AUTH", value_parser = BoolishValueParser::new())]
    pub no_auth: bool,

    /// Allow an address beyond loopback, where the token and all values travel unencrypted
    #[arg(long, env = "STILLFRAME_PLAINTEXT", value_parser = BoolishValueParser::new())]
    pub plaintext: bool,

    /// Takes the place of the token in the home folder. It is no flag, since any user can read a command line.
    #[arg(skip = home::variable(home::TOKEN_VARIABLE))]
    pub token: Option<String>,

    /// The same for the read-only token.
    #[arg(skip = home::variable(home::READ_TOKEN_VARIABLE))]
    pub read_token: Option<String>,

    /// How long a stopped runtime has to answer, and a compiler to compile a stub
    #[arg(long, env = "STILLFRAME_CALLBACK_TIMEOUT_MS", value_name = "MS", default_value_t = 10_000)]
    pub callback_timeout_ms: u32,

    /// How long a stopped program waits after its last debugger is lost, or this daemon is found frozen
    #[arg(long, env = "STILLFRAME_GRACE_MS", value_name = "MS", default_value_t = 3_000)]
    pub grace_ms: u32,

    /// How long programs and editors wait for this daemon to return, if they lose it. It is never less than --grace-ms
    #[arg(long, env = "STILLFRAME_REJOIN_MS", value_name = "MS", default_value_t = 120_000)]
    pub rejoin_ms: u32,

    /// Ping a connection that has been silent this long, and drop it after as long again
    #[arg(long, env = "STILLFRAME_KEEPALIVE_SECS", value_name = "S", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub keepalive_secs: u32,

    /// How long calls under way have to finish after SIGTERM
    #[arg(long, env = "STILLFRAME_DRAIN_MS", value_name = "MS", default_value_t = 5_000)]
    pub drain_ms: u32,

    #[command(flatten)]
    pub limits: Limits,
}

impl Options {
    pub(super) fn retention(&self) -> Retention {
        let unused = self.keep_unused_secs.map_or(Duration::MAX, seconds);
        Retention { in_memory: seconds(self.idle_secs), ended: seconds(self.keep_ended_secs), unused }
    }

    pub(super) fn patience(&self) -> Patience {
        let duration = |milliseconds: u32| Duration::from_millis(milliseconds.into());
        let (grace, rejoin) = (duration(self.grace_ms), duration(self.rejoin_ms.max(self.grace_ms)));
        Patience { callback: duration(self.callback_timeout_ms), grace, rejoin }
    }

    pub(super) fn keepalive(&self) -> Duration {
        seconds(self.keepalive_secs)
    }
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
