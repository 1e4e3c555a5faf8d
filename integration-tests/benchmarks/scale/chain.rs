//! A chain of objects, each held only by the one before it.

use std::time::Instant;

use stillframe_client::{Error, proto::*};
use stillframe_integration_tests::Daemon;

const BATCH: usize = 10_000;

pub async fn run(mut daemon: Daemon, length: usize) -> Result<(), Error> {
    let session = daemon.client().await.create_session("chain", Preset::Vba).await?;
    let link = |name| Definition::variable(name).of("Link").public();
    let class = session.define(Definition::class("Link").with([link("next")])).await?.symbol;
    session.define(Definition::module("Chain").with([link("head")])).await?;
    let GrantWriterResponse { writer, first_id, .. } = session.call(GrantWriterRequest::default()).await?;
    let append = |id: u64| {
        let place = Some(if id == first_id { "head".into() } else { Place::object(id - 1).member("next") });
        let create = CreateObjectRequest { symbol: Some(class.into()), id, ..Default::default() };
        [create.into(), SetValueRequest { place, to: Some(Value::object(id).into()), ..Default::default() }.into()]
    };
    println!("| A chain of {length} objects | Time |\n|---|--:|");
    let row = |name, start: Instant| println!("| {name} | {:.2} s |", start.elapsed().as_secs_f64());

    let (start, end) = (Instant::now(), first_id + length as u64);
    for (sequence, first) in (1..).zip((first_id..end).step_by(BATCH)) {
        let operations = (first..end).take(BATCH).flat_map(append).collect();
        session.call(ApplyRequest { operations, writer, sequence, ..Default::default() }).await?;
    }
    row("Create and link them", start);

    daemon.kill();
    let start = Instant::now();
    daemon.restart(&[]);
    let session = daemon.client().await.session("chain");
    assert_eq!(session.object(end - 1).await?.references, 1);
    row("Recover them after a kill, from the start of the daemon to an answer", start);

    let start = Instant::now();
    let why = session.call(ExplainObjectRequest { object: end - 1, ..Default::default() }).await?;
    assert_eq!(why.links, length as u64);
    row("Say why the last is alive", start);

    let start = Instant::now();
    session.set("head", Marker::Nothing).await?;
    assert_eq!(session.describe().await?.objects, 0);
    row("Release the first, and so all", start);
    println!();
    Ok(())
}
