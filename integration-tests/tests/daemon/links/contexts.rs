//! Methods as values.

use super::*;

/// `A` has the method `m` and the attribute `k`. `B` and `C` extend it, and `C` has `n`. `X` has the attribute `slot`.
pub async fn classes() -> Test<Program> {
    let profile = Profile { preset: Preset::Dynamic.into(), reference_counts: Some(true), ..Default::default() };
    let program = Program::with_profile(profile).await?;
    let method = |name| Def::function(name).with([Def::parameter("self")]);
    let (a, x) =
        (Def::class("A").with([method("m"), Def::attribute("k")]), Def::class("X").with([Def::attribute("slot")]));
    program.define(Def::module("app").with([a, x, method("f"), method("g"), Def::function("main")])).await?;
    program.define_in("app", deriving("B", &["app.A"])).await?;
    program.define_in("app", deriving("C", &["app.A"]).with([method("n")])).await?;
    for (name, class) in [("a", "A"), ("a2", "A"), ("b", "B"), ("c", "C"), ("x", "X")] {
        program.create_in(app(name), &format!("app.{class}")).await?;
    }
    Ok(program)
}

pub fn app(expression: &str) -> Place {
    Place::scope("app").expression(expression)
}

pub async fn assign(program: &Program, to: &str, from: &str) -> Result<Receipt, Error> {
    program.set(app(to), app(from)).await
}

/// `f`, `A.m of A` or `A.m on b`.
async fn callable(program: &Program, place: Place) -> Test<String> {
    let Some(value::Kind::Callable(callable)) = program.get(place).await?.kind else { panic!("no callable") };
    let name = |symbol: Option<SymbolRef>| match symbol.and_then(|symbol| symbol.by) {
        Some(symbol_ref::By::Path(path)) => path.replace("app.", ""),
        other => panic!("{other:?} is no path"),
    };
    Ok(name(callable.procedure)
        + &match callable.context {
            None => String::new(),
            Some(callable::Context::Owner(class)) => format!(" of {}", name(Some(class))),
            Some(callable::Context::Receiver(object)) => format!(" on {}", holder(program, object.id).await?),
        })
}

async fn holder(program: &Program, object: u64) -> Test<String> {
    let variables = program.variables(Place::scope("app")).await?;
    let holds = |it: &Variable| it.value.as_ref().and_then(Value::as_object).is_some_and(|it| it.id == object);
    Ok(variables.into_iter().find(holds).ok_or("no variable holds it")?.name)
}

async fn assert_reads(program: &Program, expected: &[(&str, &str)]) -> Test {
    for (expression, value) in expected {
        assert_eq!(callable(program, app(expression)).await?, *value, "{expression}");
    }
    Ok(())
}

fn calling(callee: &str, arguments: &[&str]) -> Call {
    let call = Call { callee: Some(app(callee).into()), ..Default::default() };
    arguments.iter().fold(call, |call, argument| call.pass(app(argument)))
}

/// What a call runs, and on what: `A.m on b`.
async fn runs(program: &Program, callee: &str, arguments: &[&str]) -> Test<String> {
    let id = program.push(calling(callee, arguments)).await?;
    let frame = program.call(GetFrameRequest { frame: id, ..Default::default() }).await?.frame.unwrap_or_default();
    let receiver = frame.receiver.as_ref().and_then(Value::as_object).ok_or("no receiver")?.id;
    assert_eq!(program.held_by(within(id, "self")).await?, receiver);
    program.pop(id).await?;
    Ok(format!("{} on {}", frame.path.replace("app.", ""), holder(program, receiver).await?))
}

#[tokio::test]
async fn c1_c2_locals_module_variables_and_fields_keep_a_context() -> Test {
    let program = classes().await?;
    let frame = program.push(Call::to("app.main")).await?;
    for (from, expected) in [("f", "f"), ("a2.m", "A.m on a2"), ("A.m", "A.m of A")] {
        for place in [within(frame, "local"), app("variable"), app("a.field")] {
            program.set(place.clone(), app(from)).await?;
            assert_eq!(callable(&program, place).await?, expected);
        }
    }
    Ok(())
}

#[tokio::test]
async fn c3_c4_c13_c14_a_function_stored_on_a_class_becomes_its_method() -> Test {
    let program = classes().await?;
    for to in ["A.k", "X.slot", "a2.k"] {
        assign(&program, to, "f").await?;
    }
    assert_reads(&program, &[("a.k", "f on a"), ("f", "f"), ("A.k", "f of A"), ("a2.k", "f")]).await?;
    assert_eq!([runs(&program, "a.k", &[]).await?, runs(&program, "x.slot", &[]).await?], ["f on a", "f on x"]);
    Ok(())
}

#[tokio::test]
async fn c5_c6_c7_an_inherited_method_keeps_its_class_and_needs_a_compatible_receiver() -> Test {
    let program = classes().await?;
    assert_reads(&program, &[("b.m", "A.m on b"), ("B.m", "A.m of A")]).await?;
    assert_eq!(runs(&program, "A.m", &["b"]).await?, "A.m on b");
    for arguments in [&["x"][..], &["1"], &[]] {
        program.push(calling("A.m", arguments)).await.refused(Reason::IncompatibleReceiver);
    }
    program.push(calling("a", &[])).await.refused(Reason::TypeMismatch);
    Ok(())
}

#[tokio::test]
async fn c8_c10_a_method_is_bound_only_through_a_compatible_instance() -> Test {
    let program = classes().await?;
    assign(&program, "X.slot", "A.m").await?;
    assign(&program, "A.k", "C.n").await?;
    assert_reads(&program, &[("x.slot", "A.m of A"), ("a.k", "C.n of C"), ("c.k", "C.n on c")]).await?;
    assert_eq!(runs(&program, "x.slot", &["a"]).await?, "A.m on a");
    Ok(())
}

#[tokio::test]
async fn c11_c12_all_else_is_stored_on_a_class_and_read_back_as_it_is() -> Test {
    let program = classes().await?;
    assign(&program, "A.k", "a2.m").await?;
    assert_reads(&program, &[("a.k", "A.m on a2")]).await?;
    for value in [
        value::Kind::Symbol("app.X".into()).into(),
        value::Kind::Symbol("app".into()).into(),
        program.get(app("x")).await?,
    ] {
        program.set(app("A.k"), Value::clone(&value)).await?;
        assert_eq!(program.get(app("a.k")).await?, value);
    }
    Ok(())
}

#[tokio::test]
async fn c15_a_store_creates_an_attribute_only_until_the_class_is_composed() -> Test {
    let program = classes().await?;
    assign(&program, "A.fresh", "1").await?;
    for class in ["app.A", "app.B"] {
        program.call(ComposeClassRequest { symbol: Some(class.into()), ..Default::default() }).await?;
    }
    assign(&program, "A.late", "1").await.refused(Reason::ClassSealed);
    assign(&program, "B.fresh", "1").await.refused(Reason::ClassSealed);
    assign(&program, "A.fresh", "2").await?;
    program.define_in("app.A", Def::attribute("late")).await?;
    assign(&program, "A.late", "3").await?;
    assert_eq!(program.show(app("b.fresh * b.late")).await?, "6");
    Ok(())
}

#[tokio::test]
async fn c16_a_bound_method_follows_its_procedure_and_not_its_name() -> Test {
    let program = classes().await?;
    assign(&program, "h", "a.m").await?;
    program.call(set_content("app.A.m", code("new body"))).await?;
    let frame = program.push(calling("h", &[])).await?;
    let running = GetContentRequest { of: Some(get_content_request::Of::Frame(frame)), ..Default::default() };
    assert_eq!(read(&program, running).await?.1, "new body");

    program.call(ComposeClassRequest { symbol: Some("app.A".into()), ..Default::default() }).await?;
    assign(&program, "A.m", "g").await?;
    assert_eq!([runs(&program, "h", &[]).await?, runs(&program, "a.m", &[]).await?], ["A.m on a", "g on a"]);
    Ok(())
}

#[tokio::test]
async fn c17_a_bound_method_keeps_its_receiver_alive_and_why_says_so() -> Test {
    let program = classes().await?;
    let object = program.held_by(app("a")).await?;
    assign(&program, "h", "a.m").await?;
    assign(&program, "a", "0").await?;
    assert_mentions(program.daemon.run(&["why", &object.to_string()]).success(), "kept alive by app.h.<receiver>");
    assert_eq!(program.parts(app("h")).await?, [format!("Me = A#{object}")]);
    assign(&program, "h", "0").await?;
    program.object(object).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn bases_are_searched_with_a_shared_one_last_and_cannot_form_a_cycle() -> Test {
    let program = classes().await?;
    program.define_in("app", deriving("D", &["app.B", "app.C"])).await?;
    let class = program.call(GetClassRequest { symbol: Some("app.D".into()), ..Default::default() }).await?;
    assert_eq!(names(&class.ancestors), ["B", "C", "A"]);
    program.redefine("app", deriving("A", &["app.D"])).await.refused(Reason::Circular);
    program.define_in("app", deriving("E", &["app.f"])).await.refused(Reason::WrongKind);

    program.undefine("app.A").await?;
    program.get(app("c.m")).await.refused(Reason::UnboundName);
    assert_reads(&program, &[("c.n", "C.n on c")]).await
}

#[tokio::test]
async fn with_binding_and_sealing_off_contexts_are_kept_as_given() -> Test {
    let off = Some(false);
    let profile =
        Profile { preset: Preset::Dynamic.into(), binds_methods: off, seals_classes: off, ..Default::default() };
    let program = Program::with_profile(profile).await?;
    program.define(Def::module("app").with([Def::class("A"), Def::function("f")])).await?;
    program.call(ComposeClassRequest { symbol: Some("app.A".into()), ..Default::default() }).await?;
    program.create_in(app("a"), "app.A").await?;
    assign(&program, "A.late", "f").await?;
    assert_reads(&program, &[("A.late", "f"), ("a.late", "f")]).await
}
