//! What the toy never does, from programs that call the helper directly.

use std::{
    mem,
    panic::{self, AssertUnwindSafe},
    thread::{self, JoinHandle},
};

use stillframe_client::{
    Target,
    proto::*,
    runtime::{Debugger, Description, Inspector, Options, Procedure, Source},
};
use stillframe_integration_tests::Daemon;

use crate::ide::Ide;

/// The least that an inspector can be. It shows so many more variables once, then only `n`.
struct Bare(usize);

impl Inspector for Bare {
    type Scope = i64;
    type Value = i64;

    fn variables(&mut self, scope: &i64) -> Vec<(String, i64)> {
        vec![("n".into(), *scope); 1 + mem::take(&mut self.0)]
    }

    fn describe(&mut self, value: &i64) -> Description {
        Description::new("int", value.to_string())
    }
}

/// Runs a program on a thread of its own, once the IDE has started it.
async fn embed(daemon: &Daemon, program: impl FnOnce(&Debugger<i64>) + Send + 'static) -> (JoinHandle<()>, Ide) {
    embed_with(daemon, Options::default(), program).await
}

async fn embed_with(
    daemon: &Daemon,
    options: Options,
    program: impl FnOnce(&Debugger<i64>) + Send + 'static,
) -> (JoinHandle<()>, Ide) {
    let options = Options { wait: true, target: Target::from_home(&daemon.home()).ok(), ..options };
    let thread = thread::spawn(move || {
        let debugger = Debugger::connect("bare", options);
        program(&debugger);
        debugger.close(0);
    });
    (thread, Ide::attach(daemon, "bare", "/app/main.x").await)
}

async fn finish(thread: JoinHandle<()>, mut ide: Ide) {
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
    thread.join().unwrap();
}

/// A source with one statement on each of five lines.
fn source(debugger: &Debugger<i64>, path: &str, procedures: &[(&str, u32)]) -> Source {
    let statements = Vec::from_iter((1..=5).map(|line| Range { line, ..Default::default() }));
    let procedure = |&(name, line): &(&str, u32)| Procedure { name: name.into(), first_line: line, last_line: line };
    debugger.source(path, "", &statements, procedures.iter().map(procedure))
}

fn run(debugger: &Debugger<i64>, source: &Source, name: Option<&str>, line: usize) {
    let _frame = debugger.frame(source, name, 7);
    debugger.at(source.sites[line - 1], &mut Bare(0)).unwrap();
}

#[tokio::test]
async fn a_runtime_that_cannot_evaluate_refuses_conditions_and_assignments() {
    let daemon = Daemon::start();
    let (thread, mut ide) = embed(&daemon, |it| run(it, &source(it, "/app/main.x", &[]), None, 1)).await;
    ide.break_at(&[1]).await;
    ide.start().await;
    ide.stop().await;
    assert_eq!(ide.locals().await, "n = 7");
    let breakpoint = ide.break_when(2, Trigger { condition: "n".into(), ..Default::default() }).await;
    let refusal = "this runtime evaluates no expressions, so it takes no conditions and logs only text.";
    assert_eq!(ide.settled(breakpoint).await.message, refusal);
    assert_eq!(ide.assign("n".into(), "1").await.unwrap_err().reason(), Some(Reason::NoRuntime));
    finish(thread, ide).await;
}

#[tokio::test]
async fn names_may_repeat_and_functions_need_not_be_listed() {
    let daemon = Daemon::start();
    let (thread, mut ide) = embed(&daemon, |debugger| {
        let main = source(debugger, "/app/main.x", &[("f", 1), ("f", 2), ("", 3)]);
        let other = source(debugger, "/lib/main.x", &[]);
        run(debugger, &main, Some("f"), 1);
        run(debugger, &main, Some(""), 3);
        run(debugger, &other, Some("lambda"), 1);
        debugger.at(main.sites[4], &mut Bare(0)).unwrap();
    })
    .await;
    ide.break_at(&[1]).await;
    ide.start().await;
    assert_eq!(ide.stop().await, "main.f:1");
    assert_eq!(ide.go(Motion::Next).await, "main.<anonymous>:3");
    assert_eq!(ide.go(Motion::Next).await, "main (2).lambda:1");
    assert_eq!(ide.go(Motion::Next).await, "main:5");
    finish(thread, ide).await;
}

#[tokio::test]
async fn a_source_that_is_given_again_keeps_its_breakpoints() {
    let daemon = Daemon::start();
    let (thread, mut ide) = embed(&daemon, |debugger| {
        run(debugger, &source(debugger, "/app/main.x", &[("old", 2), ("kept", 3)]), Some("old"), 2);
        let main = source(debugger, "/app/main.x", &[("new", 2), ("kept", 3)]);
        run(debugger, &main, Some("new"), 2);
        run(debugger, &main, Some("kept"), 3);
    })
    .await;
    ide.break_at(&[2, 3]).await;
    ide.start().await;
    assert_eq!(ide.stop().await, "main.old:2");
    assert_eq!(ide.go(Motion::Continue).await, "main.new:2");
    assert_eq!(ide.go(Motion::Continue).await, "main.kept:3");
    assert!(ide.session.describe().await.unwrap().gaps.is_empty());
    finish(thread, ide).await;
}

#[tokio::test]
async fn code_from_before_a_source_was_replaced_meets_its_breakpoints() {
    for (record, reports_changes) in [(false, false), (true, false), (true, true)] {
        let daemon = Daemon::start();
        let (thread, mut ide) = embed_with(&daemon, Options { record, reports_changes, ..Default::default() }, |it| {
            let load = |text: &str| {
                let statements = Vec::from_iter((1..=text.lines().count() as u32).map(Range::from));
                it.source("/app/main.x", text, &statements, [])
            };
            let first = load("a\nb");
            let _top_level = it.frame(&first, None, 1);
            it.at(first.sites[0], &mut Bare(0)).unwrap();
            let (between, last) = (load("x\ny\na\nb"), load("x\na\nb"));
            for source in [&last, &first, &between] {
                let _call = it.frame(source, Some("f"), 2);
                source.sites.iter().for_each(|site| it.at(*site, &mut Bare(0)).unwrap());
            }
        })
        .await;
        // The first text has no such line.
        ide.break_at(&[3]).await;
        ide.start().await;
        for (module, line) in [("main", 3), ("main (2)", 2), ("main (3)", 4)] {
            assert_eq!(ide.stop().await, format!("{module}.f:{line} {}:1", if record { "main" } else { "main (2)" }));
            assert_eq!(ide.frames(ide.stop.stack).await[0].stale, module != "main");
            let variables = Place::scope(module);
            assert_eq!(if record { ide.recorded(variables).await } else { ide.list(variables).await }, "n = 1");
            ide.resume(Motion::Continue).await;
        }
        assert_eq!(ide.end().await, Some(0));
        thread.join().unwrap();
    }
}

#[tokio::test]
async fn after_a_rejected_batch_the_stop_is_shown_afresh_and_breakpoints_still_hold() {
    let daemon = Daemon::start_with(&["--max-session-bytes", "100000"]);
    let (thread, mut ide) = embed(&daemon, |debugger| {
        let main = source(debugger, "/app/main.x", &[("f", 1)]);
        let _task = debugger.task(1, "worker");
        let _frame = debugger.frame(&main, Some("f"), 7);
        // These do not fit in the session.
        let mut inspector = Bare(2000);
        main.sites.iter().for_each(|&site| debugger.at(site, &mut inspector).unwrap());
    })
    .await;
    ide.break_at(&[1, 4]).await;
    ide.start().await;
    ide.wait_for_stop().await;
    assert_eq!(ide.stop().await, "main.f:1");
    assert_eq!(ide.locals().await, "n = 7");
    assert_eq!(ide.session.describe().await.unwrap().gaps.len(), 1);
    assert_eq!(ide.go(Motion::Continue).await, "main.f:4");
    finish(thread, ide).await;
}

#[tokio::test]
async fn an_inspector_that_panics_ends_its_stop_and_the_next_one_works() {
    let daemon = Daemon::start();
    let (thread, mut ide) = embed(&daemon, |debugger| {
        let main = source(debugger, "/app/main.x", &[]);
        let _frame = debugger.frame(&main, None, 7);
        let reach = |line, extra| debugger.at(main.site(line, 0), &mut Bare(extra)).unwrap();
        // No vector holds so many variables.
        assert!(panic::catch_unwind(AssertUnwindSafe(|| reach(1, usize::MAX / 2))).is_err());
        (2..=3).for_each(|line| reach(line, 0));
    })
    .await;
    ide.break_at(&[1, 3]).await;
    ide.start().await;
    assert_eq!((&*ide.stop().await, &*ide.locals().await), ("main:3", "n = 7"));
    finish(thread, ide).await;
}

#[tokio::test]
async fn it_can_be_called_from_async_code() {
    let daemon = Daemon::start();
    let options = Options { target: Target::from_home(&daemon.home()).ok(), ..Default::default() };
    let debugger = Debugger::connect("inside", options);
    run(&debugger, &source(&debugger, "/app/main.x", &[]), None, 1);
    debugger.close(0);
    assert_eq!(daemon.client().await.session("inside").describe().await.unwrap().symbols, 1);
}

#[tokio::test]
async fn an_ephemeral_program_leaves_nothing_for_the_next_daemon() {
    let mut daemon = Daemon::start();
    for (name, ephemeral) in [("kept", false), ("secret", true)] {
        let options = Options { ephemeral, target: Target::from_home(&daemon.home()).ok(), ..Default::default() };
        Debugger::<i64>::connect(name, options).close(0);
    }
    assert!(daemon.client().await.session("secret").describe().await.unwrap().ephemeral);
    daemon.restart(&[]);
    let sessions = daemon.client().await.sessions().await.unwrap();
    assert_eq!(Vec::from_iter(sessions.into_iter().map(|it| it.name)), ["kept"]);
}
