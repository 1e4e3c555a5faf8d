//! `sessions`, `reset`, `close` and `--session`.

use super::*;

/// The sessions `old` and `new`, in that order, each with the ledger.
fn two_sessions() -> Daemon {
    let daemon = Daemon::start();
    for name in ["old", "new"] {
        daemon.run(&["load", &ledger_folder(), "--session", name]).success();
        daemon.run(&["set", "title", &format!("\"{name}\""), "--session", name]).success();
    }
    daemon
}

#[test]
fn sessions_lists_the_newest_first() {
    let daemon = two_sessions();
    let sessions = daemon.run(&["sessions", "--json"]).exits(0).json();
    assert_eq!(column(&sessions, "name"), ["new", "old"]);
    let table = daemon.run(&["sessions"]).success();
    let rows = table.lines().skip(1).map(|row| row.split_whitespace().nth(1).unwrap_or_default());
    assert_eq!(rows.collect::<Vec<_>>(), column(&sessions, "id"));
}

#[test]
fn the_default_is_the_newest_session_and_is_named_on_standard_error() {
    let output = two_sessions().run(&["get", "title"]).exits(0);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("\"new\"\n", "Using session new.\n"));
}

#[test]
fn session_takes_a_name_or_an_id_before_or_after_the_command() {
    let daemon = two_sessions();
    let sessions = daemon.run(&["--json", "sessions"]).json();
    for key in ["old", column(&sessions, "id")[1]] {
        for arguments in [["--session", key, "get", "title"], ["get", "title", "--session", key]] {
            let output = daemon.run(&arguments).exits(0);
            assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("\"old\"\n", ""));
        }
    }
}

#[test]
fn a_wrong_session_name_lists_the_sessions() {
    assert_mentions(two_sessions().run(&["modules", "--session", "odd"]).exits(1).stderr, "new, old");
}

#[test]
fn with_no_session_a_command_says_how_to_make_one() {
    let daemon = Daemon::start();
    assert_mentions(daemon.run(&["modules"]).exits(1).stderr, "stillframe load");
    assert_mentions(daemon.run(&["sessions"]).success(), "stillframe load");
    assert_eq!(daemon.run(&["sessions", "--json"]).success(), "[]\n");
}

#[test]
fn reset_drops_the_values_of_one_session() {
    let daemon = two_sessions();
    assert_eq!(daemon.run(&["reset", "--session", "old", "--json"]).exits(0).json()["name"], "old");
    assert_eq!(daemon.run(&["get", "title", "--session", "old"]).success(), "\"\"\n");
    assert_eq!(daemon.run(&["get", "title", "--session", "new"]).success(), "\"new\"\n");
}

#[test]
fn close_deletes_one_session() {
    let daemon = two_sessions();
    assert_eq!(daemon.run(&["close"]).success(), "Closed session new.\n");
    assert_eq!(column(&daemon.run(&["sessions", "--json"]).json(), "name"), ["old"]);
    daemon.run(&["close", "--session", "new"]).exits(1);
    assert_eq!(daemon.run(&["close", "--json"]).exits(0).json()["name"], "old");
}

#[tokio::test]
async fn sessions_says_which_have_ended_or_are_asleep_damaged_or_ephemeral() -> Test {
    let mut daemon = two_sessions();
    let mirror = daemon.client().await.create_session("mirror", Preset::Dynamic).await?;
    mirror.call(GrantWriterRequest { mirror: true, ..Default::default() }).await?;
    daemon.kill();
    let files = stillframe_integration_tests::files_under(&daemon.home().0.join("sessions"));
    std::fs::remove_file(files.iter().find(|file| file.ends_with("0-0.log")).ok_or("no volume")?)?;
    daemon.restart(&["--idle-secs", "0"]);
    daemon.run(&["load", &ledger_folder(), "--session", "brief", "--ephemeral"]).success();

    let is_asleep = || daemon.run(&["sessions", "--json"]).json()[2]["asleep"] == true;
    assert!((0..3000).any(|_| is_asleep()), "the idle session stays in memory");
    let table = daemon.run(&["sessions"]).success();
    let states = [("brief", "ephemeral"), ("mirror", "mirrored, ended"), ("new", "asleep"), ("old", "damaged")];
    for (row, (name, state)) in table.lines().skip(1).zip(states) {
        assert!(row.starts_with(name) && row.contains(state), "{table}");
    }
    assert_mentions(table, "Session old is set aside");
    Ok(())
}
