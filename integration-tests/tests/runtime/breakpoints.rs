//! Every kind of breakpoint, checked in the runtime's own process.

use stillframe_client::proto::*;

use crate::toy::{stopped_at, waiting};

const LOOP: &str = "\
fn note n
  print n
end
i = 0
while i < 6

  i = i + 1
  call note i
end
";

fn condition(text: &str) -> Trigger {
    Trigger { condition: text.into(), ..Default::default() }
}

#[tokio::test]
async fn one_that_is_set_before_its_module_stops_the_first_statement() {
    let (_daemon, mut toy, mut ide) = waiting("print 1\nprint 2\n").await;
    let breakpoint = ide.break_at(&[1]).await.remove(0);
    assert_eq!(breakpoint.state(), BreakpointState::Pending);
    ide.start().await;

    assert_eq!(ide.stop().await, "shop:1");
    assert_eq!((ide.stop.reason(), &ide.stop.breakpoints), (StopReason::Breakpoint, &vec![breakpoint.id]));
    assert_eq!(ide.take_output(), []);

    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
    assert_eq!(ide.take_output(), [(Channel::Stdout, "1\n2\n".into())]);
    assert_eq!(toy.finish().success(), "1\n2\n");
}

#[tokio::test]
async fn one_on_a_blank_line_moves_down_but_not_out_of_its_function() {
    let (_daemon, _toy, mut ide) = stopped_at(LOOP, 4).await;
    let [blank, last] = ide.break_at(&[6, 3]).await.try_into().unwrap();
    assert_eq!((blank.statement.unwrap().line, last.state()), (7, BreakpointState::Failed));
    assert_eq!(ide.go(Motion::Continue).await, "shop:7");
}

#[tokio::test]
async fn a_condition_that_is_false_a_hundred_thousand_times_writes_nothing_to_the_session() {
    let (_daemon, _toy, mut ide) = stopped_at("i = 0\nwhile i < 100001\n  i = i + 1\nend\n", 1).await;
    let before = ide.session.describe().await.unwrap().revision;
    ide.break_when(3, condition("i == 100000")).await;
    ide.go(Motion::Continue).await;
    // One batch left the last stop, and one showed this one.
    assert_eq!(ide.session.describe().await.unwrap().revision, before + 2);
    assert_eq!(ide.locals().await, "i = 100000");
}

#[tokio::test]
async fn a_condition_that_fails_stops_and_says_why() {
    let (_daemon, _toy, mut ide) = stopped_at(LOOP, 4).await;
    ide.break_when(7, condition("j == 1")).await;
    assert_eq!(ide.go(Motion::Continue).await, "shop:7");
    assert_eq!(ide.stop.description, "The condition `j == 1` failed: `j` has no value");
}

#[tokio::test]
async fn a_hit_count_counts_only_while_the_condition_holds_and_a_log_message_never_stops() {
    let cases = [("", "23456"), ("2", "3"), ("== 2", "3"), ("> 3", "56"), (">=3", "456"), ("< 3", "23"), ("<= 1", "2")];
    for (hits, expected) in cases.into_iter().chain([("% 2", "35")]) {
        let (_daemon, _toy, mut ide) = waiting(LOOP).await;
        let (hit_condition, log_message) = (hits.into(), "{n}".into());
        ide.break_when(2, Trigger { hit_condition, log_message, ..condition("1 < n") }).await;
        ide.start().await;
        assert_eq!(ide.end().await, Some(0));
        let logs = ide.take_output().into_iter().filter(|(channel, _)| *channel == Channel::Console);
        assert_eq!(logs.map(|(_, text)| text).collect::<String>().replace('\n', ""), expected, "{hits}");
    }
}

#[tokio::test]
async fn a_hit_count_survives_other_breakpoints_coming_and_going() {
    let (_daemon, _toy, mut ide) = stopped_at(LOOP, 4).await;
    ide.break_when(2, Trigger { hit_condition: "3".into(), ..Default::default() }).await;
    ide.break_in(&["note"]).await;
    ide.go(Motion::Continue).await;
    ide.break_in(&[]).await;
    ide.go(Motion::Continue).await;
    assert_eq!(ide.locals().await, "n = 3");
}

#[tokio::test]
async fn a_log_message_keeps_stray_braces_and_shows_failures() {
    let (_daemon, _toy, mut ide) = waiting("é = 4\né = 5\n").await;
    ide.break_when(2, Trigger { log_message: "} é={é + 1} {{}} {no} {é".into(), ..Default::default() }).await;
    ide.start().await;
    ide.end().await;
    assert_eq!(ide.take_output(), [(Channel::Console, "} é=5 {0 fields} <`no` has no value> {é\n".into())]);
}

#[tokio::test]
async fn a_bad_hit_count_is_refused_and_never_stops() {
    let (_daemon, _toy, mut ide) = stopped_at(LOOP, 4).await;
    for text in ["often", "% 0", "=> 2", "3 times", "99999999999999999999"] {
        let breakpoint = ide.break_when(7, Trigger { hit_condition: text.into(), ..Default::default() }).await;
        let breakpoint = ide.settled(breakpoint).await;
        assert_eq!(breakpoint.state(), BreakpointState::Failed);
        assert!(breakpoint.message.starts_with(&format!("`{text}` is not a hit count")), "{breakpoint:?}");
    }
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
}

#[tokio::test]
async fn a_function_breakpoint_matches_whole_names_from_the_end_of_the_path() {
    let (_daemon, _toy, mut ide) = stopped_at(LOOP, 4).await;
    for name in ["note", "shop.note"] {
        ide.break_in(&[name]).await;
        assert_eq!(ide.go(Motion::Continue).await, "shop.note:2 shop:8");
        assert_eq!(ide.stop.reason(), StopReason::FunctionBreakpoint);
    }
    ide.break_in(&["ote", "op.note", "shop"]).await;
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(0));
}

const FAILURES: &str = "fn risky\n  fail too late\nend\ntry risky\ncall risky\n";

#[tokio::test]
async fn the_raised_filter_stops_where_each_exception_is_raised() {
    let (_daemon, _toy, mut ide) = waiting(FAILURES).await;
    ide.start_catching(ExceptionFilters { raised: true, uncaught: false, ..Default::default() }).await;
    assert_eq!(ide.stop().await, "shop.risky:2 shop:4");
    let thrown = Thrown { type_name: "Failure".into(), message: "too late".into(), ..Default::default() };
    assert_eq!((ide.stop.reason(), ide.stop.exception.clone()), (StopReason::Exception, Some(thrown)));
    assert_eq!(ide.go(Motion::Continue).await, "shop.risky:2 shop:5");
}

#[tokio::test]
async fn the_uncaught_filter_passes_over_an_exception_that_is_caught() {
    let (_daemon, mut toy, mut ide) = waiting(FAILURES).await;
    ide.start_catching(ExceptionFilters { raised: false, uncaught: true, ..Default::default() }).await;
    assert_eq!(ide.stop().await, "shop.risky:2 shop:5");
    ide.resume(Motion::Continue).await;
    assert_eq!(ide.end().await, Some(1));
    assert_eq!(toy.finish().exits(1).stderr, "toy: too late\n");
}
