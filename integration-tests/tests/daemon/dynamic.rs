//! The `dynamic` profile.

use stillframe_client::proto::value::Kind;

use crate::support::*;

fn global(name: &str) -> Place {
    Place::scope("app").member(name)
}

async fn create(program: &Program, kind: ObjectKind) -> Test<u64> {
    Ok(program.call(CreateObjectRequest { kind: kind.into(), ..Default::default() }).await?.object)
}

async fn environment(program: &Program, procedure: &str, parent: u64) -> Test<u64> {
    let (symbol, kind) = (Some(procedure.into()), ObjectKind::Environment.into());
    Ok(program.call(CreateObjectRequest { symbol, kind, parent, ..Default::default() }).await?.object)
}

fn delete(place: Place) -> DeleteValueRequest {
    DeleteValueRequest { place: Some(place), ..Default::default() }
}

#[tokio::test]
async fn names_are_exact() -> Test {
    let program = Program::dynamic([Def::function("run"), Def::function("Run")]).await?;
    assert_eq!(program.value("Run", "app").await?, "app.Run (Module)");
    assert_eq!(program.value("RUN", "app").await?, "Unbound");
    program.apply([store(global("total"), 1), store(global("Total"), 2)]).await?;
    assert_eq!(program.parts(Place::scope("app")).await?, ["total = 1", "Total = 2"]);
    Ok(())
}

#[tokio::test]
async fn a_variable_appears_on_its_first_store_and_takes_any_value() -> Test {
    let program = Program::dynamic([Def::function("run")]).await?;
    let frame = program.push(Call::to("app.run")).await?;
    program.get(within(frame, "x")).await.refused(Reason::UnboundName);
    program.set(within(frame, "x"), 1).await?;
    program.set(within(frame, "x"), "one").await?;
    assert_eq!(program.parts(Place::frame(frame)).await?, ["x = \"one\""]);
    assert_eq!(program.variables(Place::scope("app")).await?, []);

    program.call(delete(within(frame, "x"))).await?;
    assert_eq!(program.variables(Place::frame(frame)).await?, []);
    Ok(())
}

#[tokio::test]
async fn lookup_goes_local_enclosing_module_global_and_never_to_another_module() -> Test {
    let inner = Def::function("inner").with([Def::local("a")]);
    let outer = Def::function("outer").with([Def::local("a"), Def::local("b"), inner]);
    let program = Program::dynamic([Def::variable("b"), Def::variable("c"), outer]).await?;
    for definition in [Def::variable("c"), Def::variable("d"), Def::module("other").with([Def::variable("e").public()])]
    {
        program.define(definition).await?;
    }
    for (name, meaning) in [
        ("a", "app.outer.inner.a (Local)"),
        ("b", "app.outer.b (Enclosing)"),
        ("c", "app.c (Module)"),
        ("d", "d (Global)"),
        ("e", "Unbound"),
    ] {
        assert_eq!(program.value(name, "app.outer.inner").await?, meaning);
    }
    Ok(())
}

#[tokio::test]
async fn closures_share_captured_variables_that_outlive_their_frame() -> Test {
    let make = Def::function("make").with([Def::function("bump"), Def::function("peek")]);
    let program = Program::dynamic([Def::function("main").with([make])]).await?;
    let outer = environment(&program, "app.main", 0).await?;
    let captured = environment(&program, "app.main.make", outer).await?;
    let maker = program.push(Call { environment: captured, ..Call::to("app.main.make") }).await?;
    let closure =
        Callable { shown: None, procedure: Some("app.main.make.bump".into()), environment: captured, context: None };
    program.set(Place::object(outer).member("stride"), 2).await?;
    program.set(Place::object(captured).member("count"), 10).await?;
    program.set(global("bump"), closure.clone()).await?;
    program.pop(maker).await?;
    assert_eq!(program.get(global("bump")).await?, closure.into());

    let bump = program.push(Call { environment: captured, ..Call::to("app.main.make.bump") }).await?;
    program.set(Place::object(captured).member("count"), within(bump, "count + stride")).await?;
    program.pop(bump).await?;
    let peek = program.push(Call { environment: captured, ..Call::to("app.main.make.peek") }).await?;
    assert_eq!(program.show(within(peek, "count")).await?, "12");
    Ok(())
}

#[tokio::test]
async fn a_list_is_spliced_indexed_and_shared_by_reference() -> Test {
    let program = Program::dynamic([]).await?;
    let list = create(&program, ObjectKind::List).await?;
    let append = SpliceListRequest { object: list, items: vec![1.into(), 2.into(), 3.into()], ..Default::default() };
    let middle = SpliceListRequest { start: Some(1), remove: 1, items: vec!["a".into(), "b".into()], ..append.clone() };
    program.apply([store(global("xs"), Value::object(list)), append.into(), middle.into()]).await?;
    program.set(global("ys"), global("xs")).await?;
    program.set(global("ys").index([0]), 9).await?;
    program.call(delete(global("xs").index([2]))).await?;

    assert_eq!(program.parts(global("xs")).await?, ["[0] = 9", "[1] = \"a\"", "[2] = 3"]);
    assert_eq!(program.show(global("xs")).await?, format!("list#{list} (length 3)"));
    assert_eq!(program.get("app.xs[2]").await?, 3.into());
    program.get("app.xs[3]").await.refused(Reason::OutOfBounds);
    Ok(())
}

#[tokio::test]
async fn a_map_takes_any_key_and_keeps_its_order() -> Test {
    let program = Program::dynamic([]).await?;
    let map = create(&program, ObjectKind::Map).await?;
    let entry = |key: &Value| Place::object(map).key(key.clone());
    let keys: [Value; 5] = ["z".into(), 1_i64.into(), 1.0.into(), f64::NAN.into(), Value::object(map)];
    program.apply(keys.iter().zip(0..).map(|(key, number)| store(entry(key), number))).await?;
    program.set(entry(&keys[0]), 100).await?;
    program.call(delete(entry(&keys[2]))).await?;

    let entries = program.variables(Place::object(map)).await?;
    assert_eq!(entries[0].name, "[\"z\"]");
    let values: Vec<_> = entries.into_iter().filter_map(|entry| entry.value).collect();
    assert_eq!(values, [100, 1, 3, 4].map(Value::from));
    assert_eq!(program.get(entry(&keys[4])).await?, 4.into());
    program.get(entry(&keys[2])).await.refused(Reason::OutOfBounds);
    Ok(())
}

#[tokio::test]
async fn host_values_come_back_as_they_were_given() -> Test {
    let program = Program::dynamic([]).await?;
    let values: [Value; 8] = [
        Opaque { type_name: "socket".into(), text: "<socket fd=3>".into() }.into(),
        Kind::BigInteger("-123456789012345678901234567890".into()).into(),
        Kind::Decimal("-12.50".into()).into(),
        Kind::Binary(vec![0, 255]).into(),
        Kind::Symbol("app".into()).into(),
        f64::INFINITY.into(),
        Marker::Null.into(),
        Marker::NotCaptured.into(),
    ];
    for value in values {
        program.set(global("x"), value.clone()).await?;
        assert_eq!(program.get(global("x")).await?, value);
    }
    program.set(global("x"), f64::NAN).await?;
    assert!(matches!(program.get(global("x")).await?.kind, Some(Kind::Float64(number)) if number.is_nan()));
    Ok(())
}

#[tokio::test]
async fn an_object_lives_until_the_runtime_says_that_it_freed_it() -> Test {
    let program = Program::dynamic([]).await?;
    program.define_in("app", Def::class("Point")).await?;
    let point = program.create_in(global("p"), "app.Point").await?;
    program.apply([store(global("p").member("x"), 3), store(global("p"), Marker::Null)]).await?;
    assert_eq!(program.parts(Place::object(point)).await?, ["x = 3"]);

    program.set(global("p"), Value::object(point)).await?;
    program.destroy(point).await?;
    assert_eq!(program.get(global("p")).await?.as_object().map(|object| object.freed), Some(true));
    Ok(())
}

#[tokio::test]
async fn each_stack_has_its_own_frames() -> Test {
    let program = Program::dynamic([Def::function("run").with([Def::parameter("n")])]).await?;
    let mut stacks = vec![0];
    for number in 1..100 {
        let request = CreateStackRequest { name: format!("worker {number}"), ..Default::default() };
        stacks.push(program.call(request).await?.stack);
    }
    let mut frames = Vec::new();
    for (&stack, n) in stacks.iter().zip(0..) {
        frames.push(program.push(Call { stack, ..Call::to("app.run").pass(n) }).await?);
    }
    program.pop(frames[1]).await?;
    program.call(DestroyStackRequest { stack: stacks[2], ..Default::default() }).await?;

    let listed = program.all(ListStacksRequest::default()).await?;
    let first: Vec<_> = listed.iter().take(3).map(|stack| (stack.id, stack.depth)).collect();
    assert_eq!((listed.len(), first), (99, vec![(0, 1), (stacks[1], 0), (stacks[3], 1)]));
    assert_eq!(program.get(within(frames[99], "n")).await?, 99.into());
    program.get(within(frames[2], "n")).await.refused(Reason::FrameNotFound);
    program.push(Call { stack: stacks[2], ..Call::to("app.run").pass(0) }).await.refused(Reason::StackNotFound);
    Ok(())
}

#[tokio::test]
async fn a_watch_can_be_written_as_python_writes_it() -> Test {
    let program = Program::dynamic([]).await?;
    let list = create(&program, ObjectKind::List).await?;
    let items = vec![1.into(), 2.into(), "three".into()];
    program.call(SpliceListRequest { object: list, items, ..Default::default() }).await?;
    program.apply([store(global("items"), Value::object(list)), store(global("last"), Marker::Null)]).await?;
    let watch = async |expression| program.get(Place::scope("app").expression(expression)).await;
    for truth in ["items[-1] == 'three'", "len(items) == 3", "items[1] % 2 == 0", "last is None", "items is not None"] {
        assert_eq!(watch(truth).await?, true.into(), "{truth}");
    }
    let blank = create(&program, ObjectKind::List).await?;
    program.set(global("blank"), Value::object(blank)).await?;
    for truth in ["last == None", "items != None", "not last", "not blank", "not ''", "not not items", "not not 1"] {
        assert_eq!(watch(truth).await?, true.into(), "{truth}");
    }
    assert_eq!(watch("blank and blank[0] or items[0] and items[2]").await?, "three".into());
    watch("items[-4]").await.refused(Reason::OutOfBounds);
    Ok(())
}
