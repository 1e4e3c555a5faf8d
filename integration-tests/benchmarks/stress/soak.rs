//! Creating, editing and destroying for a long time, in one session that stays and in many that come and go.

use std::time::{Duration, Instant};

use stillframe_client::{Error, Session, proto::*};
use stillframe_integration_tests::{Daemon, bytes_under};

use crate::{megabytes, module, program};

const READINGS: u32 = 10;
/// History grows up to its limit by design, so this has one that it reaches in the first minute.
const HISTORY_BYTES: &str = "4000000";

pub async fn run(span: Duration) -> Result<(), Error> {
    let daemon = Daemon::start_with(&["--max-history-bytes", HISTORY_BYTES]);
    let client = daemon.client().await;
    let lasting = program(&client, false).await?;
    println!("| After | Rounds | Memory | Disk |\n|--:|--:|--:|--:|");
    let (start, mut rounds) = (Instant::now(), 0);
    for reading in 1..=READINGS {
        while start.elapsed() < span * reading / READINGS {
            let passing = program(&daemon.client().await, false).await?;
            tokio::try_join!(churn(&lasting, rounds), churn(&passing, rounds))?;
            passing.call(CloseSessionRequest::default()).await?;
            rounds += 1;
        }
        let disk = megabytes(bytes_under(&daemon.home().0));
        println!("| {} s | {rounds} | {} | {disk} |", start.elapsed().as_secs(), megabytes(daemon.memory("VmRSS")));
    }
    println!();
    Ok(())
}

/// Leaves the session as it found it. Every round has names of its own.
async fn churn(session: &Session, round: i32) -> Result<(), Error> {
    let (attachment, _watcher) =
        (session.client().attach(session.key(), false).await?, session.watch_everything(None).await?);
    let (class, procedure) = (format!("Class{round}"), format!("Work{round}"));
    let fields = (0..20).map(|index| Definition::variable(format!("field{index}")).of("String").public());
    session.define(Definition::class(&class).with(fields)).await?;
    session.replace_module(module().with([Definition::sub(&procedure).with([Definition::local("mine")])])).await?;
    let frame = session.push(Call::to(format!("M.{procedure}"))).await?;
    let mine = || Place::frame(frame).expression("mine");
    session.set(mine(), Value::object(session.create(&*class).await?.object)).await?;
    session.set(mine().member("field7"), &*class).await?;
    assert_eq!(session.get(mine().member("field7")).await?, class.as_str().into());
    session.pop(frame).await?;
    session.call(UndefineRequest { symbol: Some(class.into()), ..Default::default() }).await?;
    let left = session.describe().await?;
    assert_eq!((left.objects, left.frames, left.symbols), (0, 0, 7));
    attachment.detach().await
}
