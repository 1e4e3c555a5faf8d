//! `history` and `--at`.

use serde_json::json;

use super::*;

#[tokio::test]
async fn history_gives_each_write_with_its_line_and_a_position_to_read_at() -> Test {
    let program = ledger().await;
    let daemon = &program.daemon;
    daemon.run(&["set", "entries", "1"]).success();
    let frame = program.push(Call::to("Ledger.Post").pass(Marker::Nothing).pass(3).pass(12.5)).await?;
    let advance = AdvanceFrameRequest { frame, location: line(19), ..Default::default() };
    program.run([advance.into(), store("entries", 2), store("title", "other"), store("entries", 3)]).await?;

    let history = daemon.run(&["history", "entries", "--json"]).exits(0).json();
    assert_eq!([&history["name"], &history["more"]], [&json!("Ledger.entries"), &json!(false)]);
    let writes = &history["writes"];
    assert_eq!(column(writes, "value"), ["3", "2", "1"]);
    assert_eq!(column(writes, "procedure_path"), ["Ledger.Post", "Ledger.Post", ""]);
    assert_eq!([&writes[0]["line"], &writes[2]["line"]], [&json!(19), &json!(null)]);
    for (at, value) in column(writes, "at").into_iter().zip(column(writes, "value")) {
        assert_eq!(daemon.run(&["get", "entries", "--at", at]).success().trim(), value);
    }

    let text = daemon.run(&["history", "entries"]).success();
    for part in
        ["Ledger.entries: 3 writes, newest first\n", "  3  Ledger.Post  ", "Ledger.bas:19\n", "History begins with"]
    {
        assert_mentions(&text, part);
    }
    let newest = daemon.run(&["history", "entries", "--limit", "2"]).success();
    assert!(newest.contains(": 2 writes") && newest.ends_with("`, or raise --limit.\n"), "{newest}");
    assert_mentions(daemon.run(&["history", "phantom"]).exits(1).stderr, "phantom");

    let while_running = program.revision().await?.to_string();
    program.set(within(frame, "period"), 4).await?;
    program.pop(frame).await?;
    let local = daemon.run(&["history", "period", "--from", "Ledger.Post", "--at", &while_running, "--json"]);
    assert_eq!(local.exits(0).json()["writes"][0]["value"], "4");
    Ok(())
}

#[tokio::test]
async fn history_says_where_it_begins() -> Test {
    let daemon = Daemon::start_with(&["--max-history-bytes", "2000", "--load", &ledger_folder()]);
    let session = daemon.client().await.session("ledger");
    for count in 0..200 {
        session.set("entries", count).await?;
    }
    let oldest = session.describe().await?.oldest_revision;
    assert_mentions(daemon.run(&["history", "entries"]).success(), &format!("History begins at revision {oldest}."));
    assert_mentions(daemon.run(&["get", "entries", "--at", "1"]).exits(1).stderr, "not kept");
    Ok(())
}

#[tokio::test]
async fn every_reading_command_answers_at_a_revision_as_it_did_then() -> Test {
    let program = Program::vba([probe(), Def::module("Desk").with([public("p", "Probe"), Def::sub("Work")])]).await?;
    program.create_in("p", "Probe").await?;
    program.push(Call::to("Desk.Work")).await?;
    let commands: [&[&str]; 7] = [
        &["modules"],
        &["members", "Desk"],
        &["resolve", "p", "--from", "Desk.Work"],
        &["get", "p", "--from", "Desk"],
        &["stack"],
        &["heap"],
        &["why", "p"],
    ];
    let then = commands.map(|command| program.daemon.run(command).success());
    let revision = program.revision().await?.to_string();
    program.call(ResetSessionRequest::default()).await?;
    program.undefine("Desk").await?;
    for (command, then) in commands.into_iter().zip(then) {
        assert_ne!(program.daemon.run(command).stdout, then);
        assert_eq!(program.daemon.run(&[command, &["--at", &revision]].concat()).success(), then);
    }
    program.daemon.run(&["get", "1", "--at", "yesterday"]).exits(2);
    program.daemon.run(&["set", "p", "1", "--at", &revision]).exits(2);
    Ok(())
}
