use stillframe_client::{
    Session,
    proto::{Definition as Def, *},
};
use stillframe_integration_tests::{Daemon, bytes_under, files_under, is_written_under, noise};

use crate::{Test, dump, eventually, specimen};

async fn dumps(daemon: &Daemon) -> Test<Vec<Vec<String>>> {
    let client = daemon.client().await;
    let [typed, dynamic] = specimen::NAMES.map(|name| client.session(name));
    Ok(vec![dump::with_history(&typed).await?, dump::with_history(&dynamic).await?])
}

async fn names(daemon: &Daemon) -> Test<Vec<String>> {
    Ok(daemon.client().await.sessions().await?.into_iter().map(|it| it.name).collect())
}

async fn counter(daemon: &Daemon, name: &str) -> Test<Session> {
    let session = daemon.client().await.create_session(name, Preset::Vba).await?;
    session.define(Def::module("M").with([Def::variable("n").public()])).await?;
    Ok(session)
}

#[tokio::test]
async fn a_killed_daemon_comes_back_with_every_session_and_its_past() -> Test {
    for flags in [&[][..], &["--sync", "full"]] {
        let mut daemon = Daemon::start_with(flags);
        specimen::build(&daemon.client().await).await?;
        let (before, listed) = (dumps(&daemon).await?, daemon.run(&["sessions"]).success());
        daemon.restart(flags);
        assert_eq!((dumps(&daemon).await?, daemon.run(&["sessions"]).success()), (before, listed));
    }
    Ok(())
}

#[tokio::test]
async fn a_project_that_came_after_its_modules_comes_back_with_them() -> Test {
    let mut daemon = Daemon::start();
    let session = counter(&daemon, "late").await?;
    session.define(Def::project("Book")).await?;
    session.set("Book.M.n", 7).await?;
    let before = dump::with_history(&session).await?;
    daemon.restart(&[]);
    assert_eq!(dump::with_history(&daemon.client().await.session("late")).await?, before);
    Ok(())
}

#[tokio::test]
async fn a_recovered_session_goes_on_as_it_would_have() -> Test {
    // With no history kept, an export has nothing but a state, and its import nothing but a checkpoint.
    let mut daemon = Daemon::start_with(&["--max-history-bytes", "0"]);
    specimen::build(&daemon.client().await).await?;
    daemon.run(&["export", "typed.sf", "--session", "typed"]).success();
    daemon.run(&["import", "typed.sf", "--session", "based"]).success();
    daemon.restart(&[]);

    for name in ["typed", "based"] {
        let session = daemon.client().await.session(name);
        let bell = session.get("lazy").await?.as_object().ok_or("no object")?.id;
        let raised =
            session.call(RaiseEventRequest { object: bell, event: "Rang".into(), ..Default::default() }).await?;
        assert_eq!(raised.receipt.unwrap_or_default().due[0].path, "Watcher.heard_Rang");
        assert_eq!(
            (session.object(bell).await?.references, session.all(ListDueRequest::default()).await?.len()),
            (2, 2)
        );

        let (parent, definition) = (Some("Shop".into()), Some(Def::constant("SIZE").equal_to("5")));
        session.call(RedefineRequest { parent, definition, ..Default::default() }).await?;
        assert_eq!(session.symbol("Shop.Line.code").await?.r#type, "String * 5");
        assert!(session.create("Watcher").await?.object > bell);
    }
    Ok(())
}

#[tokio::test]
async fn a_retry_after_a_crash_applies_once() -> Test {
    let mut daemon = Daemon::start();
    let session = counter(&daemon, "count").await?;
    let writer = session.call(GrantWriterRequest::default()).await?.writer;
    let add = SetValueRequest { place: Some("n".into()), to: Some(Place::from("n + 1").into()), ..Default::default() };
    let batch = ApplyRequest { operations: vec![add.into()], writer, sequence: 1, ..Default::default() };
    session.call(batch.clone()).await?;

    daemon.restart(&[]);
    assert!(daemon.client().await.session("count").call(batch).await?.repeated);
    assert_eq!(daemon.run(&["get", "n"]).success(), "1\n");
    Ok(())
}

#[tokio::test]
async fn closed_ephemeral_and_in_memory_sessions_do_not_come_back() -> Test {
    let mut daemon = Daemon::start_with(&["--in-memory"]);
    counter(&daemon, "memory").await?;
    assert!(!daemon.home().0.join("sessions").exists());

    daemon.restart(&[]);
    counter(&daemon, "kept").await?;
    counter(&daemon, "closed").await?.call(CloseSessionRequest::default()).await?;
    let client = daemon.client().await;
    client.call(CreateSessionRequest { name: "secret".into(), ephemeral: true, ..Default::default() }).await?;
    client.session("secret").define(Def::constant("PASSWORD").equal_to("\"hunter2\"")).await?;
    daemon.run(&["fork", "copy", "--session", "secret"]).success();

    daemon.restart(&[]);
    assert_eq!(names(&daemon).await?, ["kept"]);
    assert!(!is_written_under(&daemon.home().0, "hunter2"));
    #[cfg(unix)]
    for file in files_under(&daemon.home().0).into_iter().filter(|file| !file.ends_with("lock")) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077, 0, "{file:?} is not owner-only");
    }
    Ok(())
}

#[tokio::test]
async fn an_idle_session_leaves_memory_and_comes_back_whole() -> Test {
    let daemon = Daemon::start_with(&["--idle-secs", "0"]);
    let client = daemon.client().await;
    specimen::build(&client).await?;
    let before = dumps(&daemon).await?;
    eventually(async || Ok(client.sessions().await?.iter().all(|it| it.asleep))).await?;
    assert_eq!(dumps(&daemon).await?, before);
    Ok(())
}

#[tokio::test]
async fn only_the_session_of_an_ended_program_expires() -> Test {
    let mut daemon = Daemon::start_with(&["--keep-ended-secs", "0"]);
    counter(&daemon, "hosted").await?;
    counter(&daemon, "mirror").await?.call(GrantWriterRequest { mirror: true, ..Default::default() }).await?;
    daemon.restart(&["--keep-ended-secs", "0"]);
    eventually(async || Ok(names(&daemon).await? == ["hosted"])).await
}

#[tokio::test]
async fn history_that_no_longer_fits_is_pruned_from_the_journal() -> Test {
    let flags = ["--max-history-bytes", "1000000"];
    let mut daemon = Daemon::start_with(&flags);
    let session = counter(&daemon, "long").await?;
    for round in 0..100 {
        session.set("n", noise(round, 60_000)).await?;
    }
    assert!(bytes_under(&daemon.home().0.join("sessions")) < 1_200_000);

    let before = dump::with_history(&session).await?;
    daemon.restart(&flags);
    assert!(before.len() > 3 && dump::with_history(&daemon.client().await.session("long")).await? == before);
    Ok(())
}
