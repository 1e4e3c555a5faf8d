//! A heap that is read back has the objects and the counts of references that it had.

use std::{collections::BTreeMap, fs};

use fastrand::Rng;
use stillframe_client::{Session, proto::*};
use stillframe_integration_tests::{Daemon, Program};

use crate::{Test, folder_of, last_block};

/// Enough for a few checkpoints.
const CALLS: usize = 5_000;

/// For each live object, the one that its field `a` holds.
type Links = BTreeMap<u64, Option<u64>>;

fn run_on(program: &mut Program) -> Test {
    (0..CALLS).try_for_each(|call| program.call(call, true).map(drop))?;
    Ok(program.sync()?)
}

/// It changes a stretch of the heap, and leaves the rest as it was.
fn change(program: &mut Program, links: &mut Links, random: &mut Rng) -> Test {
    for number in 0..700 {
        links.insert(program.small_object(ObjectKind::Instance, number)?, None);
    }
    let all = Vec::from_iter(links.keys().copied());
    let stretch = &all[random.usize(..all.len() - 300)..][..300];
    for &object in stretch {
        let held = stretch[random.usize(..stretch.len())];
        if random.u8(..5) == 0 {
            program.add(|batch| batch.destroy(object))?;
            links.remove(&object);
        } else if links.contains_key(&held) {
            program.add(|batch| batch.store(object, "a", Value::object(held)))?;
            links.insert(object, Some(held));
        }
    }
    Ok(())
}

async fn check(session: &Session, at: Option<Position>, links: &Links, random: &mut Rng) -> Test {
    let (&object, &held) = links.iter().nth(random.usize(..links.len())).ok_or("it is empty")?;
    let place = Some(Place::object(object).member("a"));
    let value = session.call(GetValueRequest { place, at, ..Default::default() }).await?.value.and_then(|it| it.kind);
    assert_eq!(if let Some(value::Kind::Object(it)) = value { Some(it.id) } else { None }, held);

    let mut counts = BTreeMap::from_iter(links.keys().map(|object| (*object, 0)));
    links.values().flatten().for_each(|held| _ = counts.entry(*held).and_modify(|count| *count += 1));
    for symbol in [Some("Point".into()), None] {
        let listed = session.all(ListObjectsRequest { symbol, at, ..Default::default() }).await?;
        assert!(listed.iter().map(|it| (it.id, it.references)).eq(counts.clone()));
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_heap_reads_as_it_was_from_any_start_and_in_any_order() -> Test {
    let (mut daemon, mut random) = (Daemon::start(), Rng::with_seed(7410));
    let (mut program, mut links, mut past) = (Program::start(&daemon, "heap", false).await?, Links::new(), Vec::new());
    for _ in 0..6 {
        change(&mut program, &mut links, &mut random)?;
        program.sync()?;
        past.push((program.session.describe().await?.revision, links.clone()));
        run_on(&mut program)?;
    }
    program.end()?;
    for _ in 0..3 {
        daemon.restart(&[]);
        let session = daemon.client().await.session("heap");
        random.shuffle(&mut past);
        for (revision, links) in &past {
            check(&session, Some(Position { revision: *revision, step: None }), links, &mut random).await?;
        }
        let (object, _) = links.pop_first().ok_or("it is empty")?;
        session.call(DestroyObjectRequest { object, ..Default::default() }).await?;
        check(&session, None, &links, &mut random).await?;
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn what_only_a_stop_showed_holds_nothing_after_a_restart() -> Test {
    let mut daemon = Daemon::start();
    let mut program = Program::start(&daemon, "stop", true).await?;
    let (held, frame) = (program.small_object(ObjectKind::Instance, 0)?, program.call(0, false)?);
    let (sketch, procedure) = (program.add(|batch| batch.new_id())?, program.procedure);
    program.add(|batch| batch.store(frame, "kept", Value::object(held)))?;
    program.sync()?;
    program.add(|batch| {
        let values = [(0, Value::object(held)), (1, Value::object(sketch))].into();
        let items = Some(Glimpses { texts: vec![String::new(); 2], values, ..Default::default() });
        let context = Some(callable::Context::Receiver(ObjectRef { id: held, ..Default::default() }));
        batch.add(CreateObjectRequest { id: sketch, kind: ObjectKind::Sketch.into(), ..Default::default() });
        batch.add(CaptureRequest { place: Some(Place::object(sketch)), items, ..Default::default() });
        batch.store(frame, "method", Callable { procedure: Some(procedure.into()), context, ..Default::default() });
        batch.mark_fleeting();
    })?;
    program.sync()?;
    run_on(&mut program)?;
    let counts = async |session: &Session| {
        Test::Ok([session.object(held).await?.references, session.object(sketch).await?.references])
    };
    assert_eq!(counts(&program.end()?).await?, [3, 1]);
    daemon.restart(&[]);
    assert_eq!(counts(&daemon.client().await.session("stop")).await?, [1, 0]);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn what_only_a_stop_showed_takes_no_memory_once_its_objects_are_gone() -> Test {
    let (mut daemon, mut left) = (Daemon::start(), Vec::new());
    for (name, length) in [("thin", 1), ("wide", 4_000)] {
        let mut program = Program::start(&daemon, name, true).await?;
        let sketches = (0..40).map(|_| program.add(|batch| batch.new_id())).collect::<Result<Vec<_>, _>>()?;
        program.sync()?;
        program.add(|batch| {
            for id in sketches {
                let items = Some(Glimpses { texts: vec!["x".repeat(length); 10], ..Default::default() });
                batch.add(CreateObjectRequest { id, kind: ObjectKind::Sketch.into(), ..Default::default() });
                batch.add(CaptureRequest { place: Some(Place::object(id)), items, ..Default::default() });
            }
            batch.mark_fleeting();
        })?;
        program.sync()?;
        run_on(&mut program)?;
        program.end()?;
        daemon.restart(&[]);
        let session = daemon.client().await.session(name);
        session.call(ApplyRequest { writer: 1, sequence: 1 << 20, afresh: true, ..Default::default() }).await?;
        left.push(session.describe().await?.bytes);
    }
    assert_eq!(left[0], left[1]);
    Ok(())
}

/// Changes the class that the last census lists, and mends the checksum.
fn forge_a_census(bytes: &mut [u8]) -> Test {
    const CENSUS: u8 = 8;
    let (block, checksum) = last_block(CENSUS, bytes)?.split_last_chunk_mut().ok_or("it is short")?;
    block[2] += 4;
    *checksum = crc32fast::hash(block).to_le_bytes();
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn objects_that_pass_their_checksum_but_cannot_be_read_fail_only_those_who_need_them() -> Test {
    let mut daemon = Daemon::start();
    let mut program = Program::start(&daemon, "forged", false).await?;
    let objects = (0..900).map(|number| program.small_object(ObjectKind::Instance, number));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    run_on(&mut program)?;
    let volume = folder_of(&daemon, &program.end()?).await?.join("0-0.log");
    daemon.kill();
    let mut bytes = fs::read(&volume)?;
    forge_a_census(&mut bytes)?;
    fs::write(volume, bytes)?;

    daemon.restart(&[]);
    let session = daemon.client().await.session("forged");
    let [whole, forged] = [0, 899].map(|index| Place::object(objects[index]).member("a"));
    for value in [1, 2] {
        let refusals = [session.get(forged.clone()).await.err(), session.set(forged.clone(), value).await.err()];
        assert_eq!(refusals.map(|refusal| refusal?.reason()), [Some(Reason::Damaged); 2]);
        session.set(whole.clone(), value).await?;
        assert_eq!(session.get(whole.clone()).await?, value.into());
    }
    assert!(!daemon.log().contains("panicked"));
    Ok(())
}
