//! The stream on its own, for a runtime whose state the daemon holds.

use stillframe_client::{
    Session, Target,
    proto::{run_response::Kind as Response, *},
    runtime::Stream,
};
use stillframe_integration_tests::Daemon;

use crate::restarts::PATIENT;

/// A stream whose first batch, not yet sent, defines `app.main`. Returns that procedure's id too.
async fn open(daemon: &Daemon) -> (Session, Stream, u64) {
    let session = daemon.client().await.create_session("hosted", Preset::Dynamic).await.unwrap();
    let hello = Hello { target: Some(hello::Target::Session("hosted".into())), ..Default::default() };
    let mut stream = Stream::open(Target::from_home(&daemon.home()).unwrap(), hello, |_| None).unwrap();
    assert_eq!(stream.session(), session.key());
    assert!(matches!(stream.receive(None), Ok(Response::Armed(_))));

    let mut batch = stream.batch();
    let (module, main) = (batch.new_id(), batch.new_id());
    let members = [Definition { id: main, ..Definition::function("main") }];
    let definition = Some(Definition { id: module, ..Definition::module("app").with(members) });
    batch.add(DefineRequest { definition, ..Default::default() });
    drop(batch);
    (session, stream, main)
}

fn commit(stream: &mut Stream) -> Response {
    stream.batch().acknowledge();
    stream.flush().unwrap();
    stream.receive(None).unwrap()
}

#[tokio::test]
async fn packed_operations_mean_what_the_full_ones_do() {
    let daemon = Daemon::start();
    let (session, mut stream, main) = open(&daemon).await;
    let mut batch = stream.batch();
    let (outer, inner) = (batch.push(main, 0), batch.push(main, 0));
    batch.store(inner, "count", 1_i64);
    batch.pop(inner);
    batch.store(outer, "count", i64::MIN);
    batch.store(outer, "name", "größe");
    batch.advance(outer, 3, 9);
    drop(batch);
    assert!(matches!(commit(&mut stream), Response::Applied(Applied { sequence: 1, .. })));

    let [frame] = session.all(ListFramesRequest::default()).await.unwrap().try_into().unwrap();
    assert_eq!((frame.id, frame.location), (outer, Some(Range { line: 3, column: 9, ..Default::default() })));
    assert_eq!(session.get(Place::frame(outer).member("count")).await.unwrap(), i64::MIN.into());
    assert_eq!(session.get(Place::frame(outer).member("name")).await.unwrap(), "größe".into());
}

#[tokio::test]
async fn far_more_batches_than_the_backlog_all_arrive_in_order() {
    let daemon = Daemon::start();
    let (session, mut stream, main) = open(&daemon).await;
    let frame = stream.batch().push(main, 0);
    for count in 1..=5000_i64 {
        stream.batch().store(frame, "count", count);
        stream.flush().unwrap();
    }
    stream.close(0).unwrap();
    assert_eq!(session.get(Place::frame(frame).member("count")).await.unwrap(), 5000_i64.into());
}

#[tokio::test]
async fn a_rejected_batch_can_be_replaced_and_its_names_stay_interned() {
    let daemon = Daemon::start();
    let (session, mut stream, main) = open(&daemon).await;
    let frame = stream.batch().push(main, 0);
    commit(&mut stream);

    stream.batch().store(frame, "sent", 1_i64);
    stream.batch().pop(frame + 1);
    let Response::Rejected(rejected) = commit(&mut stream) else { panic!("there is no such frame") };
    assert_eq!((rejected.reason(), rejected.operation), (Reason::FrameNotFound, Some(1)));

    let mut batch = stream.batch();
    batch.store(frame, "dropped", 2_i64);
    batch.replace(rejected.sequence);
    batch.store(frame, "sent", 3_i64);
    batch.store(frame, "new", 4_i64);
    drop(batch);
    assert!(matches!(commit(&mut stream), Response::Applied(Applied { sequence: 2, .. })));
    let variables = session.variables(Place::frame(frame)).await.unwrap().into_iter();
    let stored = Vec::from_iter(variables.map(|it| (it.name, it.value.unwrap())));
    assert_eq!(stored, [("sent".into(), 3_i64.into()), ("new".into(), 4_i64.into())]);
}

#[tokio::test]
async fn every_batch_applies_once_across_restarts_of_the_daemon() {
    let mut daemon = Daemon::start_with(PATIENT);
    let (session, mut stream, main) = open(&daemon).await;
    let frame = stream.batch().push(main, 0);
    let list = stream.batch().create(ObjectKind::List, 0);
    for count in 0..300 {
        stream.batch().splice(list, count, 0, vec![(count as i64).into()]);
        stream.batch().store(frame, &format!("n{}", count / 50), Value::object(list));
        stream.flush().unwrap();
        if count % 100 == 99 {
            daemon.restart(PATIENT);
        }
    }
    stream.close(3).unwrap();

    let session = daemon.client().await.session(session.key());
    let items = session.variables(Place::frame(frame).member("n5")).await.unwrap().into_iter();
    assert_eq!(Vec::from_iter(items.flat_map(|it| it.value)), Vec::from_iter((0..300_i64).map(Value::from)));
    assert_eq!(
        session.client().attach(session.key(), false).await.unwrap().attached().status.as_ref().unwrap().exit_code,
        Some(3)
    );
}

#[test]
fn joining_a_session_that_is_not_there_fails_with_the_reason() {
    let daemon = Daemon::start();
    let hello = Hello { target: Some(hello::Target::Session("absent".into())), ..Default::default() };
    let failure = Stream::open(Target::from_home(&daemon.home()).unwrap(), hello, |_| None).unwrap_err();
    assert_eq!(failure.reason(), Some(Reason::SessionNotFound));
}
