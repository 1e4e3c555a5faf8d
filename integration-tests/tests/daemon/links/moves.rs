//! Moving symbols between a file's table and the global one, with VBA's tiers and with one global scope.

use super::*;

const TIERS: [bool; 2] = [true, false];

/// The modules `F1` and `F2`, and what is shared: with tiers, the Public members of a module `Shared`.
async fn files(tiers: bool, shared: Vec<Def>, first: Vec<Def>, second: Vec<Def>) -> Test<Program> {
    let program = Program::with_profile(Profile { tiered_lookup: Some(tiers), ..Default::default() }).await?;
    let shared: Vec<_> = shared.into_iter().map(Def::public).collect();
    let file = |name, members: Vec<Def>| Def::module(name).with(members.into_iter().map(Def::private));
    let shared = if tiers { vec![Def::module("Shared").with(shared)] } else { shared };
    for definition in shared.into_iter().chain([file("F1", first), file("F2", second)]) {
        program.define(definition).await?;
    }
    Ok(program)
}

async fn id(program: &Program, name: &str, from: &str) -> Test<u64> {
    let context = if name == "T" { Context::Type } else { Context::Value };
    Ok(program.bind(name, from, context).await?.id)
}

fn annotate(symbol: impl Into<SymbolRef>, kind: AnnotationKind, data: Vec<Value>) -> Operation {
    let annotation = Some(Annotation { kind: kind.into(), data });
    AnnotateRequest { symbol: Some(symbol.into()), annotation, ..Default::default() }.into()
}

fn globalize(symbol: &str) -> Operation {
    annotate(symbol, AnnotationKind::Globalize, Vec::new())
}

/// Marks what a name means in `F1` for a file.
async fn filize(program: &Program, name: &str, file: &str) -> Test<Operation> {
    let file = i64::try_from(program.symbol(file).await?.id)?;
    Ok(annotate(id(program, name, "F1").await?, AnnotationKind::Filize, vec![file.into()]))
}

async fn rescope(program: &Program, marks: impl IntoIterator<Item = Operation>) -> Test<RescopeResponse> {
    program.apply(marks).await?;
    Ok(program.call(RescopeRequest::default()).await?)
}

/// Asserts that the move is refused and changes nothing, then clears the marks.
async fn refusal(program: &Program, marks: Vec<Operation>, reason: Reason) -> Test<Error> {
    program.apply(marks.clone()).await?;
    let before = program.describe().await?;
    let error = program.call(RescopeRequest::default()).await.refused(reason);
    assert_eq!(program.describe().await?, before);
    for mark in marks {
        let Some(operation::Kind::Annotate(mark)) = mark.kind else { panic!("no mark") };
        let symbol = mark.symbol;
        program.call(ClearAnnotationRequest { symbol, ..Default::default() }).await?;
    }
    Ok(error)
}

fn record() -> Def {
    Def::record("T").with([Def::field("x").of("Long")])
}

#[tokio::test]
async fn m1_m12_a_globalized_variable_keeps_its_id_value_frames_and_watchers() -> Test {
    for tiers in TIERS {
        let program = files(tiers, vec![], vec![long("n"), body("P", using(&["n"]))], vec![]).await?;
        let (n, frame) = (id(&program, "n", "F1").await?, program.push(Call::to("F1.P")).await?);
        program.apply([store(within(frame, "n"), 7), globalize("F1.n")]).await?;
        assert_eq!(program.symbol(n).await?.annotations.len(), 1);
        let mut watch = Watch::of(&program, &["F1.n"]).await?;

        let operations = vec![RescopeRequest::default().into()];
        let dry = program.call(ApplyRequest { operations, dry_run: true, ..Default::default() }).await?;
        assert_eq!((program.value("n", "F2").await?.as_str(), watch.heard(&program).await?), ("Unbound", Vec::new()));
        let report = RescopeResponse { receipt: None, ..program.call(RescopeRequest::default()).await? };
        assert_eq!(dry.results[0].kind, Some(operation_result::Kind::Rescope(report.clone().into())));

        let Move { before, after, .. } = report.moves[0].clone();
        assert_eq!([&before, &after].map(|it| it.clone().unwrap_or_default().link), [format!("f{n}"), format!("g{n}")]);
        let heard: Vec<_> = watch.heard(&program).await?.into_iter().flat_map(|it| it.relinks).collect();
        assert_eq!(heard, [Relink { before, after }]);
        assert_eq!((id(&program, "n", "F2").await?, program.symbol(n).await?.annotations), (n, Vec::new()));
        assert_eq!(program.show(within(frame, "n")).await?, "7");
        assert!(!program.all(ListFramesRequest::default()).await?[0].stale);
    }
    Ok(())
}

#[tokio::test]
async fn m2_m3_a_global_is_filized_only_when_no_other_file_uses_it_in_any_live_version() -> Test {
    for tiers in TIERS {
        let program =
            files(tiers, vec![long("g")], vec![body("P", using(&["g"]))], vec![body("Q", using(&["g"]))]).await?;
        let (g, mark) = (id(&program, "g", "F1").await?, filize(&program, "g", "F2").await?);
        program.set(Place::scope("F2").expression("g"), 5).await?;
        assert_mentions(refusal(&program, vec![mark.clone()], Reason::StillReferenced).await?, "F1.P");

        let stale = program.push(Call::to("F1.P")).await?;
        program.redefine("F1", body("P", using(&[]))).await?;
        assert_mentions(refusal(&program, vec![mark.clone()], Reason::StillReferenced).await?, "F1.P");
        let users = program.all(ListUsersRequest { symbol: Some(g.into()), ..Default::default() }).await?;
        assert_eq!(
            users.iter().map(|it| (it.path.as_str(), it.stale)).collect::<Vec<_>>(),
            [("F1.P", true), ("F2.Q", false)]
        );
        assert_eq!(program.all(SuggestMovesRequest::default()).await?, []);

        program.pop(stale).await?;
        let suggested = program.all(SuggestMovesRequest::default()).await?;
        assert_eq!(suggested.iter().map(|it| (it.symbol, it.module_path.as_str())).collect::<Vec<_>>(), [(g, "F2")]);
        assert_eq!(rescope(&program, [mark]).await?.bodies, 1);
        assert_eq!(program.call(deref("F2.Q")).await?.links, [format!("f{g}")]);
        assert_eq!(program.value("g", "F1").await?, "Unbound");
        assert_eq!(program.show(Place::scope("F2").expression("g")).await?, "5");
    }
    Ok(())
}

#[tokio::test]
async fn m4_m5_marks_that_make_no_sense_are_refused() -> Test {
    use AnnotationKind::*;
    for tiers in TIERS {
        let program = files(tiers, vec![long("g")], vec![long("n"), constant("K", "1")], vec![]).await?;
        let (g, to_first) = (id(&program, "g", "F1").await?, filize(&program, "g", "F1").await?);
        for (marks, reason) in [
            (vec![annotate(g, Filize, vec![999.into()])], Reason::UnknownFile),
            (vec![annotate(g, Filize, vec![])], Reason::BadAnnotation),
            (vec![annotate(g, Filize, vec!["2".into()])], Reason::BadAnnotation),
            (vec![annotate("F1.n", Globalize, vec![1.into()])], Reason::BadAnnotation),
            (vec![to_first.clone(), annotate(g, Globalize, vec![])], Reason::ConflictingAnnotations),
            (vec![to_first, filize(&program, "g", "F2").await?], Reason::ConflictingAnnotations),
            (vec![globalize("F1.n"), annotate(g, Globalize, vec![])], Reason::WrongScope),
            (vec![filize(&program, "n", "F2").await?], Reason::WrongScope),
            (vec![globalize("F1.K")], Reason::WrongScope),
        ] {
            refusal(&program, marks, reason).await?;
        }
    }
    Ok(())
}

#[tokio::test]
async fn m6_a_name_is_taken_once_in_a_table_and_two_symbols_can_swap() -> Test {
    for tiers in TIERS {
        let program = files(tiers, vec![], vec![long("n")], vec![long("n")]).await?;
        let ids = [id(&program, "n", "F1").await?, id(&program, "n", "F2").await?];
        refusal(&program, vec![globalize("F1.n"), globalize("F2.n")], Reason::NameCollision).await?;
        rescope(&program, [globalize("F1.n")]).await?;
        assert_eq!([id(&program, "n", "F1").await?, id(&program, "n", "F2").await?], ids);

        refusal(&program, vec![filize(&program, "n", "F2").await?], Reason::NameCollision).await?;
        rescope(&program, [filize(&program, "n", "F1").await?, globalize("F2.n")]).await?;
        assert_eq!(program.symbol(ids[1]).await?.link, format!("g{}", ids[1]));
    }
    Ok(())
}

#[tokio::test]
async fn m8_m9_a_shared_declaration_needs_a_shared_type() -> Test {
    for (tiers, order) in TIERS.into_iter().flat_map(|tiers| [(tiers, ["F1.v", "F1.T"]), (tiers, ["F1.T", "F1.v"])]) {
        let program = files(tiers, vec![], vec![record(), public("v", "T")], vec![]).await?;
        program.set(Place::scope("F1").expression("v.x"), 3).await?;
        refusal(&program, vec![globalize("F1.v")], Reason::TypeNotVisible).await?;
        rescope(&program, order.map(globalize)).await?;
        let of = program.bind("v", "F2", Context::Value).await?.type_symbol;
        assert_eq!(program.symbol(of).await?.link, format!("g{of}"));
        assert_eq!(program.show(Place::scope("F2").expression("v.x")).await?, "3");

        refusal(&program, vec![filize(&program, "T", "F1").await?], Reason::TypeNotVisible).await?;
    }
    Ok(())
}

#[tokio::test]
async fn m10_each_body_that_uses_a_moved_symbol_counts_once() -> Test {
    let bodies = (0..1000).map(|index| body(&format!("P{index}"), using(&["a", "b", "c"])));
    let members = ["a", "b", "c"].map(long).into_iter().chain(bodies).chain([body("Bystander", using(&["P1"]))]);
    let program = files(false, vec![], members.collect(), vec![]).await?;
    let report = rescope(&program, ["F1.a", "F1.b", "F1.c"].map(globalize)).await?;
    assert_eq!((report.moves.len(), report.bodies), (3, 1000));
    assert!(program.call(deref("F1.P500")).await?.links.iter().all(|link| link.starts_with('g')));
    Ok(())
}

#[tokio::test]
async fn m11_a_stub_is_not_forced_but_checked_when_it_is_compiled_under_a_new_ticket() -> Test {
    for tiers in TIERS {
        let program = files(tiers, vec![long("g")], vec![stub("P")], vec![]).await?;
        let mut compiler = Compiler::connect(&program).await?;
        let (call, _void) = (start(&program, force("F1.P")), compiler.ticket().await?);
        assert_eq!(rescope(&program, [filize(&program, "g", "F2").await?]).await?.unchecked, ["F1.P"]);
        let reissued = compiler.ticket().await?;
        assert_eq!(compiler.answer(&reissued, using(&["g"])).await?, Reason::CompileFailed);
        assert_mentions(call.await?.refused(Reason::CompileFailed), "uses `g`");
    }
    Ok(())
}

#[tokio::test]
async fn a_globalized_procedure_keeps_its_file_and_the_private_names_there() -> Test {
    for tiers in TIERS {
        let program = files(tiers, vec![], vec![long("n"), body("P", using(&["n"]))], vec![]).await?;
        rescope(&program, [globalize("F1.P")]).await?;
        let frame = program.push(Call::to(id(&program, "P", "F2").await?)).await?;
        program.set(within(frame, "n"), 4).await?;
        assert_eq!(program.parts(Place::scope("F1")).await?, ["n = 4"]);
        let error = refusal(&program, vec![filize(&program, "P", "F2").await?], Reason::StillReferenced).await?;
        assert_mentions(error, "holds the body");
        rescope(&program, [filize(&program, "P", "F1").await?]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_move_may_not_capture_a_use_of_a_library() -> Test {
    let modules =
        [Def::module("F1").with([Def::sub("Log").private()]), Def::module("F2").with([body("Q", using(&["Log"]))])];
    let main = referencing(Def::project("Depot").with(modules), &["Maths"]);
    let program =
        Program::with_projects([main, library("Maths", [Def::module("All").with([Def::function("Log")])])]).await?;
    assert_mentions(refusal(&program, vec![globalize("F1.Log")], Reason::NameCaptured).await?, "F2.Q");
    Ok(())
}
