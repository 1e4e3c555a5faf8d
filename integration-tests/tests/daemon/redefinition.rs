//! Redefining, undefining, replacing and unloading, and what each does to values.

use crate::support::*;

/// `Stats.Hits` holds 12.
async fn with_hits() -> Test<Program> {
    let program = Program::vba([Def::module("Stats").with([long("Hits")])]).await?;
    program.set("Hits", 12).await?;
    Ok(program)
}

#[tokio::test]
async fn a_redefined_variable_keeps_its_value_only_if_its_type_is_the_same() -> Test {
    let program = with_hits().await?;
    let id = program.symbol("Stats.Hits").await?.id;

    let moved = program.redefine("Stats", Def { range: line(40), ..long("Hits") }).await?;
    assert_eq!(fates(&moved), [("Stats.Hits", Fate::Kept)]);
    assert_eq!(program.get("Hits").await?, 12.into());
    assert_eq!(program.symbol(id).await?.range, line(40));

    let retyped = program.redefine("Stats", public("Hits", "String")).await?;
    assert_eq!(fates(&retyped), [("Stats.Hits", Fate::Reset)]);
    assert_eq!(program.get("Hits").await?, "".into());
    assert_eq!(program.symbol(id).await?.version, 3);
    Ok(())
}

#[tokio::test]
async fn an_undefined_variable_starts_again_and_the_unknown_cannot_be_redefined() -> Test {
    let program = with_hits().await?;
    program.undefine("Stats.Hits").await?;
    program.define_in("Stats", long("Hits")).await?;
    assert_eq!(program.get("Hits").await?, 0.into());
    program.redefine("Stats", long("Misses")).await.refused(Reason::SymbolNotFound);
    program.redefine("Stats", Def::sub("Hits")).await.refused(Reason::SymbolNotFound);
    Ok(())
}

#[tokio::test]
async fn unloading_empties_one_module_and_leaves_its_name() -> Test {
    let program = Program::vba(["Tax", "Taxi"].map(|name| Def::module(name).with([long("fare")]))).await?;
    program.apply([store("Tax.fare", 1), store("Taxi.fare", 2)]).await?;
    program.call(UnloadModuleRequest { module: Some("Tax".into()), ..Default::default() }).await?;

    assert_eq!(program.members("Tax").await?, []);
    program.get("Tax.fare").await.refused(Reason::UnboundName);
    assert_eq!(program.value("Tax", "Taxi").await?, "Tax (Project)");
    assert_eq!(program.get("Taxi.fare").await?, 2.into());
    Ok(())
}

#[tokio::test]
async fn a_predeclared_instance_keeps_its_object_when_its_class_is_defined_again() -> Test {
    let clock = Def::class("Clock").marked(Modifier::Predeclared).with([long("ticks")]);
    let program = Program::vba([clock.clone()]).await?;
    let object = program.call(InstantiateRequest { place: Some("Clock".into()), ..Default::default() }).await?.object;
    program.set("Clock.ticks", 5).await?;

    program.run([replace(clock.with([Def::sub("Wind")]))]).await?;
    assert_eq!(program.held_by("Clock").await?, object);
    assert_eq!(program.get("Clock.ticks").await?, 5.into());
    Ok(())
}

#[tokio::test]
async fn replacing_a_module_reports_what_was_kept_reset_added_and_removed() -> Test {
    let before = [long("kept"), long("retyped"), public("resized", longs("1", "2")), long("removed")];
    let after = [long("kept"), public("retyped", "Double"), public("resized", longs("1", "3")), long("added")];
    let program = Program::vba([Def::module("M").with(before)]).await?;
    program.apply([store("kept", 1), store("retyped", 2), store("resized(1)", 3)]).await?;

    let receipt = program.run([replace(Def::module("M").with(after))]).await?;
    let expected = [
        ("M.added", Fate::Added),
        ("M.kept", Fate::Kept),
        ("M.removed", Fate::Removed),
        ("M.resized", Fate::Reset),
        ("M.retyped", Fate::Reset),
    ];
    assert_eq!(fates(&receipt), expected);
    let values = ["kept = 1", "retyped = 0", "resized = Long(1 To 3) {0, 0, 0}", "added = 0"];
    assert_eq!(program.parts(Place::scope("M")).await?, values);
    Ok(())
}

#[tokio::test]
async fn changing_a_constant_resets_the_arrays_that_it_sizes() -> Test {
    let store_module = Def::module("Store").with([public("grid", longs("1", "SIZE"))]);
    let program = Program::vba([Def::module("Sizes").with([constant("SIZE", "2")]), store_module]).await?;
    program.set("grid(1)", 7).await?;
    let receipt = program.redefine("Sizes", constant("SIZE", "3")).await?;
    assert_eq!(fates(&receipt), [("Store.grid", Fate::Reset)]);
    assert_eq!(program.show("grid").await?, "Long(1 To 3) {0, 0, 0}");
    Ok(())
}

#[tokio::test]
async fn a_constant_can_move_between_modules_in_one_batch_without_a_reset() -> Test {
    let [north, south] = ["North", "South"].map(Def::module);
    let store_module = Def::module("Store").with([public("grid", longs("1", "SIZE"))]);
    let program = Program::vba([north.clone().with([constant("SIZE", "2")]), south.clone(), store_module]).await?;
    program.set("grid(1)", 7).await?;
    program.run([replace(north), replace(south.with([constant("SIZE", "2")]))]).await?;
    assert_eq!(program.show("grid").await?, "Long(1 To 2) {7, 0}");
    Ok(())
}

#[tokio::test]
async fn a_record_keeps_its_value_only_while_its_field_types_stay() -> Test {
    let spot = |declared: &str| Def::record("Spot").with([Def::field("x").of("Long"), Def::field("y").of(declared)]);
    let program = Program::vba([Def::module("Map").with([spot("Long"), public("here", "Spot")])]).await?;
    program.set("here.x", 4).await?;
    program.redefine("Map", Def { range: line(9), ..spot("Long") }).await?;
    assert_eq!(program.get("here.x").await?, 4.into());
    program.redefine("Map", spot("String")).await?;
    assert_eq!(program.parts("here").await?, ["x = 0", "y = \"\""]);
    Ok(())
}

#[tokio::test]
async fn live_instances_follow_an_edit_of_their_class() -> Test {
    let crate_class = Def::class("Crate").with([long("kept"), long("retyped"), public("inner", "Crate")]);
    let program = Program::vba([crate_class, Def::module("Desk").with([public("box", "Crate")])]).await?;
    let outer = program.create_in("box", "Crate").await?;
    let inner = program.create_in("box.inner", "Crate").await?;
    program.apply([store("box.kept", 1), store("box.retyped", 2)]).await?;

    program
        .run([replace(Def::class("Crate").with([long("kept"), public("retyped", "String"), long("added")]))])
        .await?;
    assert_eq!(program.parts(Place::object(outer)).await?, ["kept = 1", "retyped = \"\"", "added = 0"]);
    program.object(inner).await.refused(Reason::ObjectNotFound);
    Ok(())
}

#[tokio::test]
async fn a_live_frame_keeps_the_version_that_it_began_with() -> Test {
    let work = |local: &str| Def::sub("Work").with([Def::local(local).of("Long")]);
    let program = Program::vba([Def::module("Desk").with([work("before")])]).await?;
    let old = program.push(Call::to("Desk.Work")).await?;
    program.set(within(old, "before"), 3).await?;
    program.redefine("Desk", work("after")).await?;
    let new = program.push(Call::to("Desk.Work")).await?;

    assert_eq!(program.parts(Place::frame(old)).await?, ["before = 3"]);
    assert_eq!(program.parts(Place::frame(new)).await?, ["after = 0"]);
    let frames = program.all(ListFramesRequest::default()).await?;
    assert_eq!(frames.iter().map(|frame| (frame.id, frame.stale)).collect::<Vec<_>>(), [(new, false), (old, true)]);
    Ok(())
}

#[tokio::test]
async fn undefining_a_module_undefines_its_members_and_releases_their_objects() -> Test {
    let program = Program::vba([probe(), Def::module("Desk").with([public("p", "Probe")])]).await?;
    let mut runtime = Runtime::attach(&program).await?;
    let object = runtime.set_new("p").await?;
    let variable = program.symbol("Desk.p").await?.id;

    runtime.settle(program.undefine("Desk").await?).await?;
    assert_eq!(runtime.ran(), [("init", object), ("term", object)]);
    program.symbol(variable).await.refused(Reason::SymbolNotFound);
    Ok(())
}
