//! What a name means as a value, within one project.

use crate::support::*;

#[tokio::test]
async fn two_members_of_one_name_are_duplicates() -> Test {
    let program = Program::vba([Def::module("Stock").with([long("Level"), Def::sub("Level")])]).await?;
    let resolution = program.resolve("Level", "Stock", Context::Value).await?;
    assert_eq!(resolution.outcome(), Outcome::Duplicate);
    let kinds: Vec<_> = resolution.candidates.iter().map(Symbol::kind).collect();
    assert_eq!(kinds, [SymbolKind::Variable, SymbolKind::Sub]);
    Ok(())
}

#[tokio::test]
async fn a_name_in_two_modules_is_ambiguous_except_from_one_of_them() -> Test {
    let [north, south] = ["North", "South"].map(|name| Def::module(name).with([Def::sub("Ship").public()]));
    let program = Program::vba([north, south, Def::module("Desk")]).await?;
    assert_eq!(program.value("Ship", "Desk").await?, "Ambiguous: North.Ship, South.Ship");
    assert_eq!(program.value("Ship", "North").await?, "North.Ship (Module)");
    assert_eq!(program.value("South.Ship", "Desk").await?, "South.Ship (Qualified)");
    Ok(())
}

#[tokio::test]
async fn a_module_named_like_its_project_is_ambiguous() -> Test {
    let program = Program::vba([Def::module("Depot"), Def::module("Desk")]).await?;
    let resolution = program.resolve("Depot", "Desk", Context::Value).await?;
    assert_eq!(resolution.outcome(), Outcome::Ambiguous);
    let mut kinds: Vec<_> = resolution.candidates.iter().map(Symbol::kind).collect();
    kinds.sort();
    assert_eq!(kinds, [SymbolKind::Project, SymbolKind::Module]);
    Ok(())
}

#[tokio::test]
async fn a_property_resolves_to_its_get_else_its_let() -> Test {
    let setters = [Def::property_set("Mass"), Def::property_let("Mass")].map(|it| it.with([Def::parameter("v")]));
    let program = Program::vba([Def::module("Scale").with(setters)]).await?;
    assert_eq!(program.bind("Mass", "Scale", Context::Value).await?.kind(), SymbolKind::PropertyLet);
    program.define_in("Scale", Def::property_get("Mass")).await?;
    assert_eq!(program.bind("Mass", "Scale", Context::Value).await?.kind(), SymbolKind::PropertyGet);
    Ok(())
}

#[tokio::test]
async fn accessors_must_agree_on_their_index_names_but_not_on_writing_byref() -> Test {
    let index = |name| Def::parameter(name).of("Long");
    let setter = |index| Def::property_let("Cell").with([index, Def::parameter("v")]);
    let getter = Def::property_get("Cell").with([index("row")]);
    let program = Program::vba([Def::module("Grid").with([getter, setter(index("r"))])]).await?;
    assert_eq!(program.value("Cell", "Grid").await?, "BadProperty: InconsistentProperty");
    program.redefine("Grid", setter(index("row").marked(Modifier::ByRef))).await?;
    assert_eq!(program.value("Cell", "Grid").await?, "Grid.Cell (Module)");
    Ok(())
}

#[tokio::test]
async fn a_let_without_a_value_parameter_is_reported_before_any_inconsistency() -> Test {
    let accessors = [Def::property_get("Mass").of("Long"), Def::property_let("Mass")];
    let program = Program::vba([Def::module("Scale").with(accessors)]).await?;
    assert_eq!(program.value("Mass", "Scale").await?, "BadProperty: ArgumentRequired");
    Ok(())
}

#[tokio::test]
async fn an_enum_wins_over_its_own_member_of_the_same_name() -> Test {
    let tone = Def::enumeration("Tone").with([Def::enum_member("Tone")]);
    let program = Program::vba([Def::module("Music").with([tone]), Def::module("Desk")]).await?;
    for from in ["Music", "Desk"] {
        assert_eq!(program.bind("Tone", from, Context::Value).await?.kind(), SymbolKind::Enum);
    }
    Ok(())
}

#[tokio::test]
async fn a_classs_enum_members_need_no_object_but_its_procedures_do() -> Test {
    let shades = [Def::enum_member("Dull"), Def::enum_member("Warm").equal_to("5"), Def::enum_member("Hot")];
    let lamp = Def::class("Lamp").with([Def::enumeration("Glow").public().with(shades), Def::sub("Flick").public()]);
    let program = Program::vba([lamp, Def::module("Desk")]).await?;
    assert_eq!(program.bind("Hot", "Desk", Context::Value).await?.value, Some(6.into()));
    assert_eq!(program.bind("Dull", "Desk", Context::Value).await?.value, Some(0.into()));
    assert_eq!(program.value("Flick", "Desk").await?, "Unbound");
    Ok(())
}

#[tokio::test]
async fn unmarked_variables_and_constants_are_private_and_the_rest_public() -> Test {
    let members =
        [Def::variable("base"), Def::constant("CAP").equal_to("9"), Def::sub("Post"), Def::enumeration("Band")];
    let program = Program::vba([Def::module("Rates").with(members), Def::module("Desk")]).await?;
    assert_eq!(program.value("base", "Desk").await?, "Unbound");
    assert_eq!(program.value("CAP", "Desk").await?, "Unbound");
    assert_eq!(program.value("Post", "Desk").await?, "Rates.Post (ProjectMember)");
    assert_eq!(program.value("Band", "Desk").await?, "Rates.Band (ProjectMember)");
    Ok(())
}

#[tokio::test]
async fn a_qualifier_reaches_a_private_member_only_from_inside_its_module() -> Test {
    let program = Program::vba([Def::module("Rates").with([Def::variable("base")]), Def::module("Desk")]).await?;
    assert_eq!(program.value("Rates.base", "Rates").await?, "Rates.base (Qualified)");
    assert_eq!(program.value("Rates.base", "Desk").await?, "Unbound");
    Ok(())
}

#[tokio::test]
async fn only_a_predeclared_class_is_a_value_and_a_local_hides_it() -> Test {
    let desk = Def::module("Desk").with([Def::sub("Work").with([Def::local("Clock")])]);
    let program = Program::vba([Def::class("Clock").marked(Modifier::Predeclared), Def::class("Gear"), desk]).await?;

    let resolution = program.resolve("Clock", "Desk", Context::Value).await?;
    assert_eq!(resolution.tier(), Tier::ProjectMember);
    let instance = resolution.symbol.ok_or("Clock is unbound")?;
    assert_eq!(instance.kind(), SymbolKind::PredeclaredInstance);
    assert_eq!(instance.type_symbol, program.bind("Clock", "Desk", Context::Type).await?.id);

    assert_eq!(program.value("Gear", "Desk").await?, "Unbound");
    assert_eq!(program.value("Clock", "Desk.Work").await?, "Desk.Work.Clock (Local)");
    Ok(())
}

#[tokio::test]
async fn a_member_of_a_value_follows_its_declared_type() -> Test {
    let program = Program::vba([
        Def::class("Crate").with([long("Qty"), Def::variable("secret").private()]),
        Def::module("Desk").with([
            Def::record("Spot").with([Def::field("x").of("Long")]),
            public("here", "Spot"),
            public("box", "Crate"),
            public("anything", "Object"),
        ]),
    ])
    .await?;
    assert_eq!(program.value("here.x", "Desk").await?, "Desk.Spot.x (Qualified)");
    assert_eq!(program.value("box.Qty", "Desk").await?, "Crate.Qty (Qualified)");
    assert_eq!(program.value("box.secret", "Desk").await?, "Unbound");
    assert_eq!(program.value("anything.Qty", "Desk").await?, "LateBound");
    Ok(())
}
