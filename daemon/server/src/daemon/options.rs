use std::time::Duration;

use clap::builder::BoolishValueParser;
use stillframe_engine::Limits;
use stillframe_proto::home::DEFAULT_ADDRESS;

use crate::debug::Patience;

/// The flags of `stillframe serve`.
#[derive(Clone, clap::Args)]
pub struct Options {
    /// Where to listen: HOST:PORT, or unix:PATH
    #[arg(long, env = "STILLFRAME_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub listen: String,

    /// Keep sessions only in memory, as the daemon always does for now
    #[arg(long, env = "STILLFRAME_IN_MEMORY", value_parser = BoolishValueParser::new())]
    pub in_memory: bool,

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
