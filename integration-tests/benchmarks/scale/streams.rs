//! A runtime's stream, through each client's helper, beside Redis.
//!
//! The program makes calls. Each is a push, nine steps that each store one of three locals, and a pop.
//! Scattered stores go to a twentieth as many objects or maps, which is 200,000.

use std::{process::Command, time::Instant};

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{
    Daemon, LOCALS, OPERATIONS_IN_A_CALL, Output, Program, bytes_under, in_repository, seconds_of,
};

use crate::{median, redis::Redis, targets};

const SCRIPTS: &str = "integration-tests/benchmarks/peer";

#[derive(Clone, Copy)]
enum Work {
    Mix { is_recording: bool },
    Script(&'static str, &'static str),
    Scatter(ObjectKind),
}

/// Operations for each second, of the clock and of the server's processor time, and the bytes that each took on disk.
#[derive(Clone, Copy)]
struct Pace {
    rate: f64,
    processor_rate: f64,
    bytes: f64,
}

pub async fn run(operations: usize, rounds: usize) -> Result<(), Error> {
    let works = [
        ("Streamed operations, Rust", Work::Mix { is_recording: false }, "at least 7x"),
        ("Streamed operations, Rust, as a recording", Work::Mix { is_recording: true }, "at least 7x"),
        ("Streamed operations, Python", Work::Script(".tools/venv/bin/python", "mix.py"), "at least 1.5x"),
        ("Streamed operations, JS", Work::Script("", "mix.mjs"), "at least 2.5x"),
        ("Stores scattered over objects", Work::Scatter(ObjectKind::Instance), "at least 2x"),
        ("Stores scattered over maps", Work::Scatter(ObjectKind::Map), "at least 2x"),
    ];
    let (mut theirs, mut ours) = (Vec::new(), [const { Vec::new() }; 6]);
    for _ in 0..rounds {
        let (redis, stores) = (Redis::start(), operations / 2);
        theirs.push(Pace {
            rate: redis.stores_a_second(stores),
            processor_rate: stores as f64 / redis.seconds(),
            bytes: 0.0,
        });
        drop(redis);
        for ((_, work, _), paces) in works.iter().zip(&mut ours) {
            paces.push(perform(*work, operations).await?);
        }
    }
    let typical = |paces: &[Pace], figure: fn(&Pace) -> f64| median(paces.iter().map(figure).collect());
    let compare = |work: &str, paces: &[Pace], figure, target| {
        let [ours, theirs] = [paces, &theirs].map(|paces| typical(paces, figure));
        let millions = |rate: f64| format!("{:.2}M/s", rate / 1e6);
        targets::row(work, millions(ours), format!("Redis HSET: {}", millions(theirs)), ours / theirs, target);
    };
    targets::header();
    works.iter().zip(&ours).for_each(|((work, _, target), paces)| compare(work, paces, |it| it.rate, target));
    compare("Streamed operations, Rust, by processor time", &ours[0], |it| it.processor_rate, "at least 5x");
    let bytes = typical(&ours[0], |it| it.bytes);
    targets::row("Disk for a streamed operation", format!("{bytes:.1} bytes"), "", bytes / 5.0, "at most 5 bytes");
    println!();
    Ok(())
}

/// The time runs from the first operation until the daemon has acknowledged the last.
async fn perform(work: Work, operations: usize) -> Result<Pace, Error> {
    let (daemon, calls) = (Daemon::start(), operations / OPERATIONS_IN_A_CALL);
    let mut program = Program::start(&daemon, "mix", matches!(work, Work::Mix { is_recording: true })).await?;
    let mut objects = Vec::new();
    if let Work::Scatter(kind) = work {
        objects = (0..calls as i64).map(|number| program.small_object(kind, number)).collect::<Result<_, _>>()?;
        program.sync()?;
    }
    let (start, processor, session, procedure) =
        (Instant::now(), seconds_of(daemon.id()), program.session.clone(), program.procedure);
    let seconds = match work {
        Work::Mix { .. } => {
            (1..=calls).try_for_each(|call| program.call(call, call < calls).map(drop))?;
            program.sync().map(|()| start.elapsed().as_secs_f64())?
        }
        Work::Scatter(kind) => {
            program.scatter(kind, &objects, operations)?;
            program.sync().map(|()| start.elapsed().as_secs_f64())?
        }
        Work::Script(interpreter, file) => {
            program.end()?;
            let mut command =
                if interpreter.is_empty() { Command::new("node") } else { Command::new(in_repository(interpreter)) };
            script(&daemon, command.arg(file), session.key(), procedure, calls)
        }
    };
    let (processor, bytes) = (seconds_of(daemon.id()) - processor, bytes_under(&daemon.home().0.join("sessions")));
    if objects.is_empty() {
        check(&session, calls).await?;
    }
    let operations = operations as f64;
    Ok(Pace { rate: operations / seconds, processor_rate: operations / processor, bytes: bytes as f64 / operations })
}

/// The last call is left on the stack, and history has what it did.
async fn check(session: &Session, calls: usize) -> Result<(), Error> {
    let [frame] = &session.frames(0).await?[..] else { panic!("one call should be left") };
    let place = Place::frame(frame.id).member(LOCALS[2]);
    assert_eq!(session.get(place.clone()).await?.kind, Some(value::Kind::Int64(calls as i64 + 8)));
    assert_eq!(session.all(ListWritesRequest { place: Some(place), ..Default::default() }).await?.len(), 3);
    Ok(())
}

fn script(daemon: &Daemon, command: &mut Command, session: &str, procedure: u64, calls: usize) -> f64 {
    command.args([session, &procedure.to_string(), &calls.to_string()]).current_dir(in_repository(SCRIPTS));
    let printed = Output::of(command.env_remove("STILLFRAME_ADDR").env("STILLFRAME_HOME", daemon.home().0)).success();
    printed.trim().parse().expect("it prints its seconds")
}
