//! TLS, with certificates that `openssl` makes for each test.

use std::{fs, process::Command};

use crate::support::*;

const FLAGS: [&str; 6] = ["--listen", "127.0.0.1:0", "--tls-cert", "daemon.pem", "--tls-key", "daemon.key"];

/// Writes the root `ROOT.pem`, and the daemon's certificate for `localhost`, signed by it.
fn issue(sandbox: &Sandbox, root: &str) {
    for particulars in [
        format!("-subj /CN={root} -out {root}.pem -keyout {root}.key"),
        format!(
            "-subj /CN=localhost -out daemon.pem -keyout daemon.key -CA {root}.pem -CAkey {root}.key \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost"
        ),
    ] {
        let arguments = format!("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes {particulars}");
        Output::of(Command::new("openssl").args(arguments.split(' ')).current_dir(sandbox.path())).success();
    }
}

fn start() -> Daemon {
    let sandbox = Sandbox::default();
    issue(&sandbox, "root");
    Daemon::start_in(sandbox, |serve| serve.args(FLAGS))
}

fn by_name(daemon: &Daemon) -> String {
    daemon.address().replace("127.0.0.1", "localhost")
}

async fn connect(daemon: &Daemon, address: &str, root: &str) -> Result<Client, Error> {
    let mut target = Target::new(address, Some(daemon.run(&["token"]).success().trim()));
    target.ca = Some(daemon.path().join(root));
    Client::connect_to(target).await
}

#[tokio::test]
async fn calls_and_streams_work_over_tls_and_local_commands_need_no_setting() -> Test {
    let daemon = start();
    assert!(daemon.address().starts_with("https://"));
    let session = connect(&daemon, &by_name(&daemon), "root.pem").await?.create_session("far", Preset::Vba).await?;
    assert_eq!(session.client().attach(session.key(), false).await?.session().key(), session.key());

    let settings = [("STILLFRAME_ADDR", by_name(&daemon)), ("STILLFRAME_CA", "root.pem".into())];
    assert_mentions(Output::of(daemon.command(&["sessions"]).envs(settings)).success(), "far");
    assert_mentions(daemon.run(&["sessions"]).success(), "far");
    daemon.run(&["health"]).success();
    Ok(())
}

#[tokio::test]
async fn a_failure_of_tls_names_its_cause_and_is_not_waited_out() -> Test {
    let (daemon, stranger, plain) = (start(), Sandbox::default(), Daemon::start());
    issue(&stranger, "other");
    let other = stranger.path().join("other.pem");
    for (address, root, cause) in [
        (by_name(&daemon), &*other.to_string_lossy(), "UnknownIssuer"),
        (daemon.address().into(), "root.pem", "not valid for name"),
        (by_name(&daemon), "missing.pem", "cannot read"),
        (format!("https://{}", by_name(&plain)), "root.pem", "needs --tls-cert"),
    ] {
        let error = connect(&daemon, &address, root).await.expect_err(cause);
        assert_mentions(&error, cause);
        assert!(!error.is_absence());
    }
    let in_the_clear = async { connect(&daemon, &daemon.address()[8..], "root.pem").await?.health().await };
    assert!(in_the_clear.await.is_err());
    Ok(())
}

#[tokio::test]
async fn a_renewed_certificate_serves_at_once_and_a_broken_one_does_not_replace_it() -> Test {
    let daemon = start();
    let (address, before) = (by_name(&daemon), connect(&daemon, &by_name(&daemon), "root.pem").await?);
    issue(&daemon, "next");
    assert!(connect(&daemon, &address, "next.pem").await?.health().await?);
    assert!(connect(&daemon, &address, "root.pem").await.is_err());
    assert!(before.health().await?);

    fs::write(daemon.path().join("daemon.key"), "half written")?;
    assert!(connect(&daemon, &address, "next.pem").await?.health().await?);
    assert_mentions(daemon.log(), "kept the old certificate");
    Ok(())
}

#[test]
fn a_daemon_does_not_start_on_files_that_are_no_pair() -> Test {
    let sandbox = Sandbox::default();
    let refusal = || sandbox.run(&[&["serve"], &FLAGS[..]].concat()).exits(1).stderr;
    assert_mentions(refusal(), "daemon.pem is no PEM certificate");
    issue(&sandbox, "root");
    fs::copy(sandbox.path().join("root.key"), sandbox.path().join("daemon.key"))?;
    assert_mentions(refusal(), "KeyMismatch");
    Ok(())
}
