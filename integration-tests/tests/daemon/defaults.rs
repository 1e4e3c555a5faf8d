//! Declared types, their bounds and their initial values.

use stillframe_client::proto::value::Kind;

use crate::support::*;

async fn store_with(members: impl IntoIterator<Item = Def>) -> Test<Program> {
    Program::vba([Def::module("Store").with(members), Def::class("Crate")]).await
}

async fn bounds(program: &Program, array: &str) -> Test<Vec<(i32, i32)>> {
    match program.get(array).await?.kind {
        Some(Kind::Array(array)) => Ok(array.bounds.iter().map(|bounds| (bounds.lower, bounds.upper)).collect()),
        other => panic!("{array} is no array: {other:?}"),
    }
}

#[tokio::test]
async fn every_declared_type_has_its_default() -> Test {
    let defaults: [(DeclaredType, Value); 16] = [
        ("Byte".into(), 0_u8.into()),
        ("Integer".into(), 0_i16.into()),
        ("Long".into(), 0.into()),
        ("LongLong".into(), 0_i64.into()),
        ("LongPtr".into(), 0_i64.into()),
        ("Single".into(), 0_f32.into()),
        ("Double".into(), 0_f64.into()),
        ("Currency".into(), Kind::Currency(0).into()),
        ("Date".into(), Kind::Date(0.0).into()),
        ("Boolean".into(), false.into()),
        ("Band".into(), 0.into()),
        ("String".into(), "".into()),
        (DeclaredType::fixed_string("4"), "\0\0\0\0".into()),
        ("Variant".into(), Marker::Empty.into()),
        ("Object".into(), Marker::Nothing.into()),
        ("Crate".into(), Marker::Nothing.into()),
    ];
    let program = store_with([Def::enumeration("Band").with([Def::enum_member("Low").equal_to("3")])]).await?;
    for (index, (declared, default)) in defaults.into_iter().enumerate() {
        let name = format!("v{index}");
        program.define_in("Store", public(&name, declared.clone())).await?;
        assert_eq!(program.get(name.as_str()).await?, default, "{declared:?}");
    }
    Ok(())
}

#[tokio::test]
async fn a_record_defaults_each_field_and_a_dynamic_array_has_no_dimensions() -> Test {
    let program = store_with([
        Def::record("Inner").with([Def::field("tag").of("String"), Def::field("marks").of(longs("1", "2"))]),
        Def::record("Outer").with([Def::field("inner").of("Inner"), Def::field("box").of("Crate")]),
        public("nest", "Outer"),
        public("loose", DeclaredType::dynamic_array("Long")),
    ])
    .await?;
    assert_eq!(program.parts("nest.inner").await?, ["tag = \"\"", "marks = Long(1 To 2) {0, 0}"]);
    assert_eq!(program.show("nest.box").await?, "Nothing");
    assert_eq!(program.show("loose").await?, "Long() {}");
    Ok(())
}

#[tokio::test]
async fn option_base_sets_a_missing_lower_bound_except_in_a_record() -> Test {
    let program = Program::vba([base_one(Def::module("Store")).with([
        public("days", longs("", "7")),
        public("raw", longs("0", "2")),
        Def::record("Sheet").with([Def::field("marks").of(longs("", "7"))]),
        public("page", "Sheet"),
    ])])
    .await?;
    assert_eq!(bounds(&program, "days").await?, [(1, 7)]);
    assert_eq!(bounds(&program, "raw").await?, [(0, 2)]);
    assert_eq!(bounds(&program, "page.marks").await?, [(0, 7)]);
    Ok(())
}

#[tokio::test]
async fn bad_bounds_are_diagnostics() -> Test {
    let program = Program::vba([]).await?;
    let store = Def::module("Store").with([
        long("n"),
        public("a", longs("9", "2")),
        public("b", longs("", "-1")),
        public("c", longs("", "n")),
        public("d", longs("", "3E9")),
    ]);
    let expected = [
        ("Store.a", Reason::EmptyRange),
        ("Store.b", Reason::EmptyRange),
        ("Store.c", Reason::ConstantRequired),
        ("Store.d", Reason::Overflow),
    ];
    assert_eq!(faults(&program.run([replace(store)]).await?.diagnostics), expected);
    assert_eq!(faults(&program.diagnostics().await?), expected);
    Ok(())
}

#[tokio::test]
async fn bounds_round_half_to_even() -> Test {
    let program = store_with([public("a", longs("0.5", "3.5"))]).await?;
    assert_eq!(bounds(&program, "a").await?, [(0, 4)]);
    Ok(())
}

#[tokio::test]
async fn a_fixed_string_holds_from_1_to_65526_characters() -> Test {
    let lengths = [("none", "0"), ("most", "65526"), ("more", "65527")];
    let program = store_with(lengths.map(|(name, length)| public(name, DeclaredType::fixed_string(length)))).await?;
    let expected = [("Store.more", Reason::BadType), ("Store.none", Reason::BadType)];
    assert_eq!(faults(&program.diagnostics().await?), expected);
    assert_eq!(program.get("most").await?, "\0".repeat(65526).into());
    Ok(())
}

#[tokio::test]
async fn a_fixed_array_has_no_dimensions_until_defaults_are_switched_on() -> Test {
    let program = store_with([]).await?;
    program.configure(Settings { defaults: Some(false), ..Default::default() }).await?;
    program.define_in("Store", public("grid", longs("1", "3"))).await?;
    assert_eq!(program.show("grid").await?, "Long() {}");

    program.configure(Settings { defaults: Some(true), ..Default::default() }).await?;
    program.define_in("Store", public("later", longs("1", "3"))).await?;
    assert_eq!(program.show("grid").await?, "Long(1 To 3) {0, 0, 0}");
    assert_eq!(program.show("later").await?, "Long(1 To 3) {0, 0, 0}");
    Ok(())
}

#[tokio::test]
async fn bounds_follow_constants_across_modules_in_any_order() -> Test {
    let modules = [
        Def::module("Store").with([public("grid", longs("1", "CELLS"))]),
        Def::module("Sizes").with([constant("CELLS", "Roots.SIDE * SIDE")]),
        Def::module("Roots").with([constant("SIDE", "3")]),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let program = Program::vba([]).await?;
        for index in order {
            program.define(modules[index].clone()).await?;
        }
        assert_eq!(bounds(&program, "grid").await?, [(1, 9)], "{order:?}");
        assert_eq!(program.diagnostics().await?, [], "{order:?}");
    }
    Ok(())
}

#[tokio::test]
async fn a_type_from_a_library_that_is_not_loaded_keeps_its_name_and_takes_any_value() -> Test {
    let program = store_with([public("sheet", "Excel.Worksheet")]).await?;
    assert_eq!(program.symbol("Store.sheet").await?.r#type, "Excel.Worksheet");
    let diagnostics = program.diagnostics().await?;
    assert_eq!(faults(&diagnostics), [("Store.sheet", Reason::UnboundName)]);
    assert_eq!(diagnostics[0].unbound_name, "Excel.Worksheet");
    program.set("sheet", 7).await?;
    assert_eq!(program.get("sheet").await?, 7.into());
    Ok(())
}

#[tokio::test]
async fn as_new_needs_a_class_and_excludes_with_events() -> Test {
    let as_new = |name, declared: &str| public(name, declared).marked(Modifier::AsNew);
    let program = Program::vba([
        Def::module("Shapes").with([Def::record("Spot").with([Def::field("x")]), Def::enumeration("Band")]),
        Def::class("Source").with([Def::event("Changed")]),
        Def::class("Host").with([
            as_new("a", "Spot"),
            as_new("b", "Band"),
            as_new("c", "Object"),
            as_new("d", "Source").marked(Modifier::WithEvents),
            as_new("valid", "Source"),
        ]),
    ])
    .await?;
    let expected = ["Host.a", "Host.b", "Host.c", "Host.d"].map(|symbol| (symbol, Reason::BadType));
    assert_eq!(faults(&program.diagnostics().await?), expected);
    Ok(())
}
