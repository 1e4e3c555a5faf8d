//! Robust references: what a watcher hears, resuming, and falling behind.

use super::*;

fn everything() -> WatchRequest {
    WatchRequest { everything: true, ..Default::default() }
}

fn module(members: &[(&str, &str)]) -> Def {
    let procedure = |(name, text): &(&str, &str)| body(name, code(text)).with([Def::local("i")]);
    Def::module("M").with(members.iter().map(procedure))
}

#[tokio::test]
async fn a_batch_is_told_as_its_net_change_to_each_symbol() -> Test {
    let program = Program::vba([module(&[("Same", "1"), ("Edited", "1"), ("Gone", "1")])]).await?;
    let mut watch = Watch::open(&program, everything()).await?;
    let passing = replace(module(&[("Same", "1"), ("Edited", "2"), ("Passing", "1")]));
    let last = replace(module(&[("Same", "1"), ("Edited", "3"), ("New", "1")]));
    program.call(ApplyRequest { operations: vec![last.clone()], dry_run: true, ..Default::default() }).await?;
    program.apply([passing, last]).await?;
    let expected = ["Depot#M.Edited v1 -> Depot#M.Edited v3", "Depot#M.Gone v1 -> none", "none -> Depot#M.New v1"];
    assert_eq!(watch.relinks(&program).await?, expected);

    program.undefine("M").await?;
    assert!(watch.relinks(&program).await?.contains(&"Depot#M.Same v1 -> none".into()));
    Ok(())
}

#[tokio::test]
async fn symbols_can_be_added_and_removed_while_the_stream_is_open() -> Test {
    let program = Program::vba([module(&[("P", "1"), ("Q", "1")])]).await?;
    let (mut watch, p) = (Watch::of(&program, &["M.P"]).await?, program.symbol("M.P").await?.id);
    let swap = SubscribeRequest { watcher: watch.id, add: vec!["M.Q".into()], remove: vec![p], ..Default::default() };
    assert_eq!(program.call(swap.clone()).await?.references[0].address, "Depot#M.Q");
    program.run([replace(module(&[("P", "2"), ("Q", "2")]))]).await?;
    assert_eq!(watch.relinks(&program).await?, ["Depot#M.Q v1 -> Depot#M.Q v2"]);

    program.call(SubscribeRequest { watcher: watch.id + 1, ..swap }).await.refused(Reason::WatcherNotFound);
    program.call(CloseSessionRequest::default()).await?;
    assert_eq!(watch.messages.message().await?, None);
    Ok(())
}

#[tokio::test]
async fn a_watcher_resumes_after_a_crash_with_what_it_would_have_heard() -> Test {
    let mut program = Program::vba([module(&[("P", "1"), ("Q", "1")])]).await?;
    let (after, p) = (Some(program.revision().await?), program.symbol("M.P").await?.id);
    let mut live = Watch::of(&program, &["M.P"]).await?;
    program.run([replace(module(&[("P", "2"), ("Q", "2")]))]).await?;
    program.run([replace(module(&[("P", "2")]))]).await?;
    program.undefine("M").await?;
    let heard = live.heard(&program).await?;
    assert_eq!(heard.len(), 2);

    program.daemon.restart(&[]);
    program.session = program.daemon.client().await.session("test");
    let mut resumed =
        Watch::open(&program, WatchRequest { symbols: vec![p.into()], after, ..Default::default() }).await?;
    assert_eq!(resumed.heard(&program).await?, heard);
    Ok(())
}

#[tokio::test]
async fn a_watcher_is_told_to_resync_when_history_does_not_reach_it() -> Test {
    let program = Program::on(Daemon::start_with(&["--max-history-bytes", "0"]), Preset::Vba).await?;
    let revision = program.run([replace(module(&[("P", "1")]))]).await?.revision;
    for after in [revision - 1, revision + 1] {
        let mut watch = Watch::open(&program, WatchRequest { after: Some(after), ..everything() }).await?;
        assert_eq!(watch.next().await?, WatchResponse { revision, resync: true, ..Default::default() });
    }
    Ok(())
}

#[tokio::test]
async fn a_watcher_that_stops_reading_holds_up_no_writer_and_is_then_told_to_resync() -> Test {
    // Long names fill what the transport holds, after which the daemon's own backlog fills.
    let names: Vec<_> = (0..1000).map(|index| format!("{index:x>250}")).collect();
    let edit = |text: &str| replace(Def::module("M").with(names.iter().map(|name| body(name, code(text)))));
    let program = Program::empty(Preset::Vba).await?;
    let mut stalled = Watch::open(&program, everything()).await?;
    let mut revision = 0;
    for text in 0..25 {
        revision = program.run([edit(&text.to_string())]).await?.revision;
    }

    let mut last = stalled.next().await?;
    while !last.resync {
        let (before, next) = (last.revision, stalled.next().await?);
        assert!(next.resync || next.revision == before + 1, "nothing is left out without a word");
        last = next;
    }
    assert_eq!(last.revision, revision);
    program.define(Def::module("Later")).await?;
    assert_eq!(stalled.relinks(&program).await?, ["none -> #Later v1"]);
    Ok(())
}

#[tokio::test]
async fn in_a_crowd_each_watcher_hears_of_every_batch_in_order() -> Test {
    let program = Program::vba([module(&[("P", "0")])]).await?;
    let mut crowd = Vec::new();
    for _ in 0..50 {
        crowd.push(Watch::of(&program, &["M.P"]).await?);
    }
    let mut revisions = Vec::new();
    for text in 1..=30 {
        revisions.push(program.run([replace(module(&[("P", &text.to_string())]))]).await?.revision);
    }
    for watch in &mut crowd {
        for revision in &revisions {
            let news = watch.next().await?;
            assert_eq!((news.revision, news.relinks.len()), (*revision, 1));
        }
    }
    Ok(())
}
