//! Many sessions on many connections, among clients that behave badly. They come and go three times.

use std::time::{Duration, Instant};

use stillframe_client::{Client, Error, Session, proto::*};
use stillframe_integration_tests::{Monitor, Rude};
use tokio::task::JoinSet;

use crate::{megabytes, program};

const WAVES: usize = 3;

pub async fn run(sessions: usize, connections: usize) -> Result<(), Error> {
    let (daemon, monitor) = Monitor::start(&[]);
    println!("{sessions} sessions on {connections} connections. Idle: {}.\n", megabytes(daemon.memory("VmRSS")));
    println!("| Wave | Create, define, store, read | Memory | Close | Memory after |\n|--:|--:|--:|--:|--:|");
    for wave in 1..=WAVES {
        let rude = || [Rude::half_a_handshake(&daemon), Rude::half_a_batch(&daemon)];
        let mut stalled = Vec::from_iter((0..connections / 5).flat_map(|_| rude()));
        let (start, mut crowd) = (Instant::now(), JoinSet::new());
        for _ in 0..connections {
            crowd.spawn(work(daemon.client().await, sessions / connections));
        }
        stalled.truncate(stalled.len() / 2);
        let crowd = crowd.join_all().await.into_iter().collect::<Result<Vec<_>, _>>()?;
        let (working, memory) = (start.elapsed().as_secs_f64(), megabytes(daemon.memory("VmRSS")));
        assert_eq!(monitor.read("sessions"), sessions as u64);

        let start = Instant::now();
        let closed = JoinSet::from_iter(crowd.into_iter().map(|(sessions, _unread)| close(sessions))).join_all().await;
        closed.into_iter().collect::<Result<(), _>>()?;
        let closing = start.elapsed().as_secs_f64();
        drop(stalled);
        for gauge in ["sessions", "connections", "streams", "memory_bytes"] {
            monitor.until(gauge, |left| left == 0).await;
        }
        // The allocator hands memory back at its leisure.
        tokio::time::sleep(Duration::from_millis(1500) * sessions as u32 / 1000).await;
        println!("| {wave} | {working:.1} s | {memory} | {closing:.1} s | {} |", megabytes(daemon.memory("VmRSS")));
    }
    println!();
    Ok(())
}

/// One client's sessions, and its streams, which it never reads.
async fn work(client: Client, count: usize) -> Result<(Vec<Session>, impl Send + use<>), Error> {
    let mut sessions = Vec::new();
    for _ in 0..count {
        sessions.push(program(&client, false).await?);
    }
    let unread =
        (sessions[0].client().attach(sessions[0].key(), false).await?, sessions[0].watch_everything(None).await?);
    for session in &sessions {
        session.set("v", session.key()).await?;
        session.define_in("M", Definition::sub("Later")).await?;
    }
    for session in &sessions {
        assert_eq!(session.get("v").await?, session.key().into());
    }
    Ok((sessions, unread))
}

async fn close(sessions: Vec<Session>) -> Result<(), Error> {
    for session in sessions {
        session.call(CloseSessionRequest::default()).await?;
    }
    Ok(())
}
