//! A journal that is damaged, too new, in use or full.

use std::fs;

use rusqlite::Connection;
use stillframe_client::proto::{Definition as Def, *};
use stillframe_integration_tests::Daemon;

use crate::{Test, dump, specimen};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[tokio::test]
async fn a_damaged_session_is_set_aside_and_the_others_serve() -> Test {
    let harms = [
        "UPDATE commits SET block = CAST(x'00' || block AS BLOB) WHERE session = 1 AND revision = 3",
        "DELETE FROM commits WHERE session = 1 AND revision = 3",
        "DELETE FROM bases WHERE session = 1",
    ];
    for harm in harms {
        let mut daemon = Daemon::start();
        specimen::build(&daemon.client().await).await?;
        let other = dump::at(&daemon.client().await.session("dynamic"), None).await?;
        daemon.kill();
        Connection::open(daemon.home().0.join("sessions.db"))?.execute_batch(harm)?;

        daemon.restart(&[]);
        let client = daemon.client().await;
        assert_eq!(dump::at(&client.session("dynamic"), None).await?, other);
        assert_eq!(client.session("typed").get("shade").await.err().and_then(|it| it.reason()), Some(Reason::Damaged));
        assert!(daemon.run(&["sessions"]).success().contains("Session typed is set aside, as it is damaged"));
        assert!(daemon.log().contains("set a session aside"));
        daemon.run(&["close", "--session", "typed"]).success();
    }
    Ok(())
}

#[tokio::test]
async fn a_session_that_cannot_be_read_for_a_while_comes_back_on_its_next_use() -> Test {
    let mut daemon = Daemon::start();
    let (session, text) = (daemon.client().await.create_session("long", Preset::Vba).await?, "x".repeat(2 << 20));
    session.define(Def::module("M").with([Def::variable("text").public()])).await?;
    let revision = session.set("text", text.clone()).await?.revision;
    daemon.kill();
    // Root can read a file whatever its mode, but no one can read a folder.
    let (file, aside) = (daemon.home().0.join(format!("sessions.large/1/{revision}")), daemon.path().join("aside"));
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

#[test]
fn a_newer_journal_is_refused_untouched() -> Test {
    let mut daemon = Daemon::start();
    daemon.kill();
    let file = daemon.home().0.join("sessions.db");
    Connection::open(&file)?.execute_batch("PRAGMA user_version = 2")?;
    let before = fs::read(&file)?;
    assert!(daemon.run(&SERVE).exits(1).stderr.contains("it has format 2"));
    assert!(fs::read(&file)? == before);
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
#[tokio::test]
async fn when_the_journal_cannot_grow_writes_fail_reads_go_on_and_nothing_is_lost() -> Test {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let mut daemon = Daemon::start();
    let session = daemon.client().await.create_session("full", Preset::Vba).await?;
    session.define(Def::module("M").with([Def::variable("text").public()])).await?;
    let pid = Pid::from_raw(daemon.id().try_into()?);
    let limit = |current| prlimit(pid, Resource::Fsize, Rlimit { current, maximum: None });
    let text = |round: u32| format!("{round:>50000}");

    limit(Some(1_000_000))?;
    let mut stored = 0;
    let error = loop {
        match session.set("text", text(stored + 1)).await {
            Ok(_) => stored += 1,
            Err(error) => break error,
        }
    };
    assert!(stored > 0 && error.reason() == Some(Reason::StorageFailed), "{error}");
    assert!(session.get("text").await? == text(stored).into());

    limit(None)?;
    let revision = session.set("text", text(0)).await?.revision;
    daemon.restart(&[]);
    let session = daemon.client().await.session("full");
    let at = Some(Position { revision: revision - 1, step: None });
    let last = session.call(GetValueRequest { place: Some("text".into()), at, ..Default::default() }).await?.value;
    assert!(last == Some(text(stored).into()) && session.get("text").await? == text(0).into());
    Ok(())
}
