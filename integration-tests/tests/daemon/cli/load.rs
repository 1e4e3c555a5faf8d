//! `load`.

use serde_json::json;

use super::*;

#[test]
fn load_names_the_session_after_the_folder_and_says_what_it_holds() {
    let daemon = Daemon::start();
    let output = daemon.run(&["load", &ledger_folder()]).exits(0);
    assert!(output.stdout.starts_with("Loaded session ledger: 4 modules, 20 members, "), "{output:?}");
    assert_eq!(output.stderr, "", "a pipe gets no progress bar");
    assert_eq!(column(&daemon.run(&["sessions", "--json"]).json(), "name"), ["ledger"]);
}

#[test]
fn loading_again_keeps_untouched_values_and_reports_each_change() {
    let daemon = Daemon::start();
    let (before, after) = ("Public kept, retyped As Long, removed\n", "Public kept, retyped As String, added\n");
    let load = |source, flags: &[&str]| {
        daemon.write("shop/M.bas", source);
        daemon.run(&[&["load", "shop"], flags].concat()).exits(0)
    };
    load(before, &[]);
    daemon.run(&["set", "kept", "42"]).success();
    daemon.run(&["set", "retyped", "42"]).success();

    let text = load(after, &[]).stdout;
    let changes = ["Kept: M.kept", "Reset: M.retyped", "Added: M.added", "Removed: M.removed"];
    assert_eq!(text.lines().skip(1).collect::<Vec<_>>(), changes);
    assert_eq!(daemon.run(&["get", "kept"]).success(), "42\n");
    assert_eq!(daemon.run(&["get", "retyped"]).success(), "\"\"\n");

    let report = load(before, &["--json"]).json();
    let changes = ["kept", "reset", "added", "removed"].map(|fate| report[fate].clone());
    assert_eq!(changes, ["M.kept", "M.retyped", "M.removed", "M.added"].map(|path| json!([path])));
}

#[test]
fn a_long_list_of_changes_is_cut_short_and_an_outside_name_is_given_once() {
    let daemon = Daemon::start();
    let source: String = (0..50).map(|number| format!("Public sheet{number} As Worksheet\n")).collect();
    daemon.write("shop/M.bas", &source);
    daemon.run(&["load", "shop"]).success();
    daemon.write("shop/M.bas", source + "' edited\n");
    let text = daemon.run(&["load", "shop"]).success();
    assert_mentions(&text, " and 40 more");
    assert_eq!(text.matches("Worksheet").count(), 1, "{text}");
}

#[test]
fn a_broken_module_is_located_and_keeps_its_last_good_definition() {
    let daemon = Daemon::start();
    daemon.write("shop/Bad.bas", "Public price As Long\n");
    daemon.run(&["load", "shop"]).success();
    daemon.run(&["set", "price", "7"]).success();
    daemon.write("shop/Bad.bas", "\nPublic price As 5\n");
    daemon.write("shop/Good.bas", "Public stock As Long\n");

    assert_mentions(daemon.run(&["load", "shop"]).exits(1).stderr, "Bad.bas:2:17: ");
    assert_eq!(daemon.run(&["get", "price + stock"]).success(), "7\n");
    let problem = &daemon.run(&["load", "shop", "--json"]).exits(1).json()["problems"][0];
    assert_eq!((&problem["line"], &problem["column"]), (&json!(2), &json!(17)));
}

#[test]
fn load_takes_defines_references_and_an_encoding() {
    let daemon = Daemon::start();
    daemon.write("Tools/Units.bas", "Public Const DOZEN = 12\n");
    daemon.write("shop/M.bas", b"#If LEVEL = 2 Then\nPublic Const LABEL = \"\xE4\" & DOZEN\n#End If\n");
    daemon
        .run(&["load", "shop", "--define", "LEVEL=2", "--reference", "Tools", "--encoding", "windows-1251"])
        .success();
    assert_eq!(daemon.run(&["get", "LABEL"]).success(), "\"д12\"\n");
}

#[test]
fn a_missing_folder_creates_no_session() {
    let daemon = Daemon::start();
    assert_mentions(daemon.run(&["load", "nowhere"]).exits(1).stderr, "nowhere");
    assert_eq!(daemon.run(&["sessions", "--json"]).json(), json!([]));
}
