//! A runtime's stream, through each client's helper, beside Redis.
//!
//! The program makes calls. Each is a push, nine steps that each store one of three locals, and a pop.

use std::{process::Command, time::Instant};

use stillframe_client::{
    Error, Session, Target,
    proto::{run_response::Kind, *},
    runtime::Stream,
};
use stillframe_integration_tests::{Daemon, Output, in_repository};

use crate::{median, redis::Redis, targets};

const OPERATIONS_IN_A_CALL: usize = 20;
const NAMES: [&str; 3] = ["count", "total", "index"];
const SCRIPTS: &str = "integration-tests/benchmarks/peer";

type Runtime = fn(&Daemon, &str, u64, usize) -> Result<f64, Error>;

pub async fn run(operations: usize, rounds: usize) -> Result<(), Error> {
    let runtimes: [(_, Runtime, _); 3] =
        [("Rust", in_rust, "at least 5x"), ("Python", in_python, "at least 1.5x"), ("JS", in_js, "at least 2.5x")];
    let (calls, mut theirs, mut ours) = (operations / OPERATIONS_IN_A_CALL, Vec::new(), [const { Vec::new() }; 3]);
    for _ in 0..rounds {
        theirs.push(Redis::start().stores_a_second(operations / 2));
        for ((_, runtime, _), rates) in runtimes.iter().zip(&mut ours) {
            let daemon = Daemon::start();
            let session = daemon.client().await.create_session("mix", Preset::Dynamic).await?;
            session.define(Definition::module("app").with([Definition::function("work")])).await?;
            let procedure = session.symbol("app.work").await?.id;
            rates.push(operations as f64 / runtime(&daemon, session.key(), procedure, calls)?);
            check(&session, calls).await?;
        }
    }
    let (theirs, millions) = (median(theirs), |rate: f64| format!("{:.2}M/s", rate / 1e6));
    targets::header();
    for ((language, _, target), rate) in runtimes.into_iter().zip(ours.map(median)) {
        let (work, beside) = (format!("Streamed operations, {language}"), format!("Redis HSET: {}", millions(theirs)));
        targets::row(&work, millions(rate), beside, rate / theirs, target);
    }
    println!();
    Ok(())
}

/// The last call is left on the stack, and history has what it did.
async fn check(session: &Session, calls: usize) -> Result<(), Error> {
    let [frame] = &session.frames(0).await?[..] else { panic!("one call should be left") };
    let place = Place::frame(frame.id).member(NAMES[2]);
    assert_eq!(session.get(place.clone()).await?, (calls as i64 + 8).into());
    assert_eq!(session.all(ListWritesRequest { place: Some(place), ..Default::default() }).await?.len(), 3);
    Ok(())
}

/// Each gives the seconds from its first operation until the daemon has acknowledged the last.
fn in_rust(daemon: &Daemon, session: &str, procedure: u64, calls: usize) -> Result<f64, Error> {
    let hello = Hello { target: Some(hello::Target::Session(session.into())), ..Default::default() };
    let (mut stream, start) = (Stream::open(Target::from_home(&daemon.home())?, hello, |_| None)?, Instant::now());
    for call in 1..=calls {
        let mut batch = stream.batch();
        let frame = batch.push(procedure, 0);
        for (line, name) in (0..9).zip(NAMES.iter().cycle()) {
            batch.advance(frame, line + 1, 0);
            batch.store(frame, name, call as i64 + i64::from(line));
        }
        if call < calls {
            batch.pop(frame);
        }
        let is_full = batch.is_full();
        drop(batch);
        if is_full {
            stream.flush()?;
        }
    }
    let last = stream.batch().acknowledge();
    stream.flush()?;
    while !matches!(stream.receive(None)?, Kind::Applied(applied) if applied.sequence == last) {}
    Ok(start.elapsed().as_secs_f64())
}

fn in_python(daemon: &Daemon, session: &str, procedure: u64, calls: usize) -> Result<f64, Error> {
    Ok(script(daemon, Command::new(in_repository(".tools/venv/bin/python")).arg("mix.py"), session, procedure, calls))
}

fn in_js(daemon: &Daemon, session: &str, procedure: u64, calls: usize) -> Result<f64, Error> {
    Ok(script(daemon, Command::new("node").arg("mix.mjs"), session, procedure, calls))
}

fn script(daemon: &Daemon, command: &mut Command, session: &str, procedure: u64, calls: usize) -> f64 {
    command.args([session, &procedure.to_string(), &calls.to_string()]).current_dir(in_repository(SCRIPTS));
    let printed = Output::of(command.env_remove("STILLFRAME_ADDR").env("STILLFRAME_HOME", daemon.home().0)).success();
    printed.trim().parse().expect("it prints its seconds")
}
