//! A daemon that is filled to `--max-memory-bytes` with one kind of thing, and then read in the past.

use stillframe_client::{Error, proto::*};
use stillframe_integration_tests::{Daemon, Program, noise};

use crate::megabytes;

#[derive(Clone, Copy)]
enum Filling {
    Small(ObjectKind),
    Strings(usize),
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
        ("Stores scattered over small maps", Filling::Scattered),
    ];
    for (name, filling) in fillings {
        let daemon = Daemon::start_with(&["--max-memory-bytes", &limit.to_string()]);
        let mut program = Program::start(&daemon, "full", false).await?;
        fill(&mut program, filling, limit)?;
        let described = program.session.describe().await?;
        for revision in (1..8).map(|eighths| described.revision * eighths / 8) {
            let at = Some(Position { revision, step: None });
            let refusal = program.session.call(ListStacksRequest { at, ..Default::default() }).await.err();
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

fn fill(program: &mut Program, filling: Filling, limit: u64) -> Result<(), Error> {
    let list = program.add(|batch| batch.create(ObjectKind::List, 0))?;
    let text = if let Filling::Strings(length) = filling { noise(0, length) } else { String::new() };
    let refusal = loop {
        match filling {
            Filling::Small(kind) => (0..500).try_for_each(|number| program.small_object(kind, number).map(drop))?,
            Filling::Strings(length) => {
                program.add(|batch| {
                    batch.splice(list, 0, 0, vec![text.as_str().into(); 200_000_usize.div_ceil(length)])
                })?;
            }
            Filling::Scattered => {
                let maps = (0..limit as i64 / 2_560).map(|number| program.small_object(ObjectKind::Map, number));
                let maps = maps.collect::<Result<Vec<_>, _>>()?;
                return program.scatter(ObjectKind::Map, &maps, 15 * maps.len()).and_then(|()| program.sync());
            }
        }
        match program.settle() {
            Ok(None) => {}
            Ok(Some(rejected)) => break rejected.message,
            Err(error) => break error.to_string(),
        }
    };
    assert!(refusal.contains("--max-memory-bytes"), "{refusal}");
    Ok(())
}
