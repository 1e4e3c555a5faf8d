//! Conditions, hit counts and log messages.

use stillframe_core::{Question, Verdict};
use stillframe_proto::{StopReason, Trigger};

use crate::rig::{Message, Rig};

/// Tries a line's breakpoints in a language whose only expressions are `true` and `false`.
pub fn verdict(rig: &Rig, line: u32) -> Verdict {
    let evaluate = |text: &str| text.parse::<bool>().map_err(|_| format!("no {text}"));
    let mut trial = rig.mirror.arming().breakpoints.trial(rig.site(line), None, &[]);
    while let Some(question) = trial.question() {
        match question {
            Question::Holds(condition) => {
                let outcome = evaluate(condition);
                trial.holds(outcome);
            }
            Question::Show(expression) => {
                let outcome = evaluate(expression);
                trial.shows(outcome.map(|truth| truth.to_string()));
            }
        }
    }
    trial.verdict()
}

pub fn on_hit(count: &str) -> Trigger {
    Trigger { hit_condition: count.into(), ..Default::default() }
}

#[test]
fn hits_count_only_where_the_condition_holds_and_outlast_a_change_to_other_breakpoints() {
    let mut rig = Rig::new();
    rig.arm([(1, on_hit("==3")), (2, Trigger { condition: "false".into(), ..on_hit("==1") })]);
    assert_eq!([1, 1, 2].map(|line| verdict(&rig, line).is_empty()), [true; 3]);
    rig.arm([(1, on_hit("==3"))]);
    assert_eq!([1, 1].map(|line| verdict(&rig, line).is_empty()), [false, true]);
}

#[test]
fn a_log_message_shows_values_and_failures_and_does_not_stop() {
    let mut rig = Rig::new();
    rig.arm([(4, Trigger { log_message: "{true} and {x}!".into(), ..Default::default() })]);
    assert!(!rig.arrive(1, 4, verdict(&rig, 4)));
    let Some(Message::Output(log)) = rig.said().pop() else { panic!("nothing was logged") };
    assert_eq!((&*log.text, log.breakpoint), ("true and <no x>!\n", 4));
}

#[test]
fn a_condition_that_fails_stops_and_says_why() {
    let mut rig = Rig::new();
    rig.arm([(4, Trigger { condition: "x".into(), ..on_hit("==9") })]);
    assert!(rig.arrive(1, 4, verdict(&rig, 4)));
    let stop = rig.show(&[1]);
    assert_eq!((stop.reason(), &*stop.description), (StopReason::Breakpoint, "The condition `x` failed: no x"));
}

#[test]
fn a_runtime_that_evaluates_nothing_refuses_only_what_needs_that() {
    let mut rig = Rig::with(|settings| settings.runtime.evaluates = false);
    rig.arm([(1, "{x}"), (2, "plain")].map(|(line, it)| (line, Trigger { log_message: it.into(), ..on_hit("") })));
    let Some(Message::Armed(acknowledgement)) = rig.said().pop() else { panic!("it was not acknowledged") };
    assert_eq!(Vec::from_iter(acknowledgement.refused.into_keys()), [1]);
    assert_eq!(Vec::from_iter((1..=9).filter(|line| rig.mirror.arming().breakpoints.is_armed(rig.site(*line)))), [2]);
}
