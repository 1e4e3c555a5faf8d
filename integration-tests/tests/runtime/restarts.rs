//! A daemon that restarts under a program.

use std::thread;

use stillframe_client::{proto::*, runtime::Options};
use stillframe_integration_tests::Daemon;

use crate::{
    ide::Ide,
    script::{FILE, Script, Value::*, recording, table},
    toy::stopped_in,
};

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

        assert_eq!(ide.attach_again(&daemon, "toy").await, "shop:3");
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

#[tokio::test]
async fn what_a_stop_showed_before_a_restart_leaves_no_gap_in_a_recording() {
    for reports in [true, false] {
        let mut daemon = Daemon::start_with(PATIENT);
        let options = Options { wait: true, ..recording(&daemon, reports) };
        let cart = || Hash(table([("gift", Nil)]));
        let program = thread::spawn(move || {
            Script::run(options, table([("cart", cart())]), |script| (1..3).for_each(|line| script.line(line)));
        });
        let mut ide = Ide::attach(&daemon, "script", FILE).await;
        ide.break_at(&[1]).await;
        ide.start().await;
        ide.stop().await;
        ide.object("wrap cart").await;
        daemon.restart(PATIENT);

        assert_eq!(ide.attach_again(&daemon, "script").await, "main:1");
        assert_eq!(ide.list(ide.object("cart").await).await, "gift = nil");
        assert_eq!(ide.go(Motion::Next).await, "main:2");
        assert_eq!(ide.session.describe().await.unwrap().gaps, [0; 0]);
        ide.resume(Motion::Continue).await;
        program.join().unwrap();
    }
}

#[tokio::test]
async fn a_recording_fills_a_new_session_with_its_coroutines() {
    let program = "fn work n\n  yield\n  n = n + 1\n  print n\nend\nspawn work 1\nspawn work 5\n";
    let (mut daemon, mut toy, mut ide) = stopped_in(Daemon::start_with(IN_MEMORY), program, 4, true).await;
    daemon.restart(IN_MEMORY);
    assert_eq!(ide.attach_again(&daemon, "toy").await, "shop.work:4");
    assert_eq!(ide.recorded(Place::frame(ide.frame(0).await)).await, "n = 2");
    let gaps = ide.session.describe().await.unwrap().gaps;

    assert_eq!(ide.go(Motion::StepOut).await, "shop.work:3");
    assert_eq!(ide.recorded(Place::frame(ide.frame(0).await)).await, "n = 5");
    ide.resume(Motion::Continue).await;
    assert_eq!((ide.end().await, ide.session.describe().await.unwrap().gaps), (Some(0), gaps));
    assert_eq!(toy.finish().success(), "2\n6\n");
}
