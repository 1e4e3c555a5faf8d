//! Single calls, beside the emptiest call that the daemon answers. They take turns.

use std::time::Instant;

use stillframe_client::{Client, Error, proto::*};

use crate::{median, symbols::session_of, targets};

pub async fn run(client: &Client, calls: usize) -> Result<(), Error> {
    let session = session_of(client, 10_000).await?;
    let mut samples: [Vec<_>; 4] = Default::default();
    for number in 0..calls as i32 {
        let mut start = Instant::now();
        let mut laps = samples.iter_mut();
        let mut lap = || laps.next().expect("four laps").push(std::mem::replace(&mut start, Instant::now()).elapsed());
        session.set("Module7.value7_3", number).await?;
        lap();
        assert_eq!(session.get("Module7.value7_3").await?, number.into());
        lap();
        assert!(client.health().await?);
        lap();
        assert_eq!(session.resolve("value7_3", "Module9", Context::Value).await?.outcome(), Outcome::Resolved);
        lap();
    }
    let [write, read, health, resolve] = samples.map(|samples| median(samples).as_secs_f64() * 1e6);
    let row = |work, micros: f64, target| {
        targets::row(
            work,
            format!("{micros:.0} µs"),
            format!("a health check: {health:.0} µs"),
            micros / health,
            target,
        );
    };
    targets::header();
    row("Unary resolve", resolve, "at most 1.25x");
    row("Unary read", read, "at most 1.25x");
    row("Unary write, journalled", write, "at most 2.5x");
    println!();
    Ok(())
}
