//! Steps, pauses, and turns among threads.

use std::time::Duration;

use stillframe_core::{Chore, Source, Verdict};
use stillframe_proto::{Motion, Pause, Trigger};

use crate::{
    rig::{Message, Response, Rig},
    triggers::verdict,
};

/// In activation 2, which 1 has called.
fn stepping(motion: Motion) -> Rig {
    let mut rig = Rig::new();
    rig.stop_in(&[1, 2]);
    rig.resume(motion);
    rig
}

/// Those of the activations 1 to 3 in which the step would end.
fn ends(rig: &Rig) -> Vec<u64> {
    (1..=3).filter(|&activation| rig.mirror.arming().ends_step(0, activation, false)).collect()
}

#[test]
fn a_step_follows_its_activation_and_then_the_caller() {
    let cases: [(_, &[u64], &[u64]); 3] =
        [(Motion::Next, &[2], &[1]), (Motion::StepOut, &[], &[1]), (Motion::StepIn, &[1, 2, 3], &[1, 2, 3])];
    for (motion, before, after) in cases {
        let mut rig = stepping(motion);
        rig.mirror.leave(3, Some((2, rig.source)));
        assert_eq!(ends(&rig), before, "{motion:?}");
        rig.mirror.leave(2, Some((1, rig.source)));
        assert_eq!(ends(&rig), after, "{motion:?}");
        assert!(!rig.mirror.arming().ends_step(7, 8, false));
        rig.mirror.leave(1, None);
        assert!(rig.mirror.arming().ends_step(7, 8, false));
    }
}

#[test]
fn a_step_that_returns_to_a_library_ends_in_its_next_callback() {
    let mut rig = stepping(Motion::Next);
    let library = rig.mirror.define(Source { path: "/lib/loop.x".into(), is_library: true, ..Default::default() });
    rig.mirror.leave(2, Some((1, library)));
    assert!(!rig.mirror.arming().ends_step(0, 1, true));
    assert!(rig.mirror.arming().ends_step(0, 3, false));
}

#[test]
fn a_pause_that_crosses_a_stop_does_not_stop_the_program_again() {
    let mut rig = Rig::new();
    rig.stop_in(&[1]);
    rig.hear(Response::Pause(Pause {}));
    rig.resume(Motion::Continue);
    assert!(!rig.arrive(1, 2, Verdict::default()));
}

#[test]
fn a_pause_that_meets_no_statement_finds_the_program_blocked() {
    let mut rig = Rig::with(|settings| settings.does_chores = true);
    rig.hear(Response::Pause(Pause {}));
    rig.mirror.tick(Duration::from_millis(20));
    assert_eq!([rig.mirror.next_chore(), rig.mirror.next_chore()], [Some(Chore::Arm), None]);
    rig.mirror.tick(Duration::from_secs(1));
    assert_eq!(rig.mirror.next_chore(), Some(Chore::StopBlocked));
}

#[test]
fn a_thread_that_has_waited_for_its_turn_passes_a_breakpoint_that_was_removed_meanwhile() {
    let mut rig = Rig::new();
    rig.arm([(4, Trigger::default())]);
    let (first, second) = (verdict(&rig, 4), verdict(&rig, 4));
    assert_eq!([10, 20, 30, 10].map(|thread| rig.mirror.take_turn(thread)), [true, false, false, true]);
    assert!(rig.arrive(1, 4, first));
    rig.show(&[1]);
    rig.mirror.end_turn(20);
    assert!(rig.mirror.arming().is_stopped);

    rig.arm([]);
    rig.resume(Motion::Continue);
    rig.mirror.end_turn(10);
    assert!(rig.mirror.take_turn(30));
    assert!(!rig.arrive(2, 4, second));
}

#[test]
fn a_thread_that_gives_up_its_stop_tells_the_daemon() {
    let mut rig = Rig::new();
    rig.mirror.take_turn(10);
    rig.stop_in(&[1]);
    rig.mirror.end_turn(10);
    assert!(matches!(rig.said()[..], [Message::RanOn(_)]));
}

#[test]
fn turns_that_stop_nothing_do_not_put_off_an_acknowledgement() {
    let mut rig = Rig::with(|settings| settings.does_chores = true);
    let revision = rig.mirror.arming().revision;
    rig.mirror.take_turn(10);
    rig.mirror.end_turn(10);
    assert_eq!(rig.said(), []);
    rig.mirror.armed(revision);
    assert!(matches!(rig.said()[..], [Message::Armed(_)]));
}
