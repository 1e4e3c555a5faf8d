use std::time::Duration;

use clap::builder::BoolishValueParser;
use stillframe_engine::Limits;
use stillframe_proto::home::DEFAULT_ADDRESS;

use crate::{debug::Patience, journal::Durability, registry::Retention};

/// The flags of `stillframe serve`.
#[derive(Clone, clap::Args)]
pub struct Options {
    /// Where to listen: HOST:PORT, or unix:PATH
    #[arg(long, env = "STILLFRAME_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub listen: String,

    /// Keep sessions only in memory, and write no journal
    #[arg(long, env = "STILLFRAME_IN_MEMORY", value_parser = BoolishValueParser::new())]
    pub in_memory: bool,

    /// What an acknowledged write survives
    #[arg(long, env = "STILLFRAME_SYNC", value_enum, default_value_t = Durability::Normal)]
    pub sync: Durability,

    /// How long an unused session stays in memory
    #[arg(long, env = "STILLFRAME_IDLE_SECS", value_name = "S", default_value_t = 600)]
    pub idle_secs: u32,

    /// How long the session of a program that has ended is kept
    #[arg(long, env = "STILLFRAME_KEEP_ENDED_SECS", value_name = "S", default_value_t = 7 * 24 * 3600)]
    pub keep_ended_secs: u32,

    /// Ask for no token. Any user of this machine can then read and change every session
    #[arg(long, env = "STILLFRAME_NO_AUTH", value_parser = BoolishValueParser::new())]
    pub no_auth: bool,

    /// Allow an address beyond loopback, where the token and all values travel unencrypted
    #[arg(long, env = "STILLFRAME_PLAINTEXT", value_parser = BoolishValueParser::new())]
    pub plaintext: bool,

    /// Takes the place of the token in the home folder. It is no flag, since any user can read a command line.
    #[arg(skip = std::env::var("STILLFRAME_TOKEN").ok().filter(|token| !token.is_empty()))]
    pub token: Option<String>,

    /// The most frames on one stack
    #[arg(long, env = "STILLFRAME_MAX_STACK_DEPTH", value_name = "N", default_value_t = Limits::DEFAULT.stack_depth)]
    pub max_stack_depth: u32,

    /// The most memory for one session's symbols, frames and objects
    #[arg(long, env = "STILLFRAME_MAX_SESSION_BYTES", value_name = "N", default_value_t = Limits::DEFAULT.session_bytes)]
    pub max_session_bytes: u64,

    /// The most memory for one session's history
    #[arg(long, env = "STILLFRAME_MAX_HISTORY_BYTES", value_name = "N", default_value_t = Limits::DEFAULT.history_bytes)]
    pub max_history_bytes: u64,

    /// How long a stopped runtime has to evaluate, assign or show something
    #[arg(long, env = "STILLFRAME_CALLBACK_TIMEOUT_MS", value_name = "MS", default_value_t = 10_000)]
    pub callback_timeout_ms: u32,

    /// How long a stopped program waits after its last debugger is lost
    #[arg(long, env = "STILLFRAME_GRACE_MS", value_name = "MS", default_value_t = 3_000)]
    pub grace_ms: u32,
}

impl Options {
    pub(super) fn retention(&self) -> Retention {
        let duration = |seconds: u32| Duration::from_secs(seconds.into());
        Retention { in_memory: duration(self.idle_secs), ended: duration(self.keep_ended_secs) }
    }

    pub(super) fn patience(&self) -> Patience {
        let duration = |milliseconds: u32| Duration::from_millis(milliseconds.into());
        Patience { callback: duration(self.callback_timeout_ms), grace: duration(self.grace_ms) }
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            stack_depth: self.max_stack_depth,
            session_bytes: self.max_session_bytes,
            history_bytes: self.max_history_bytes,
        }
    }
}
