//! Each limit at its default, under a cap on memory and time: a tenth of the way there, all the way, and past it.

use std::{
    any::Any,
    process::Command,
    sync::LazyLock,
    time::{Duration, Instant},
};

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{Daemon, Output, noise};

use crate::{megabytes, program, store};

const TIME_CAP: Duration = Duration::from_secs(300);
/// The cap on the daemon's address space is this, and half as much again as a limit on bytes allows.
const MEMORY_CAP: usize = 4 << 30;
const STRING_BYTES: usize = 1 << 20;
static NOISE: LazyLock<String> = LazyLock::new(|| noise(0, STRING_BYTES));

#[derive(Clone, Copy)]
enum Limit {
    Sessions,
    Memory,
    SessionBytes,
    History,
    Stack,
    Message,
    Batch,
    ValueDepth,
    ExpressionDepth,
    Connections,
    Streams,
}

const LIMITS: [(Limit, &str, usize); 11] = [
    (Limit::Sessions, "--max-sessions", 100_000),
    (Limit::Memory, "--max-memory-bytes", 8 << 30),
    (Limit::SessionBytes, "--max-session-bytes", 2 << 30),
    (Limit::History, "--max-history-bytes", 4 << 30),
    (Limit::Stack, "--max-stack-depth", 5000),
    (Limit::Message, "--max-message-bytes", 64 << 20),
    (Limit::Batch, "--max-batch-items", 2_000_000),
    (Limit::ValueDepth, "--max-value-depth", 24),
    (Limit::ExpressionDepth, "--max-expression-depth", 48),
    (Limit::Connections, "--max-connections", 4096),
    (Limit::Streams, "--max-streams", 2048),
];

pub async fn run(shrink: usize) -> Result<(), Error> {
    println!(
        "| Limit | Cap | To a tenth | Peak memory | To the limit | Peak memory | Refusal |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for (limit, flag, default) in LIMITS {
        let most = (default / shrink).max(20);
        let daemon = if shrink == 1 { Daemon::start() } else { Daemon::start_with(&[flag, &most.to_string()]) };
        let cap = MEMORY_CAP + if flag.ends_with("bytes") { most / 2 * 3 } else { 0 };
        Output::of(Command::new("prlimit").args([format!("--pid={}", daemon.id()), format!("--as={cap}")])).success();
        let session = program(&daemon.client().await, true).await?;
        let trial = Trial { limit, daemon, session, steps: 0, kept: Vec::new(), last_call: Instant::now() };
        let row = tokio::time::timeout(TIME_CAP, trial.run(flag, most)).await.expect("it ends in time")?;
        println!("| `{flag}` | {} | {row} |", megabytes(cap as u64));
    }
    println!();
    Ok(())
}

struct Trial {
    limit: Limit,
    daemon: Daemon,
    session: Session,
    steps: usize,
    /// Connections and streams.
    kept: Vec<Box<dyn Any>>,
    last_call: Instant,
}

impl Trial {
    async fn run(mut self, flag: &str, most: usize) -> Result<String, Error> {
        let (start, mut cells) = (Instant::now(), Vec::new());
        // A little is taken by what holds the rest.
        for size in [most / 10, most - most.div_ceil(32) - 1] {
            self.grow_to(size).await?;
            cells.extend([format!("{:.2} s", start.elapsed().as_secs_f64()), megabytes(self.daemon.memory("VmHWM"))]);
        }
        let outcome = self.grow_to(most * 2).await;
        let refusal = format!("{:.1} ms", self.last_call.elapsed().as_secs_f64() * 1e3);
        if let Limit::History = self.limit {
            assert!(outcome.is_ok() && self.session.describe().await?.oldest_revision > 0);
            cells.push("It forgets".into());
        } else {
            assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains(flag)), "{flag}: {outcome:?}");
            cells.push(refusal);
        }
        assert_eq!(self.session.get("n").await?, 0.into());
        Ok(cells.join(" | "))
    }

    async fn grow_to(&mut self, size: usize) -> Result<(), Error> {
        let nest = |inner, _| Array { elements: vec![inner], ..Default::default() }.into();
        let batch = match self.limit {
            Limit::Message => vec![store("v", "x".repeat(size))],
            Limit::Batch => vec![store("n", 0); size],
            Limit::ValueDepth => vec![store("v", (0..size).fold(Value::default(), nest))],
            Limit::ExpressionDepth => {
                vec![store("n", Place::from(&*format!("{}0{}", "(".repeat(size), ")".repeat(size))))]
            }
            // A session's open segment holds its string too.
            Limit::Memory => return self.step_to(size / (2 * STRING_BYTES + STRING_BYTES / 16)).await,
            // A string takes a little more than its length: in memory, and on disk with its share of checkpoints.
            Limit::History | Limit::SessionBytes => {
                return self.step_to(size / (STRING_BYTES + STRING_BYTES / 32)).await;
            }
            _ => return self.step_to(size).await,
        };
        self.last_call = Instant::now();
        self.session.apply(batch).await.map(drop)
    }

    async fn step_to(&mut self, steps: usize) -> Result<(), Error> {
        while self.steps < steps {
            self.last_call = Instant::now();
            self.step().await?;
            self.steps += 1;
        }
        Ok(())
    }

    async fn step(&mut self) -> Result<(), Error> {
        let (session, text) = (&self.session, || self.steps.to_string() + &"x".repeat(STRING_BYTES));
        match self.limit {
            Limit::Sessions => drop(session.client().create_session("", Preset::Vba).await?),
            Limit::Memory => drop(program(session.client(), true).await?.set("v", text()).await?),
            Limit::SessionBytes => drop(session.set(&*format!("shelf({})", self.steps), text()).await?),
            Limit::History => drop(session.set("v", self.steps.to_string() + &NOISE).await?),
            Limit::Stack => drop(session.push(Call::to("M.Dive")).await?),
            Limit::Streams => self.kept.push(Box::new(session.client().attach(session.key(), false).await?)),
            _ => {
                let session = self.daemon.client().await.session(session.key());
                session.describe().await?;
                self.kept.push(Box::new(session));
            }
        }
        Ok(())
    }
}
