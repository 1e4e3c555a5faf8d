//! Searching the past: the writes to a place, and where a step through history stops.

use crate::support::*;

fn advance(number: u32) -> Operation {
    AdvanceFrameRequest { location: line(number), ..Default::default() }.into()
}

/// `Main` runs lines 1 to 3, and on line 2 calls `Bump cells(1)`, which runs lines 11 and 12.
async fn recorded() -> Test<Program> {
    let bump = Def::sub("Bump").with([Def::parameter("n").of("Long")]);
    let program =
        Program::vba([Def::module("M").with([public("cells", longs("1", "2")), Def::sub("Main"), bump])]).await?;
    program
        .apply([push(Call::to("M.Main")), advance(1), store("cells(1)", 1), store("cells(2)", 9), advance(2)])
        .await?;
    let frame = program.push(Call::to("M.Bump").pass(Place::from("cells(1)"))).await?;
    program.apply([advance(11), store(within(frame, "n"), 2), advance(12), PopFrameRequest::default().into()]).await?;
    program.apply([advance(3), store("cells(1)", 3)]).await?;
    Ok(program)
}

#[tokio::test]
async fn the_writes_to_an_element_come_newest_first_with_their_lines_and_through_aliases() -> Test {
    let program = recorded().await?;
    let page = Some(Page { start: 0, limit: 1 });
    let writes = program.all(ListWritesRequest { place: Some("cells(1)".into()), page, ..Default::default() }).await?;
    let mut seen = Vec::new();
    for Write { position: at, value, procedure_path: procedure, location, .. } in writes {
        let then = program.call(GetValueRequest { place: Some("cells(1)".into()), at, ..Default::default() }).await?;
        assert_eq!(then.value, value);
        seen.push(format!(
            "{} at {procedure}:{}",
            Literal(&value.unwrap_or_default()),
            location.unwrap_or_default().line
        ));
    }
    assert_eq!(seen, ["3 at M.Main:3", "2 at M.Bump:11", "1 at M.Main:1"]);
    Ok(())
}

#[tokio::test]
async fn steps_through_history_go_over_into_and_out_of_calls_in_both_directions() -> Test {
    let program = recorded().await?;
    let (back, forth) = (true, false);
    let mut from = None;
    for (backwards, motion, expected) in [
        (back, Motion::Next, Some(2)),
        (back, Motion::Next, Some(1)),
        (forth, Motion::Next, Some(2)),
        (forth, Motion::StepIn, Some(11)),
        (forth, Motion::Next, Some(12)),
        (back, Motion::StepOut, Some(2)),
        (forth, Motion::Continue, None),
    ] {
        let request = SeekRequest { at: from, backwards, motion: motion.into(), ..Default::default() };
        from = program.call(request).await?.position;
        let top = program.all(ListFramesRequest { at: from, ..Default::default() }).await?.remove(0);
        assert_eq!(from.and(top.location).map(|at| at.line), expected, "{motion:?}, backwards: {backwards}");
    }
    let earliest = SeekRequest { backwards: true, motion: Motion::Continue.into(), ..Default::default() };
    assert_eq!(program.call(earliest).await?.stop.map(|stop| stop.reason()), Some(StopReason::HistoryBegins));
    Ok(())
}
