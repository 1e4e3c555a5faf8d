//! Past a limit, the error names its flag, the session is whole, and the others go on.

use std::fmt::Debug;

use stillframe_integration_tests::noise;

use super::{module, program};
use crate::support::*;

/// `at` does something of a size. It must work at `most`, and be refused cleanly at `too_many`.
async fn check<T: Debug>(
    [flag, limit]: [&str; 2],
    [most, too_many]: [usize; 2],
    at: impl AsyncFn(&Session, usize) -> Result<T, Error>,
) -> Test {
    let program = program(&[flag, limit]).await?;
    let neighbour = program.client().create_session("neighbour", Preset::Vba).await?;
    neighbour.define(module()).await?;
    let before = program.describe().await?;

    let error = at(&program, too_many).await.expect_err(flag);
    assert_eq!(error.code(), Some(tonic::Code::ResourceExhausted), "{error}");
    assert_mentions(error, flag);
    assert_eq!(program.describe().await?, before);
    neighbour.set("text", "unharmed").await?;
    at(&program, most).await?;
    Ok(())
}

async fn store_text(session: &Session, bytes: usize) -> Result<Receipt, Error> {
    session.set("text", "x".repeat(bytes)).await
}

#[tokio::test]
async fn a_sessions_memory() -> Test {
    check(["--max-session-bytes", "1000000"], [900_000, 1_000_000], store_text).await
}

#[tokio::test]
async fn memory_in_all() -> Test {
    check(["--max-memory-bytes", "1000000"], [400_000, 1_000_000], store_text).await
}

#[tokio::test]
async fn a_message() -> Test {
    check(["--max-message-bytes", "1000000"], [999_000, 20_000_000], store_text).await
}

#[tokio::test]
async fn a_batch() -> Test {
    let stores = async |session: &Session, count| session.apply(vec![store("text", "x"); count]).await;
    check(["--max-batch-items", "100"], [100, 101], stores).await
}

#[tokio::test]
async fn a_stack() -> Test {
    let calls = async |session: &Session, depth| session.apply(vec![push(Call::to("M.Dive")); depth]).await;
    check(["--max-stack-depth", "10"], [10, 11], calls).await
}

#[tokio::test]
async fn the_depth_of_a_value() -> Test {
    let wrap = |inner, _| Array { elements: vec![inner], ..Default::default() }.into();
    let nested = async |session: &Session, depth| session.set("v", (0..depth).fold(Value::default(), wrap)).await;
    check(["--max-value-depth", "5"], [5, 6], nested).await?;
    // Past what protobuf decodes.
    check(["--max-value-depth", "24"], [24, 60], nested).await
}

#[tokio::test]
async fn the_depth_of_an_expression() -> Test {
    let nested =
        async |session: &Session, depth| session.get(&*format!("{}1{}", "(".repeat(depth), ")".repeat(depth))).await;
    check(["--max-expression-depth", "5"], [4, 5], nested).await
}

#[tokio::test]
async fn sessions_however_they_are_made() -> Test {
    let program = program(&["--max-sessions", "2"]).await?;
    let other = program.client().create_session("other", Preset::Vba).await?;
    let refusal = program.client().create_session("third", Preset::Vba).await.refused(Reason::LimitExceeded);
    assert_mentions(refusal, "allows 2 sessions; close one, or raise --max-sessions");
    program.call(ForkSessionRequest::default()).await.refused(Reason::LimitExceeded);
    program.daemon.run(&["export", "file"]).success();
    assert_mentions(program.daemon.run(&["import", "file", "--session", "copy"]).exits(1).stderr, "--max-sessions");

    other.call(CloseSessionRequest::default()).await?;
    program.call(ForkSessionRequest::default()).await?;
    Ok(())
}

#[tokio::test]
async fn a_full_daemon_lets_its_sessions_be_read_and_shrunk_and_then_has_room_again() -> Test {
    let (daemon, monitor) =
        Monitor::start(&["--max-memory-bytes", "2000000", "--max-history-bytes", "0", "--in-memory"]);
    let (client, mut sessions) = (daemon.client().await, Vec::new());
    let refusal = loop {
        let session = client.create_session("", Preset::Vba).await?;
        session.define(module()).await?;
        match store_text(&session, 300_000).await {
            Ok(_) => sessions.push(session),
            refused => break refused.refused(Reason::LimitExceeded),
        }
    };
    assert_mentions(refusal, "--max-memory-bytes");
    assert!(sessions.len() >= 2 && monitor.read("memory_bytes") <= 2_000_000, "{}", sessions.len());

    assert_eq!(sessions[0].get("Len(text)").await?, 300_000.into());
    store_text(&sessions[0], 0).await?;
    sessions[1].call(CloseSessionRequest::default()).await?;
    store_text(&sessions[0], 300_000).await?;
    Ok(())
}

#[tokio::test]
async fn the_longest_history_gives_way_when_memory_is_all_that_a_daemon_has() -> Test {
    let (daemon, monitor) = Monitor::start(&["--max-memory-bytes", "8000000", "--in-memory"]);
    let client = daemon.client().await;
    let (busy, quiet) =
        (client.create_session("busy", Preset::Vba).await?, client.create_session("quiet", Preset::Vba).await?);
    for (session, stores) in [(&quiet, 10), (&busy, 500)] {
        session.define(module()).await?;
        for index in 0..stores {
            session.set("text", noise(index, 30_000)).await?;
        }
    }
    monitor.until("history_bytes", |bytes| (1..=4_000_000).contains(&bytes)).await;
    assert_eq!(quiet.describe().await?.oldest_revision, 0);
    assert!(busy.describe().await?.dropped.contains("--max-memory-bytes"));
    Ok(())
}

#[tokio::test]
async fn an_unused_session_expires_but_not_one_that_is_being_debugged() -> Test {
    let (daemon, monitor) = Monitor::start(&["--keep-unused-secs", "2"]);
    let client = daemon.client().await;
    let attachment = client.attach(client.create_session("attended", Preset::Vba).await?.key(), false).await?;
    let abandoned = client.create_session("abandoned", Preset::Vba).await?;
    monitor.until("sessions", |count| count < 2).await;
    abandoned.describe().await.refused(Reason::SessionNotFound);
    assert_eq!(attachment.session().describe().await?.name, "attended");
    Ok(())
}
