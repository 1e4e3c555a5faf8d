//! Creating, listing, resetting and closing sessions.

use tokio::task::JoinSet;

use crate::support::*;

async fn listed(client: &Client) -> Test<Vec<String>> {
    Ok(client.sessions().await?.into_iter().map(|session| session.id).collect())
}

#[tokio::test]
async fn a_session_is_found_by_name_or_id_and_listed_newest_first() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    let named = client.create_session("books", Preset::Vba).await?;
    let nameless = client.create_session("", Preset::Dynamic).await?;

    assert_eq!(named.key().len(), "00000000-0000-0000-0000-000000000000".len());
    assert_eq!(client.session("books").describe().await?, named.describe().await?);
    assert_eq!(listed(&client).await?, [nameless.key(), named.key()]);
    client.session("boots").describe().await.refused(Reason::SessionNotFound);
    Ok(())
}

#[tokio::test]
async fn a_name_belongs_to_one_session_until_another_takes_it() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    let old = client.create_session("script", Preset::Dynamic).await?;
    client.create_session("script", Preset::Dynamic).await.refused(Reason::NameTaken);

    let request = CreateSessionRequest { name: "script".into(), take_name: true, ..Default::default() };
    let new = client.call(request).await?.session.ok_or("no session")?;
    assert_eq!(client.session("script").describe().await?.id, new.id);
    let old = old.describe().await?;
    assert_eq!((old.name.as_str(), listed(&client).await?), ("script", vec![new.id, old.id.clone()]));
    Ok(())
}

#[tokio::test]
async fn a_name_is_short_printable_and_no_uuid() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    for name in ["n".repeat(257).as_str(), "two\nlines", "0e37df36-f698-41e6-8dd4-cb9ced3df976"] {
        client.create_session(name, Preset::Vba).await.refused(Reason::BadRequest);
    }
    assert!(listed(&client).await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn a_switch_overrides_its_preset() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    let profile = Profile { preset: Preset::Dynamic.into(), ignore_case: Some(true), ..Default::default() };
    let request = CreateSessionRequest { name: "basic".into(), profile: Some(profile), ..Default::default() };
    let created = client.call(request).await?.session.ok_or("no session")?;
    let off = Some(false);
    let expected = Profile { declared_variables: off, reference_counts: off, tiered_lookup: off, ..profile };
    assert_eq!(created.profile, Some(Profile { binds_methods: Some(true), seals_classes: Some(true), ..expected }));
    assert_eq!(created.settings, Some(Settings { defaults: Some(true), lifecycle: off }));

    let session = client.session("basic");
    session.set("Total", 1).await?;
    assert_eq!(session.get("TOTAL").await?, 1.into());
    Ok(())
}

#[tokio::test]
async fn many_sessions_run_at_once_and_share_nothing() -> Test {
    let daemon = Daemon::start();
    let mut programs = JoinSet::new();
    for number in 0..50 {
        let client = daemon.client().await;
        programs.spawn(async move {
            let session = client.create_session(&format!("s{number}"), Preset::Vba).await?;
            session.define(Def::module("Counter").with([long("n"), long(&format!("only{number}"))])).await?;
            for _ in 0..10 {
                session.set("Counter.n", Place::from(format!("Counter.n + {number}").as_str())).await?;
            }
            assert_eq!(session.get("Counter.n").await?, (10 * number).into());
            assert_eq!(names(&session.members("Counter").await?), ["n", &format!("only{number}")]);
            Test::Ok(())
        });
    }
    programs.join_all().await;
    assert_eq!(listed(&daemon.client().await).await?.len(), 50);
    Ok(())
}

#[tokio::test]
async fn a_reset_drops_frames_objects_and_values_with_no_terminate() -> Test {
    let tick = Def::sub("Tick").with([Def::local("calls").of("Long").marked(Modifier::Static)]);
    let program = Program::vba([probe(), Def::module("Desk").with([long("n"), public("p", "Probe"), tick])]).await?;
    Runtime::attach(&program).await?.set_new("p").await?;
    let frame = program.push(Call::to("Desk.Tick")).await?;
    program.apply([store("n", 1), store(within(frame, "calls"), 2)]).await?;
    let before = program.describe().await?;

    assert_eq!(program.run([ResetSessionRequest::default().into()]).await?.due, []);
    let after = program.describe().await?;
    assert_eq!((before.frames, before.objects), (1, 1));
    assert_eq!((after.frames, after.objects, after.symbols), (0, 0, before.symbols));
    assert_eq!(program.parts(Place::scope("Desk")).await?, ["n = 0", "p = Nothing"]);
    let frame = program.push(Call::to("Desk.Tick")).await?;
    assert_eq!(program.get(within(frame, "calls")).await?, 0.into());
    Ok(())
}

#[tokio::test]
async fn closing_a_session_frees_its_name_and_leaves_the_others() -> Test {
    let daemon = Daemon::start();
    let client = daemon.client().await;
    let closed = client.create_session("one", Preset::Vba).await?;
    let other = client.create_session("two", Preset::Vba).await?;
    closed.call(CloseSessionRequest::default()).await?;

    assert_eq!(listed(&client).await?, [other.key()]);
    assert_ne!(client.create_session("one", Preset::Vba).await?.key(), closed.key());
    closed.describe().await.refused(Reason::SessionNotFound);
    Ok(())
}

#[tokio::test]
async fn memory_is_counted_as_it_is_used_and_given_back() -> Test {
    let program = Program::vba([Def::module("Desk").with([public("text", "String")])]).await?;
    let idle = program.describe().await?.bytes;
    program.set("text", "x".repeat(100_000)).await?;
    assert!(program.describe().await?.bytes >= idle + 100_000);
    program.set("text", "").await?;
    assert!(program.describe().await?.bytes < idle + 1_000);
    Ok(())
}
