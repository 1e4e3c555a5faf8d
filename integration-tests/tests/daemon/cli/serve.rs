//! `serve`, `health` and `token`.

use std::{fs, net::TcpListener};

use super::*;

#[test]
fn serve_leaves_its_address_and_token_for_the_other_commands() -> Test {
    let daemon = Daemon::start_with(&["--in-memory"]);
    assert_eq!(fs::read_to_string(daemon.home().address_file())?.trim(), daemon.address());
    assert_mentions(daemon.run(&["health"]).success(), daemon.address());
    assert_eq!(daemon.run(&["health", "--json"]).exits(0).json()["serving"], true);

    let token = fs::read_to_string(daemon.home().token_file())?;
    assert_eq!(daemon.run(&["token"]).success(), format!("{}\n", token.trim()));
    assert_eq!(daemon.run(&["token", "--json"]).json()["token"], token.trim());
    Ok(())
}

#[test]
fn the_environment_overrides_the_home_folder() {
    let (daemon, other) = (Daemon::start(), Daemon::start_with(&["--load", &ledger_folder()]));
    let mut sessions = daemon.command(&["sessions"]);
    assert_mentions(Output::of(sessions.env("STILLFRAME_ADDR", other.address())).exits(1).stderr, "token");
    let token = other.run(&["token"]).success();
    assert_mentions(Output::of(sessions.env("STILLFRAME_TOKEN", token.trim())).success(), "ledger");
}

#[test]
fn every_flag_of_serve_has_an_environment_variable() {
    let sandbox = Sandbox::default();
    let help = sandbox.run(&["serve", "--help"]).success();
    for flag in ["listen", "in-memory", "no-auth", "plaintext", "load", "max-stack-depth", "max-session-bytes"] {
        assert_mentions(&help, &format!("STILLFRAME_{}", flag.replace('-', "_").to_uppercase()));
    }
    let daemon = Daemon::start_in(sandbox, |serve| {
        serve.args(["--listen", "127.0.0.1:0"]).env("STILLFRAME_LOAD", ledger_folder())
    });
    assert_eq!(daemon.run(&["get", "LAST_MONTH"]).success(), "12\n");
}

#[test]
fn serve_reports_a_broken_module_and_serves_the_rest() {
    let sandbox = Sandbox::default();
    sandbox.write("shop/Good.bas", "Public stock As Long\n");
    sandbox.write("shop/Bad.bas", "\nPublic price As\n");
    let daemon = Daemon::start_in(sandbox, |serve| serve.args(["--listen", "127.0.0.1:0", "--load", "shop"]));
    assert_mentions(daemon.log(), "Bad.bas:2:");
    assert_eq!(daemon.run(&["get", "Good.stock"]).success(), "0\n");
}

#[test]
fn serve_fails_on_a_missing_project_or_a_taken_port_and_leaves_no_address() -> Test {
    let sandbox = Sandbox::default();
    let missing = sandbox.run(&["serve", "--listen", "127.0.0.1:0", "--load", "nowhere"]).exits(1);
    assert_mentions(missing.stderr, "nowhere");
    assert_eq!(missing.stdout, "");

    let taken = TcpListener::bind("127.0.0.1:0")?;
    let address = taken.local_addr()?.to_string();
    assert_mentions(sandbox.run(&["serve", "--listen", &address]).exits(1).stderr, &address);
    assert!(!sandbox.home().address_file().exists());
    Ok(())
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_signal_stops_it_cleanly_with_connections_open() -> Test {
    use rustix::process::Signal;

    for signal in [Signal::TERM, Signal::INT] {
        let mut daemon = Daemon::start();
        let never_speaks = std::net::TcpStream::connect(daemon.address())?;
        let client = daemon.client().await;
        client.create_session("open", Preset::Vba).await?;

        assert_mentions(daemon.stop(signal).success(), "stillframe load");
        assert!(!daemon.home().address_file().exists());
        assert_mentions(client.health().await.expect_err("it has stopped"), "the call to the daemon failed");
        drop(never_speaks);
    }
    Ok(())
}
