//! Moving a variable to and fro, with few uses and many, in a large session and in a small one.

use std::time::Instant;

use stillframe_client::{Client, Destination, Error, proto::*};

use crate::{median, symbols};

const ROUNDS: usize = 30;

pub async fn run(client: &Client, size: usize) -> Result<(), Error> {
    let sessions = [symbols::session_of(client, size / 100).await?, symbols::session_of(client, size).await?];
    println!("| A live move | {} symbols | {size} symbols | Ratio |\n|---|--:|--:|--:|", size / 100);
    for uses in [10, 100, 1_000] {
        let content = Some(Content { uses: vec!["moved".into()], ..Default::default() });
        let users =
            (0..uses).map(|index| Definition { content: content.clone(), ..Definition::sub(format!("Use{index}")) });
        let home = Definition::module("Home").with([Definition::variable("moved").private()]).with(users);
        for session in &sessions {
            session.call(ReplaceModuleRequest { definition: Some(home.clone()), ..Default::default() }).await?;
        }
        let mut samples = [Vec::new(), Vec::new()];
        for round in 0..ROUNDS {
            for (session, samples) in sessions.iter().zip(&mut samples) {
                let destination = if round % 2 == 0 { Destination::Global } else { Destination::File("Home".into()) };
                let start = Instant::now();
                let report = session.rescope([("Home.moved", destination)], false).await?;
                samples.push(start.elapsed());
                assert_eq!((report.moves.len(), report.bodies), (1, uses));
            }
        }
        let [small, large] = samples.map(|samples| median(samples).as_secs_f64() * 1e3);
        println!("| {uses} bodies use it | {small:.2} ms | {large:.2} ms | {:.2} |", large / small);
    }
    println!();
    Ok(())
}
