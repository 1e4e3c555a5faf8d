//! Files that earlier versions wrote. They are never made again: a new format adds its own beside them.

use std::fs;

use stillframe_client::Session;
use stillframe_integration_tests::{Daemon, Sandbox, in_repository};

use crate::{Test, dump, specimen};

const FIXTURES: &str = "integration-tests/tests/durability/format-1";

async fn assert_whole(name: &str, session: &Session) -> Test {
    let expected = fs::read_to_string(in_repository(FIXTURES).join(format!("{name}.txt")))?;
    assert_eq!(dump::with_ending(session).await?, expected);
    Ok(())
}

#[tokio::test]
async fn the_specimens_read_as_expected_before_they_are_stored() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    specimen::build(&client).await?;
    for name in specimen::NAMES {
        assert_whole(name, &client.session(name)).await?;
    }
    Ok(())
}

/// It holds each specimen twice: as commits, and as a base.
#[tokio::test]
async fn a_journal_of_format_1_opens_whole() -> Test {
    let sandbox = Sandbox::default();
    sandbox.write("home/sessions.db", fs::read(in_repository(FIXTURES).join("sessions.db"))?);
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(["--listen", "127.0.0.1:0"]));
    let client = daemon.client().await;
    for name in specimen::NAMES {
        assert_whole(name, &client.session(name)).await?;
        assert_whole(name, &client.session(format!("{name}-base"))).await?;
    }
    Ok(())
}

#[tokio::test]
async fn an_export_of_format_1_opens_whole() -> Test {
    let daemon = Daemon::start();
    for name in specimen::NAMES {
        daemon
            .run(&["import", &in_repository(FIXTURES).join(format!("{name}.stillframe")).to_string_lossy()])
            .success();
        let session = daemon.client().await.session(name);
        assert_whole(name, &session).await?;
        assert_eq!(session.describe().await?.oldest_revision, 0);
    }
    Ok(())
}
