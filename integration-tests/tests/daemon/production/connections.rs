//! Connections: too many, silent ones, and those that are open when the daemon stops.

use super::program;
use crate::support::*;

#[tokio::test]
async fn a_connection_past_the_limit_is_told_so_and_can_still_ask_about_health() -> Test {
    let (daemon, monitor) = Monitor::start(&["--max-connections", "1"]);
    let first = daemon.client().await;
    first.create_session("test", Preset::Vba).await?;
    let refusal = daemon.client().await.session("test").describe().await.refused(Reason::LimitExceeded);
    assert_mentions(refusal, "--max-connections");
    daemon.run(&["health"]).success();
    first.session("test").describe().await?;

    drop(first);
    monitor.until("connections", |count| count == 0).await;
    daemon.client().await.session("test").describe().await?;
    Ok(())
}

#[tokio::test]
async fn streams_are_counted_for_each_connection_and_leave_room_for_calls() -> Test {
    let (daemon, monitor) = Monitor::start(&["--max-streams", "2"]);
    let session = daemon.client().await.create_session("test", Preset::Vba).await?;
    let (first, _second) =
        (session.client().attach(session.key(), false).await?, session.client().attach(session.key(), false).await?);
    assert_mentions(
        session.client().attach(session.key(), false).await.refused(Reason::LimitExceeded),
        "--max-streams",
    );
    session.describe().await?;
    let _elsewhere = daemon.client().await.attach("test", false).await?;

    drop(first);
    monitor.until("streams", |count| count == 2).await;
    session.client().attach(session.key(), false).await?;
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn silent_clients_are_dropped_and_one_that_answers_pings_is_not() -> Test {
    let (daemon, monitor) = Monitor::start(&["--keepalive-secs", "2"]);
    let _attachment = daemon
        .client()
        .await
        .attach(daemon.client().await.create_session("test", Preset::Vba).await?.key(), false)
        .await?;
    let memory = monitor.read("memory_bytes");
    let silent = [Rude::half_a_handshake(&daemon), Rude::half_a_batch(&daemon)];
    monitor.until("memory_bytes", |bytes| bytes > memory).await;
    silent.into_iter().for_each(Rude::until_dropped);
    monitor.until("memory_bytes", |bytes| bytes == memory).await;
    monitor.until("connections", |count| count == 1).await;
    assert_eq!(monitor.read("streams"), 1);
    Ok(())
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn sigterm_ends_streams_without_waiting_for_the_deadline_and_loses_nothing() -> Test {
    let mut program = program(&["--drain-ms", "3600000"]).await?;
    program.set("text", "kept").await?;
    let (mut attachment, _silent) =
        (program.client().attach(program.key(), false).await?, Rude::half_a_handshake(&program.daemon));
    let _others = (program.watch_everything(None).await?, program.compiler().await?);

    program.daemon.stop(rustix::process::Signal::TERM).success();
    assert!(attachment.event().await.expect_err("the stream ends").is_absence());
    program.daemon.restart(&[]);
    assert_eq!(program.daemon.client().await.session("test").get("text").await?, "kept".into());
    Ok(())
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_cuts_short_a_call_that_outlasts_the_deadline() -> Test {
    let (mut daemon, monitor) = Monitor::start(&["--drain-ms", "100", "--keepalive-secs", "3600"]);
    let _stalled = Rude::half_a_batch(&daemon);
    monitor.until("memory_bytes", |bytes| bytes > 0).await;
    assert_mentions(daemon.stop(rustix::process::Signal::TERM).exits(0).stderr, "--drain-ms has passed");
    Ok(())
}
