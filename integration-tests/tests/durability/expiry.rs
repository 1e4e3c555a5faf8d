//! What expiry deletes, and what it spares.

use stillframe_client::{Session, proto::*};
use stillframe_integration_tests::Daemon;

use crate::{Test, eventually, export};

/// A mirror with no runtime, which counts as ended once its daemon has restarted.
async fn mirror(daemon: &Daemon, name: &str) -> Test<Session> {
    let session = daemon.client().await.create_session(name, Preset::Dynamic).await?;
    session.set("n", 1).await?;
    session.call(GrantWriterRequest { mirror: true, ..Default::default() }).await?;
    Ok(session)
}

async fn names(daemon: &Daemon) -> Test<Vec<String>> {
    let mut names: Vec<_> = daemon.client().await.sessions().await?.into_iter().map(|it| it.name).collect();
    names.sort();
    Ok(names)
}

async fn until_gone(daemon: &Daemon, name: &str) -> Test {
    eventually(async || Ok(!names(daemon).await?.iter().any(|it| it == name))).await
}

/// Waits until a session that is newer than all the others has expired.
async fn outlast_another(daemon: &Daemon) -> Test {
    daemon.client().await.create_session("another", Preset::Dynamic).await?;
    until_gone(daemon, "another").await
}

#[tokio::test]
async fn imports_and_forks_stay_awake_or_asleep_and_what_goes_is_logged() -> Test {
    let mut daemon = Daemon::start();
    mirror(&daemon, "run").await?;
    let client = daemon.client().await;
    let data = export(&client, "run", None).await?;
    client.import_session(ImportSessionRequest { name: "imported".into(), data, ..Default::default() }).await?;
    daemon.run(&["fork", "forked", "--session", "run"]).success();

    daemon.restart(&["--keep-ended-secs", "0"]);
    until_gone(&daemon, "run").await?;
    eventually(async || Ok(daemon.log().lines().any(|it| it.contains("--keep-ended-secs") && it.contains("\"run\""))))
        .await?;

    for idle in ["600", "0"] {
        daemon.restart(&["--keep-ended-secs", "0", "--keep-unused-secs", "1", "--idle-secs", idle]);
        daemon.run(&["fork", &format!("new-{idle}"), "--session", "imported"]).success();
        outlast_another(&daemon).await?;
    }
    assert_eq!(names(&daemon).await?, ["forked", "imported", "new-0", "new-600"]);
    assert_eq!(daemon.run(&["get", "n", "--session", "forked"]).success(), "1\n");
    Ok(())
}

#[tokio::test]
async fn an_ended_session_stays_while_it_is_read_and_goes_afterwards() -> Test {
    let mut daemon = Daemon::start();
    mirror(&daemon, "read").await?;
    mirror(&daemon, "unread").await?;
    daemon.restart(&["--keep-ended-secs", "5", "--idle-secs", "0"]);
    let read = daemon.client().await.session("read");
    eventually(async || Ok(read.get("n").await? == 1.into() && names(&daemon).await? == ["read"])).await?;

    // It ended too long ago, so only its last use keeps it, which the kill must not lose.
    let last_use = std::time::Instant::now();
    read.get("n").await?;
    daemon.restart(&["--keep-ended-secs", "5"]);
    until_gone(&daemon, "read").await?;
    assert!(last_use.elapsed().as_millis() >= 4990, "{:?}", last_use.elapsed());
    Ok(())
}

#[tokio::test]
async fn a_debugger_keeps_an_ended_session_and_is_awaited_after_a_restart() -> Test {
    let mut daemon = Daemon::start();
    mirror(&daemon, "attended").await?;
    mirror(&daemon, "alone").await?;
    daemon.restart(&["--keep-ended-secs", "5", "--idle-secs", "0"]);
    let attachment = daemon.client().await.attach("attended", false).await?;
    until_gone(&daemon, "alone").await?;

    let hasty = ["--keep-ended-secs", "0", "--keep-unused-secs", "2"];
    daemon.restart(&hasty);
    drop(attachment);
    outlast_another(&daemon).await?;
    let attachment = daemon.client().await.attach("attended", false).await?;
    outlast_another(&daemon).await?;
    assert_eq!(names(&daemon).await?, ["attended"]);

    drop(attachment);
    until_gone(&daemon, "attended").await
}
