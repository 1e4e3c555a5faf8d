//! A quiet session, while another takes the largest batches that are allowed.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use prost::{Message, bytes::Bytes};
use stillframe_client::{Error, Session, Target, proto::*};
use stillframe_integration_tests::{Daemon, Output};
use tonic::{Request, client::Grpc};

use crate::{program, store};

/// The default of `--max-batch-items`.
const MOST_OPERATIONS: usize = 2_000_000;
const PACE: Duration = Duration::from_millis(2);
const ROUNDS: usize = 3;

/// An `ApplyRequest` that takes its sender, who shares the machine, almost no time to encode.
#[derive(Clone, Message)]
struct Batch {
    #[prost(string, tag = 1)]
    session: String,
    #[prost(bytes = "bytes", repeated, tag = 2)]
    operations: Vec<Bytes>,
}

pub async fn run(shrink: usize) -> Result<(), Error> {
    let daemon = Daemon::start();
    let quiet = program(&daemon.client().await, false).await?;
    println!("| The other session's batches | Each takes | Quiet call | p99 alone | p99 beside them | Ratio |");
    println!("|---|--:|---|--:|--:|--:|");
    let long_text = "x".repeat(MAX_MESSAGE_BYTES / shrink / 64 - 100);
    let kinds = [
        ("stores", store("n", 7), MOST_OPERATIONS / shrink, Duration::ZERO),
        ("strings of 1 MiB", store("v", &*long_text), 64, Duration::ZERO),
        ("strings of 1 MiB, twice a second", store("v", long_text), 64, Duration::from_millis(500) / shrink as u32),
    ];
    for (kind, operation, count, period) in kinds {
        let operations = vec![Bytes::from(operation.encode_to_vec()); count];
        let (mut alone, mut beside, mut each) = (Samples::default(), Samples::default(), Duration::ZERO);
        let span = Duration::from_secs(5) / shrink as u32;
        for _ in 0..ROUNDS {
            let start = Instant::now();
            alone.take(&quiet, || start.elapsed() > span).await?;
            let (target, operations) = (Target::from_home(&daemon.home())?, operations.clone());
            let flood = std::thread::spawn(move || flood(target, operations, span, period));
            beside.take(&quiet, || flood.is_finished()).await?;
            each += flood.join().expect("the other client ran")? / ROUNDS as u32;
        }
        for ((call, alone), (_, beside)) in alone.p99().into_iter().zip(beside.p99()) {
            let (each, ratio) = (each.as_secs_f64(), beside / alone);
            println!("| {count} {kind} | {each:.2} s | {call} | {alone:.2} ms | {beside:.2} ms | {ratio:.1} |");
        }
    }
    println!();
    Ok(())
}

/// Sends batches for a while, at most one in each period, and gives the time of one.
#[tokio::main(flavor = "current_thread")]
async fn flood(target: Target, operations: Vec<Bytes>, span: Duration, period: Duration) -> Result<Duration, Error> {
    // It stands for a client on another machine, so it takes only the processor time that is left over.
    let thread = std::fs::read_link("/proc/thread-self").expect("it runs on Linux");
    Output::of(Command::new("chrt").args(["--idle", "--pid", "0"]).args(thread.file_name())).success();
    let client = stillframe_client::Client::connect_to(target).await?;
    let session = program(&client, false).await?;
    let mut grpc = Grpc::new(client.transport()).max_decoding_message_size(usize::MAX);
    let (start, mut batches) = (Instant::now(), 0);
    while start.elapsed() < span {
        let batch = Request::new(Batch { session: session.key().into(), operations: operations.clone() });
        let path = "/stillframe.v1.SessionService/Apply".parse().expect("it is a path");
        grpc.ready().await.expect("the connection is open");
        grpc.unary(batch, path, tonic_prost::ProstCodec::<_, ()>::default()).await?;
        batches += 1;
        tokio::time::sleep_until((start + period * batches).into()).await;
    }
    let each = start.elapsed() / batches;
    session.call(CloseSessionRequest::default()).await?;
    Ok(each)
}

#[derive(Default)]
struct Samples {
    writes: Vec<Duration>,
    reads: Vec<Duration>,
}

impl Samples {
    async fn take(&mut self, session: &Session, is_over: impl Fn() -> bool) -> Result<(), Error> {
        for value in 0.. {
            let start = Instant::now();
            session.set("n", value).await?;
            self.writes.push(start.elapsed());
            let start = Instant::now();
            assert_eq!(session.get("n").await?, value.into());
            self.reads.push(start.elapsed());
            if is_over() {
                break;
            }
            tokio::time::sleep(PACE).await;
        }
        Ok(())
    }

    /// In milliseconds.
    fn p99(self) -> [(&'static str, f64); 2] {
        [("write", self.writes), ("read", self.reads)].map(|(call, mut times)| {
            times.sort();
            (call, times[times.len() * 99 / 100].as_secs_f64() * 1e3)
        })
    }
}
