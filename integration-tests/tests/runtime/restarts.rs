//! A daemon that restarts under a program.

use stillframe_client::proto::*;
use stillframe_integration_tests::Daemon;

use crate::{ide::Ide, toy::stopped_in};

/// A grace period that outlasts a restart, however busy the machine is.
pub const PATIENT: &[&str] = &["--grace-ms", "100000"];
const IN_MEMORY: &[&str] = &["--grace-ms", "100000", "--in-memory"];

const PROGRAM: &str = "items = 1 .. 4\nx = 2\nx = 3\nread x\nprint x\n";

#[tokio::test]
async fn a_stop_outlasts_a_restart_with_or_without_its_session_and_the_next_step_works() {
    for (flags, record) in [(PATIENT, false), (PATIENT, true), (IN_MEMORY, false), (IN_MEMORY, true)] {
        let (mut daemon, mut toy, mut ide) = stopped_in(Daemon::start_with(flags), PROGRAM, 3, record).await;
        let before = ide.session.key().to_owned();
        daemon.restart(flags);

        assert_eq!(ide.attach_again(&daemon).await, "shop:3");
        assert_eq!(ide.session.key() == before, flags == PATIENT);
        let items = Place::frame(ide.frame(0).await).member("items");
        assert_eq!(ide.list(items.clone()).await, "[0] = 1, [1] = 2, [2] = 3");
        if record {
            assert_eq!(ide.recorded(items).await, "[0] = 1, [1] = 2, [2] = 3");
        }
        assert_eq!(ide.go(Motion::Next).await, "shop:4");
        assert!(ide.locals().await.ends_with("x = 3"));
        toy.type_line("9");
        ide.resume(Motion::Continue).await;
        assert_eq!(ide.end().await, Some(0));
        let output = toy.finish();
        assert_eq!((&*output.stdout, &*output.stderr), ("9\n", ""));
    }
}

#[tokio::test]
async fn a_program_that_is_blocked_joins_again_and_takes_breakpoints() {
    let program = "x = 1\nprint x\nread x\nprint x\n";
    let (mut daemon, mut toy, ide) = stopped_in(Daemon::start_with(PATIENT), program, 1, false).await;
    ide.resume(Motion::Continue).await;
    toy.next_line();
    daemon.restart(PATIENT);

    let mut ide = Ide::attach(&daemon, "toy", &toy.path.to_string_lossy()).await;
    let breakpoint = ide.break_at(&[4]).await.remove(0);
    assert_eq!(ide.settled(breakpoint).await.state(), BreakpointState::Verified);
    toy.type_line("8");
    assert_eq!((&*ide.stop().await, &*ide.locals().await), ("shop:4", "x = 8"));
}
