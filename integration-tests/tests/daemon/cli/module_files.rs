//! `export --modules`, `rescope IN OUT` and `import`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde_json::json;

use super::{
    rescope::{REFUSED, meaning, shop},
    *,
};

const SHOP_FILES: [&str; 3] = ["old/0-global.sfm", "old/1-Report.sfm", "old/2-Till.sfm"];

/// The shop, with its module files in the folder `old`.
fn exported_shop() -> Daemon {
    let daemon = shop();
    assert_eq!(daemon.run(&["export", "--modules", "old", "--json"]).exits(0).json()["files"], json!(SHOP_FILES));
    daemon
}

/// Runs `rescope` with an address that would fail any command that looked for a daemon.
fn offline(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    Output::of(sandbox.command(&["rescope"]).args(arguments).env("STILLFRAME_ADDR", "no daemon"))
}

/// Every file and folder that a command could have written, with its bytes.
fn everything(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![sandbox.path().to_owned()]);
    while let Some(folder) = folders.pop() {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| !path.ends_with("home") && !path.ends_with("daemon.log")) {
            folders.extend(path.is_dir().then(|| path.clone()));
            found.insert(path.clone(), fs::read(path).unwrap_or_default());
        }
    }
    found
}

/// Every symbol of a session, with its content and the links in it, and each module's source.
async fn symbols(session: &Session) -> Test<Vec<(Symbol, Option<GetContentResponse>, Option<Source>)>> {
    let (mut found, mut pending) = (Vec::new(), session.members(0).await?);
    while let Some(symbol) = pending.pop() {
        pending.extend(session.members(symbol.id).await?);
        let of = Some(get_content_request::Of::Symbol(symbol.id.into()));
        let content = session.call(GetContentRequest { of, ..Default::default() }).await.ok();
        let of = Some(get_source_request::Of::Symbol(symbol.id.into()));
        let source = match symbol.module {
            Some(_) => session.call(GetSourceRequest { of, ..Default::default() }).await?.source,
            None => None,
        };
        found.push((symbol, content.map(|content| GetContentResponse { revision: 0, ..content }), source));
    }
    Ok(found)
}

/// Makes the same moves in a session and in its files, and compares all that comes of them.
async fn assert_as_live(daemon: &Daemon, session: &str, moves: &[&str]) -> Test<serde_json::Value> {
    daemon.run(&["export", "--modules", "before", "--session", session]).success();
    let report = offline(daemon, &[moves, &["before", "after", "--json"]].concat()).exits(0).json();
    let live = daemon.run(&[&["rescope", "--json", "--session", session], moves].concat()).exits(0).json();
    for key in ["moves", "bodies", "unchecked"] {
        assert_eq!(report[key], live[key]);
    }
    daemon.run(&["import", "after", "--session", "imported"]).success();
    let client = daemon.client().await;
    assert_eq!(symbols(&client.session("imported")).await?, symbols(&client.session(session)).await?);
    Ok(report)
}

fn using(procedure: Def, kind: ContentKind, data: Vec<u8>, uses: &[&str]) -> Def {
    let uses = uses.iter().map(|name| name.to_string()).collect();
    Def { content: Some(Content { kind: kind.into(), data, uses, ..Default::default() }), ..procedure }
}

#[tokio::test]
async fn the_files_end_as_the_session_does() -> Test {
    let daemon = shop();
    // Its source takes several parts, and none may end inside a character.
    daemon.write("shop/Long.bas", format!("Sub Work()\n{}End Sub", "Debug.Print \"€€€€€€€€€€€\"\n".repeat(5000)));
    daemon.run(&["load", "shop"]).success();
    daemon.run(&["set", "total", "5"]).success();
    let moves = ["--globalize", "Till.purse", "--globalize", "Till.Coin", "--filize", "Till.pages=Report"];
    let report = assert_as_live(&daemon, "shop", &moves).await?;
    assert_eq!([&report["bodies"], &report["bodies_read"]], [1, 3]);
    assert_eq!([meaning(&daemon, "pages", "Report"), meaning(&daemon, "pages", "Till")], ["Report.pages", "unbound"]);
    assert_eq!(daemon.run(&["get", "total + purse.worth", "--from", "Report"]).success(), "0\n", "no values travel");

    let imported = daemon.client().await.session("imported");
    let last = symbols(&imported).await?.iter().map(|(symbol, ..)| symbol.id).max();
    assert!(Some(imported.define(Def::module("Later")).await?.symbol) > last, "no id is given out twice");
    Ok(())
}

#[tokio::test]
async fn marks_stubs_and_compiled_code_travel_and_a_body_follows_its_symbol() -> Test {
    let code = |name, uses| using(Def::function(name), ContentKind::Code, b"declared".into(), uses);
    let stub = using(Def::function("later"), ContentKind::Stub, Vec::new(), &[]);
    let program = Program::dynamic([Def::variable("n"), code("run", &["n"]), code("shared", &["n"]), stub]).await?;
    program.define(code("helper", &[])).await?;
    program.define(Def::module("../odd name")).await?;
    let content = code("", &["helper"]).content;
    program.call(SetContentRequest { symbol: Some("app.run".into()), content, ..Default::default() }).await?;
    let annotation = Some(Annotation { kind: AnnotationKind::Globalize.into(), data: Vec::new() });
    program.call(AnnotateRequest { symbol: Some("app.shared".into()), annotation, ..Default::default() }).await?;

    let report = assert_as_live(&program.daemon, "test", &["--filize", "helper=app"]).await?;
    assert_eq!(column(&report["moves"], "path"), ["shared", "app.helper"]);
    assert_eq!(report["unchecked"], json!(["app.later"]));
    assert_eq!(report["files"][2], "after/2-___odd_name.sfm");
    Ok(())
}

#[test]
fn the_files_refuse_what_the_session_does_in_the_same_words() {
    let daemon = exported_shop();
    let before = everything(&daemon);
    for (moves, _) in REFUSED {
        let live = daemon.run(&[&["rescope", "--session", "shop"], moves].concat()).exits(1);
        assert_eq!(offline(&daemon, &[moves, &["old", "new"]].concat()).exits(1).stderr, live.stderr);
    }
    let rehearsed = offline(&daemon, &["--dry-run", "--filize", "Till.float=Till", "old", "new"]).success();
    assert_mentions(rehearsed, "Would move 1 symbol");
    assert!(everything(&daemon) == before);
}

#[test]
fn files_come_in_pairs_in_any_order_and_under_any_names() {
    let daemon = exported_shop();
    let [global, report, till] = SHOP_FILES;
    offline(&daemon, &["--filize", "Till.float=Till", till, "t", global, "g", report, "r"]).success();
    offline(&daemon, &["--globalize", "Till.secret", "r", "r2", "t", "t2", "g", "g2"]).success();
    daemon.run(&["close"]).success();
    assert_mentions(daemon.run(&["import", "t2", "g2", "r2"]).success(), "Imported session shop");
    assert_eq!(meaning(&daemon, "Till.secret", "Report"), "Till.secret");
    assert_eq!(meaning(&daemon, "float", "Report"), "unbound");

    offline(&daemon, &[global, "a", report]).exits(2);
    offline(&daemon, &["old", "new", "--session", "shop"]).exits(2);
    assert_mentions(offline(&daemon, &[global, "a", report, "b", till, "a"]).exits(2).stderr, "twice");
}

#[test]
fn a_bad_file_is_named_and_nothing_is_written() -> Test {
    let daemon = exported_shop();
    let [global, report, till] = SHOP_FILES;
    daemon.run(&["export", "whole.sf"]).success();
    daemon.run(&["export", "--modules", "other"]).success();
    let read = |name: &str| fs::read(daemon.path().join(name));
    let good = read(till)?;
    let changed = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    let mut cases = vec![
        (Vec::new(), "does not start as a module file"),
        (read("shop/Till.bas")?, "does not start as a module file"),
        (read("whole.sf")?, "does not start as a module file"),
        (read("other/2-Till.sfm")?, "not of the same set"),
        (read(report)?, "the same module as old/1-Report.sfm"),
        ([&good[..], b"more"].concat(), "goes on after its end"),
        (changed(13), "use a newer one"),
        (changed(good.len() - 20), "checksum"),
    ];
    cases.extend([14, 30, 200, good.len() - 13, good.len() - 1].map(|length| (good[..length].into(), "cut short")));

    daemon.write("kept", "precious");
    for (bytes, cause) in cases {
        daemon.write("bad.sfm", bytes);
        let before = everything(&daemon);
        let rescope = offline(&daemon, &[global, "kept", report, "r", "bad.sfm", "t"]);
        for output in [rescope, daemon.run(&["import", global, report, "bad.sfm", "--session", "bad"])] {
            let error = output.exits(1).stderr;
            assert!(error.starts_with("error: bad.sfm: ") && error.contains(cause), "{cause}: {error}");
        }
        assert!(everything(&daemon) == before, "{cause}");
    }
    assert_eq!(column(&daemon.run(&["sessions", "--json"]).json(), "name"), ["shop"]);
    Ok(())
}

#[test]
fn a_set_must_be_whole_and_nothing_is_overwritten() {
    let daemon = exported_shop();
    let [global, report, till] = SHOP_FILES;
    daemon.run(&["export", "whole.sf"]).success();
    daemon.write("taken/2-Till.sfm", "precious");
    let before = everything(&daemon);
    for (arguments, cause) in [
        (&["rescope", global, "g", till, "t"][..], "exported as 1-Report.sfm is missing"),
        (&["rescope", report, "r", till, "t"], "the global file is missing"),
        (&["rescope", "absent.sfm", "out"], "absent.sfm: "),
        (&["rescope", "shop", "out"], "shop: it holds no .sfm files"),
        (&["rescope", "old", "taken"], "taken/2-Till.sfm: it exists"),
        (&["rescope", "old", "old"], "old/0-global.sfm: it exists"),
        (&["rescope", global, "g", report, "r", till, "nowhere/t"], "nowhere/t: "),
        (&["export", "--modules", "taken"], "taken/2-Till.sfm: it exists"),
        (&["export", "--modules", "new", "--at", "99"], "99"),
        (&["import", global, till, "--session", "half"], "exported as 1-Report.sfm is missing"),
        (&["import", "whole.sf", till, "--session", "mixed"], "other files follow it"),
        (&["import", "old"], "named `shop` already"),
    ] {
        assert_mentions(daemon.run(arguments).exits(1).stderr, cause);
    }
    assert!(everything(&daemon) == before);

    let small = Daemon::start_with(&["--max-session-bytes", "20000"]);
    let folder = daemon.path().join("old");
    assert_mentions(small.run(&["import", &folder.to_string_lossy()]).exits(1).stderr, "--max-session-bytes");
}

#[tokio::test]
async fn m10_a_thousand_bodies_pass_one_at_a_time_and_an_unreadable_one_stops_all() -> Test {
    let data = |number: u32| format!("<body {number}>").into_bytes();
    let body = |number| using(Def::sub(format!("P{number}")), ContentKind::Code, data(number), &["a", "b", "c"]);
    let shared = ["a", "b", "c"].map(Def::variable);
    let program = Program::vba([Def::module("M").with(shared).with((1..=1000).map(body))]).await?;
    let daemon = &program.daemon;
    let moves = ["--globalize", "M.a", "--globalize", "M.b", "--globalize", "M.c"];
    let report = assert_as_live(daemon, "test", &moves).await?;
    assert_eq!([&report["bodies"], &report["bodies_read"], &report["peak_resident_bodies"]], [1000, 1000, 1]);
    let imported = symbols(&daemon.client().await.session("imported")).await?;
    let links = imported.iter().flat_map(|(_, content, _)| content).flat_map(|content| &content.links);
    assert_eq!(links.filter(|link| link.starts_with('g')).count(), 3000);

    let mut bytes = fs::read(daemon.path().join("before/1-M.sfm"))?;
    let at = bytes.windows(data(500).len()).position(|window| window == data(500)).ok_or("no body 500")?;
    bytes[at] ^= 1;
    daemon.write("before/1-M.sfm", bytes);
    let before = everything(daemon);
    assert_mentions(offline(daemon, &[&moves[..], &["before", "again"]].concat()).exits(1).stderr, "before/1-M.sfm: ");
    assert!(everything(daemon) == before);
    Ok(())
}
