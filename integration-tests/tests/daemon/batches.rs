//! Atomic batches, revisions, writers and mirrors.

use tonic::Code;

use crate::support::*;

async fn counter() -> Test<Program> {
    Program::vba([probe(), Def::module("Desk").with([long("n"), public("p", "Probe"), Def::sub("Work")])]).await
}

fn increment() -> Operation {
    store("n", Place::from("n + 1"))
}

fn create(id: u64) -> Operation {
    CreateObjectRequest { symbol: Some("Probe".into()), id, ..Default::default() }.into()
}

fn batch(operations: impl Into<Vec<Operation>>) -> ApplyRequest {
    ApplyRequest { operations: operations.into(), ..Default::default() }
}

fn written_by(writer: &GrantWriterResponse, sequence: u64, operations: impl Into<Vec<Operation>>) -> ApplyRequest {
    ApplyRequest { writer: writer.writer, sequence, ..batch(operations) }
}

#[tokio::test]
async fn a_batch_runs_in_order_and_advances_the_revision_once() -> Test {
    let program = counter().await?;
    let before = program.revision().await?;
    let read = || GetValueRequest { place: Some("n".into()), ..Default::default() }.into();
    let reply = program.apply([read(), increment(), increment(), read()]).await?;

    let values = reply.results.into_iter().map(|result| match result.kind {
        Some(operation_result::Kind::GetValue(reply)) => reply.value,
        _ => None,
    });
    assert_eq!(values.collect::<Vec<_>>(), [Some(0.into()), None, None, Some(2.into())]);
    assert_eq!(reply.receipt.map(|receipt| receipt.revision), Some(before + 1));
    assert_eq!(program.run([read()]).await?.revision, before + 1, "a batch that only reads changes nothing");
    Ok(())
}

#[tokio::test]
async fn a_failed_batch_names_its_operation_and_leaves_no_trace() -> Test {
    let program = counter().await?;
    let object = program.create_in("p", "Probe").await?;
    let before = program.describe().await?;
    let operations = [
        increment(),
        store("p", Marker::Nothing),
        push(Call::to("Desk.Work")),
        replace(Def::module("Extra")),
        store("n", "many"),
        increment(),
    ];
    let error = program.apply(operations).await.refused(Reason::TypeMismatch);

    assert_eq!((error.operation(), error.code()), (Some(4), Some(Code::InvalidArgument)));
    assert_eq!(program.describe().await?, before);
    assert_eq!(program.get("n").await?, 0.into());
    assert_eq!(program.held_by("p").await?, object);
    program.symbol("Extra").await.refused(Reason::SymbolNotFound);
    Ok(())
}

#[tokio::test]
async fn a_failure_has_the_grpc_code_that_suits_it() -> Test {
    let program = counter().await?;
    let object = program.create_in("p", "Probe").await?;
    assert_eq!(program.symbol("Phantom").await.refused(Reason::SymbolNotFound).code(), Some(Code::NotFound));
    assert_eq!(program.define(probe()).await.refused(Reason::AlreadyDefined).code(), Some(Code::AlreadyExists));
    assert_eq!(program.destroy(object).await.refused(Reason::ObjectHeld).code(), Some(Code::FailedPrecondition));
    Ok(())
}

#[tokio::test]
async fn an_incomplete_or_unknown_operation_is_refused() -> Test {
    let program = counter().await?;
    let unknown_kind =
        DefineRequest { definition: Some(Def { kind: 999, ..Def::module("Odd") }), ..Default::default() };
    for bad in [Operation::default(), DefineRequest::default().into(), unknown_kind.into()] {
        assert_eq!(program.apply([increment(), bad]).await.refused(Reason::BadRequest).operation(), Some(1));
    }
    assert_eq!(program.get("n").await?, 0.into());
    Ok(())
}

#[tokio::test]
async fn a_batch_applies_only_at_the_revision_that_it_expects() -> Test {
    let program = counter().await?;
    let guarded = ApplyRequest { expected_revision: Some(program.revision().await?), ..batch([increment()]) };
    program.call(guarded.clone()).await?;
    assert_eq!(program.call(guarded).await.refused(Reason::RevisionMismatch).operation(), None);
    assert_eq!(program.get("n").await?, 1.into());
    Ok(())
}

#[tokio::test]
async fn a_dry_run_reports_and_changes_nothing() -> Test {
    let program = counter().await?;
    let before = program.describe().await?;
    let rehearsal = ApplyRequest { dry_run: true, ..batch([increment(), replace(Def::module("Extra"))]) };
    let receipt = program.call(rehearsal).await?.receipt.unwrap_or_default();
    assert_eq!(fates(&receipt), [("Extra", Fate::Added)]);
    assert_eq!(program.describe().await?, before);
    assert_eq!(program.get("n").await?, 0.into());
    Ok(())
}

#[tokio::test]
async fn a_retried_batch_applies_once_even_over_another_connection() -> Test {
    let program = counter().await?;
    let writer = program.call(GrantWriterRequest::default()).await?;
    let first = written_by(&writer, 1, [increment(), create(0)]);
    let answer = program.call(first.clone()).await?;
    assert!(!answer.repeated);

    let reconnected = program.daemon.client().await.session(program.key());
    assert_eq!(reconnected.call(first.clone()).await?, ApplyResponse { repeated: true, ..answer });
    program.call(written_by(&writer, 2, [increment()])).await?;
    let late = program.call(first).await?;
    assert_eq!((late.repeated, late.results), (true, vec![]));
    assert_eq!((program.get("n").await?, program.object_count().await?), (2.into(), 1));
    Ok(())
}

#[tokio::test]
async fn sequence_numbers_count_accepted_batches_without_gaps() -> Test {
    let program = counter().await?;
    let writer = program.call(GrantWriterRequest::default()).await?;
    program.call(written_by(&writer, 2, [increment()])).await.refused(Reason::OutOfSequence);
    program.call(written_by(&writer, 1, [store("n", "many")])).await.refused(Reason::TypeMismatch);
    assert!(!program.call(written_by(&writer, 1, [increment()])).await?.repeated);
    assert_eq!(program.get("n").await?, 1.into());
    Ok(())
}

#[tokio::test]
async fn a_writer_picks_its_own_ids_and_uses_them_at_once() -> Test {
    let program = counter().await?;
    let writer = program.call(GrantWriterRequest::default()).await?;
    let id = writer.first_id;
    program.call(written_by(&writer, 1, [create(id), store("p", Value::object(id))])).await?;
    assert_eq!(program.held_by("p").await?, id);
    let minted = program.create("Probe").await?.object;
    assert!(!(writer.first_id..=writer.last_id).contains(&minted));
    Ok(())
}

#[tokio::test]
async fn an_id_must_be_the_writers_own_and_new() -> Test {
    let program = counter().await?;
    let mine = program.call(GrantWriterRequest::default()).await?;
    let theirs = program.call(GrantWriterRequest::default()).await?;
    assert!(mine.last_id < theirs.first_id || theirs.last_id < mine.first_id);

    let used = mine.first_id + 1;
    program.call(written_by(&mine, 1, [create(used)])).await?;
    program.destroy(used).await?;
    for id in [used, used - 1, theirs.first_id] {
        program.call(written_by(&mine, 2, [create(id)])).await.refused(Reason::BadId);
    }
    program.apply([create(used + 1)]).await.refused(Reason::BadId);
    program.call(ApplyRequest { writer: 999, sequence: 1, ..batch([increment()]) }).await.refused(Reason::BadId);
    Ok(())
}

#[tokio::test]
async fn a_mirror_has_one_writer_and_any_number_of_readers() -> Test {
    let program = counter().await?;
    let bystander = program.call(GrantWriterRequest::default()).await?;
    let runtime = program.call(GrantWriterRequest { mirror: true, ..Default::default() }).await?;
    program.call(written_by(&runtime, 1, [increment()])).await?;

    program.set("n", 5).await.refused(Reason::Mirrored);
    program.call(written_by(&bystander, 1, [increment()])).await.refused(Reason::Mirrored);
    assert_eq!(program.get("n").await?, 1.into());
    assert!(program.describe().await?.mirrored);
    Ok(())
}

#[tokio::test]
async fn a_mirror_that_lost_batches_starts_afresh_and_history_shows_the_gap() -> Test {
    let program = counter().await?;
    let runtime = program.call(GrantWriterRequest { mirror: true, ..Default::default() }).await?;
    program.call(written_by(&runtime, 1, [store("n", 40), create(0)])).await?;
    let state = [replace(Def::module("Again").with([long("n")])), store("Again.n", 1)];
    let afresh = program.call(ApplyRequest { afresh: true, ..written_by(&runtime, 9, state) }).await?;
    program.call(written_by(&runtime, 10, [store("Again.n", Place::from("Again.n + 1"))])).await?;

    assert_eq!(program.get("Again.n").await?, 2.into());
    program.symbol("Desk").await.refused(Reason::SymbolNotFound);
    let session = program.describe().await?;
    assert_eq!((session.objects, session.gaps), (0, vec![afresh.receipt.unwrap_or_default().revision]));
    Ok(())
}
