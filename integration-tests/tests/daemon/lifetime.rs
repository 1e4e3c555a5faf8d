//! Reference counts, Initialize and Terminate.

use crate::support::*;

/// `Probe`, and a module with variables and procedures that hold one.
async fn probes() -> Test<Program> {
    let locals = [Def::local("p").of("Probe"), Def::local("auto").of("Probe").marked(Modifier::AsNew)];
    let desk = Def::module("Desk").with([
        public("a", "Probe"),
        public("b", "Probe"),
        Def::sub("Work").with(locals),
        Def::function("Make").of("Probe"),
    ]);
    Program::vba([probe(), desk]).await
}

fn confirm(object: u64, failed: bool) -> Operation {
    ConfirmRequest { object, failed, ..Default::default() }.into()
}

fn due(receipt: &Receipt) -> Vec<(DueKind, u64)> {
    receipt.due.iter().map(|due| (due.kind(), due.object)).collect()
}

#[tokio::test]
async fn clearing_another_variable_releases_nothing_and_a_held_object_cannot_be_destroyed() -> Test {
    let program = probes().await?;
    let object = program.create_in("a", "Probe").await?;
    program.set("b", Marker::Nothing).await?;
    assert_eq!(program.object(object).await?.references, 1);
    assert_mentions(program.destroy(object).await.refused(Reason::ObjectHeld), "Desk.a");
    assert_eq!(program.held_by("a").await?, object);
    Ok(())
}

#[tokio::test]
async fn an_object_that_nobody_held_is_destroyed_once() -> Test {
    let program = probes().await?;
    let object = program.create("Probe").await?.object;
    assert_eq!(program.object(object).await?.references, 0);
    program.destroy(object).await?;
    program.destroy(object).await.refused(Reason::ObjectNotFound);
    program.call(ReleaseRequest { temporary: object, ..Default::default() }).await.refused(Reason::TemporaryNotFound);
    assert_eq!(program.object_count().await?, 0);
    Ok(())
}

#[tokio::test]
async fn references_to_an_object_destroyed_by_force_show_as_freed() -> Test {
    let program = probes().await?;
    let object = program.create_in("a", "Probe").await?;
    program.call(DestroyObjectRequest { object, force: true, ..Default::default() }).await?;
    assert_eq!(program.get("a").await?.as_object().map(|it| (it.id, it.freed)), Some((object, true)));
    program.get("a.count").await.refused(Reason::ObjectNotFound);
    assert_ne!(program.create_in("a", "Probe").await?, object);
    Ok(())
}

#[tokio::test]
async fn stores_keep_the_count_and_without_a_runtime_objects_die_silently() -> Test {
    let program = probes().await?;
    let object = program.create_in("a", "Probe").await?;
    program.set("b", Place::from("a")).await?;
    assert_eq!(program.object(object).await?.references, 2);
    assert_eq!(program.run([store("a", Marker::Nothing), store("b", Marker::Nothing)]).await?.due, []);
    program.object(object).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn the_new_object_is_initialized_before_the_old_one_terminates() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let frame = program.push(Call::to("Desk.Work")).await?;
    let first = runtime.set_new(within(frame, "p")).await?;
    let second = runtime.set_new(within(frame, "p")).await?;
    runtime.pop(frame).await?;
    assert_eq!(runtime.ran(), [("init", first), ("init", second), ("term", first), ("term", second)]);
    assert_eq!(program.object_count().await?, 0);
    Ok(())
}

#[tokio::test]
async fn setting_a_variable_to_itself_terminates_nothing() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let frame = program.push(Call::to("Desk.Work")).await?;
    let object = runtime.set_new(within(frame, "p")).await?;
    runtime.set(within(frame, "p"), within(frame, "p")).await?;
    assert_eq!(runtime.ran(), [("init", object)]);
    runtime.pop(frame).await?;
    assert_eq!(runtime.ran(), [("term", object)]);
    Ok(())
}

#[tokio::test]
async fn a_failed_initialize_fails_the_new_and_runs_no_terminate() -> Test {
    let program = probes().await?;
    Runtime::attach(&program).await?;
    let new = CreateObjectRequest { symbol: Some("Probe".into()), hold: true, ..Default::default() };
    let CreateObjectResponse { receipt, object } = program.call(new).await?;
    assert_eq!(due(&receipt.unwrap_or_default()), [(DueKind::Initialize, object)]);

    let frame = program.push(Call::to("Probe.Class_Initialize").on(Value::object(object))).await?;
    program.set(within(frame, "count"), within(frame, "1 / count")).await.refused(Reason::DivisionByZero);
    assert_eq!(program.run([PopFrameRequest::default().into(), confirm(object, true)]).await?.due, []);
    assert_eq!(program.show(Place::temporary(object)).await?, "Nothing");
    program.object(object).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn only_the_class_prefix_makes_a_lifecycle_handler() -> Test {
    let lookalikes = ["Initialize", "Probe_Initialize", "Terminate", "Probe_Terminate"].map(Def::sub);
    let desk = Def::module("Desk").with([public("a", "Probe")]);
    let program = Program::vba([Def::class("Probe").with(lookalikes), desk]).await?;
    let mut runtime = Runtime::attach(&program).await?;
    runtime.set_new("a").await?;
    runtime.set("a", Marker::Nothing).await?;
    assert_eq!(runtime.ran(), []);
    assert_eq!(program.object_count().await?, 0);
    Ok(())
}

#[tokio::test]
async fn a_failed_terminate_ends_the_program_with_no_further_terminate() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let frame = program.push(Call::to("Desk.Work")).await?;
    runtime.set_new("a").await?;
    let failing = runtime.set_new(within(frame, "p")).await?;
    assert_eq!(due(&program.set(within(frame, "p"), Marker::Nothing).await?), [(DueKind::Terminate, failing)]);

    let end = program.run([confirm(failing, true), ResetSessionRequest::default().into()]).await?;
    assert_eq!(end.due, []);
    let ended = program.describe().await?;
    assert_eq!((ended.frames, ended.objects), (0, 0));
    Ok(())
}

#[tokio::test]
async fn as_new_creates_an_object_whenever_it_is_used_while_nothing() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let frame = program.push(Call::to("Desk.Work")).await?;
    assert_eq!(program.show(within(frame, "auto")).await?, "Nothing");
    assert_eq!(program.object_count().await?, 0, "looking creates nothing");

    let one = runtime.ping(within(frame, "auto")).await?;
    runtime.set(within(frame, "auto"), Marker::Nothing).await?;
    let two = runtime.ping(within(frame, "auto")).await?;
    runtime.pop(frame).await?;
    let expected = [("init", one), ("ping", one), ("term", one), ("init", two), ("ping", two), ("term", two)];
    assert_eq!(runtime.ran(), expected);
    Ok(())
}

#[tokio::test]
async fn without_as_new_a_member_of_nothing_is_an_error() -> Test {
    let program = probes().await?;
    assert_eq!(program.call(InstantiateRequest { place: Some("a".into()), ..Default::default() }).await?.object, 0);
    program.push(Call::to("Probe.Ping").on(Place::from("a"))).await.refused(Reason::ObjectNotSet);
    program.get("a.count").await.refused(Reason::ObjectNotSet);
    Ok(())
}

#[tokio::test]
async fn objects_that_hold_each_other_never_terminate() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let first = runtime.set_new("a").await?;
    let second = runtime.set_new("a.other").await?;
    runtime.set("a.other.other", Place::from("a")).await?;
    runtime.set("a", Marker::Nothing).await?;
    assert_eq!(runtime.ran(), [("init", first), ("init", second)]);
    for object in [first, second] {
        let object = program.object(object).await?;
        assert_eq!((object.life(), object.references), (Life::Alive, 1));
    }
    Ok(())
}

#[tokio::test]
async fn a_predeclared_instance_that_is_set_to_nothing_comes_back_fresh() -> Test {
    let program = Program::vba([probe().marked(Modifier::Predeclared)]).await?;
    let mut runtime = Runtime::attach(&program).await?;
    let old = runtime.ping("Probe".into()).await?;
    runtime.set("Probe.count", 5).await?;
    runtime.set("Probe", Marker::Nothing).await?;
    let new = runtime.ping("Probe".into()).await?;
    assert_eq!(runtime.ran(), [("init", old), ("ping", old), ("term", old), ("init", new), ("ping", new)]);
    assert_eq!(program.get("Probe.count").await?, 0.into());
    Ok(())
}

#[tokio::test]
async fn a_functions_result_is_held_for_its_caller() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let frame = program.push(Call::to("Desk.Make")).await?;
    let object = runtime.set_new(within(frame, "Make")).await?;
    let popped = program.call(PopFrameRequest { frame, hold_result: true, ..Default::default() }).await?;
    runtime.settle(popped.receipt).await?;
    runtime.set("a", Place::temporary(popped.temporary)).await?;
    runtime.release(popped.temporary).await?;
    assert_eq!(runtime.ran(), [("init", object)]);
    assert_eq!(program.object(object).await?.references, 1);
    Ok(())
}

#[tokio::test]
async fn a_temporary_keeps_an_object_until_it_is_released() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let object = runtime.set_new("a").await?;
    let held = program.call(HoldRequest { operand: Some(Place::from("a").into()), ..Default::default() }).await?;
    runtime.set("a", Marker::Nothing).await?;
    assert_eq!(runtime.ran(), [("init", object)]);
    runtime.release(held.temporary).await?;
    assert_eq!(runtime.ran(), [("term", object)]);
    Ok(())
}

#[tokio::test]
async fn a_dying_object_stays_whole_until_its_terminate_is_confirmed() -> Test {
    let program = probes().await?;
    let object = Runtime::attach(&program).await?.set_new("a").await?;
    let receipt = program.run([store("a.count", 7), store("a", Marker::Nothing)]).await?;
    assert_eq!(program.all(ListDueRequest::default()).await?, receipt.due);
    assert_eq!(program.object(object).await?.life(), Life::Terminating);
    assert_eq!(program.get(Place::object(object).member("count")).await?, 7.into());

    program.run([confirm(object, false)]).await?;
    assert_eq!(program.all(ListDueRequest::default()).await?, []);
    program.object(object).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn a_resurrected_object_lives_on_and_dies_with_no_second_terminate() -> Test {
    let program = probes().await?;
    let object = Runtime::attach(&program).await?.set_new("a").await?;
    assert_eq!(due(&program.set("a", Marker::Nothing).await?), [(DueKind::Terminate, object)]);
    let frame = program.push(Call::to("Probe.Class_Terminate").on(Value::object(object))).await?;
    program.set(within(frame, "b"), within(frame, "Me")).await?;
    program.run([PopFrameRequest::default().into(), confirm(object, false)]).await?;
    assert_eq!(program.object(object).await?.life(), Life::Resurrected);

    assert_eq!(program.set("b", Marker::Nothing).await?.due, []);
    program.object(object).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn a_cascade_terminates_each_holder_before_what_it_holds() -> Test {
    let program = probes().await?;
    let mut runtime = Runtime::attach(&program).await?;
    let chain =
        [runtime.set_new("a").await?, runtime.set_new("a.other").await?, runtime.set_new("a.other.other").await?];
    assert_eq!(runtime.ran(), chain.map(|object| ("init", object)));
    runtime.set("a", Marker::Nothing).await?;
    assert_eq!(runtime.ran(), chain.map(|object| ("term", object)));
    Ok(())
}
