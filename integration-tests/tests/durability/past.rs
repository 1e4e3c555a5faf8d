//! Seeks, writes and values agree with a naive model, across segments, checkpoints, volumes and restarts.

use fastrand::Rng;
use stillframe_client::{Session, proto::*};
use stillframe_integration_tests::Daemon;

use crate::{
    Test,
    model::{Cell, FILE, Model, RARE_LINE},
};

const MOTIONS: [Motion; 4] = [Motion::Continue, Motion::Next, Motion::StepIn, Motion::StepOut];

/// A cell that was written, with the statement that did it. Half are of those that seldom are.
fn written(model: &Model, random: &mut Rng) -> (usize, Cell) {
    let is_rare = random.bool();
    let all = model.statements.iter().enumerate().filter(|(_, it)| !is_rare || it.line == RARE_LINE);
    let all: Vec<_> = all.filter_map(|(index, it)| Some((index, it.write?.0))).collect();
    all[random.usize(..all.len())]
}

async fn check_writes(session: &Session, model: &Model, random: &mut Rng) -> Test {
    let (index, cell) = written(model, random);
    let (_, value, at) = model.statements[index].write.ok_or("no write")?;
    let (place, at, page) = (Some(cell.into()), Some(at), Some(Page { start: 0, limit: 12 }));
    let then = session.call(GetValueRequest { place: place.clone(), at, ..Default::default() }).await?;
    assert_eq!(then.value.and_then(|it| it.kind), Some(value::Kind::Int64(value)), "{cell:?} at {at:?}");

    let found = session.call(ListWritesRequest { place, at, page, ..Default::default() }).await?.writes;
    let found = found.into_iter().filter(|write| write.location.is_some());
    let found: Vec<_> =
        found.map(|it| (it.value.and_then(|it| it.kind), it.position, it.location.map(|it| it.line))).collect();
    let expected = model.writes(cell, model.statements.len()).take(12);
    let expected = expected.map(|(value, at, line)| (Some(value::Kind::Int64(value)), Some(at), Some(line)));
    assert_eq!(found, Vec::from_iter(expected), "the writes to {cell:?}");
    Ok(())
}

async fn check_seeks(session: &Session, model: &Model, random: &mut Rng) -> Test {
    let (debugger, all) = (session.client().attach(session.key(), false).await?, &model.statements);
    let (index, cell) = written(model, random);
    let writes = |index: usize| all[index].write.is_some_and(|write| write.0 == cell);
    let passes: Vec<_> = (0..all.len()).filter(|index| all[*index].line == RARE_LINE).collect();
    let (kind, pass) = (random.u8(..4), random.usize(..passes.len()));
    let hit_condition = if kind == 2 { format!("== {}", pass + 1) } else { String::new() };
    let trigger = Some(Trigger { hit_condition, ..Default::default() });
    match kind {
        1 | 2 => {
            _ = debugger
                .set_breakpoints(FILE, [WantedBreakpoint { line: RARE_LINE, trigger, ..Default::default() }])
                .await?
        }
        3 => {
            let wanted = WantedBreakpoint {
                place: Some(cell.into()),
                at: all[index].write.map(|it| it.2),
                ..Default::default()
            };
            let (debugger, kind) = (debugger.id(), BreakpointKind::Data.into());
            session
                .call(SetBreakpointsRequest { debugger, kind, breakpoints: vec![wanted], ..Default::default() })
                .await?;
        }
        _ => {}
    }

    let mut from = Some(random.usize(1..all.len() - 1));
    for _ in 0..3 {
        let Some(start) = from.filter(|start| *start > 0) else { break };
        let (backwards, motion) = (random.bool(), MOTIONS[random.usize(..4)]);
        let stops_at = |index: usize| match kind {
            1 => all[index].line == RARE_LINE,
            2 => index == passes[pass],
            3 => writes(if backwards { index } else { index - 1 }),
            _ => false,
        };
        from = model.seek(start, backwards, motion, stops_at);
        let (at, stack, debugger) = (Some(all[start].at), all[start].stack, debugger.id());
        let request = SeekRequest { at, stack, debugger, backwards, motion: motion.into(), ..Default::default() };
        let found = session.call(request.clone()).await?.position;
        // The list's first value was put there before the program began.
        if !(kind == 3 && from == Some(0) && matches!(cell, Cell::Item(..))) {
            assert_eq!(found, from.map(|index| all[index].at), "{request:?} with breakpoint {kind} on {cell:?}");
        }
    }
    Ok(())
}

async fn check(daemon: &Daemon, name: &str, model: &Model, random: &mut Rng) -> Test {
    let session = daemon.client().await.session(name);
    for _ in 0..8 {
        check_seeks(&session, model, random).await?;
        check_writes(&session, model, random).await?;
    }
    Ok(())
}

async fn agrees(seed: u64, flags: &[&str]) -> Test {
    let (mut daemon, random) = (Daemon::start_with(flags), &mut Rng::with_seed(seed));
    let mut model = Model::begin(&daemon, "run").await?;
    daemon.run(&["keep"]).success();
    for _ in 0..2 {
        model.run(&daemon, "run", 35_000, random).await?;
        check(&daemon, "run", &model, random).await?;
        daemon.restart(flags);
        check(&daemon, "run", &model, random).await?;
    }
    daemon.run(&["fork", "forked", "--session", "run"]).success();
    daemon.run(&["export", "run.stillframe", "--session", "forked"]).success();
    daemon.run(&["import", "run.stillframe", "--session", "imported"]).success();
    for copy in ["forked", "imported"] {
        check(&daemon, copy, &model, random).await?;
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_past_agrees_with_a_naive_model() -> Test {
    agrees(1, &[]).await
}

/// A session that is kept loses nothing to this bound, but its segments and volumes are as short as the bound asks.
#[tokio::test(flavor = "multi_thread")]
async fn it_does_so_with_short_segments_many_volumes_and_little_memory() -> Test {
    agrees(2, &["--max-history-bytes", "40000", "--max-memory-bytes", "30000000"]).await
}
