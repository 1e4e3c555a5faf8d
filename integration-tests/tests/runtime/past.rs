//! What a recording answers about the past, under reports and under comparisons.

use std::thread;

use stillframe_client::{Literal, Session, proto::*, runtime::Options};
use stillframe_integration_tests::Daemon;

use crate::{
    ide::{Ide, listing, text},
    script::{FILE, Script, Value::*, recording, table},
    toy::stopped_in,
};

async fn session(daemon: &Daemon) -> Session {
    daemon.client().await.session("script")
}

/// Each write with its line, newest first: `2.00@3, 1.00 seen`.
async fn writes(session: &Session, place: impl Into<Place>) -> String {
    let writes = session.writes(place).await.unwrap().into_iter();
    let origin = |it: &Write| if it.first_sight { " seen".into() } else { format!("@{}", it.location.unwrap().line) };
    Vec::from_iter(writes.map(|it| text(it.value.as_ref().unwrap()) + &origin(&it))).join(", ")
}

async fn reverse_continue(ide: &Ide) -> (Stop, Position) {
    let (debugger, motion) = (ide.debugger.id(), Motion::Continue.into());
    let found =
        ide.session.call(SeekRequest { debugger, backwards: true, motion, ..Default::default() }).await.unwrap();
    (found.stop.unwrap(), found.position.unwrap())
}

#[tokio::test]
async fn a_condition_holds_going_back_where_it_held_going_forward() {
    let (_daemon, _toy, ide) =
        stopped_in(Daemon::start(), "i = 0\nwhile i < 5\n  i = i + 1\nend\nprint i\n", 5, true).await;
    ide.break_when(3, Trigger { condition: "i == 2".into(), ..Default::default() }).await;
    let (stop, position) = reverse_continue(&ide).await;
    assert_eq!((stop.reason(), &*stop.description), (StopReason::Breakpoint, ""));
    assert_eq!(listing(&ide.session.at(position).variables(Place::scope("shop")).await.unwrap()), "i = 2");
}

#[tokio::test]
async fn a_value_keeps_its_meaning_and_the_runtimes_words() {
    let daemon = Daemon::start();
    for reports in [true, false] {
        let cart = Hash(table([("owner", Text("Ada".into())), ("gift", Nil)]));
        Script::run(recording(&daemon, reports), table([("price", Number(2.5)), ("cart", cart)]), Script::end);
        let session = session(&daemon).await;
        let answers = [
            ("price", "2.50"),
            ("cart.owner", "«Ada»"),
            ("cart.gift", "nil"),
            ("price == 2.5", "true"),
            ("cart.owner == \"Ada\"", "true"),
            ("cart.gift == nil", "true"),
        ];
        for (expression, answer) in answers {
            let value = session.get(Place::scope("main").expression(expression)).await.unwrap();
            assert_eq!(Literal(&value).to_string(), answer, "{expression}");
        }
    }
}

#[tokio::test]
async fn a_runtime_may_name_a_dialect() {
    let daemon = Daemon::start();
    let options = Options { dialect: Dialect::Vba, ..recording(&daemon, true) };
    Script::run(options, table([("n", Number(7.0))]), Script::end);
    let remainder = session(&daemon).await.get(Place::scope("main").expression("n Mod 4 = 3")).await.unwrap();
    assert_eq!(remainder.kind, Some(value::Kind::Boolean(true)));
}

#[tokio::test]
async fn what_was_already_so_is_no_write_and_an_argument_is_one() {
    let daemon = Daemon::start();
    for reports in [true, false] {
        Script::run(recording(&daemon, reports), table([("n", Number(1.0)), ("odd", Number(f64::NAN))]), |script| {
            script.line(1);
            script.set("n", Number(2.0));
            script.line(2);
            script.set("n", Number(3.0));
            let _call = script.debugger.frame(&script.source, Some("f"), table([("argument", Nil)]));
            script.line(8);
            script.end();
        });
        let session = session(&daemon).await;
        assert_eq!(writes(&session, "main.n").await, "3.00@2, 2.00@1, 1.00 seen");
        assert_eq!(writes(&session, "main.odd").await, "NaN seen");
        let in_call = session.seek_back(Motion::StepIn, 0).await.unwrap().unwrap();
        let place = Some(Place::frame(in_call.frames(0).await.unwrap()[0].id).member("argument"));
        let passed = in_call.all(ListWritesRequest { place, ..Default::default() }).await.unwrap();
        assert_eq!(Vec::from_iter(passed.iter().map(|write| write.first_sight)), [false]);
    }
}

#[tokio::test]
async fn a_module_that_runs_again_keeps_its_writes_in_the_same_scope_and_none_of_its_variables_in_another() {
    let daemon = Daemon::start();
    for reports in [true, false] {
        Script::run(recording(&daemon, reports), table([("old", Nil)]), |script| {
            script.line(1);
            script.set("n", Number(1.0));
            script.line(2);
            script.source = script.debugger.source(FILE, "", &[], []);
            let _again = script.debugger.frame(&script.source, None, script.globals.clone());
            script.line(3);
            let _afresh = script.debugger.frame(&script.source, None, table([("n", Number(5.0))]));
            script.line(4);
            script.end();
        });
        let session = session(&daemon).await;
        assert_eq!(listing(&session.variables(Place::scope("main")).await.unwrap()), "n = 5.00");
        assert_eq!(writes(&session, "main.n").await, "5.00 seen, 1.00@1");
    }
}

#[tokio::test]
async fn what_is_sent_afresh_is_no_write() {
    for reports in [true, false] {
        let daemon = Daemon::start();
        let options = Options { wait: true, ..recording(&daemon, reports) };
        let program = thread::spawn(|| {
            Script::run(options, table([]), |script| {
                script.line(1);
                script.set("n", Number(1.0));
                // The daemon refuses a variable with no name.
                script.set("", Nil);
                script.line(2);
                script.globals.borrow_mut().remove("");
                // While a debugger is attached, a source that is given again waits for the daemon's answer.
                (0..2).for_each(|_| _ = script.debugger.source("/app/other.x", "", &[], []));
                script.line(3);
                script.set("n", Number(2.0));
                script.end();
            });
        });
        let mut ide = Ide::attach(&daemon, "script", FILE).await;
        ide.start().await;
        assert_eq!(ide.end().await, Some(0));
        program.join().unwrap();
        assert_eq!(ide.session.describe().await.unwrap().gaps.len(), 1);
        assert!(writes(&ide.session, "main.n").await.starts_with("2.00@3, 1.00 seen"));
    }
}

#[tokio::test]
async fn a_comparison_that_missed_the_last_statement_gives_no_older_value() {
    let daemon = Daemon::start();
    Script::run(recording(&daemon, false), table([("n", Number(1.0))]), |script| {
        script.line(1);
        script.set("n", Number(2.0));
    });
    let session = session(&daemon).await;
    assert!(session.get("main.n").await.unwrap_err().to_string().contains("last statement"));
    let before = session.seek_back(Motion::StepIn, 0).await.unwrap().unwrap();
    assert_eq!(text(&before.get("main.n").await.unwrap()), "1.00");
}

#[tokio::test]
async fn an_exception_that_no_debugger_saw_is_found_going_back() {
    let daemon = Daemon::start();
    for reports in [true, false] {
        Script::run(recording(&daemon, reports), table([]), |script| {
            script.line(1);
            script.set("n", Number(1.0));
            let thrown = Thrown { type_name: "Oops".into(), message: "no stock".into(), ..Default::default() };
            script.debugger.clone().raised(thrown, script).unwrap();
            script.line(2);
            script.end();
        });
        let ide = Ide::attach(&daemon, "script", FILE).await;
        ide.start_catching(ExceptionFilters { raised: true, ..Default::default() }).await;
        let (stop, position) = reverse_continue(&ide).await;
        let thrown = stop.exception.unwrap();
        assert_eq!((&*thrown.type_name, &*thrown.message, thrown.uncaught), ("Oops", "no stock", false));
        assert_eq!(text(&ide.session.at(position).get("main.n").await.unwrap()), "1.00");
    }
}

#[tokio::test]
async fn at_a_stop_a_copy_is_whole_and_an_assignment_is_not_the_lines_write() {
    for (record, reports) in [(true, true), (true, false), (false, false)] {
        let daemon = Daemon::start();
        let options = Options { wait: true, record, ..recording(&daemon, reports) };
        let program = thread::spawn(|| {
            Script::run(options, table([("long", Text("ab".repeat(50_000)))]), |script| script.line(1));
        });
        let mut ide = Ide::attach(&daemon, "script", FILE).await;
        ide.break_at(&[1]).await;
        ide.start().await;
        ide.stop().await;
        let evaluate = async |purpose| text(&ide.evaluate("long", purpose).await.unwrap().unwrap());
        assert!(evaluate(Purpose::Watch).await.ends_with('…'));
        assert!(evaluate(Purpose::Clipboard).await == format!("«{}»", "ab".repeat(50_000)));
        if record {
            ide.assign("n".into(), "4").await.unwrap();
            assert_eq!(writes(&ide.session, "main.n").await, "4.00 seen");
        }
        ide.resume(Motion::Continue).await;
        program.join().unwrap();
    }
}

#[tokio::test]
async fn a_stop_shows_what_a_recording_has_and_what_lies_deeper_than_it_follows() {
    for reports in [true, false] {
        let daemon = Daemon::start();
        let options = Options { wait: true, ..recording(&daemon, reports) };
        let program = thread::spawn(|| {
            let chain = (0..8).fold(Nil, |next, n| Hash(table([("n", Number(n.into())), ("next", next)])));
            Script::run(options, table([("chain", chain)]), |script| script.line(1));
        });
        let mut ide = Ide::attach(&daemon, "script", FILE).await;
        ide.break_at(&[1]).await;
        ide.start().await;
        ide.stop().await;
        let mut link = Place::scope("main").member("chain").member("next");
        for n in (1..7).rev() {
            let parts = ide.session.variables(link).await.unwrap();
            assert_eq!(listing(&parts), format!("n = {n}.00, next = {{…}}"));
            link = Place::object(parts[1].value.as_ref().unwrap().as_object().unwrap().id);
        }
        ide.resume(Motion::Continue).await;
        program.join().unwrap();
        assert_eq!(ide.session.describe().await.unwrap().gaps, [0; 0]);
    }
}
