//! The callbacks of a stop.

use std::task::Poll;

use stillframe_core::{Answer, Callable, Description, Part, Parts, Request};
use stillframe_proto::{callback::Kind as Question, operation::Kind as Operation, *};

use crate::rig::{Message, Response, Rig};

fn call_back(rig: &mut Rig, id: u64, question: Question) {
    rig.hear(Response::Callback(Callback { id, frame: 0, kind: Some(question) }));
}

/// Lists an object with the fields `a` and `b`, and four items.
fn page(rig: &mut Rig, only: PartGroup, start: u64, count: u32) -> String {
    call_back(rig, 1, Question::List(ListCallback { place: Some(Place::object(7)), only: only.into(), start, count }));
    while let Poll::Ready(Some(Request::Parts { named, start, count, .. })) = rig.mirror.next_request() {
        let part = |name: &str| Part::new(name.into(), Description::default());
        let named = if named { vec![part("a"), part("b")] } else { Vec::new() };
        let items = (start..start + count).map(|_| part("")).collect();
        rig.mirror.answer(Ok(Answer::Parts(Parts { named, items, length: Some(4) })));
    }
    let Some(Message::Reply(Reply { listing: Some(listing), .. })) = rig.said().pop() else { panic!("no listing") };
    assert_eq!((listing.named, listing.indexed), (2, 4));
    Vec::from_iter(listing.variables.into_iter().map(|variable| variable.name)).join(" ")
}

#[test]
fn a_listing_is_paged_across_fields_and_items() {
    let mut rig = Rig::with(|settings| settings.runtime.records = true);
    rig.stop_in(&[1]);
    let pages = [
        (PartGroup::Unspecified, 0, 100, "a b [0] [1] [2] [3]"),
        (PartGroup::Unspecified, 0, 2, "a b"),
        (PartGroup::Unspecified, 1, 3, "b [0] [1]"),
        (PartGroup::Unspecified, 5, 3, "[3]"),
        (PartGroup::Named, 1, 100, "b"),
        (PartGroup::Indexed, 1, 2, "[1] [2]"),
        (PartGroup::Indexed, u64::MAX, u32::MAX, ""),
    ];
    for (only, start, count, names) in pages {
        assert_eq!(page(&mut rig, only, start, count), names, "{only:?} from {start}");
    }
}

#[test]
fn a_recording_keeps_what_a_stop_shows_in_batches_of_its_own() {
    let mut rig = Rig::with(|settings| settings.runtime.records = true);
    rig.stop_in(&[1]);
    call_back(&mut rig, 1, Question::Evaluate(Default::default()));
    rig.request();
    rig.mirror.batch.store(100, "before", 1_i64);
    rig.mirror.answer(Ok(Answer::Value(Some(Description { handle: Some(5), ..Default::default() }))));
    rig.resume(Motion::Continue);
    rig.mirror.batch.store(100, "after", 2_i64);
    rig.mirror.flush();
    assert_eq!(Vec::from_iter(rig.sent().into_iter().map(|it| it.batch.unwrap().fleeting)), [false, true, true, false]);
}

#[test]
fn ids_are_sent_in_order_when_a_class_follows_an_object() {
    let mut rig = Rig::new();
    rig.stop_in(&[1]);
    call_back(&mut rig, 1, Question::Capture(CaptureCallback { place: Some(Place::object(7)), ..Default::default() }));
    rig.request();
    let class = Some(Callable::Class { name: "Cart".into(), identity: 0 });
    let named = vec![Part::new("object".into(), Description { handle: Some(5), ..Default::default() })];
    let items = vec![Part::new(String::new(), Description { callable: class, ..Default::default() })];
    rig.mirror.answer(Ok(Answer::Parts(Parts { named, items, length: Some(1) })));

    let operations = rig.sent().remove(0).batch.unwrap().operations;
    let ids = Vec::from_iter(operations.into_iter().map(|operation| match operation.kind {
        Some(Operation::Define(it)) => it.definition.unwrap().id,
        Some(Operation::Capture(it)) => it.named.unwrap().handles[0].id,
        other => panic!("{other:?}"),
    }));
    assert!(ids.len() == 3 && ids.is_sorted(), "{ids:?}");
}

#[test]
fn a_cancelled_callback_is_interrupted_and_gets_no_reply() {
    let mut rig = Rig::new();
    rig.stop_in(&[1]);
    (1..=3).for_each(|id| call_back(&mut rig, id, Question::Evaluate(Default::default())));
    rig.request();
    rig.hear(Response::Cancel(Cancel { callback: 2 }));
    assert!(!rig.mirror.arming().is_cancelled);
    rig.hear(Response::Cancel(Cancel { callback: 1 }));
    assert!(rig.mirror.arming().is_cancelled);
    rig.mirror.answer(Err("interrupted".into()));

    rig.request();
    assert!(!rig.mirror.arming().is_cancelled);
    rig.mirror.answer(Err(String::new()));
    assert_eq!(rig.said(), [Message::Reply(Reply { id: 3, error: "it failed.".into(), ..Default::default() })]);
}

#[test]
fn a_jump_that_fails_stops_again_and_says_why() {
    let mut rig = Rig::new();
    rig.stop_in(&[1]);
    rig.resume(Motion::Goto);
    assert!(matches!(rig.request(), Request::Jump { frame: 1, .. }));
    rig.mirror.answer(Err("not into a loop".into()));
    let stop = rig.show(&[1]);
    assert_eq!(
        (stop.reason(), &*stop.description),
        (StopReason::Goto, "The program stays where it was: not into a loop")
    );
}
