//! Symbols, their identities and their scopes.

use std::collections::HashSet;

use crate::support::*;

fn scope_of(symbol: &str) -> GetScopeRequest {
    GetScopeRequest { symbol: Some(symbol.into()), ..Default::default() }
}

fn distinct_ids(symbols: &[Symbol]) -> usize {
    symbols.iter().map(|symbol| symbol.id).collect::<HashSet<_>>().len()
}

#[tokio::test]
async fn defining_twice_and_undefining_the_unknown_both_fail() -> Test {
    let program = Program::vba([Def::module("Stock")]).await?;
    program.define(Def::module("Stock")).await.refused(Reason::AlreadyDefined);
    program.define(Def::module("STOCK")).await.refused(Reason::AlreadyDefined);
    program.undefine("Phantom").await.refused(Reason::SymbolNotFound);
    assert_eq!(names(&program.members("Depot").await?), ["Stock"]);
    Ok(())
}

#[tokio::test]
async fn each_accessor_has_its_own_identity_and_scope() -> Test {
    let program = Program::vba([Def::class("Bin").with([
        Def::property_get("Slot").of("Long"),
        Def::property_let("Slot").with([Def::parameter("rhs").of("Long")]),
        Def::property_set("Slot").with([Def::parameter("rhs").of("Object")]),
    ])])
    .await?;
    assert_eq!(program.value("rhs", "Bin.Slot").await?, "Unbound");
    assert_eq!(program.bind("rhs", "Bin.Slot]Let", Context::Value).await?.r#type, "Long");
    assert_eq!(program.bind("rhs", "Bin.Slot]Set", Context::Value).await?.r#type, "Object");

    let accessors = program.members("Bin").await?;
    let addresses: Vec<_> = accessors.iter().map(|accessor| accessor.address.as_str()).collect();
    assert_eq!(addresses, ["Depot#Bin.Slot", "Depot#Bin.Slot]Let", "Depot#Bin.Slot]Set"]);
    assert_eq!(distinct_ids(&accessors), 3);
    Ok(())
}

#[tokio::test]
async fn an_enum_or_event_may_share_a_name_with_a_procedure() -> Test {
    let members = [Def::enumeration("State"), Def::property_get("State"), Def::event("Opened"), Def::sub("Opened")];
    let program = Program::vba([Def::class("Door").with(members)]).await?;
    let members = program.members("Door").await?;
    assert_eq!(names(&members), ["State", "State", "Opened", "Opened"]);
    assert_eq!(distinct_ids(&members), 4);
    Ok(())
}

#[tokio::test]
async fn a_new_local_hides_a_name_that_was_resolved_before() -> Test {
    let program = Program::vba([Def::module("Mine").with([long("depth"), Def::sub("Dig")])]).await?;
    assert_eq!(program.value("depth", "Mine.Dig").await?, "Mine.depth (Module)");
    program.define_in("Mine.Dig", Def::local("depth")).await?;
    assert_eq!(program.value("DEPTH", "Mine.Dig").await?, "Mine.Dig.depth (Local)");
    assert_eq!(program.value("DEPTH", "Mine").await?, "Mine.depth (Module)");
    Ok(())
}

#[tokio::test]
async fn an_unknown_address_has_no_scope_and_looks_up_from_the_global_one() -> Test {
    let program = Program::vba([Def::module("Stock").with([long("level")])]).await?;
    let scope = program.call(scope_of("#Phantom")).await?;
    assert_eq!((scope.found, scope.scopes), (false, vec![]));
    assert_eq!(program.bind("Stock", "#Phantom", Context::Value).await?.kind(), SymbolKind::Module);
    assert_eq!(program.value("level", "#Phantom").await?, "Unbound");
    Ok(())
}

#[tokio::test]
async fn a_variables_scope_is_the_one_that_declares_it() -> Test {
    let dig = Def::sub("Dig").with([Def::local("spade")]);
    let program = Program::vba([Def::module("Mine").with([long("depth"), dig])]).await?;
    assert_eq!(names(&program.call(scope_of("Mine.Dig.spade")).await?.scopes), ["Dig", "Mine", "Depot"]);
    assert_eq!(names(&program.call(scope_of("Mine.Dig")).await?.scopes), ["Dig", "Mine", "Depot"]);
    assert_eq!(names(&program.call(scope_of("Mine.depth")).await?.scopes), ["Mine", "Depot"]);
    Ok(())
}

#[tokio::test]
async fn a_symbol_says_where_its_storage_is_made() -> Test {
    let work = Def::sub("Work").with([Def::local("each"), Def::local("once").marked(Modifier::Static)]);
    let members = [long("shared"), constant("FIXED", "1"), work];
    let program = Program::vba([Def::module("Mine").with(members.clone()), Def::class("Cart").with(members)]).await?;
    for (path, allocation) in [
        ("Mine.shared", Allocation::Module),
        ("Mine.FIXED", Allocation::None),
        ("Mine.Work.each", Allocation::Local),
        ("Mine.Work.once", Allocation::Module),
        ("Cart.shared", Allocation::Instance),
        ("Cart.Work.once", Allocation::Instance),
    ] {
        assert_eq!(program.symbol(path).await?.allocation(), allocation, "{path}");
    }
    Ok(())
}

#[tokio::test]
async fn the_id_of_an_undefined_symbol_never_names_another() -> Test {
    let program = Program::vba([Def::module("Stock").with([long("level")])]).await?;
    let old = program.symbol("Stock.level").await?.id;
    program.undefine("Stock").await?;
    program.define(Def::module("Stock").with([long("level")])).await?;
    assert_ne!(program.symbol("Stock.level").await?.id, old);
    program.symbol(old).await.refused(Reason::SymbolNotFound);
    Ok(())
}
