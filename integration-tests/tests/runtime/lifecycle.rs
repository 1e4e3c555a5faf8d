//! Debuggers, daemons and programs that come and go.

use std::{
    net::TcpListener,
    time::{Duration, Instant},
};

use stillframe_client::proto::*;
use stillframe_integration_tests::{Daemon, Output, Sandbox};

use crate::{
    ide::Ide,
    toy::{Toy, stopped_at},
};

const COUNT: &str = "print 1\nprint 2\nprint 3\n";
const ECHO: &str = "print 1\nread x\nprint x\n";
const FOREVER: &str = "print 1\nwhile 0 < 1\nend\n";

#[track_caller]
fn assert_warned_once(output: &Output) {
    let lines: Vec<_> = output.stderr.lines().collect();
    let is_warning =
        |line: &str| line.starts_with("stillframe: ") && line.ends_with(". The program runs on without a debugger.");
    assert!(matches!(lines[..], [line] if is_warning(line)), "{lines:?}");
}

#[test]
fn with_no_daemon_the_program_runs_and_warns_once_even_if_told_to_wait() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let sandbox = Sandbox::default();
    let output = Toy::start(&sandbox, COUNT, &[("STILLFRAME_ADDR", &address), ("STILLFRAME_WAIT", "1")]).finish();
    assert_warned_once(&output);
    assert!(output.stderr.contains(&address), "{output:?}");
    assert_eq!(output.success(), "1\n2\n3\n");
}

#[test]
fn with_a_wrong_token_the_program_runs_and_warns_once() {
    let daemon = Daemon::start();
    let output = Toy::start(&daemon, COUNT, &[("STILLFRAME_TOKEN", "wrong")]).finish();
    assert_warned_once(&output);
    assert!(output.stderr.contains("token"), "{output:?}");
    assert_eq!(output.success(), "1\n2\n3\n");
}

#[tokio::test]
async fn a_program_that_no_one_debugs_sends_only_its_source_under_the_name_in_the_environment() {
    let daemon = Daemon::start();
    let output = Toy::start(&daemon, COUNT, &[("STILLFRAME_SESSION", "nightly")]).finish().exits(0);
    assert_eq!((&*output.stdout, &*output.stderr), ("1\n2\n3\n", ""));
    let session = daemon.client().await.session("nightly").describe().await.unwrap();
    // The other three granted the writer, and noted that the runtime came and went.
    assert_eq!((session.revision, session.symbols, session.mirrored), (4, 1, true));
}

#[tokio::test]
async fn a_breakpoint_is_verified_while_the_program_is_blocked_and_stops_its_next_statement() {
    let daemon = Daemon::start();
    let mut toy = Toy::start(&daemon, ECHO, &[]);
    toy.next_line();
    let mut ide = Ide::attach(&daemon, "toy", &toy.path.to_string_lossy()).await;
    let breakpoint = ide.break_at(&[3]).await.remove(0);
    assert_eq!(ide.settled(breakpoint).await.state(), BreakpointState::Verified);
    toy.type_line("8");
    assert_eq!(ide.stop().await, "shop:3");
    assert_eq!(ide.locals().await, "x = 8");
}

#[tokio::test]
async fn pause_and_terminate_reach_a_tight_loop() {
    let daemon = Daemon::start();
    let mut toy = Toy::start(&daemon, FOREVER, &[]);
    toy.next_line();
    let mut ide = Ide::attach(&daemon, "toy", "").await;
    for _ in 0..20 {
        ide.session.call(PauseRequest::default()).await.unwrap();
        assert_eq!((&*ide.stop().await, ide.stop.reason()), ("shop:2", StopReason::Pause));
        ide.resume(Motion::Continue).await;
    }
    ide.session.call(TerminateRequest::default()).await.unwrap();
    assert_eq!(ide.end().await, Some(1));
    assert_eq!(toy.finish().stderr, "toy: interrupted by the debugger\n");
}

#[tokio::test]
async fn terminate_ends_a_stopped_program_before_its_statement() {
    let (_daemon, mut toy, mut ide) = stopped_at(COUNT, 2).await;
    ide.session.call(TerminateRequest::default()).await.unwrap();
    assert_eq!(ide.end().await, Some(1));
    assert_eq!(toy.finish().stdout, "1\n");
}

#[tokio::test]
async fn when_the_last_debugger_leaves_the_program_runs_on() {
    let (_daemon, mut toy, ide) = stopped_at(COUNT, 1).await;
    ide.break_at(&[2]).await;
    ide.debugger.detach().await.unwrap();
    let output = toy.finish().exits(0);
    assert_eq!((&*output.stdout, &*output.stderr), ("1\n2\n3\n", ""));
}

#[cfg(unix)]
#[tokio::test]
async fn a_stopped_program_that_loses_the_daemon_runs_on_after_the_grace_period() {
    let (mut daemon, mut toy, ide) = stopped_at(COUNT, 1).await;
    ide.break_at(&[2]).await;
    let lost = Instant::now();
    daemon.stop(rustix::process::Signal::KILL);
    let output = toy.finish();
    assert!(lost.elapsed() >= Duration::from_secs(3));
    assert_warned_once(&output);
    assert_eq!(output.success(), "1\n2\n3\n");
}

#[tokio::test]
async fn a_stopped_program_whose_session_is_closed_runs_on() {
    let (_daemon, mut toy, ide) = stopped_at(COUNT, 1).await;
    ide.session.call(CloseSessionRequest::default()).await.unwrap();
    assert_eq!(toy.finish().success(), "1\n2\n3\n");
}

#[tokio::test]
async fn a_program_that_is_killed_ends_with_no_exit_code() {
    let (_daemon, mut toy, mut ide) = stopped_at(COUNT, 2).await;
    toy.kill();
    assert_eq!(ide.end().await, None);
}

#[tokio::test]
async fn a_stop_that_the_daemon_keeps_refusing_lets_the_program_run_on() {
    let daemon = Daemon::start_with(&["--max-stack-depth", "1"]);
    let mut toy = Toy::start(&daemon, "fn deep\n  print 1\nend\ncall deep\n", &[("STILLFRAME_WAIT", "1")]);
    let ide = Ide::attach(&daemon, "toy", &toy.path.to_string_lossy()).await;
    ide.break_at(&[2]).await;
    ide.start().await;
    let output = toy.finish();
    assert_warned_once(&output);
    assert!(output.stderr.contains("--max-stack-depth"), "{output:?}");
    assert_eq!(output.success(), "1\n");
}
