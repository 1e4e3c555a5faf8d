//! Reading a session as it was.

use crate::support::*;

fn after(revision: u64) -> Option<Position> {
    Some(Position { revision, step: None })
}

async fn read(program: &Program, place: impl Into<Place>, at: Option<Position>) -> Result<Value, Error> {
    let reply = program.call(GetValueRequest { place: Some(place.into()), at, ..Default::default() }).await?;
    Ok(reply.value.unwrap_or_default())
}

#[tokio::test]
async fn a_position_is_a_revision_and_a_step_of_its_batch() -> Test {
    let program = Program::vba([Def::module("Desk").with([long("n")])]).await?;
    let revision = program.run([store("n", 1), store("n", 2), store("n", 3)]).await?.revision;
    program.set("n", 99).await?;

    assert_eq!(read(&program, "n", after(revision - 1)).await?, 0.into());
    assert_eq!(read(&program, "n", after(revision)).await?, 3.into());
    for step in 0..=3 {
        let at = Some(Position { revision, step: Some(step) });
        assert_eq!(read(&program, "n", at).await?, i32::try_from(step)?.into());
    }
    assert_eq!(read(&program, "n", None).await?, 99.into());
    read(&program, "n", after(revision + 2)).await.refused(Reason::PositionNotKept);
    Ok(())
}

#[tokio::test]
async fn names_resolve_as_they_did_then() -> Test {
    let program = Program::vba([Def::module("North").with([Def::sub("Ship")]), Def::module("Desk")]).await?;
    let alone = program.revision().await?;
    let rivals = program.run([replace(Def::module("South").with([Def::sub("Ship")]))]).await?.revision;
    let gone = program.run([replace(Def::module("North")), replace(Def::module("South"))]).await?.revision;

    for (revision, outcome) in [(alone, Outcome::Resolved), (rivals, Outcome::Ambiguous), (gone, Outcome::Unbound)] {
        let request = ResolveRequest { name: "Ship".into(), at: after(revision), ..Default::default() };
        let reply = program.call(ResolveRequest { scope: Some("Desk".into()), ..request }).await?;
        assert_eq!((reply.revision, reply.resolution.map(|it| it.outcome())), (revision, Some(outcome)));
    }
    Ok(())
}

#[tokio::test]
async fn popped_frames_and_freed_objects_can_still_be_seen() -> Test {
    let work = Def::sub("Work").with([Def::local("p").of("Probe")]);
    let program = Program::vba([probe(), Def::module("Desk").with([work])]).await?;
    let frame = program.push(Call::to("Desk.Work")).await?;
    let object = program.create_in(within(frame, "p"), "Probe").await?;
    let at = after(program.set(within(frame, "p.count"), 7).await?.revision);
    program.pop(frame).await?;
    let present = program.describe().await?;

    assert_eq!(program.all(ListFramesRequest { at, ..Default::default() }).await?[0].id, frame);
    assert_eq!(read(&program, within(frame, "p.count"), at).await?, 7.into());
    assert!(program.call(ExplainObjectRequest { object, at, ..Default::default() }).await?.reachable);
    assert_eq!((present.frames, present.objects), (0, 0));
    assert_eq!(program.describe().await?, present, "looking back changes nothing");
    Ok(())
}

#[tokio::test]
async fn history_says_where_it_ends() -> Test {
    let program = Program::on(Daemon::start_with(&["--max-history-bytes", "100000"]), Preset::Dynamic).await?;
    let first = program.set("text", "first").await?.revision;
    for digit in 0..10 {
        program.set("text", stillframe_integration_tests::noise(digit, 30_000)).await?;
    }
    let oldest = program.describe().await?.oldest_revision;
    assert!(oldest > first);
    assert_eq!(read(&program, "Len(text)", after(oldest)).await?, 30_000.into());
    read(&program, "text", after(oldest - 1)).await.refused(Reason::PositionNotKept);
    Ok(())
}
