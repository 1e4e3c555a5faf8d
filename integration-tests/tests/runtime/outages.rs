//! A daemon that is frozen, slow or long away. Sleeping here is the outage itself.

use std::{thread::sleep, time::Duration};

use rustix::process::Signal;
use stillframe_client::{
    Target,
    proto::{attach_response::Event, run_response::Kind, *},
    runtime::Stream,
};
use stillframe_integration_tests::Daemon;

use crate::{
    ide::in_time,
    toy::{stopped_at, stopped_in, waiting},
};

const BUSY: &str = "i = 0\nread x\nwhile i < 100000\n  i = i + 1\nend\nprint i\nread x\nprint x\n";

#[tokio::test]
async fn a_program_runs_to_its_end_while_the_daemon_is_frozen_and_is_told_once() {
    for record in [false, true] {
        let (daemon, mut toy, ide) = stopped_in(Daemon::start(), BUSY, 1, record).await;
        ide.resume(Motion::Continue).await;
        toy.type_line("1");
        assert_eq!(toy.next_line(), "100000");
        daemon.signal(Signal::STOP);
        toy.type_line("2");
        let output = toy.finish();
        assert!(matches!(Vec::from_iter(output.stderr.lines())[..], [line] if line.contains("frozen")), "{output:?}");
        assert_eq!(output.success(), "2\n");
    }
}

#[tokio::test]
async fn a_stop_runs_on_while_the_daemon_is_frozen_and_the_next_holds_after_a_thaw() {
    let (daemon, mut toy, mut ide) = stopped_at("x = 5\nprint x\nread y\nprint x\n", 1).await;
    daemon.signal(Signal::STOP);
    assert_eq!(toy.next_line(), "5");
    daemon.signal(Signal::CONT);
    while !matches!(in_time(ide.debugger.event()).await.unwrap(), Event::Status(it) if it.phase() == Phase::Running) {}
    let breakpoint = ide.break_at(&[4]).await.remove(0);
    ide.settled(breakpoint).await;
    toy.type_line("1");
    assert_eq!(ide.stop().await, "shop:4");
}

#[tokio::test]
async fn a_program_that_waits_for_its_first_debugger_runs_on_while_the_daemon_is_frozen() {
    let (daemon, mut toy, _ide) = waiting("print 5\n").await;
    daemon.signal(Signal::STOP);
    assert_eq!(toy.finish().success(), "5\n");
}

#[tokio::test]
async fn a_daemon_that_is_only_slow_loses_nothing() {
    let (daemon, mut toy, mut ide) = stopped_in(Daemon::start(), BUSY, 1, true).await;
    ide.resume(Motion::Continue).await;
    toy.type_line("1\n2");
    for _ in 0..4 {
        daemon.signal(Signal::STOP);
        sleep(Duration::from_millis(1500));
        daemon.signal(Signal::CONT);
        sleep(Duration::from_millis(500));
    }
    assert_eq!(ide.end().await, Some(0));
    let output = toy.finish();
    assert_eq!((&*output.stdout, &*output.stderr), ("100000\n2\n", ""));
}

#[tokio::test]
async fn a_stop_outlasts_six_seconds_without_a_daemon() {
    let (mut daemon, _toy, mut ide) = stopped_at(BUSY, 2).await;
    daemon.kill();
    sleep(Duration::from_secs(6));
    daemon.restart(&[]);
    assert_eq!(ide.attach_again(&daemon, "toy").await, "shop:2");
    assert_eq!(ide.locals().await, "i = 0");
}

#[tokio::test]
async fn a_stop_runs_on_in_a_long_outage_and_the_recording_returns() {
    let (mut daemon, mut toy, _ide) = stopped_in(Daemon::start_with(&["--grace-ms", "100"]), BUSY, 1, true).await;
    daemon.kill();
    toy.type_line("1");
    assert_eq!(toy.next_line(), "100000");

    daemon.restart(&[]);
    let mut debugger = daemon.client().await.attach("toy", false).await.unwrap();
    let mut status = debugger.attached().status.clone().unwrap();
    while status.runtime.is_none() {
        if let attach_response::Event::Status(news) = debugger.event().await.unwrap() {
            status = news;
        }
    }
    toy.type_line("2");
    assert_eq!(debugger.wait().await.unwrap().exit_code, Some(0));
    assert_eq!(debugger.session().get("shop.i").await.unwrap().kind, Value::from(100_000_i64).kind);
    assert_eq!(toy.finish().stderr.lines().count(), 1);
}

#[tokio::test]
async fn a_program_that_ends_as_a_long_outage_does_keeps_its_recording() {
    let (mut daemon, mut toy, _ide) = stopped_in(Daemon::start(), "x = 5\nprint x\n", 1, true).await;
    daemon.kill();
    assert_eq!(toy.next_line(), "5");
    daemon.restart(&[]);
    toy.finish().success();
    assert_eq!(daemon.run(&["get", "shop.x"]).success(), "5\n");
}

#[tokio::test]
async fn a_mirror_drops_what_piles_up_for_a_frozen_daemon_and_then_hears_of_the_gap() {
    let daemon = Daemon::start();
    daemon.client().await.create_session("mirror", Preset::Dynamic).await.unwrap();
    let hello = Hello { target: Some(hello::Target::Session("mirror".into())), mirror: true, ..Default::default() };
    let mut stream = Stream::open(Target::from_home(&daemon.home()).unwrap(), hello, |_| None).unwrap();
    let store = |stream: &mut Stream, text: &str| {
        let (place, to) = (Some("text".into()), Some(Value::from(text).into()));
        stream.batch().add(SetValueRequest { place, to, ..Default::default() });
        stream.flush().unwrap();
    };
    daemon.signal(Signal::STOP);
    for _ in 0..300 {
        store(&mut stream, &"x".repeat(1 << 18));
    }
    daemon.signal(Signal::CONT);
    let rejected = loop {
        store(&mut stream, "short");
        if let Some(Kind::Rejected(rejected)) = stream.poll().unwrap() {
            break rejected;
        }
    };
    assert!(rejected.sequence > 128, "{rejected:?}");
}

#[tokio::test]
async fn a_program_whose_recording_loses_its_start_is_told_once() {
    let (_daemon, mut toy, ide) =
        stopped_in(Daemon::start_with(&["--max-history-bytes", "20000"]), BUSY, 1, true).await;
    ide.resume(Motion::Continue).await;
    toy.type_line("1\n2");
    let output = toy.finish();
    assert!(
        matches!(Vec::from_iter(output.stderr.lines())[..], [line] if line.contains("losing its start")),
        "{output:?}"
    );
    assert_eq!(output.success(), "100000\n2\n");
}
