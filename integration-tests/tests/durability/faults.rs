//! A journal that cannot be read for now, or is too new, in use or full.

use std::fs;

use stillframe_client::proto::{Definition as Def, *};
use stillframe_integration_tests::{Daemon, Program, files_under, noise};

use crate::{Test, eventually, folder_of};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[tokio::test]
async fn a_session_that_cannot_be_read_for_a_while_comes_back_on_its_next_use() -> Test {
    let mut daemon = Daemon::start();
    let (session, text) = (daemon.client().await.create_session("long", Preset::Vba).await?, "x".repeat(2 << 20));
    session.define(Def::module("M").with([Def::variable("text").public()])).await?;
    session.set("text", text.clone()).await?;
    let (file, aside) = (folder_of(&daemon, &session).await?.join("0-0.log"), daemon.path().join("aside"));
    daemon.kill();
    // Root can read a file whatever its mode, but no one can read a folder.
    fs::rename(&file, &aside)?;
    fs::create_dir(&file)?;

    daemon.restart(&[]);
    let session = daemon.client().await.session("long");
    assert_eq!(session.get("text").await.err().and_then(|it| it.reason()), Some(Reason::StorageFailed));
    fs::remove_dir(&file)?;
    fs::rename(&aside, &file)?;
    assert!(session.get("text").await? == text.into());
    Ok(())
}

#[tokio::test]
async fn a_newer_journal_is_refused_untouched() -> Test {
    let mut daemon = Daemon::start();
    let head = folder_of(&daemon, &daemon.client().await.create_session("", Preset::Vba).await?).await?.join("head");
    daemon.kill();
    let (kind, format) = (7, 3);
    fs::write(
        head,
        [&6_u64.to_le_bytes()[..], &[kind, format], &crc32fast::hash(&[kind, format]).to_le_bytes()].concat(),
    )?;
    let stored =
        || files_under(&daemon.home().0.join("sessions")).into_iter().map(fs::read).collect::<Result<Vec<_>, _>>();
    let before = stored()?;
    assert!(daemon.run(&SERVE).exits(1).stderr.contains("it has format 3"));
    assert!(stored()? == before);
    Ok(())
}

#[test]
fn a_second_daemon_on_the_same_folder_is_refused_and_the_first_serves_on() {
    let daemon = Daemon::start();
    assert!(daemon.run(&SERVE).exits(1).stderr.contains("another daemon is using"));
    daemon.run(&["health"]).success();
}

/// A limit on the size of its files stands in for a full disk, which would take root to arrange.
#[cfg(target_os = "linux")]
fn limit_files(daemon: &Daemon, current: Option<u64>) -> Test {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    prlimit(Pid::from_raw(daemon.id().try_into()?), Resource::Fsize, Rlimit { current, maximum: None })?;
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_recording_outlasts_a_full_disk_with_no_gap_and_a_session_can_be_closed_meanwhile() -> Test {
    let mut daemon = Daemon::start();
    daemon.client().await.create_session("other", Preset::Vba).await?;
    let mut program = Program::start(&daemon, "run", true).await?;
    limit_files(&daemon, Some(0))?;
    (0..3_000).try_for_each(|call| program.call(call, call < 2_999).map(drop))?;
    let session = program.end()?;
    daemon.run(&["close", "--session", "other"]).success();
    let (volume, described) = (folder_of(&daemon, &session).await?.join("0-0.log"), session.describe().await?);
    assert!(volume.metadata()?.len() < described.stored_bytes);

    limit_files(&daemon, None)?;
    eventually(async || Ok(volume.metadata()?.len() == described.stored_bytes)).await?;
    // The head follows the volume, and under the same lock.
    session.describe().await?;
    daemon.restart(&[]);
    let session = daemon.client().await.session("run");
    let frame = Place::frame(session.frames(0).await?[0].id);
    assert_eq!(session.get(frame.member("index")).await?.kind, Some(value::Kind::Int64(2_999 + 8)));
    assert_eq!(session.describe().await?, stillframe_client::proto::Session { asleep: false, ..described });
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_secret_that_a_full_disk_kept_from_being_erased_is_not_served_after_a_restart() -> Test {
    const SECRET: &str = "c0rrect-h0rse-battery";
    for has_ended in [true, false] {
        let mut daemon = Daemon::start();
        let mut program = Program::start(&daemon, "run", true).await?;
        let object = program.small_object(ObjectKind::Instance, 0)?;
        program.add(|batch| batch.store(object, "line", SECRET))?;
        program.add(|batch| batch.store(object, "padding", noise(1, 9_000)))?;
        program.sync()?;
        // There is room for the head, and for no volume.
        limit_files(&daemon, Some(1_000))?;
        program.add(|batch| batch.store(object, "password", SECRET))?;
        program.sync()?;
        let (session, line) = (program.session.clone(), Place::object(object).member("line"));
        assert_eq!(session.get(line.clone()).await.err().and_then(|it| it.reason()), Some(Reason::StorageFailed));

        if has_ended {
            program.end()?;
            daemon.restart(&[]);
            for command in [&["export", "leak.sf", "--at", "5"][..], &["fork", "leak", "--at", "5"], &["stack"]] {
                let said = daemon.run(command).exits(1).stderr;
                assert!(said.contains("a secret could not be erased"), "{said}");
            }
        } else {
            limit_files(&daemon, None)?;
            eventually(async || Ok(session.get(line.clone()).await.is_ok())).await?;
            program.end()?;
            daemon.restart(&[]);
            let kind = daemon.client().await.session("run").get(line).await?.kind;
            assert_eq!(kind, Some(value::Kind::Marker(Marker::Withheld.into())));
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn when_the_journal_cannot_grow_writes_fail_reads_go_on_and_nothing_is_lost() -> Test {
    let mut daemon = Daemon::start();
    let session = daemon.client().await.create_session("full", Preset::Vba).await?;
    session.define(Def::module("M").with([Def::variable("text").public()])).await?;
    let text = |round: u32| noise(round.into(), 50_000);

    limit_files(&daemon, Some(1_000_000))?;
    let mut stored = 0;
    let error = loop {
        match session.set("text", text(stored + 1)).await {
            Ok(_) => stored += 1,
            Err(error) => break error,
        }
    };
    assert!(stored > 0 && error.reason() == Some(Reason::StorageFailed), "{error}");
    assert!(session.get("text").await? == text(stored).into());

    limit_files(&daemon, None)?;
    let revision = session.set("text", text(0)).await?.revision;
    daemon.restart(&[]);
    let session = daemon.client().await.session("full");
    let at = Some(Position { revision: revision - 1, step: None });
    let last = session.call(GetValueRequest { place: Some("text".into()), at, ..Default::default() }).await?.value;
    assert!(last == Some(text(stored).into()) && session.get("text").await? == text(0).into());
    Ok(())
}
