//! What is dropped to keep within the disk's bounds, and that nothing else ever is.

use stillframe_client::{Session, proto::*};
use stillframe_integration_tests::{Daemon, Program, bytes_under, is_written_under, noise};

use crate::{Test, eventually, export, folder_of};

/// Stores about so many thousand bytes of history, and stays as small.
fn grow(program: &mut Program, thousands: u64) -> Test {
    let frame = program.call(0, false)?;
    for seed in 0..thousands / 10 {
        program.add(|batch| batch.store(frame, "text", noise(seed, 8_000)))?;
        program.sync()?;
    }
    Ok(())
}

async fn recording(daemon: &Daemon, name: &str, thousands: u64) -> Test<Session> {
    let mut program = Program::start(daemon, name, true).await?;
    grow(&mut program, thousands)?;
    Ok(program.end()?)
}

async fn begins_at(session: &Session) -> Test<u64> {
    let revision = session.describe().await?.oldest_revision;
    session.call(ListStacksRequest { at: Some(Position { revision, step: None }), ..Default::default() }).await?;
    Ok(revision)
}

#[tokio::test(flavor = "multi_thread")]
async fn reading_many_recordings_with_little_memory_drops_nothing() -> Test {
    let mut daemon = Daemon::start();
    for index in 0..6 {
        let mut program = Program::start(&daemon, &format!("run{index}"), true).await?;
        (0..3_000).try_for_each(|call| program.call(call, true).map(drop))?;
        program.end()?;
    }
    let before = bytes_under(&daemon.home().0.join("sessions"));
    // All six would pass either bound, were they held in memory or written to.
    daemon.restart(&["--max-memory-bytes", "20000000", "--max-history-bytes", "1000", "--idle-secs", "0"]);
    let client = daemon.client().await;
    for listed in client.sessions().await? {
        let session = client.session(listed.id);
        let earliest = SeekRequest { backwards: true, motion: Motion::Continue.into(), ..Default::default() };
        assert_eq!(session.call(earliest).await?.position.and_then(|it| it.step), Some(2));
        eventually(async || Ok(session.describe().await?.asleep)).await?;
        assert_eq!(begins_at(&session).await?, 0);
    }
    assert!(bytes_under(&daemon.home().0.join("sessions")).abs_diff(before) < 100);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_past_its_bound_loses_its_start_and_says_so_unless_it_is_kept() -> Test {
    let flags = ["--max-history-bytes", "600000"];
    let mut daemon = Daemon::start_with(&flags);
    let mut kept = Program::start(&daemon, "kept", true).await?;
    assert_eq!(daemon.run(&["keep"]).success(), "Session kept is kept until it is closed.\n");
    grow(&mut kept, 2_000)?;
    let data = export(&daemon.client().await, kept.end()?.key(), None).await?;
    daemon
        .client()
        .await
        .import_session(ImportSessionRequest { name: "imported".into(), data, ..Default::default() })
        .await?;
    let folder = folder_of(&daemon, &recording(&daemon, "long", 2_000).await?).await?;
    assert!(daemon.log().lines().any(|it| it.contains("--max-history-bytes") && it.contains("\"long\"")));

    daemon.restart(&flags);
    let client = daemon.client().await;
    let oldest = begins_at(&client.session("long")).await?;
    assert!(oldest > 0 && (450_000..620_000).contains(&bytes_under(&folder)), "{}", bytes_under(&folder));
    let listed = daemon.run(&["sessions"]).success();
    assert!(listed.contains(&format!("Session long is trimmed: its history before revision {oldest} was dropped")));
    assert_eq!((begins_at(&client.session("kept")).await?, begins_at(&client.session("imported")).await?), (0, 0));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn past_the_homes_bound_the_oldest_recordings_go_and_nothing_that_is_kept_or_hosted() -> Test {
    let daemon = Daemon::start_with(&["--max-disk-bytes", "2000000"]);
    let mut hosted = Program::start(&daemon, "hosted", false).await?;
    grow(&mut hosted, 300)?;
    let (hosted, kept) = (hosted.end()?, recording(&daemon, "kept", 300).await?);
    kept.call(KeepSessionRequest::default()).await?;
    let (old, newer) = (recording(&daemon, "old", 300).await?, recording(&daemon, "newer", 300).await?);
    daemon.run(&["fork", "forked", "--session", "old"]).success();
    newer.frames(0).await?;

    let is_within = || bytes_under(&daemon.home().0.join("sessions")) <= 2_000_000;
    let mut running = Program::start(&daemon, "running", true).await?;
    grow(&mut running, 3_000)?;
    eventually(async || Ok(is_within() && !newer.describe().await?.dropped.is_empty())).await?;
    assert!(begins_at(&running.session).await? > 0 && running.session.frames(0).await?.len() == 1);
    assert_eq!(old.frames(0).await.err().and_then(|it| it.reason()), Some(Reason::PositionNotKept));
    assert!(daemon.run(&["sessions"]).success().contains("Session old is trimmed: all of it was dropped"));
    let dropped = |name| daemon.log().lines().position(|it| it.contains("--max-disk-bytes") && it.contains(name));
    assert!(dropped("\"old\"").is_some() && dropped("\"old\"") < dropped("\"newer\""));
    for session in [hosted, kept, daemon.client().await.session("forked")] {
        assert_eq!(begins_at(&session).await?, 0);
    }

    let forks = (0..9).map(|index| daemon.run(&["fork", &format!("more{index}"), "--session", "kept"]));
    assert!(forks.map(|it| it.stderr).any(|said| said.contains("--max-disk-bytes")));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_recording_that_does_not_fit_memory_loses_only_its_start_to_the_homes_bound() -> Test {
    let mut daemon = Daemon::start_with(&["--max-disk-bytes", "2000000"]);
    let mut program = Program::start(&daemon, "run", true).await?;
    (0..10_000).try_for_each(|_| program.small_object(ObjectKind::Instance, 0).map(drop))?;
    grow(&mut program, 1_500)?;
    let most = (program.end()?.describe().await?.stored_bytes - 100_000).to_string();

    daemon.restart(&["--max-disk-bytes", &most, "--max-memory-bytes", "500000"]);
    let session = daemon.client().await.session("run");
    eventually(async || Ok(!session.describe().await?.dropped.is_empty())).await?;
    daemon.restart(&[]);
    let session = daemon.client().await.session("run");
    let described = session.describe().await?;
    assert!(begins_at(&session).await? > 0 && described.stored_bytes > 500_000, "{described:?}");
    assert_eq!(described.lost, "");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn closing_or_expiring_erases_a_sessions_values_and_returns_the_room() -> Test {
    let mut daemon = Daemon::start();
    let (home, text) = (daemon.home().0, noise(3, 8_000));
    let empty = bytes_under(&home);
    for expires in [false, true] {
        recording(&daemon, "run", 200).await?;
        assert!(is_written_under(&home, &text));
        if expires {
            daemon.restart(&["--keep-ended-secs", "0"])
        } else {
            _ = daemon.run(&["close"]).success()
        }
        eventually(async || Ok(daemon.client().await.sessions().await?.is_empty())).await?;
        assert!(!is_written_under(&home, &text[..40]) && bytes_under(&home).abs_diff(empty) < 10);
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_that_is_learned_late_is_erased_from_every_volume_and_checkpoint() -> Test {
    const SECRET: &str = "c0rrect-h0rse-battery";
    let flags = ["--max-history-bytes", "600000"];
    let mut daemon = Daemon::start_with(&flags);
    let mut program = Program::start(&daemon, "run", true).await?;
    program.session.call(KeepSessionRequest::default()).await?;
    grow(&mut program, 300)?;
    let (object, before) = (program.small_object(ObjectKind::Instance, 0)?, program.session.describe().await?.revision);
    program.add(|batch| batch.store(object, "line", SECRET))?;
    grow(&mut program, 300)?;
    assert!(is_written_under(&daemon.home().0, SECRET));
    program.add(|batch| batch.store(object, "password", SECRET))?;
    let revision = program.end()?.describe().await?.revision;

    for _ in 0..2 {
        assert!(!is_written_under(&daemon.home().0, SECRET));
        let session = daemon.client().await.session("run");
        for revision in [before + 1, before + 15, revision] {
            let line = session.at(Position { revision, step: None }).get(Place::object(object).member("line")).await?;
            assert_eq!(line.kind, Some(value::Kind::Marker(Marker::Withheld.into())));
        }
        assert_eq!((begins_at(&session).await?, session.describe().await?.lost), (0, String::new()));
        daemon.restart(&flags);
    }
    Ok(())
}
