//! What the daemon takes to start, to idle, and for each session and object. Memory is resident size.

use std::time::Instant;

use stillframe_client::{Error, proto::*};
use stillframe_integration_tests::{Daemon, Program};

use crate::{median, redis::Redis, targets};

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
    let kinds = [
        ("An object of four small fields", ObjectKind::Instance, 130.0),
        ("A list of four", ObjectKind::List, 200.0),
        ("A map of four", ObjectKind::Map, 200.0),
    ];
    for (work, kind, target) in kinds {
        let (ours, beside) = (bytes_of_an_object(kind, objects).await?, format!("a Redis hash: {theirs:.0} bytes"));
        targets::row(work, format!("{ours:.0} bytes"), beside, ours / target, &format!("at most {target} bytes"));
    }
    println!();
    Ok(())
}

async fn bytes_of_an_object(kind: ObjectKind, objects: usize) -> Result<f64, Error> {
    let daemon = Daemon::start();
    let (mut program, before) = (Program::start(&daemon, "objects", false).await?, daemon.memory("VmRSS"));
    for first in (0..objects as i64).step_by(1000) {
        (first..first + 1000).try_for_each(|number| program.small_object(kind, number).map(drop))?;
        program.sync()?;
    }
    assert_eq!(program.session.describe().await?.objects, objects as u64);
    Ok((daemon.memory("VmRSS") as f64 - before as f64) / objects as f64)
}
