//! Type lookups, and lookups across projects.

use crate::support::*;

fn exposed(class: &str) -> Def {
    Def::class(class).marked(Modifier::Exposed)
}

/// The project `Depot`, with an empty module `Desk`.
fn depot(references: &[&str]) -> Def {
    referencing(Def::project("Depot").with([Def::module("Desk")]), references)
}

fn vba() -> Def {
    let modules = [Def::module("Strings").with([Def::function("Len")]), dialogs(), exposed("Collection")];
    library("VBA", modules)
}

fn dialogs() -> Def {
    Def::module("Dialogs").with([constant("vbOK", "1")])
}

#[tokio::test]
async fn friends_and_private_modules_stop_at_the_edge_of_their_project() -> Test {
    let open = Def::module("Open").with([Def::sub("Befriend").friend(), Def::sub("Greet").public()]);
    let closed = Def::module("Closed").marked(Modifier::PrivateModule).with([Def::sub("Whisper").public()]);
    let core = library("Core", [open, closed, Def::module("Inside")]);
    let program = Program::with_projects([depot(&["Core"]), core]).await?;

    assert_eq!(program.value("Befriend", "Core.Inside").await?, "Core.Open.Befriend (ProjectMember)");
    assert_eq!(program.value("Whisper", "Core.Inside").await?, "Core.Closed.Whisper (ProjectMember)");
    assert_eq!(program.value("Befriend", "Desk").await?, "Unbound");
    assert_eq!(program.value("Whisper", "Desk").await?, "Unbound");
    assert_eq!(program.value("Greet", "Desk").await?, "Core.Open.Greet (LibraryMember)");
    Ok(())
}

#[tokio::test]
async fn a_class_that_is_not_exposed_stays_in_its_project() -> Test {
    let program = Program::with_projects([depot(&["Core"]), library("Core", [Def::class("Inner")])]).await?;
    assert_eq!(program.type_named("Inner", "Desk").await?, "Unbound");
    assert_eq!(program.type_named("Core.Inner", "Desk").await?, "Unbound");
    Ok(())
}

#[tokio::test]
async fn a_local_hides_a_class_as_a_value_but_not_as_a_type() -> Test {
    let desk = Def::module("Desk").with([Def::sub("Work").with([Def::local("Gear")])]);
    let program = Program::vba([Def::class("Gear"), desk]).await?;
    assert_eq!(program.type_named("Gear", "Desk.Work").await?, "Gear (Project)");
    assert_eq!(program.value("Gear", "Desk.Work").await?, "Desk.Work.Gear (Local)");
    Ok(())
}

#[tokio::test]
async fn an_intrinsic_type_comes_before_any_other() -> Test {
    let program = Program::vba([Def::module("Desk").with([Def::record("Currency")])]).await?;
    assert_eq!(program.type_named("currency", "Desk").await?, "Intrinsic");
    Ok(())
}

#[tokio::test]
async fn the_first_listed_reference_wins_and_a_qualifier_overrides_it() -> Test {
    for references in [["Paint", "Draw"], ["Draw", "Paint"]] {
        let [paint, draw] = ["Paint", "Draw"].map(|name| library(name, [exposed("Canvas")]));
        let program = Program::with_projects([depot(&references), paint, draw]).await?;
        assert_eq!(program.type_named("Canvas", "Desk").await?, format!("{}.Canvas (LibraryModule)", references[0]));
        assert_eq!(program.type_named("Draw.Canvas", "Desk").await?, "Draw.Canvas (Qualified)");
    }
    Ok(())
}

#[tokio::test]
async fn the_vba_library_comes_before_every_reference() -> Test {
    let paint = library("Paint", [exposed("Collection"), dialogs()]);
    let program = Program::with_projects([depot(&["Paint"]), paint, vba()]).await?;
    assert_eq!(program.type_named("Collection", "Desk").await?, "VBA.Collection (LibraryModule)");
    assert_eq!(program.value("vbOK", "Desk").await?, "VBA.Dialogs.vbOK (LibraryMember)");
    assert_eq!(program.type_named("Paint.Collection", "Desk").await?, "Paint.Collection (Qualified)");
    Ok(())
}

#[tokio::test]
async fn an_own_class_beats_a_reference_which_beats_its_dependency() -> Test {
    let ink = library("Ink", [exposed("Brush"), exposed("Pot")]);
    let paint = referencing(library("Paint", [exposed("Brush")]), &["Ink"]);
    let program = Program::with_projects([depot(&["Paint"]), ink, paint]).await?;
    assert_eq!(program.type_named("Brush", "Desk").await?, "Paint.Brush (LibraryModule)");
    assert_eq!(program.type_named("Pot", "Desk").await?, "Ink.Pot (LibraryModule)");
    program.define(Def::class("Brush")).await?;
    assert_eq!(program.type_named("Brush", "Desk").await?, "Brush (Project)");
    Ok(())
}

#[tokio::test]
async fn a_nearer_tier_beats_a_higher_priority() -> Test {
    let high = library("High", [Def::module("Measures").with([Def::enumeration("Units")])]);
    let low = library("Low", [Def::module("Units")]);
    let program = Program::with_projects([depot(&["High", "Low"]), high, low]).await?;
    assert_eq!(program.value("Units", "Desk").await?, "Low.Units (LibraryModule)");
    program.define(Def::module("Stock").with([long("Units")])).await?;
    assert_eq!(program.value("Units", "Desk").await?, "Stock.Units (ProjectMember)");
    Ok(())
}

#[tokio::test]
async fn another_modules_type_beats_a_librarys_class() -> Test {
    let rates = Def::module("Rates").with([Def::record("Collection").public()]);
    let program = Program::with_projects([depot(&[]).with([rates]), vba()]).await?;
    assert_eq!(program.type_named("Collection", "Desk").await?, "Rates.Collection (ProjectMember)");
    Ok(())
}

#[tokio::test]
async fn a_project_qualifier_searches_that_project_alone() -> Test {
    let shippers = ["North", "South"].map(|name| Def::module(name).with([Def::sub("Ship").public()]));
    let program = Program::with_projects([depot(&[]).with(shippers), vba()]).await?;
    assert_eq!(program.value("Depot.Ship", "Desk").await?, "Ambiguous: North.Ship, South.Ship");
    assert_eq!(program.value("Depot.VBA", "Desk").await?, "VBA (Qualified)");
    assert_eq!(program.value("VBA.Depot", "Desk").await?, "Unbound");
    assert_eq!(program.value("Depot.Len", "Desk").await?, "Unbound");
    assert_eq!(program.value("VBA.Len", "Desk").await?, "VBA.Strings.Len (Qualified)");
    Ok(())
}
