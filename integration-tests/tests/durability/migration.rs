//! A store of format 1 becomes one of format 2, whenever the daemon is killed on the way.

use std::{fs, process::Stdio};

use rusqlite::Connection;
use stillframe_client::proto::*;
use stillframe_integration_tests::{Daemon, Sandbox, files_under, in_repository};

use crate::{Test, formats::assert_whole, kills, specimen};

const SERVE: [&str; 2] = ["--listen", "127.0.0.1:0"];
/// The specimen has four sessions.
const SESSIONS: usize = 4 * 4;

/// Each session several times over, with one commit in a file of its own.
fn old_home() -> Test<(Sandbox, Connection)> {
    let sandbox = Sandbox::default();
    let specimen = fs::read(in_repository("integration-tests/tests/durability/format-1/sessions.db"))?;
    let store = Connection::open(sandbox.write("home/sessions.db", specimen))?;
    for shift in [100, 200] {
        store.execute_batch(&format!(
            "INSERT INTO sessions SELECT serial + {shift}, randomblob(16), name, created_ms, ended_ms, used_ms, base FROM sessions;
             INSERT INTO bases SELECT session + {shift}, revision, number, block FROM bases;
             INSERT INTO commits SELECT session + {shift}, revision, block FROM commits;"
        ))?;
    }
    let second = "session = 1 AND revision = 2";
    let block: Vec<u8> = store.query_row(&format!("SELECT block FROM commits WHERE {second}"), [], |row| row.get(0))?;
    sandbox.write("home/sessions.large/1/2", block);
    store.execute_batch(&format!("UPDATE commits SET block = x'' WHERE {second}"))?;
    Ok((sandbox, store))
}

/// Kills a daemon once it has made so many folders aside and in place, as nothing else tells how far it has come.
fn kill_on_the_way(sandbox: &Sandbox, aside: usize, in_place: usize) -> Test {
    let count = |folder| fs::read_dir(sandbox.home().0.join(folder)).map_or(0, Iterator::count);
    let mut serve = sandbox.command(&["serve"]).args(SERVE).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    while count("sessions") < in_place.max(1) && (in_place > 0 || count("sessions.new") != aside) {
        assert!(serve.try_wait()?.is_none(), "the daemon has ended");
        std::thread::yield_now();
    }
    serve.kill()?;
    Ok(serve.wait().map(drop)?)
}

#[tokio::test]
async fn a_store_of_format_1_opens_whole_after_kills_at_any_point() -> Test {
    let mut random = fastrand::Rng::with_seed(7410);
    for _ in 0..kills()?.div_ceil(10) {
        let (sandbox, store) = old_home()?;
        drop(store);
        for (aside, in_place) in [(random.usize(1..SESSIONS), 0), (SESSIONS, 0), (0, random.usize(1..SESSIONS))] {
            kill_on_the_way(&sandbox, aside, in_place)?;
        }
        let daemon = Daemon::start_in(sandbox, |serve| serve.args(SERVE));
        let client = daemon.client().await;
        let sessions = client.sessions().await?;
        assert_eq!(sessions.len(), SESSIONS);
        for session in sessions {
            let name = specimen::NAMES.into_iter().find(|name| session.name.starts_with(name)).ok_or("a stranger")?;
            assert_whole(name, &client.session(session.id)).await?;
        }
        let is_old =
            |name: &str| ["sessions.new", "sessions.large", "-wal", "draft"].iter().any(|it| name.contains(it));
        assert_eq!(files_under(&daemon.home().0).iter().find(|file| is_old(&file.to_string_lossy())), None);
    }
    Ok(())
}

#[tokio::test]
async fn a_damaged_session_of_format_1_is_kept_aside_and_a_release_of_that_format_refuses_the_home() -> Test {
    let (sandbox, store) = old_home()?;
    store.execute_batch("DELETE FROM commits WHERE session = 1 AND revision = 3")?;
    let id: Vec<u8> = store.query_row("SELECT id FROM sessions WHERE serial = 1", [], |row| row.get(0))?;
    drop(store);
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(SERVE));
    let client = daemon.client().await;
    let damaged = client.session(String::from_iter(id.iter().map(|byte| format!("{byte:02x}"))));
    assert_eq!(damaged.get("shade").await.err().and_then(|it| it.reason()), Some(Reason::Damaged));
    assert_whole("typed", &client.session("typed")).await?;
    let aside = || files_under(&daemon.home().0).iter().filter(|file| file.ends_with("damaged.stillframe")).count();
    assert_eq!(aside(), 1);
    damaged.call(CloseSessionRequest::default()).await?;
    assert_eq!(aside(), 0);

    let marker = Connection::open(daemon.home().0.join("sessions.db"))?;
    assert_eq!(marker.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))?, 2);
    Ok(())
}

#[test]
fn a_store_whose_first_start_was_killed_opens_empty() -> Test {
    let (sandbox, scratch) = (Sandbox::default(), Sandbox::default());
    // A copy of a transaction that has spilled into the file is what a kill leaves: a hot rollback journal.
    let store = Connection::open(scratch.path().join("sessions.db"))?;
    store.execute_batch(
        "PRAGMA cache_size = 1; BEGIN; CREATE TABLE sessions (a); INSERT INTO sessions VALUES (zeroblob(999999))",
    )?;
    for name in ["sessions.db", "sessions.db-journal"] {
        sandbox.write(&format!("home/{name}"), fs::read(scratch.path().join(name))?);
    }
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(SERVE));
    assert!(daemon.run(&["sessions"]).success().contains("no sessions"));
    Ok(())
}
