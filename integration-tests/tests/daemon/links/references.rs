//! Contents, and what an edit does to frames and objects.

use super::*;

#[tokio::test]
async fn r1_a_light_reference_reads_the_new_body_and_a_robust_one_is_told_once() -> Test {
    let program = Program::vba([Def::module("M").with([body("P", code("one")), body("Q", code("other"))])]).await?;
    let light = program.symbol("M.P").await?.id;
    let (mut robust, mut unrelated) = (Watch::of(&program, &["M.P"]).await?, Watch::of(&program, &["M.Q"]).await?);
    program.call(set_content("M.P", code("two"))).await?;

    assert_eq!(read(&program, deref(light)).await?, (2, "two".into()));
    assert_eq!(robust.relinks(&program).await?, ["Depot#M.P v1 -> Depot#M.P v2"]);
    assert_eq!(unrelated.heard(&program).await?, []);
    Ok(())
}

#[tokio::test]
async fn content_is_any_bytes_on_any_symbol_and_a_reference_says_why_it_has_none() -> Test {
    let program = Program::vba([Def::module("M").with([long("n")])]).await?;
    let light = program.symbol("M.n").await?.id;
    program.call(deref(light)).await.refused(Reason::NoContent);
    program.call(force("M.n")).await.refused(Reason::NoContent);

    let bytes = Content { data: (0..=255).collect(), ..code("") };
    program.call(set_content(light, bytes.clone())).await?;
    assert_eq!(program.call(deref(light)).await?.content, Some(bytes));

    program.undefine("M.n").await?;
    program.define_in("M", long("n")).await?;
    program.call(deref(light)).await.refused(Reason::SymbolRetired);
    program.call(deref(light + 1000)).await.refused(Reason::SymbolNotFound);
    Ok(())
}

#[tokio::test]
async fn what_was_set_stays_until_the_definition_changes() -> Test {
    let module = |text| Def::module("M").with([body("P", code(text))]);
    let program = Program::vba([module("written")]).await?;
    program.call(set_content("M.P", code("compiled"))).await?;
    program.run([replace(module("written"))]).await?;
    assert_eq!(read(&program, deref("M.P")).await?, (2, "compiled".into()));
    program.run([replace(module("edited"))]).await?;
    assert_eq!(read(&program, deref("M.P")).await?, (3, "edited".into()));
    Ok(())
}

fn work(text: &str, local: &str) -> Def {
    body("P", code(text)).with([Def::parameter("n").of("Long"), Def::local(local).of("Long")])
}

fn running(frame: u64) -> GetContentRequest {
    GetContentRequest { of: Some(get_content_request::Of::Frame(frame)), ..Default::default() }
}

#[tokio::test]
async fn r8_a_live_frame_keeps_its_version_and_a_new_one_takes_the_next() -> Test {
    let program = Program::vba([Def::module("M").with([work("one", "old")])]).await?;
    let lower = program.push(Call::to("M.P").pass(1)).await?;
    program.set(within(lower, "old"), 7).await?;
    let receipt = program.redefine("M", work("two", "new")).await?;
    assert_eq!((fates(&receipt), receipt.changes[0].count), (vec![("M.P", Fate::Stale)], 1));
    let upper = program.push(Call::to("M.P").pass(2)).await?;

    let frames = program.all(ListFramesRequest::default()).await?;
    assert_eq!(frames.iter().map(|frame| (frame.version, frame.stale)).collect::<Vec<_>>(), [(2, false), (1, true)]);
    assert_eq!(read(&program, running(lower)).await?, (1, "one".into()));
    assert_eq!(read(&program, running(upper)).await?, (2, "two".into()));
    program.pop(upper).await?;
    assert_eq!(program.parts(Place::frame(lower)).await?, ["n = 1", "old = 7"]);
    program.pop(lower).await?;
    program.call(running(lower)).await.refused(Reason::FrameNotFound);
    Ok(())
}

#[tokio::test]
async fn a_restarted_frame_takes_the_new_version_and_keeps_its_id_and_arguments() -> Test {
    let program = Program::vba([Def::module("M").with([work("one", "old"), Def::sub("Inner")])]).await?;
    let frame = program.push(Call::to("M.P").pass(5)).await?;
    program.push(Call::to("M.Inner")).await?;
    program.redefine("M", work("two", "new")).await?;
    program.call(RestartFrameRequest { frame, ..Default::default() }).await?;

    let frames = program.all(ListFramesRequest::default()).await?;
    assert_eq!(frames.iter().map(|frame| (frame.id, frame.stale)).collect::<Vec<_>>(), [(frame, false)]);
    assert_eq!(program.parts(Place::frame(frame)).await?, ["n = 5", "new = 0"]);
    program.undefine("M.P").await?;
    program.call(RestartFrameRequest { frame, ..Default::default() }).await.refused(Reason::SymbolRetired);
    Ok(())
}

#[tokio::test]
async fn r9_an_instance_follows_an_edit_of_its_class_or_of_a_base_and_a_dry_run_foretells_it() -> Test {
    let before = Def::class("K").with([long("a"), long("b"), public("c", "Object")]);
    let after = Def::class("K").with([long("a"), public("b", "String"), long("d")]);
    for class in ["K", "Heir"] {
        let holders = Def::module("M").with([public("it", "Object"), public("o", "Object")]);
        let program = Program::vba([before.clone(), Def::class("Other"), holders]).await?;
        program.define(deriving("Heir", &["K"])).await?;
        let (it, o) = (program.create_in("it", class).await?, program.create_in("o", "Other").await?);
        program.apply([store("it.a", 1), store("it.b", 2), store("it.c", Value::object(o))]).await?;

        let edit = ApplyRequest { operations: vec![replace(after.clone())], dry_run: true, ..Default::default() };
        let foreseen = program.call(edit).await?.receipt.unwrap_or_default();
        assert_eq!(program.object(o).await?.references, 2);
        let receipt = program.run([replace(after.clone())]).await?;
        assert_eq!(foreseen.changes, receipt.changes);
        let mut expected =
            vec![("K.a", Fate::Kept), ("K.b", Fate::Reset), ("K.c", Fate::Removed), ("K.d", Fate::Added)];
        expected.insert(0, (class, Fate::Migrated));
        assert_eq!(fates(&receipt), expected);
        assert_eq!(program.held_by("it").await?, it);
        assert_eq!(program.parts("it").await?, ["a = 1", "b = \"\"", "d = 0"]);
        assert_eq!(program.object(o).await?.references, 1);
    }
    Ok(())
}
