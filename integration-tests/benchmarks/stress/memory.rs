//! A daemon that is filled to `--max-memory-bytes` with one kind of thing, and then read in the past.

use stillframe_client::{Error, proto::*};
use stillframe_integration_tests::{Daemon, Program, fill_an_array, noise};

use crate::megabytes;

#[derive(Clone, Copy)]
enum Filling {
    Array,
    Streamed(Stream),
}

#[derive(Clone, Copy)]
enum Stream {
    Small(ObjectKind),
    Strings(usize),
    /// Three million stores, over as many small maps as take a tenth of the limit.
    Scattered,
}

pub async fn run(limit: u64) -> Result<(), Error> {
    println!("| Filled with | Counted | Peak memory | Of the limit |\n|---|--:|--:|--:|");
    let fillings = [
        ("Small objects", Filling::Streamed(Stream::Small(ObjectKind::Instance))),
        ("Small lists", Filling::Streamed(Stream::Small(ObjectKind::List))),
        ("Small maps", Filling::Streamed(Stream::Small(ObjectKind::Map))),
        ("Strings of 100 bytes", Filling::Streamed(Stream::Strings(100))),
        ("Strings of 300 KB", Filling::Streamed(Stream::Strings(300_000))),
        ("Strings of 5 MB", Filling::Streamed(Stream::Strings(5_000_000.min(limit as usize / 20)))),
        ("One array of strings, resized as it grows", Filling::Array),
        ("Stores scattered over small maps", Filling::Streamed(Stream::Scattered)),
    ];
    for (name, filling) in fillings {
        let daemon = Daemon::start_with(&["--max-memory-bytes", &limit.to_string()]);
        let session = match filling {
            Filling::Array => fill_an_array(&daemon, &noise(0, 300_000)).await?.0,
            Filling::Streamed(stream) => {
                let mut program = Program::start(&daemon, "full", false).await?;
                fill(&mut program, stream, limit)?;
                program.session
            }
        };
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

fn fill(program: &mut Program, stream: Stream, limit: u64) -> Result<(), Error> {
    let list = program.add(|batch| batch.create(ObjectKind::List, 0))?;
    let text = if let Stream::Strings(length) = stream { noise(0, length) } else { String::new() };
    let refusal = loop {
        match stream {
            Stream::Small(kind) => (0..500).try_for_each(|number| program.small_object(kind, number).map(drop))?,
            Stream::Strings(length) => {
                program.add(|batch| {
                    batch.splice(list, 0, 0, vec![text.as_str().into(); 200_000_usize.div_ceil(length)])
                })?;
            }
            Stream::Scattered => {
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
