//! Files that earlier versions wrote. They are never made again: a new format adds its own beside them.

use std::fs;

use stillframe_client::{Session, proto::*};
use stillframe_integration_tests::{Daemon, Sandbox, files_under, in_repository};

use crate::{Test, dump, specimen};

const FIXTURES: &str = "integration-tests/tests/durability/format-1";
const FORMAT_2: &str = "integration-tests/tests/durability/format-2";

pub async fn assert_whole(name: &str, session: &Session) -> Test {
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

/// The same two, a heap whose pages are read when needed, and a recording with many segments, checkpoints and volumes.
#[tokio::test]
async fn a_journal_of_format_2_opens_whole() -> Test {
    let (sandbox, specimen) = (Sandbox::default(), in_repository(FORMAT_2));
    for file in files_under(&specimen.join("sessions")) {
        sandbox.write(&format!("home/{}", file.strip_prefix(&specimen)?.display()), fs::read(&file)?);
    }
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(["--listen", "127.0.0.1:0"]));
    let client = daemon.client().await;
    let listed = client.sessions().await?;
    let toy = listed.iter().find(|session| session.language == "toy").ok_or("no session says its language")?;
    assert_eq!((toy.asleep, toy.recorded, toy.state()), (true, true, SessionState::Crashed));
    assert_eq!((toy.exit_code, toy.cause.as_str()), (Some(3), "a slip"));
    for name in specimen::NAMES {
        assert_whole(name, &client.session(name)).await?;
        assert_whole(name, &client.session(format!("{name}-base"))).await?;
    }

    let heap = client.session("heap");
    let objects = heap.all(ListObjectsRequest::default()).await?;
    assert_eq!(objects.len(), 900);
    for (number, object) in (0..).zip(objects) {
        let parts = heap.variables(Place::object(object.id)).await?.into_iter().filter_map(|part| part.value?.kind);
        assert_eq!(Vec::from_iter(parts), [number, 1, 2, 3].map(value::Kind::Int64));
    }

    let long = client.session("long");
    let debugger = client.attach("long", false).await?;
    let rare = daemon.run(&["sessions", "--json"]).json()[0].clone();
    assert_eq!((&rare["name"], &rare["kept"], &rare["oldest_revision"]), (&"long".into(), &true.into(), &0.into()));
    for place in ["long.rare", "long.table['rare']"] {
        let values = long.writes(place).await?.into_iter().filter_map(|write| write.value?.kind);
        assert_eq!(Vec::from_iter(values), [9_000, 3_000].map(value::Kind::Int64), "{place}");
    }
    debugger.set_function_breakpoints(["seldom"]).await?;
    let back =
        SeekRequest { backwards: true, motion: Motion::Continue.into(), debugger: debugger.id(), ..Default::default() };
    let at = long.call(back).await?.position.ok_or("no stop")?;
    assert_eq!(long.at(at).get("long.turn").await?.kind, Some(value::Kind::Int64(9_000)));
    Ok(())
}

#[tokio::test]
async fn an_export_of_each_format_opens_whole() -> Test {
    for folder in [FIXTURES, FORMAT_2] {
        let daemon = Daemon::start();
        for name in specimen::NAMES {
            daemon
                .run(&["import", &in_repository(folder).join(format!("{name}.stillframe")).to_string_lossy()])
                .success();
            let session = daemon.client().await.session(name);
            assert_whole(name, &session).await?;
            assert_eq!(session.describe().await?.oldest_revision, 0);
        }
    }
    Ok(())
}
