//! Whatever a file or a client asks for, no id is given out twice, no session has two mirrors, and undoing is exact.

use crate::support::*;

fn stack(id: u64) -> Effect {
    Effect::Stack(StackId(id), Some(Stack::default()))
}

fn minted(last_id: u64) -> Effect {
    Effect::Writer(WriterId::DAEMON, Some(Writer { last_id, ..Writer::default() }))
}

fn replayed(effects: Vec<Effect>) -> Option<Session> {
    let mut session = session(Profile::DYNAMIC);
    session.replay(Commit::new(1, effects, Vec::new(), false)).map(|()| session)
}

#[test]
fn a_stored_id_must_have_been_given_out() {
    assert!(replayed(vec![stack(2), minted(2)]).is_some());
    assert!(replayed(vec![stack(2), minted(1)]).is_none());
    assert!(replayed(vec![minted(2), minted(1)]).is_none());
    assert!(replayed(vec![Effect::Writer(WriterId::DAEMON, None)]).is_none());
    assert!(State::at_revision(Profile::DYNAMIC, 0).restore(stack(1)).is_none());
}

#[test]
fn a_session_that_has_used_its_last_id_is_read_again_and_mints_no_more() {
    let mut session = replayed(vec![minted(*WriterId::DAEMON.ids().end())]).unwrap();
    let refusal = apply(&mut session, |it| it.create_stack(None, "more".into())).unwrap_err();
    assert_eq!(refusal.reason, Reason::LimitExceeded);
}

#[test]
fn refusing_a_second_mirror_keeps_the_first() {
    let mut session = session(Profile::DYNAMIC);
    let (first, _) = apply(&mut session, |it| it.grant_writer(true)).unwrap();
    assert_eq!(apply(&mut session, |it| it.grant_writer(true)).unwrap_err().reason, Reason::Mirrored);
    assert_eq!(session.state().mirror(), Some(first));

    let mirror = |id| Effect::Writer(WriterId(id), Some(Writer { mirror: true, ..Writer::default() }));
    assert!(replayed(vec![mirror(1), mirror(1)]).is_some());
    assert!(replayed(vec![mirror(1), mirror(2)]).is_none());
}

#[test]
fn undoing_restores_even_a_count_that_was_too_low() {
    let (id, holder) = (ObjectId(1), Place::from(Cell::Temporary(TemporaryId(2))));
    let object = Object::new(SymbolId::GLOBAL, Life::Alive, Contents::Instance);
    let mut state = State::at_revision(Profile::VBA, 0);
    let held = Effect::Store(holder.clone(), Some(Value::Object(id)));
    for effect in [minted(2), Effect::Object(id, Some(object.into())), held] {
        state.restore(effect).unwrap();
    }
    let inverse = state.apply(Effect::Store(holder, None)).unwrap();
    state.apply(inverse).unwrap();
    assert_eq!(state.object(id).unwrap().references, 0);
}
