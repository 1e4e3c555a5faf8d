//! The commands that look inside a session.

use serde_json::json;

use super::*;

#[tokio::test]
async fn modules_lists_the_main_project_alone() {
    let Program { daemon, .. } = ledger().await;
    let modules = daemon.run(&["modules", "--json"]).exits(0).json();
    assert_eq!(column(&modules, "name"), ["Account", "Calendar", "Ledger", "Program"]);
    assert_eq!(column(&modules, "kind"), ["class", "module", "module", "module"]);
    assert_eq!(
        daemon.run(&["modules"]).success(),
        "class   Account\nmodule  Calendar\nmodule  Ledger\nmodule  Program\n"
    );
}

#[tokio::test]
async fn members_has_a_word_for_each_kind() -> Test {
    let kinds = [
        (Def::sub("a"), "sub"),
        (Def::function("b"), "function"),
        (Def::property_get("c"), "property_get"),
        (Def::property_let("d"), "property_let"),
        (Def::property_set("e"), "property_set"),
        (Def::event("f"), "event"),
        (long("g"), "variable"),
        (Def::constant("h").of("Long").equal_to("6 * 7"), "constant"),
        (Def::enumeration("i").with([Def::enum_member("inner")]), "enum"),
        (Def::record("j").with([Def::field("inner")]), "type"),
        (Def::declare("k"), "declare"),
    ];
    let Program { daemon, .. } =
        Program::vba([Def::class("All").with(kinds.clone().map(|(member, _)| member))]).await?;
    let members = daemon.run(&["members", "all", "--json"]).exits(0).json();
    assert_eq!(column(&members, "name").concat(), "abcdefghijk");
    assert_eq!(column(&members, "kind"), kinds.map(|(_, word)| word));
    assert_mentions(
        daemon.run(&["members", "All"]).success(),
        "constant      h As Long = 42\nenum          i\ntype          j\n",
    );
    assert_mentions(daemon.run(&["members", "Phantom"]).exits(1).stderr, "Phantom");
    Ok(())
}

#[tokio::test]
async fn resolve_gives_the_symbol_in_each_context() {
    let Program { daemon, .. } = ledger().await;
    let resolve = |arguments: &[&str]| {
        let answer = daemon.run(&[&["resolve", "--json"], arguments].concat()).exits(0).json();
        assert_eq!((&answer["outcome"], &answer["candidates"]), (&json!("resolved"), &json!([])));
        answer["symbol"].clone()
    };
    let amount = resolve(&["amount", "--from", "Ledger.Post"]);
    assert_eq!([&amount["path"], &amount["kind"], &amount["type"]], ["Ledger.Post.amount", "parameter", "Currency"]);
    assert_eq!(resolve(&["post"])["path"], "Ledger.Post");
    assert_eq!(resolve(&["Account", "--context", "type"])["kind"], "class");
    assert_eq!(resolve(&["Long", "--context", "type"]), json!(null));
    assert_eq!(resolve(&["Win64", "--context", "conditional"])["value"], "1");
    let text = daemon.run(&["resolve", "Post", "--from", "Program.Main"]).success();
    assert_eq!(text, "resolved: sub Ledger.Post (project member tier)\n");
}

#[tokio::test]
async fn a_name_that_does_not_resolve_is_a_negative_answer() -> Test {
    let north = Def::module("North").with([Def::sub("Ship"), Def::sub("Level"), long("Level")]);
    let Program { daemon, .. } = Program::vba([north, Def::module("South").with([Def::sub("Ship")])]).await?;
    for (arguments, outcome, candidates) in [
        (&["Ship"][..], "ambiguous", &["North.Ship", "South.Ship"][..]),
        (&["Level", "--from", "North"], "duplicate", &["North.Level", "North.Level"]),
        (&["Phantom"], "unbound", &[]),
    ] {
        let answer = daemon.run(&[&["resolve", "--json"], arguments].concat()).exits(1).json();
        assert_eq!((&answer["outcome"], &answer["symbol"]), (&json!(outcome), &json!(null)));
        assert_eq!(column(&answer["candidates"], "path"), candidates);
        let text = daemon.run(&[&["resolve"], arguments].concat()).exits(1).stdout;
        assert!(text.starts_with(outcome) && text.lines().count() == 1 + candidates.len(), "{text}");
    }
    Ok(())
}

#[tokio::test]
async fn an_unknown_from_is_an_error() {
    let Program { daemon, .. } = ledger().await;
    for command in [&["resolve", "Ledger"][..], &["get", "1"], &["set", "entries", "1"], &["why", "x"]] {
        let output = daemon.run(&[command, &["--from", "Ledger.Pots"]].concat()).exits(1);
        assert_mentions(output.stderr, "Ledger.Pots");
        assert_eq!(output.stdout, "");
    }
}

#[tokio::test]
async fn set_takes_an_expression_and_get_prints_the_value_alone() {
    let Program { daemon, .. } = ledger().await;
    for (place, value, literal) in [
        ("Ledger.totals(3).count", "42", "42"),
        ("Ledger.totals(3).amount", "-12.5", "-12.5"),
        ("entries", "-totals(3).count + LAST_MONTH", "-30"),
        ("title", r#""say ""hi""""#, r#""say ""hi""""#),
    ] {
        assert_eq!(daemon.run(&["set", place, value]).success(), "");
        assert_eq!(daemon.run(&["get", place]).success(), format!("{literal}\n"));
    }
    assert_eq!(daemon.run(&["get", "totals(3)"]).success(), "Ledger.Total {count: 42, amount: -12.5}\n");

    let written = daemon.run(&["set", "entries", "-QUARTERLY_FEE", "--from", "Program", "--json"]).exits(0).json();
    let read = daemon.run(&["get", "entries", "--json"]).exits(0).json();
    assert_eq!([&read["value"], &read["type"]], ["-4", "Long"]);
    assert_eq!(read["revision"], written["revision"]);
}

#[tokio::test]
async fn a_refused_get_or_set_exits_with_1_and_says_why() {
    let Program { daemon, .. } = ledger().await;
    for (arguments, culprit) in [
        (&["get", "totals(13)"][..], "13"),
        (&["get", "Ledger.phantom"], "phantom"),
        (&["get", "QUARTERLY_FEE", "--from", "Ledger"], "QUARTERLY_FEE"),
        (&["set", "entries", "\"many\""], "entries"),
        (&["set", "LAST_MONTH", "13"], "LAST_MONTH"),
    ] {
        let output = daemon.run(arguments).exits(1);
        assert_mentions(output.stderr, culprit);
        assert_eq!(output.stdout, "");
    }
}

#[tokio::test]
async fn stack_shows_the_frames_and_variables_of_every_stack() -> Test {
    let program = ledger().await;
    assert_eq!(program.daemon.run(&["stack"]).success(), "Main stack: 0 frames\n");
    let main = program.push(Call::to("Program.Main")).await?;
    let account = program.create_in(within(main, "savings"), "Account").await?;
    program.push(Call::to("Ledger.Post").pass(within(main, "savings")).pass(3).pass(12.5)).await?;
    let stack = program.call(CreateStackRequest { name: "audit".into(), ..Default::default() }).await?.stack;
    program.push(Call { stack, ..Call::to("Calendar.IsQuarterEnd").pass(6) }).await?;

    let text = program.daemon.run(&["stack"]).success();
    let target = format!("Ledger.bas:16\n      target As Account = Account#{account}\n");
    for part in ["Main stack: 2 frames\n  #2 Ledger.Post at ", &target, "(audit): 1 frame\n", "period As Long = 6\n"] {
        assert_mentions(&text, part);
    }
    let stacks = program.daemon.run(&["stack", "--json"]).exits(0).json();
    assert_eq!(column(&stacks[0]["frames"], "path"), ["Ledger.Post", "Program.Main"]);
    assert_eq!(column(&stacks[0]["frames"][0]["variables"], "value")[1..], ["3", "12.5"]);
    assert_eq!(program.daemon.run(&["get", "amount", "--from", "Ledger.Post"]).success(), "12.5\n");
    Ok(())
}

/// `Desk.p` holds the first object, which holds the second. The third holds only itself.
async fn three_probes() -> Test<(Daemon, [u64; 3])> {
    let program = Program::vba([probe(), Def::module("Desk").with([public("p", "Probe")])]).await?;
    let leaked = program.create_in("p", "Probe").await?;
    program.set("p.other", Place::from("p")).await?;
    let objects = [program.create_in("p", "Probe").await?, program.create_in("p.other", "Probe").await?, leaked];
    Ok((program.daemon, objects))
}

#[tokio::test]
async fn heap_counts_instances_and_names_leaked_cycles() -> Test {
    let (daemon, [.., leaked]) = three_probes().await?;
    let text = daemon.run(&["heap"]).success();
    assert_eq!(text, format!("Probe  3\nLeaked cycle: Probe#{leaked}\nNothing reaches 1 object.\n"));
    let heap = daemon.run(&["heap", "--json"]).exits(0).json();
    assert_eq!(heap["types"], json!([{ "type_name": "Probe", "count": 3 }]));
    assert_eq!(heap["leaks"][0]["objects"][0]["id"], leaked.to_string());

    daemon.run(&["reset"]).success();
    assert_eq!(daemon.run(&["heap"]).success(), "The heap is empty.\n");
    Ok(())
}

#[tokio::test]
async fn why_takes_an_id_a_literal_or_an_expression() -> Test {
    let (daemon, [_, inner, leaked]) = three_probes().await?;
    for object in [inner.to_string(), format!("Probe#{inner}"), "p.other".into()] {
        assert_mentions(
            daemon.run(&["why", &object]).success(),
            &format!("Probe#{inner} is kept alive by Desk.p.other"),
        );
        assert_eq!(daemon.run(&["why", &object, "--json"]).exits(0).json()["path"], "Desk.p.other");
    }
    assert_eq!(daemon.run(&["why", &leaked.to_string(), "--json"]).exits(1).json()["reachable"], false);
    assert_mentions(daemon.run(&["why", "p.other.other"]).exits(1).stderr, "holds Nothing");
    assert_mentions(daemon.run(&["why", "987654"]).exits(1).stderr, "987654");
    Ok(())
}
