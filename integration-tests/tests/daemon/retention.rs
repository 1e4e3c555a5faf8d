//! Why an object is alive, and what has leaked.

use crate::support::*;

async fn probes() -> Test<Program> {
    let desk = Def::module("Desk").with([
        public("row", DeclaredType::fixed_array("Probe", [("1", "3")])),
        public("direct", "Probe"),
        Def::sub("Work").with([Def::local("mine").of("Probe")]),
    ]);
    Program::vba([probe(), desk]).await
}

fn why(object: u64) -> ExplainObjectRequest {
    ExplainObjectRequest { object, ..Default::default() }
}

#[tokio::test]
async fn why_names_a_shortest_path_and_the_direct_holders() -> Test {
    let program = probes().await?;
    program.create_in("row(2)", "Probe").await?;
    let object = program.create_in("row(2).other", "Probe").await?;
    let far = program.call(why(object)).await?;
    assert_eq!((far.reachable, far.path.as_str(), far.holders.len()), (true, "Desk.row(2).other", 1));

    program.set("direct", Value::object(object)).await?;
    let near = program.call(why(object)).await?;
    assert_eq!((near.path.as_str(), near.holders.len()), ("Desk.direct", 2));
    Ok(())
}

#[tokio::test]
async fn why_names_a_frames_local() -> Test {
    let program = probes().await?;
    let frame = program.push(Call::to("Desk.Work")).await?;
    let object = program.create_in(within(frame, "mine"), "Probe").await?;
    let path = program.call(why(object)).await?.path;
    assert_mentions(&path, "Desk.Work");
    assert_mentions(&path, "mine");
    Ok(())
}

#[tokio::test]
async fn a_cycle_is_a_leak_once_nothing_reaches_it_and_a_sweep_frees_it() -> Test {
    let program = probes().await?;
    let kept = program.create_in("row(1)", "Probe").await?;
    let cycle = [program.create_in("direct", "Probe").await?, program.create_in("direct.other", "Probe").await?];
    program.set("direct.other.other", Place::from("direct")).await?;
    assert_eq!(program.call(SurveyHeapRequest::default()).await?.leaks, []);

    program.set("direct", Marker::Nothing).await?;
    let survey = program.call(SurveyHeapRequest::default()).await?;
    assert_eq!(survey.types, [TypeCount { type_name: "Probe".into(), count: 3 }]);
    assert_eq!((survey.leaks.len(), survey.unreachable), (1, 2));
    let mut leaked: Vec<_> = survey.leaks[0].objects.iter().map(|object| object.id).collect();
    leaked.sort();
    assert_eq!(leaked, cycle);
    assert!(!program.call(why(cycle[0])).await?.reachable);

    assert_eq!(program.call(SweepHeapRequest::default()).await?.freed, 2);
    let left = program.all(ListObjectsRequest::default()).await?;
    assert_eq!(left.iter().map(|object| object.id).collect::<Vec<_>>(), [kept]);
    Ok(())
}
