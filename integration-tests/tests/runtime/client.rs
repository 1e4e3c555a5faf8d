//! The client's own layer over history, links and long lists.

use stillframe_client::{Access, Destination, Session, proto::*};
use stillframe_integration_tests::Daemon;

use crate::ide::in_time;

fn code(data: &str, uses: &[&str]) -> Content {
    Content { data: data.into(), uses: uses.iter().map(|&it| it.into()).collect(), ..Default::default() }
}

fn stub(name: &str) -> Definition {
    let content = Some(Content { kind: ContentKind::Stub.into(), ..Default::default() });
    Definition { content, ..Definition::function(name) }
}

async fn shop(daemon: &Daemon) -> Session {
    let session = daemon.client().await.create_session("shop", Preset::Vba).await.unwrap();
    let sell = Definition { content: Some(code("sell", &["stock"])), ..Definition::sub("Sell") };
    let members = [Definition::variable("stock").of("Long").public(), sell];
    session.define(Definition::module("Shop").with(members)).await.unwrap();
    session
}

#[tokio::test]
async fn the_past_is_read_and_stepped_through_both_ways() {
    let daemon = Daemon::start();
    let session = shop(&daemon).await;
    let frame = session.push(Call::to("Shop.Sell")).await.unwrap();
    let mut revisions = Vec::new();
    for line in 1..=3 {
        session.advance(frame, line).await.unwrap();
        revisions.push(session.set("Shop.stock", line as i32).await.unwrap().revision);
    }
    assert_eq!(session.at(revisions[0]).get("Shop.stock").await.unwrap(), 1.into());

    let second = session.seek_back(Motion::Next, 0).await.unwrap().unwrap();
    let first = second.seek_back(Motion::Next, 0).await.unwrap().unwrap();
    assert_eq!(first.get("Shop.stock").await.unwrap(), 0.into());
    assert!(first.seek_back(Motion::Next, 0).await.unwrap().is_none());
    assert_eq!(first.seek(Motion::Next, 0).await.unwrap().unwrap().position(), second.position());
    assert!(second.seek(Motion::Next, 0).await.unwrap().is_none());
}

#[tokio::test]
async fn a_list_is_fetched_only_as_far_as_it_is_read() {
    let daemon = Daemon::start();
    let session = shop(&daemon).await;
    let page = Some(Page { start: 0, limit: 1 });
    let mut members = session.items(ListMembersRequest { parent: Some("Shop".into()), page, ..Default::default() });
    let mut names = vec![members.next().await.unwrap().unwrap().name];
    session.define_in("Shop", Definition::sub("Late")).await.unwrap();
    while let Some(member) = members.next().await.unwrap() {
        names.push(member.name);
    }
    assert_eq!(names, ["stock", "Sell", "Late"]);
}

#[tokio::test]
async fn a_watcher_hears_what_it_missed_while_the_daemon_restarted_and_only_once() {
    let mut daemon = Daemon::start();
    let session = shop(&daemon).await;
    let mut watcher = session.watcher().await.unwrap();
    let sell = watcher.add(["Shop.Sell"]).await.unwrap().remove(0);
    for step in 1..=3 {
        if step == 2 {
            daemon.restart(&[]);
        }
        let writer = daemon.client().await.session("shop");
        let revision = writer.set_content("Shop.Sell", code(&step.to_string(), &[])).await.unwrap().revision;
        let news = in_time(watcher.next()).await.unwrap();
        assert_eq!((news.revision, news.resync), (revision, false));
        assert_eq!(news.relinks[0].after.as_ref().unwrap().version, sell.version + step);
    }
    assert_eq!(session.content("Shop.Sell").await.unwrap().content.unwrap().data, "3".as_bytes());

    let late = session.define_in("Shop", stub("Late")).await.unwrap().symbol;
    watcher.add([late]).await.unwrap();
    watcher.remove(&[sell.symbol], &[]).await.unwrap();
    session.set_content("Shop.Sell", code("4", &[])).await.unwrap();
    session.set_content(late, code("late", &[])).await.unwrap();
    assert_eq!(in_time(watcher.next()).await.unwrap().relinks[0].after.as_ref().unwrap().symbol, late);
}

#[tokio::test]
async fn a_watcher_of_everything_starts_from_a_revision_and_fails_when_its_session_is_closed() {
    let daemon = Daemon::start();
    let session = shop(&daemon).await;
    let revision = session.set_content("Shop.Sell", code("new", &[])).await.unwrap().revision;
    let mut watcher = session.watch_everything(Some(revision - 1)).await.unwrap();
    assert_eq!(in_time(watcher.next()).await.unwrap().revision, revision);
    session.call(CloseSessionRequest::default()).await.unwrap();
    assert_eq!(in_time(watcher.next()).await.unwrap_err().reason(), Some(Reason::SessionNotFound));
}

#[tokio::test]
async fn a_planned_site_hears_of_an_edit_and_after_a_restart_is_told_to_plan_again() {
    let mut daemon = Daemon::start();
    let session = shop(&daemon).await;
    let mut watcher = session.watcher().await.unwrap();
    let access = |name| Access::load(Through::Module, name).within("Shop");
    let (site, plan) = watcher.plan_access(access("stock")).await.unwrap();
    assert_eq!(
        (plan.instruction(), plan),
        (Instruction::LoadAddress, session.plan_access(access("stock")).await.unwrap())
    );
    session.replace_module(Definition::module("Shop").with([Definition::variable("sold")])).await.unwrap();
    assert_eq!(in_time(watcher.next()).await.unwrap().invalidations[0].site, site);

    watcher.plan_access(access("sold")).await.unwrap();
    daemon.restart(&[]);
    assert!(in_time(watcher.next()).await.unwrap().resync);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_compiler_fills_stubs_forces_others_meanwhile_and_comes_back_after_a_restart() {
    let mut daemon = Daemon::start();
    let session = shop(&daemon).await;
    session.define(Definition::module("Lazy").with(["Outer", "Inner", "Bad", "Later"].map(stub))).await.unwrap();
    let own = session.clone();
    tokio::spawn(session.compiler().await.unwrap().serve(move |ticket| {
        let session = own.clone();
        async move {
            match &*ticket.path {
                "Lazy.Bad" => Err("line 3 is wrong".into()),
                "Lazy.Outer" => Ok(session.force("Lazy.Inner").await.unwrap().content.unwrap()),
                path => Ok(code(path, &[])),
            }
        }
    }));
    assert_eq!(session.force("Lazy.Outer").await.unwrap().content.unwrap().data, "Lazy.Inner".as_bytes());
    let failure = session.force("Lazy.Bad").await.unwrap_err();
    assert_eq!((failure.reason(), failure.to_string().contains("line 3")), (Some(Reason::CompileFailed), true));

    daemon.restart(&[]);
    in_time(async { while session.force("Lazy.Later").await.is_err() {} }).await;
    assert_eq!(session.content("Lazy.Later").await.unwrap().content.unwrap().data, "Lazy.Later".as_bytes());
}

#[tokio::test]
async fn a_suggested_symbol_moves_with_its_value_and_a_dry_run_changes_nothing() {
    let daemon = Daemon::start();
    let session = shop(&daemon).await;
    let revision = session.set("Shop.stock", 4).await.unwrap().revision;
    assert_eq!(session.users("Shop.stock").await.unwrap()[0].path, "Shop.Sell");
    let Suggestion { path, module_path: module, .. } = session.suggest_moves().await.unwrap().remove(0);
    let filize = [(path, Destination::File(module.into()))];

    assert_eq!(session.rescope(filize.clone(), true).await.unwrap().moves[0].path, "Shop.stock");
    assert_eq!(session.describe().await.unwrap().revision, revision);
    assert_eq!(session.rescope(filize, false).await.unwrap().receipt.unwrap().revision, revision + 1);
    assert_eq!(session.suggest_moves().await.unwrap(), []);
    session.rescope([("Shop.stock", Destination::Global)], false).await.unwrap();
    assert_eq!((session.suggest_moves().await.unwrap().len(), session.get("Shop.stock").await.unwrap()), (1, 4.into()));
}
