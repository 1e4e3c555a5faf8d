//! A state whose objects have yet to be read behaves as any other, and reads only those that it needs.

use std::{
    collections::BTreeSet,
    sync::mpsc::{Sender, channel},
};

use crate::{
    batches::{batches, profile, program, run},
    support::*,
};

/// Each page is sent once it is read.
fn unread(state: &State, reads: &Sender<Page>) -> State {
    misweighed(state, reads, |weight| weight)
}

fn misweighed(state: &State, reads: &Sender<Page>, claim: fn(u64) -> u64) -> State {
    let mut unread = state.clone();
    for page in state.pages().into_iter().filter(|page| state.objects_on(*page).next().is_some()) {
        let (objects, reads) = (Vec::from_iter(state.objects_on(page)), reads.clone());
        let read = move |state: &mut State| {
            objects.into_iter().for_each(|object| state.put_back(object).unwrap());
            reads.send(page).unwrap();
            Ok(())
        };
        unread.clear_page(page);
        state.page_without_objects(page).for_each(|effect| unread.put_back(effect).unwrap());
        let census = state.census(page);
        unread.put_back_unread(page, Census { weight: claim(census.weight), ..census }, read).unwrap();
    }
    unread
}

/// So that the objects of a short run lie on several pages.
fn skip_ids(session: &mut Session, count: u64) {
    let (state, id) = (session.state(), WriterId::DAEMON);
    let writer = state.writer(id).map(|writer| Writer { last_id: writer.last_id + count, ..*writer }).ok();
    session.replay(Commit::new(state.revision() + 1, vec![Effect::Writer(id, writer)], Vec::new(), false)).unwrap();
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_batch_does_the_same_to_it(profile in profile(), batches in batches()) {
        let (mut session, (reads, _log)) = (program(profile), channel());
        for actions in batches {
            skip_ids(&mut session, 100);
            let mut other = Session::starting_from(unread(session.state(), &reads), *session.state().limits());
            let [one, two] = [&mut session, &mut other].map(|it| run(it, &actions, false).map(|it| (it.due, it.changes)));
            prop_assert_eq!(one, two);
            prop_assert!(session.state() == other.state());
        }
    }
}

fn with_lists() -> (Session, Vec<ObjectId>) {
    let (mut session, list) =
        (session(Profile::DYNAMIC), || NewObject { kind: ObjectKind::List, ..NewObject::default() });
    let (lists, _) = apply(&mut session, |it| (0..2_000).map(|_| it.create_object(list())).collect()).unwrap();
    (session, lists)
}

#[test]
fn a_page_counts_for_what_it_proves_to_weigh_once_it_changes() {
    let ((session, lists), (reads, _log)) = (with_lists(), channel());
    let bytes_left = |state: State| {
        let mut session = Session::starting_from(state, Limits::DEFAULT);
        apply(&mut session, |it| lists.iter().step_by(2).try_for_each(|list| it.destroy_object(*list, false))).unwrap();
        session.state().bytes()
    };
    for claim in [|weight| weight * 50, |weight| weight * 3 / 4] {
        assert_eq!(bytes_left(misweighed(session.state(), &reads, claim)), bytes_left(session.state().clone()));
    }
}

#[test]
fn a_page_is_read_once_and_only_for_its_own_objects() {
    let ((session, lists), (reads, log)) = (with_lists(), channel());
    let state = unread(session.state(), &reads);
    let mut cleared = state.clone();
    state.pages().into_iter().for_each(|page| cleared.clear_page(page));
    assert_eq!((state.object_count(), cleared.object_count(), log.try_iter().count()), (2_000, 0, 0));

    let mut other = Session::starting_from(state.clone(), Limits::DEFAULT);
    apply(&mut other, |it| it.splice_list(lists[0], None, 0, vec![Value::Object(lists[1_999])])).unwrap();
    let references = |state: &State, id| state.references(id, state.object(id).unwrap());
    assert_eq!(
        [&state, other.state()].map(|it| (references(it, lists[1_999]), it.object(lists[0]).unwrap().length())),
        [(0, Some(0)), (1, Some(1))]
    );
    assert_eq!(Vec::from_iter(log.try_iter()), [0, 3].map(Page::Values));
    assert_eq!(state.objects(None, ObjectId::MIN).count(), 2_000);
    assert_eq!(BTreeSet::from_iter(log.try_iter()), [1, 2].map(Page::Values).into());
}
