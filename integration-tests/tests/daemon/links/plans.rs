//! Choosing instructions, and sites that are told when theirs is wrong.

use Instruction::*;

use super::{
    contexts::{app, assign, classes},
    *,
};

/// A load through an instance of this exact class, or with none of an unknown one.
fn load(class: &str, name: &str) -> PlanAccessRequest {
    let (through, scope) = (Through::Instance.into(), Some(class.into()));
    PlanAccessRequest { through, scope, name: name.into(), ..Default::default() }
}

fn row(plan: Option<Plan>) -> (u32, Instruction) {
    plan.map(|plan| (plan.row, plan.instruction())).expect("a plan")
}

async fn plan(program: &Program, request: PlanAccessRequest) -> Test<(u32, Instruction)> {
    Ok(row(program.call(request).await?.plan))
}

async fn register(program: &Program, request: PlanAccessRequest) -> Test<(Watch, u64)> {
    let watch = Watch::of(program, &[]).await?;
    let site = program.call(PlanAccessRequest { watcher: watch.id, ..request }).await?.site;
    Ok((watch, site))
}

async fn invalidations(watch: &mut Watch, program: &Program) -> Test<Vec<(u64, Option<(u32, Instruction)>)>> {
    let told = watch.heard(program).await?.into_iter().flat_map(|message| message.invalidations);
    Ok(told.map(|it| (it.site, it.plan.map(|plan| row(Some(plan))))).collect())
}

#[tokio::test]
async fn each_place_has_its_direct_and_its_indexed_instructions() -> Test {
    let program = classes().await?;
    program.define_in("app.main", Def::local("local")).await?;
    program.define_in("app.A", Def::variable("field")).await?;
    assign(&program, "A.k", "1").await?;
    for (through, scope, name, expected) in [
        (Through::Local, "app.main", "local", [StoreName, LoadName]),
        (Through::Module, "app", "a", [StoreAddress, LoadAddress]),
        (Through::Module, "", "a", [StoreAttrIndex, LoadAttrIndex]),
        (Through::Instance, "app.B", "field", [StoreAttr, LoadAttr]),
        (Through::Instance, "", "field", [StoreAttrIndex, LoadAttrIndex]),
        (Through::Class, "app.A", "k", [StoreAddressContext, LoadAddress]),
        (Through::Class, "", "k", [StoreAttrIndex, LoadAttrIndex]),
    ] {
        for (store, expected) in [true, false].into_iter().zip(expected) {
            let request = PlanAccessRequest { through: through.into(), store, ..load(scope, name) };
            assert_eq!(plan(&program, request).await?.1, expected, "{through:?} {scope}");
        }
    }
    Ok(())
}

#[tokio::test]
async fn i1_i2_an_attribute_of_a_known_class_is_loaded_by_its_address() -> Test {
    let program = classes().await?;
    program.define_in("app.A", Def::class("Inner")).await?;
    for (to, from) in [("A.k", "1"), ("A.k", "2"), ("A.j", "A.m"), ("A.j", "f")] {
        assign(&program, to, from).await?;
    }
    let rows =
        [("Inner", 1, LoadAddress), ("m", 2, LoadAddressContext), ("k", 3, LoadAddress), ("j", 4, LoadAddressContext)];
    for (name, row, instruction) in rows {
        assert_eq!(plan(&program, load("app.A", name)).await?, (row, instruction));
    }
    let inherited = program.call(load("app.B", "m")).await?.plan.unwrap_or_default();
    assert_eq!(inherited.symbol, program.symbol("app.A.m").await?.id);
    Ok(())
}

#[tokio::test]
async fn i3_a_store_of_the_other_kind_invalidates_the_site_once() -> Test {
    let program = classes().await?;
    assign(&program, "A.k", "f").await?;
    let (mut watch, site) = register(&program, load("app.A", "k")).await?;
    assign(&program, "A.k", "g").await?;
    assert_eq!(invalidations(&mut watch, &program).await?, []);
    for from in ["1", "f", "C.n"] {
        assign(&program, "A.k", from).await?;
    }
    assert_eq!(invalidations(&mut watch, &program).await?, [(site, Some((5, LoadAddressContextCond)))]);
    Ok(())
}

#[tokio::test]
async fn i4_i5_with_an_unknown_class_the_plan_follows_every_class_that_has_the_name() -> Test {
    let program = classes().await?;
    program.apply([store(app("A.k"), 1), store(app("X.k"), 2)]).await?;
    assert_eq!(plan(&program, load("", "k")).await?, (6, LoadAttrIndex));
    assert_eq!(plan(&program, load("", "m")).await?, (7, LoadAttrIndexContext));

    let (mut watch, site) = register(&program, load("", "m")).await?;
    program.define_in("app", Def::class("Y").with([Def::variable("m")])).await?;
    assert_eq!(invalidations(&mut watch, &program).await?, [(site, Some((8, LoadAttrIndexContextCond)))]);
    program.create_in(app("y"), "app.Y").await?;
    assign(&program, "y.m", "f").await?;
    assert_eq!(program.get(app("y.m")).await?, program.get(app("f")).await?);
    Ok(())
}

#[tokio::test]
async fn a_site_hears_of_new_bases_and_of_the_end_of_its_class_unless_it_was_removed() -> Test {
    let program = classes().await?;
    let (mut watch, inherited) = register(&program, load("app.B", "m")).await?;
    let own = program.call(PlanAccessRequest { watcher: watch.id, ..load("app.C", "n") }).await?.site;
    let removed = program.call(PlanAccessRequest { watcher: watch.id, ..load("app.C", "m") }).await?.site;
    program.call(SubscribeRequest { watcher: watch.id, remove_sites: vec![removed], ..Default::default() }).await?;
    program.redefine("app", deriving("B", &["app.X"])).await?;
    program.undefine("app.C").await?;
    let expected = [(inherited, Some((7, LoadAttrIndexContext))), (own, None)];
    assert_eq!(invalidations(&mut watch, &program).await?, expected);
    Ok(())
}
