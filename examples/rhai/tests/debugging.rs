//! The built example, a real daemon, and a debugger attached to both.

use std::{
    fs,
    path::Path,
    process::{Child, Command, Stdio},
};

use stillframe_client::{Attachment, Error, Literal, proto::*};
use stillframe_integration_tests::{Daemon, in_repository};

/// Runs `basket.rhai` up to a breakpoint.
async fn stop_at(daemon: &Daemon, line: u32, condition: &str, record: &str) -> (Child, Attachment) {
    stop_in(&in_repository("examples/rhai/basket.rhai"), daemon, line, condition, record).await
}

async fn stop_in(script: &Path, daemon: &Daemon, line: u32, condition: &str, record: &str) -> (Child, Attachment) {
    let script = script.canonicalize().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_debug-rhai"));
    command
        .env_clear()
        .env("STILLFRAME_HOME", daemon.home().0)
        .env("STILLFRAME_WAIT", "1")
        .env("STILLFRAME_RECORD", record);
    let program = command.arg(&script).stdout(Stdio::piped()).spawn().unwrap();
    let mut debugger = daemon.client().await.attach("rhai", true).await.unwrap();
    let trigger = Some(Trigger { condition: condition.into(), ..Default::default() });
    let breakpoint = WantedBreakpoint { line, trigger, ..Default::default() };
    debugger.set_breakpoints(script.to_str().unwrap(), [breakpoint]).await.unwrap();
    debugger.configure(ExceptionFilters::default()).await.unwrap();
    assert_eq!(debugger.wait().await.unwrap().phase(), Phase::Stopped);
    (program, debugger)
}

fn lines(frames: &[Frame]) -> Vec<(&str, u32)> {
    frames.iter().map(|frame| (frame.path.as_str(), frame.location.unwrap().line)).collect()
}

fn shown(variables: Vec<Variable>) -> Vec<String> {
    variables.iter().map(|it| format!("{} = {}", it.name, Literal(it.value.as_ref().unwrap()))).collect()
}

async fn printed(program: Child, debugger: Attachment) -> Result<String, Error> {
    debugger.detach().await?;
    Ok(String::from_utf8(program.wait_with_output().unwrap().stdout).unwrap())
}

#[tokio::test]
async fn it_stops_at_a_breakpoint_steps_back_and_reads_what_variables_were() -> Result<(), Error> {
    let daemon = Daemon::start();
    let (program, debugger) = stop_at(&daemon, 13, "", "1").await;
    let session = debugger.session().clone();
    assert_eq!(session.get("basket.total").await?.kind, Some(value::Kind::Int64(90)));

    let last_sum = session.seek_back(Motion::Next, 0).await?.unwrap();
    assert_eq!(lines(&last_sum.frames(0).await?), [("basket", 11)]);
    assert_eq!(last_sum.get("basket.total").await?.kind, Some(value::Kind::Int64(42)));
    let prices = || Place::scope("basket").member("basket").member("prices");
    assert_eq!(shown(last_sum.variables(prices()).await?), ["[0] = 12", "[1] = 30", "[2] = 48"]);

    let last_push = last_sum.seek_back(Motion::Next, 0).await?.unwrap();
    assert_eq!(shown(last_push.variables(prices()).await?), ["[0] = 12", "[1] = 30"]);

    let in_call = last_push.seek_back(Motion::StepIn, 0).await?.unwrap();
    let frames = in_call.frames(0).await?;
    assert_eq!(lines(&frames), [("basket.with_tax", 3), ("basket", 9)]);
    assert_eq!(shown(in_call.variables(Place::frame(frames[0].id)).await?), ["price = 40", "tax = 8"]);

    let writes = session.writes("basket.total").await?;
    assert_eq!(Vec::from_iter(writes.iter().map(|write| write.location.unwrap().line)), [11, 11, 11, 7]);
    assert_eq!(printed(program, debugger).await?, "Ada owes 90\n");
    assert_eq!(session.describe().await?.objects, 2, "only the basket and its prices are left");
    Ok(())
}

#[tokio::test]
async fn it_checks_conditions_shows_callers_and_assigns_whether_or_not_it_records() -> Result<(), Error> {
    for record in ["0", "1"] {
        let daemon = Daemon::start();
        let (program, debugger) = stop_at(&daemon, 3, "price == 40", record).await;
        let (session, frames) = (debugger.session(), debugger.session().frames(0).await?);
        assert!(shown(session.variables(Place::frame(frames[1].id)).await?).contains(&"total = 42".into()));
        let result = debugger.evaluate(frames[0].id, "[with_tax(tax)]", Purpose::Watch).await?.unwrap();
        assert_eq!(shown(session.variables(Place::object(result.as_object().unwrap().id)).await?), ["[0] = 9"]);

        debugger.assign(frames[0].id, "tax", "1000").await?;
        assert_eq!(shown(session.variables(Place::frame(frames[0].id)).await?), ["price = 40", "tax = 1000"]);
        assert_eq!(printed(program, debugger).await?, "Ada owes 1082\n");
    }
    Ok(())
}

#[tokio::test]
async fn a_line_stops_once_whatever_its_expressions_hold() -> Result<(), Error> {
    let text = [
        "let n = 1;",
        "let text = `${n} and ${n.abs()} and ${abs(n)}`;",
        "let sign = if n < 0 { -1 } else { 1 };",
        "let spread = if n > 0 {",
        "    n + 1",
        "} else { 0 };",
        "print(`${text}`);",
        "loop {",
        "    break if n > 0 {",
        "        n += 1;",
        "        n",
        "    } else { 0 };",
        "}",
    ];
    let script = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nested.rhai");
    fs::write(&script, text.join("\n")).unwrap();
    let daemon = Daemon::start();
    let (program, mut debugger) = stop_in(&script, &daemon, 1, "", "0").await;
    let mut stops = Vec::new();
    loop {
        debugger.resume(Motion::Next, 0).await?;
        if debugger.wait().await?.phase() != Phase::Stopped {
            break;
        }
        stops.push(lines(&debugger.session().frames(0).await?)[0].1);
    }
    assert_eq!(stops, [2, 3, 4, 5, 7, 8, 9, 10, 11]);
    assert_eq!(program.wait_with_output().unwrap().stdout, b"1 and 1 and 1\n");
    Ok(())
}

#[tokio::test]
async fn conditions_work_going_back_and_the_last_statement_is_recorded() -> Result<(), Error> {
    let text = "let last = ();\nfor i in 0..5 {\n    last = `n${i}`;\n}\nlet half = 0.5;\n";
    let script = Path::new(env!("CARGO_TARGET_TMPDIR")).join("counting.rhai");
    fs::write(&script, text).unwrap();
    let daemon = Daemon::start();
    let (program, debugger) = stop_in(&script, &daemon, 5, "", "1").await;
    let session = debugger.session().clone();
    for (condition, then) in [("i == 2", r#""n1""#), (r#"last == "n2""#, r#""n2""#), ("i < 1", "()")] {
        let trigger = Some(Trigger { condition: condition.into(), ..Default::default() });
        let breakpoint = WantedBreakpoint { line: 3, trigger, ..Default::default() };
        debugger.set_breakpoints(script.canonicalize().unwrap().to_str().unwrap(), [breakpoint]).await?;
        let (debugger, motion) = (debugger.id(), Motion::Continue.into());
        let found = session.call(SeekRequest { debugger, backwards: true, motion, ..Default::default() }).await?;
        assert_eq!(found.stop.unwrap().description, "", "{condition}");
        let last = session.at(found.position.unwrap()).get("counting.last").await?;
        assert_eq!(Literal(&last).to_string(), then, "{condition}");
    }
    printed(program, debugger).await?;
    assert_eq!(Literal(&session.get("counting.half").await?).to_string(), "0.5");
    Ok(())
}
