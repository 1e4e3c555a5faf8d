//! Reading and writing places, checked against their declared types.

use stillframe_client::proto::value::Kind;

use crate::support::*;

async fn desk_with(members: impl IntoIterator<Item = Def>) -> Test<Program> {
    Program::vba([Def::module("Desk").with(members), Def::class("Crate"), Def::class("Barrel")]).await
}

fn resize(array: &str, lower: i32, upper: i32, preserve: bool) -> ResizeArrayRequest {
    let bounds = vec![Bounds { lower, upper }];
    ResizeArrayRequest { place: Some(array.into()), bounds, preserve, ..Default::default() }
}

#[tokio::test]
async fn a_store_converts_to_the_declared_type() -> Test {
    let program = desk_with([long("n"), public("text", "String"), public("price", "Currency")]).await?;
    program.set("n", 2.5).await?;
    assert_eq!(program.get("n").await?, 2.into());
    program.apply([store("n", "41"), store("text", 7), store("price", 12.5)]).await?;
    assert_eq!(program.get("n").await?, 41.into());
    assert_eq!(program.get("text").await?, "7".into());
    assert_eq!(program.get("price").await?, Kind::Currency(125_000).into());
    Ok(())
}

#[tokio::test]
async fn a_value_that_does_not_fit_is_refused_and_the_old_one_stays() -> Test {
    let program = desk_with([public("small", "Byte"), constant("CAP", "9")]).await?;
    program.set("small", 7).await?;
    assert_mentions(program.set("small", 256).await.refused(Reason::Overflow), "small");
    assert_mentions(program.set("small", "seven").await.refused(Reason::TypeMismatch), "small");
    program.set("CAP", 1).await.refused(Reason::NotAssignable);
    program.set("small + 1", 1).await.refused(Reason::NotAssignable);
    program.set("large", 1).await.refused(Reason::UnboundName);
    assert_eq!(program.get("small").await?, 7_u8.into());
    Ok(())
}

#[tokio::test]
async fn a_fixed_string_is_cut_or_padded() -> Test {
    let program = desk_with([public("tag", DeclaredType::fixed_string("4"))]).await?;
    program.set("tag", "ab").await?;
    assert_eq!(program.get("tag").await?, "ab  ".into());
    program.set("tag", "abcdef").await?;
    assert_eq!(program.get("tag").await?, "abcd".into());
    Ok(())
}

#[tokio::test]
async fn an_object_variable_takes_only_its_own_class() -> Test {
    let program = desk_with([public("box", "Crate"), public("anything", "Object")]).await?;
    let barrel = program.create_in("anything", "Barrel").await?;
    program.set("box", Value::object(barrel)).await.refused(Reason::TypeMismatch);
    program.set("anything", 5).await.refused(Reason::TypeMismatch);
    program.set("anything", Value::object(barrel + 1000)).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn an_index_is_checked_against_each_dimension() -> Test {
    let program = desk_with([public("grid", DeclaredType::fixed_array("Long", [("1", "2"), ("-1", "0")]))]).await?;
    program.set("grid(1, 0)", 5).await?;
    program.set(Place::from("grid").index([2, -1]), 6).await?;
    for outside in ["grid(0, 0)", "grid(3, 0)", "grid(1, 1)", "grid(1)", "grid(1, 0, 0)"] {
        program.get(outside).await.refused(Reason::OutOfBounds);
        program.set(outside, 1).await.refused(Reason::OutOfBounds);
    }
    program.set("grid(1, 0)", "five").await.refused(Reason::TypeMismatch);
    assert_eq!(program.show("grid").await?, "Long(1 To 2, -1 To 0) {0, 5, 6, 0}");
    Ok(())
}

#[tokio::test]
async fn only_a_dynamic_array_is_resized() -> Test {
    let program =
        desk_with([public("loose", DeclaredType::dynamic_array("Long")), public("firm", longs("1", "2"))]).await?;
    program.call(resize("loose", 1, 2, false)).await?;
    program.set("loose(2)", 7).await?;
    program.call(resize("loose", 1, 3, true)).await?;
    assert_eq!(program.show("loose").await?, "Long(1 To 3) {0, 7, 0}");
    program.call(resize("loose", 0, 3, true)).await.refused(Reason::OutOfBounds);
    program.call(resize("loose", 1, 2, false)).await?;
    assert_eq!(program.show("loose").await?, "Long(1 To 2) {0, 0}");
    program.call(resize("firm", 1, 3, false)).await.refused(Reason::NotAssignable);
    Ok(())
}

#[tokio::test]
async fn a_record_is_copied_when_stored() -> Test {
    let spot = Def::record("Spot").with([Def::field("x").of("Long")]);
    let program = desk_with([spot, public("here", "Spot"), public("there", "Spot")]).await?;
    program.apply([store("here.x", 1), store("there", Place::from("here")), store("here.x", 2)]).await?;
    assert_eq!(program.get("there.x").await?, 1.into());
    Ok(())
}

#[tokio::test]
async fn an_expression_is_evaluated_without_running_code() -> Test {
    let program = desk_with([long("n"), constant("STRIDE", "3"), Def::function("Twice").of("Long")]).await?;
    program.set("n", 4).await?;
    assert_eq!(program.get("Desk.n * STRIDE + 1").await?, 13.into());
    program.get("n \\ 0").await.refused(Reason::DivisionByZero);
    program.get("n +").await.refused(Reason::Syntax);
    program.get("Twice(n)").await.refused(Reason::NeedsRuntime);
    Ok(())
}

#[tokio::test]
async fn a_debugger_sees_private_variables_and_another_module_does_not() -> Test {
    let program = Program::vba([Def::module("Vault").with([long("gold").private()]), Def::module("Desk")]).await?;
    program.set("Vault.gold", 9).await?;
    assert_eq!(program.get(Place::scope("Vault").expression("gold")).await?, 9.into());
    program.get(Place::scope("Desk").expression("Vault.gold")).await.refused(Reason::UnboundName);
    Ok(())
}

#[tokio::test]
async fn strings_compare_as_their_module_says() -> Test {
    let module = |name, compare: Compare| {
        let directives = Some(Directives { compare: compare.into(), ..Default::default() });
        let module = Some(Box::new(ModuleHeader { directives, ..Default::default() }));
        Def { module, ..Def::module(name).with([constant("SAME", r#""a" = "A""#)]) }
    };
    let program = Program::vba([module("Strict", Compare::Binary), module("Loose", Compare::Text)]).await?;
    assert_eq!([program.show("Strict.SAME").await?, program.show("Loose.SAME").await?], ["False", "True"]);
    assert_eq!(program.get(Place::scope("Loose").expression(r#""b" = "B""#)).await?, true.into());
    Ok(())
}
