//! The limits that an operator can set.

use clap::value_parser;
use stillframe_engine as engine;
use stillframe_proto::MAX_MESSAGE_BYTES;

use crate::{journal::Allowance, quota::Quota};

const ENGINE: engine::Limits = engine::Limits::DEFAULT;

/// The most that `--max-batch-items` can be is just below 2 to this power.
pub const BATCH_ITEM_BITS: u32 = 26;

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The most sessions, in memory or not
    #[arg(long, env = "STILLFRAME_MAX_SESSIONS", value_name = "N", default_value_t = 100_000)]
    pub max_sessions: u64,

    /// The most memory for all sessions and their requests
    #[arg(long, env = "STILLFRAME_MAX_MEMORY_BYTES", value_name = "N", default_value_t = 8 << 30)]
    pub max_memory_bytes: u64,

    /// The most memory for one session's symbols, frames and objects
    #[arg(long, env = "STILLFRAME_MAX_SESSION_BYTES", value_name = "N", default_value_t = ENGINE.session_bytes)]
    pub max_session_bytes: u64,

    /// The longest that one call may evaluate expressions or search history
    #[arg(long, env = "STILLFRAME_MAX_WORK_MS", value_name = "MS", default_value_t = 60_000)]
    pub max_work_ms: u32,

    /// The most disk for one session's history. Past it, the session loses its start, unless it is kept
    #[arg(long, env = "STILLFRAME_MAX_HISTORY_BYTES", value_name = "N", default_value_t = 4 << 30)]
    pub max_history_bytes: u64,

    /// The most disk for all sessions. Past it, the oldest recordings that are not kept are dropped
    #[arg(long, env = "STILLFRAME_MAX_DISK_BYTES", value_name = "N", default_value_t = 20 << 30)]
    pub max_disk_bytes: u64,

    /// The most frames on one stack
    #[arg(long, env = "STILLFRAME_MAX_STACK_DEPTH", value_name = "N", default_value_t = ENGINE.stack_depth)]
    pub max_stack_depth: u32,

    /// The largest request
    #[arg(long, env = "STILLFRAME_MAX_MESSAGE_BYTES", value_name = "N", default_value_t = MAX_MESSAGE_BYTES as u32)]
    pub max_message_bytes: u32,

    /// The most operations, definitions, values and other list items in one request
    #[arg(long, env = "STILLFRAME_MAX_BATCH_ITEMS", value_name = "N", default_value_t = ENGINE.batch_operations)]
    #[arg(value_parser = value_parser!(u32).range(1..1 << BATCH_ITEM_BITS))]
    pub max_batch_items: u32,

    /// How deep arrays and records may nest. Protobuf allows no more than the default
    #[arg(long, env = "STILLFRAME_MAX_VALUE_DEPTH", value_name = "N", default_value_t = ENGINE.value_depth)]
    #[arg(value_parser = value_parser!(u8).range(1..=ENGINE.value_depth.into()))]
    pub max_value_depth: u8,

    /// How deep an expression may nest, up to the default
    #[arg(long, env = "STILLFRAME_MAX_EXPRESSION_DEPTH", value_name = "N", default_value_t = ENGINE.expression_depth)]
    #[arg(value_parser = value_parser!(u8).range(1..=ENGINE.expression_depth.into()))]
    pub max_expression_depth: u8,

    /// The most open connections
    #[arg(long, env = "STILLFRAME_MAX_CONNECTIONS", value_name = "N", default_value_t = 4096)]
    pub max_connections: u32,

    /// The most open streams on one connection. Unary calls do not count
    #[arg(long, env = "STILLFRAME_MAX_STREAMS", value_name = "N", default_value_t = 2048)]
    pub max_streams: u32,
}

impl Limits {
    pub(crate) fn allowance(&self) -> Allowance {
        let memory = Quota::new(self.max_memory_bytes, "bytes in all; close a session, or raise --max-memory-bytes");
        Allowance {
            limits: self.of_session(),
            history_bytes: self.max_history_bytes,
            disk_bytes: self.max_disk_bytes,
            memory,
        }
    }

    /// Those of one session.
    pub fn of_session(&self) -> engine::Limits {
        engine::Limits {
            stack_depth: self.max_stack_depth,
            session_bytes: self.max_session_bytes,
            value_depth: self.max_value_depth,
            expression_depth: self.max_expression_depth,
            batch_operations: self.max_batch_items,
        }
    }
}

/// How long the daemon waits for others.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a runtime to answer a callback.
    pub callback: std::time::Duration,
    /// For a debugger to come back to a stopped program.
    pub grace: std::time::Duration,
    /// How long runtimes and debuggers should wait for a daemon that they have lost.
    pub rejoin: std::time::Duration,
}
