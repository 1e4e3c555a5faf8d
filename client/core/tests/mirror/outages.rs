//! Rejoining, starting afresh, and a daemon that stays away.

use std::{task::Poll, time::Duration};

use stillframe_core::{Outgoing, Overflow, Presence};
use stillframe_proto::{Armed, Motion, Rejected, StreamBatch, Trigger, Written};

use crate::{
    rig::{Message, Response, Rig, welcome},
    triggers::{on_hit, verdict},
};

/// The daemon is lost, and the next has no debugger yet.
fn rejoin(rig: &mut Rig, session: &str) {
    rig.mirror.note_presence(Presence::Away);
    rig.hear(Response::Welcome(welcome(session, 0)));
    rig.mirror.note_presence(Presence::Here);
    rig.hear(Response::Armed(Armed::default()));
}

fn reject_next(rig: &mut Rig) -> Result<(), String> {
    let sequence = rig.mirror.sync();
    rig.sent();
    rig.mirror.hear(Response::Rejected(Rejected { sequence, message: "too deep".into(), ..Default::default() }))
}

/// How many stops are announced when the binding next asks.
fn announcements(rig: &mut Rig) -> usize {
    assert!(rig.mirror.next_request().is_pending());
    rig.said().iter().filter(|message| matches!(message, Message::Stopped(_))).count()
}

#[test]
fn a_stop_is_announced_again_once_the_session_proves_whole() {
    let mut rig = Rig::new();
    rig.stop_in(&[1]);
    rejoin(&mut rig, "first");
    assert!(rig.mirror.next_request().is_pending());
    assert!(rig.apply_all().iter().all(|request| request.kind.is_none()));
    assert_eq!([announcements(&mut rig), announcements(&mut rig)], [1, 0]);
}

#[test]
fn a_new_session_hears_of_a_stop_only_when_a_debugger_has_come_or_the_grace_period_is_over() {
    for debugger_comes in [true, false] {
        let mut rig = Rig::new();
        rig.stop_in(&[1]);
        rejoin(&mut rig, "second");
        rig.apply_all();
        assert_eq!(announcements(&mut rig), 0);
        if debugger_comes {
            rig.arm([])
        } else {
            rig.mirror.tick(Duration::from_secs(3))
        }
        assert_eq!(announcements(&mut rig), 1);
    }
}

#[test]
fn a_step_outlasts_a_rejoin_and_the_old_breakpoints_do_not() {
    let mut rig = Rig::new();
    rig.arm([(4, Trigger::default())]);
    rig.stop_in(&[1]);
    rig.resume(Motion::Next);
    rig.hear(Response::Written(Written { breakpoints: vec![4] }));
    let reached = verdict(&rig, 4);
    rejoin(&mut rig, "first");
    rig.apply_all();
    assert!(rig.mirror.arming().is_stepping_in(1));

    rig.arm([(4, Trigger::default())]);
    assert_eq!(rig.mirror.take_written(), []);
    assert!(!rig.arrive(2, 4, reached));
}

#[test]
fn a_fresh_start_sends_the_sources_and_shows_the_stop_again() {
    let mut rig = Rig::new();
    rig.stop_in(&[1]);
    reject_next(&mut rig).unwrap();
    let epoch = rig.mirror.epoch();
    rig.hear(Response::Rejected(Rejected { sequence: epoch - 1, ..Default::default() }));
    assert!(rig.mirror.next_request().is_pending());

    let first = rig.apply_all().remove(0).batch.unwrap();
    assert_eq!((first.afresh, first.sequence, first.operations.len()), (true, epoch, 1));
    rig.show(&[1]);
    assert_eq!(rig.mirror.epoch(), epoch);
}

#[test]
fn breakpoints_hold_and_keep_their_counts_while_the_sources_are_sent_again() {
    let mut rig = Rig::new();
    rig.arm([(4, on_hit(">=2"))]);
    assert!(verdict(&rig, 4).is_empty());
    reject_next(&mut rig).unwrap();
    rig.arm([]);
    assert!(rig.mirror.arming().breakpoints.is_armed(rig.site(4)));
    rig.arm([(4, on_hit(">=2")), (5, Trigger::default())]);
    rig.apply_all();
    assert_eq!([4, 5].map(|line| verdict(&rig, line).is_empty()), [false; 2]);
}

#[test]
fn a_daemon_that_keeps_refusing_is_given_up_but_not_for_the_gaps_of_outages() {
    let mut rig = Rig::new();
    for _ in 0..5 {
        reject_next(&mut rig).unwrap();
        rejoin(&mut rig, "first");
    }
    (0..3).for_each(|_| reject_next(&mut rig).unwrap());
    assert_eq!(reject_next(&mut rig).unwrap_err(), "the daemon refuses this program's state: too deep.");
}

#[test]
fn a_silent_daemon_ends_a_stop_but_leaves_the_breakpoints() {
    let mut rig = Rig::new();
    rig.arm([(4, Trigger::default())]);
    rig.stop_in(&[1]);
    rig.mirror.note_presence(Presence::Silent);
    assert!(matches!(rig.mirror.next_request(), Poll::Ready(None)));
    assert!(matches!(rig.said()[..], [Message::RanOn(_)]));
    assert!(!rig.arrive(1, 4, verdict(&rig, 4)));
    rig.mirror.note_presence(Presence::Here);
    assert!(rig.arrive(1, 4, verdict(&rig, 4)));
}

#[test]
fn what_overflows_is_dropped_but_its_names_travel_with_the_next_batch() {
    let mut overflow = Overflow::default();
    let mut admit = |name: &str, mebibytes: usize, presence| {
        let (names, texts) = (vec![name.into()], vec!["x".repeat(mebibytes << 20)]);
        let outgoing = Outgoing { request: StreamBatch { names, texts, ..Default::default() }.into(), joins: 1 };
        Vec::from_iter(overflow.admit(outgoing, presence).flat_map(|it| it.request.batch.unwrap().names))
    };
    assert_eq!(admit("a", 20, Presence::Away), ["a"]);
    assert_eq!([admit("b", 20, Presence::Away), admit("c", 0, Presence::Missed)].concat(), [""; 0]);
    assert_eq!(admit("d", 0, Presence::Here), ["b", "c", "d"]);
}
