//! What a recording leaves on the disk.

use std::{fs, thread};

use stillframe_client::{proto::*, runtime::Options};
use stillframe_integration_tests::{Daemon, is_written_under};

use crate::{
    ide::{Ide, listing},
    script::{FILE, Script, Value::*, recording, table},
    toy::Toy,
};

const PASSWORD: &str = "correct-horse-battery";

/// Whether the daemon's files, or an export of the session, hold a text.
fn is_stored(daemon: &Daemon, session: &str, text: &str) -> bool {
    let _ = fs::remove_file(daemon.path().join("export"));
    daemon.run(&["export", "export", "--session", session]).success();
    is_written_under(daemon.path(), text)
}

fn log_in(script: &mut Script) {
    script.line(1);
    script.set("account", Hash(table([("password", Text(PASSWORD.into())), ("user", Text("ada-lovelace".into()))])));
    script.line(2);
    script.set("url", Text(format!("db?key={PASSWORD}")));
    script.line(3);
    let thrown = Thrown { type_name: "Refused".into(), message: PASSWORD.into(), uncaught: true, ..Default::default() };
    script.debugger.clone().raised(thrown, script).unwrap();
}

#[test]
fn a_password_is_stored_only_when_that_is_asked_for() {
    for (reports, record_secrets) in [(true, false), (false, false), (true, true)] {
        let daemon = Daemon::start();
        Script::run(Options { record_secrets, ..recording(&daemon, reports) }, table([]), log_in);
        assert!(is_stored(&daemon, "script", "ada-lovelace"));
        assert_eq!(is_stored(&daemon, "script", PASSWORD), record_secrets);
    }
}

#[test]
fn the_daemon_learns_secrets_from_the_environment_and_stores_none_of_it() {
    for keeps in ["0", "1"] {
        let daemon = Daemon::start();
        let variables = [
            ("STILLFRAME_RECORD", "1"),
            ("STILLFRAME_RECORD_SECRETS", keeps),
            ("DB_PASSWORD", "731946285071"),
            ("COLOUR", "ultramarine"),
        ];
        let mut toy = Toy::start(&daemon, "read n\nprint n\n", &variables);
        toy.type_line("731946285071");
        assert_eq!(toy.finish().success(), "731946285071\n");
        assert_eq!(is_stored(&daemon, "toy", "731946285071"), keeps == "1");
        assert!(!is_stored(&daemon, "toy", "ultramarine"));
    }
}

#[cfg(unix)]
#[test]
fn a_variable_need_not_be_utf_8() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt, process::Command};

    let (daemon, odd) = (Daemon::start(), OsStr::from_bytes(b"\xff\xfe"));
    let mut command = Command::new(crate::toy::example());
    command.env_clear().env("STILLFRAME_HOME", daemon.home().0).env("STILLFRAME_RECORD", "1").env(odd, odd);
    assert!(command.arg(daemon.write("shop.toy", "n = 4\n")).status().unwrap().success());
    assert_eq!(daemon.run(&["get", "shop.n"]).success(), "4\n");
}

#[tokio::test]
async fn what_a_watch_shows_is_not_stored_and_the_recording_goes_on_whole() {
    for reports in [true, false] {
        let mut daemon = Daemon::start();
        let options = Options { wait: true, ..recording(&daemon, reports) };
        let program = thread::spawn(|| {
            Script::run(options, table([("cart", Hash(table([("owner", Text("ada-lovelace".into()))])))]), |script| {
                script.line(1);
                script.set("after", Text("recorded".into()));
                script.end();
            });
        });
        let mut ide = Ide::attach(&daemon, "script", FILE).await;
        ide.break_at(&[1]).await;
        ide.start().await;
        ide.stop().await;
        let parts = ide.session.variables(ide.object("wrap cart").await).await.unwrap();
        assert_eq!(listing(&parts), "inner = {…}, note = «only-watched»");
        let inner = Place::object(parts[0].value.as_ref().unwrap().as_object().unwrap().id);
        assert_eq!(ide.list(inner).await, "owner = «ada-lovelace»");
        ide.resume(Motion::Continue).await;
        program.join().unwrap();

        assert!(!is_stored(&daemon, "script", "only-watched"));
        daemon.restart(&[]);
        assert_eq!(daemon.run(&["get", "main.after"]).success(), "«recorded»\n");
        assert_eq!(daemon.run(&["get", "main.cart.owner"]).success(), "«ada-lovelace»\n");
    }
}

#[tokio::test]
async fn a_recording_goes_on_whole_after_a_restart_and_withholds_what_it_did_before() {
    for reports in [true, false] {
        let mut daemon = Daemon::start();
        let options = Options { wait: true, ..recording(&daemon, reports) };
        let program = thread::spawn(|| {
            Script::run(options, table([]), |script| {
                script.line(1);
                script.set("password", Text(PASSWORD.into()));
                script.line(2);
                script.set("password", Text(String::new()));
                script.line(3);
                script.set("url", Text(format!("db/{PASSWORD}")));
                script.set("after", Text("recorded".into()));
                script.end();
            });
        });
        let mut ide = Ide::attach(&daemon, "script", FILE).await;
        ide.break_at(&[3]).await;
        ide.start().await;
        ide.stop().await;
        daemon.kill();
        daemon.restart(&[]);
        program.join().unwrap();

        assert_eq!(daemon.run(&["get", "main.after"]).success(), "«recorded»\n");
        assert_eq!(daemon.run(&["get", "main.url"]).success(), "<withheld>\n");
        assert!(!is_stored(&daemon, "script", PASSWORD));
    }
}
