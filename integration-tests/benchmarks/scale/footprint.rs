//! What the daemon takes to start, to idle, and for each session and object. Memory is resident size.

use std::time::Instant;

use stillframe_client::{
    Error, Target,
    proto::{run_response::Kind, *},
    runtime::Stream,
};
use stillframe_integration_tests::Daemon;

use crate::{median, redis::Redis, targets};

const FIELDS: [&str; 4] = ["a", "b", "c", "d"];

pub async fn run(objects: usize, rounds: usize) -> Result<(), Error> {
    targets::header();
    let mut starts = Vec::new();
    for _ in 0..rounds {
        let (start, daemon) = (Instant::now(), Daemon::start());
        assert!(daemon.client().await.health().await?);
        starts.push(start.elapsed().as_secs_f64() * 1e3);
    }
    let start = median(starts);
    targets::row("Start to serving", format!("{start:.0} ms"), "", start / 50.0, "at most 50 ms");

    let (daemon, redis) = (Daemon::start(), Redis::start());
    let client = daemon.client().await;
    assert!(client.health().await?);
    let [idle, their_idle] = [daemon.memory("VmRSS"), redis.memory()].map(|bytes| bytes as f64);
    let megabytes = |bytes: f64| format!("{:.1} MB", bytes / 1e6);
    targets::row(
        "Idle daemon",
        megabytes(idle),
        format!("Redis: {}", megabytes(their_idle)),
        idle / their_idle,
        "at most 1x",
    );

    let sessions = objects / 100;
    for _ in 0..sessions {
        client.create_session("", Preset::Vba).await?;
    }
    let each = (daemon.memory("VmRSS") as f64 - idle) / sessions as f64 / 1e3;
    targets::row("Each empty session", format!("{each:.1} KB"), "", each / 10.0, "at most 10 KB");

    redis.add_objects(objects);
    let theirs = (redis.memory() as f64 - their_idle) / objects as f64;
    let settings =
        [("An object of four small fields", &[][..]), ("The same, with no history", &["--max-history-bytes", "0"])];
    for (work, flags) in settings {
        let ours = bytes_of_an_object(&Daemon::start_with(flags), objects).await?;
        targets::row(
            work,
            format!("{ours:.0} bytes"),
            format!("a Redis hash: {theirs:.0} bytes"),
            ours / theirs,
            "at most 1x",
        );
    }
    println!();
    Ok(())
}

async fn bytes_of_an_object(daemon: &Daemon, objects: usize) -> Result<f64, Error> {
    let session = daemon.client().await.create_session("objects", Preset::Dynamic).await?;
    let class = session.define(Definition::class("Point")).await?.symbol;
    let hello = Hello { target: Some(hello::Target::Session(session.key().into())), ..Default::default() };
    let (mut stream, before) =
        (Stream::open(Target::from_home(&daemon.home())?, hello, |_| None)?, daemon.memory("VmRSS"));
    for first in (0..objects as i64).step_by(1000) {
        let mut batch = stream.batch();
        for number in first..first + 1000 {
            let object = batch.create(ObjectKind::Instance, class);
            FIELDS.into_iter().zip([number, 1, 2, 3]).for_each(|(field, value)| batch.store(object, field, value));
        }
        batch.acknowledge();
        drop(batch);
        stream.flush()?;
        while !matches!(stream.receive(None)?, Kind::Applied(_)) {}
    }
    assert_eq!(session.describe().await?.objects, objects as u64);
    Ok((daemon.memory("VmRSS") as f64 - before as f64) / objects as f64)
}
