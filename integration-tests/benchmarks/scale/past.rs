//! A long history in a small daemon, read from cold, and a start beside many stored recordings.

use std::time::Instant;

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{Daemon, Program};

use crate::{median, targets};

const FLAGS: [&str; 2] = ["--max-memory-bytes", "512000000"];
const STEPS_IN_A_CALL: usize = 9;
const RARE_LINE: u32 = 20;

#[derive(Clone, Copy)]
enum Read {
    StepBack,
    Jump,
    ReverseContinue,
    Writes,
}

/// The recording of the mix. Each call also stores a field of one object, whose other field is stored once, early on.
struct Recording {
    object: u64,
    revision: u64,
}

pub async fn run(steps: usize, rounds: usize) -> Result<(), Error> {
    targets::header();
    let mut daemon = Daemon::start_with(&FLAGS);
    let recording = record(&daemon, steps, 0).await?;
    let (described, peak) =
        (daemon.client().await.session("long").describe().await?, daemon.memory("VmHWM") as f64 / 1e6);
    assert_eq!(described.oldest_revision, 0);
    let (work, stored) = (format!("{steps} steps, all kept in 512 MB"), described.stored_bytes as f64 / 1e6);
    targets::row(
        &work,
        format!("{peak:.0} MB resident"),
        format!("{stored:.0} MB on disk"),
        peak / 512.0,
        "at most 1.25x",
    );
    read_from_cold(&mut daemon, &recording, "", rounds).await?;

    let mut daemon = Daemon::start_with(&FLAGS);
    let recording = record(&daemon, steps / 10, steps / 1_000).await?;
    read_from_cold(
        &mut daemon,
        &recording,
        &format!(", with a tenth of the steps and {} objects", steps / 1_000),
        rounds,
    )
    .await?;
    scattered(steps / 500, rounds).await?;
    start_beside(steps / 100_000, rounds).await
}

async fn record(daemon: &Daemon, steps: usize, objects: usize) -> Result<Recording, Error> {
    let (mut program, calls) = (Program::start(daemon, "long", true).await?, steps.div_ceil(STEPS_IN_A_CALL));
    (0..objects).try_for_each(|number| program.small_object(ObjectKind::Instance, number as i64).map(drop))?;
    let (object, main) = (program.small_object(ObjectKind::Instance, 0)?, program.call(0, false)?);
    for call in 1..=calls {
        program.call(call, call < calls)?;
        program.add(|batch| batch.store(object, "a", call as i64))?;
        if call == calls / 100 {
            program.add(|batch| batch.advance(main, RARE_LINE, 0))?;
            program.add(|batch| batch.store(object, "b", -1))?;
        }
    }
    Ok(Recording { object, revision: program.end()?.describe().await?.revision })
}

async fn read_from_cold(daemon: &mut Daemon, recording: &Recording, note: &str, rounds: usize) -> Result<(), Error> {
    let reads = [
        (Read::StepBack, "A step back", 10.0),
        (Read::Jump, "A jump", 50.0),
        (Read::ReverseContinue, "Reverse continue to a rare line", 1_000.0),
        (Read::Writes, "The writes of a rarely written field", 1_000.0),
    ];
    for (read, work, target) in reads {
        let mut times = Vec::new();
        for round in 1..=rounds as u64 {
            daemon.restart(&FLAGS);
            let session = daemon.client().await.session("long");
            assert!(session.describe().await?.asleep);
            let start = Instant::now();
            perform(read, &session, recording, recording.revision * round / (rounds as u64 + 1)).await?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
        let time = median(times);
        targets::row(
            &format!("{work} from cold{note}"),
            format!("{time:.1} ms"),
            "",
            time / target,
            &format!("at most {target} ms"),
        );
    }
    Ok(())
}

async fn perform(read: Read, session: &Session, recording: &Recording, revision: u64) -> Result<(), Error> {
    let back = |motion: Motion, debugger| SeekRequest {
        backwards: true,
        motion: motion.into(),
        debugger,
        ..Default::default()
    };
    let line = |landing: SeekResponse| landing.glance?.frames?.frames.first()?.location.map(|at| at.line);
    let field = |name| Place::object(recording.object).member(name);
    match read {
        Read::StepBack => assert_eq!(line(session.call(back(Motion::StepIn, 0)).await?), Some(8)),
        Read::Jump => {
            let then = session.at(Position { revision, step: Some(100) }).all(ListFramesRequest::default()).await;
            assert!(then?.len() <= 2);
        }
        Read::ReverseContinue => {
            let debugger = session.client().attach(session.key(), false).await?;
            debugger.set_breakpoints("app.toy", [WantedBreakpoint { line: RARE_LINE, ..Default::default() }]).await?;
            assert_eq!(line(session.call(back(Motion::Continue, debugger.id())).await?), Some(RARE_LINE));
        }
        Read::Writes => assert_eq!(session.writes(field("b")).await?.len(), 2),
    }
    Ok(())
}

/// The hardest case for a jump: all of a large heap has changed since.
async fn scattered(objects: usize, rounds: usize) -> Result<(), Error> {
    let daemon = Daemon::start_with(&FLAGS);
    let mut program = Program::start(&daemon, "scattered", true).await?;
    let all =
        (0..objects as i64).map(|it| program.small_object(ObjectKind::Instance, it)).collect::<Result<Vec<_>, _>>()?;
    program.scatter(ObjectKind::Instance, &all, 50 * objects)?;
    let (session, mut times) = (program.end()?, Vec::new());
    let newest = session.describe().await?.revision;
    for round in (1..=rounds as u64).rev() {
        let (start, revision) = (Instant::now(), newest / 2 + newest * round / (2 * rounds as u64 + 2));
        session.at(Position { revision, step: None }).get(Place::object(all[0]).member("a")).await?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    let (work, time) = (format!("A jump among stores scattered over {objects} objects"), median(times));
    targets::row(&work, format!("{time:.1} ms"), "", time / 50.0, "at most 50 ms");
    Ok(())
}

/// Each is a copy of one recording of 280,000 steps.
async fn start_beside(recordings: usize, rounds: usize) -> Result<(), Error> {
    let mut daemon = Daemon::start();
    record(&daemon, 280 * recordings, 0).await?;
    for _ in 1..recordings {
        daemon.client().await.session("long").call(ForkSessionRequest::default()).await?;
    }
    let mut starts = Vec::new();
    for _ in 0..rounds {
        daemon.kill();
        let start = Instant::now();
        daemon.restart(&[]);
        assert!(daemon.client().await.health().await?);
        starts.push(start.elapsed().as_secs_f64() * 1e3);
    }
    assert_eq!(daemon.client().await.sessions().await?.len(), recordings);
    let (work, start) = (format!("Start to serving, with {recordings} stored recordings"), median(starts));
    targets::row(&work, format!("{start:.0} ms"), "", start / 100.0, "at most 100 ms");
    println!();
    Ok(())
}
