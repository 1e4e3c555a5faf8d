//! A daemon that is filled to `--max-memory-bytes` with one kind of thing, and then read in the past.

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{Daemon, Program, fill_an_array, noise};

use crate::megabytes;

#[derive(Clone, Copy)]
enum Filling {
    Small(ObjectKind),
    Strings(usize),
    Array,
    /// Three million stores, over as many small maps as take a tenth of the limit.
    Scattered,
}

pub async fn run(limit: u64) -> Result<(), Error> {
    println!("| Filled with | Counted | Peak memory | Of the limit |\n|---|--:|--:|--:|");
    let fillings = [
        ("Small objects", Filling::Small(ObjectKind::Instance)),
        ("Small lists", Filling::Small(ObjectKind::List)),
        ("Small maps", Filling::Small(ObjectKind::Map)),
        ("Strings of 100 bytes", Filling::Strings(100)),
        ("Strings of 300 KB", Filling::Strings(300_000)),
        ("Strings of 5 MB", Filling::Strings(5_000_000.min(limit as usize / 20))),
        ("One array of strings, resized as it grows", Filling::Array),
        ("Stores scattered over small maps", Filling::Scattered),
    ];
    for (name, filling) in fillings {
        let daemon = Daemon::start_with(&["--max-memory-bytes", &limit.to_string()]);
        let session = fill(&daemon, filling, limit).await?;
        let described = session.describe().await?;
        for revision in (1..8).map(|eighths| described.revision * eighths / 8) {
            let at = Some(Position { revision, step: None });
            let refusal = session.call(ListStacksRequest { at, ..Default::default() }).await.err();
            assert!(refusal.as_ref().is_none_or(|it| it.reason() == Some(Reason::LimitExceeded)), "{refusal:?}");
        }
        let peak = daemon.memory("VmHWM");
        println!(
            "| {name} | {} | {} | {:.2}x |",
            megabytes(described.bytes),
            megabytes(peak),
            peak as f64 / limit as f64
        );
    }
    println!();
    Ok(())
}

async fn fill(daemon: &Daemon, filling: Filling, limit: u64) -> Result<Session, Error> {
    let start = || Program::start(daemon, "full", false);
    match filling {
        Filling::Small(kind) => start()
            .await?
            .until_full(|program| (0..500).try_for_each(|number| program.small_object(kind, number).map(drop))),
        Filling::Strings(length) => start().await?.fill_a_list(&noise(0, length)),
        Filling::Array => Ok(fill_an_array(daemon, &noise(0, 300_000)).await?.0),
        Filling::Scattered => {
            let mut program = start().await?;
            let maps = (0..limit as i64 / 2_560).map(|number| program.small_object(ObjectKind::Map, number));
            let maps = maps.collect::<Result<Vec<_>, _>>()?;
            program.scatter(ObjectKind::Map, &maps, 15 * maps.len())?;
            program.sync().map(|()| program.session)
        }
    }
}
