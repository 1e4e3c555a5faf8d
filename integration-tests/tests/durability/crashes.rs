//! The daemon is killed at random moments under concurrent writers, and as sessions are copied and deleted.
//!
//! `STILLFRAME_TEST_KILLS` says how often.

use stillframe_client::{
    Client, Error, Session,
    proto::{Definition as Def, *},
};
use stillframe_integration_tests::{Daemon, files_under, noise};
use tokio::{sync::mpsc, task::JoinSet};

use crate::{Test, eventually, kills};

const WRITERS: usize = 4;
const BULK: usize = 20_000;
/// Little history, so that segments and volumes are being ended and dropped when the kills come.
const FLAGS: [&str; 2] = ["--max-history-bytes", "200000"];

#[derive(Clone, Copy)]
struct Writer {
    index: usize,
    number: u32,
    acknowledged: u64,
}

impl Writer {
    /// Two writers share each session.
    fn session(self) -> String {
        format!("s{}", self.index / 2)
    }

    fn variable(self, name: &str) -> String {
        format!("W{}.{name}", self.index)
    }

    /// Counts twice, with a new link of a chain and some bulk between. Applied twice or in part, it would show.
    fn next_batch(self) -> ApplyRequest {
        let (sequence, first_id) = (self.acknowledged + 1, (u64::from(self.number) << 40) + 1);
        let id = first_id + self.acknowledged;
        let set = |place: Place, to: Operand| {
            SetValueRequest { place: Some(place), to: Some(to), ..Default::default() }.into()
        };
        let place = |name| Place::from(self.variable(name).as_str());
        let count = |name| set(place(name), Place::from(format!("{} + 1", self.variable(name)).as_str()).into());
        let operations = vec![
            count("before"),
            CreateObjectRequest { symbol: Some("Link".into()), id, ..Default::default() }.into(),
            set(Place::object(id).member("next"), place("head").into()),
            set(place("head"), Value::object(id).into()),
            set(place("bulk"), noise(sequence, BULK).into()),
            count("after"),
        ];
        ApplyRequest { operations, writer: self.number, sequence, ..Default::default() }
    }

    async fn write_until_killed(mut self, session: Session, acknowledgements: mpsc::UnboundedSender<()>) -> Self {
        loop {
            match session.call(self.next_batch()).await {
                Ok(_) => self.acknowledged += 1,
                Err(error) if error.reason().is_none() => return self,
                Err(error) => panic!("the daemon refused a batch: {error}"),
            }
            _ = acknowledgements.send(());
        }
    }

    /// Returns how many of its batches the session has.
    async fn check(self, session: &Session) -> Result<u64, Error> {
        let read = async |name| session.get(self.variable(name).as_str()).await;
        let Some(value::Kind::Int64(count)) = read("before").await?.kind else { panic!("not a count") };
        // The batch that was under way may have been stored, with its reply lost.
        assert!(
            (self.acknowledged..=self.acknowledged + 1).contains(&(count as u64)),
            "{count} of {}",
            self.acknowledged
        );
        assert_eq!(read("after").await?, count.into());
        assert_eq!(read("bulk").await?, if count == 0 { String::new() } else { noise(count as u64, BULK) }.into());
        Ok(count as u64)
    }
}

/// Forks a session and closes the fork, again and again. Says whether the fork must be there, if that is certain.
async fn copy_until_killed(session: Session) -> Option<bool> {
    let round = async |must_be_there: &mut Option<bool>| {
        *must_be_there = None;
        session.call(ForkSessionRequest { name: "copy".into(), ..Default::default() }).await?;
        *must_be_there = Some(true);
        session.client().session("copy").describe().await?;
        *must_be_there = None;
        session.client().close_session("copy").await?;
        *must_be_there = Some(false);
        session.describe().await
    };
    let mut must_be_there = None;
    loop {
        match round(&mut must_be_there).await {
            Ok(_) => {}
            Err(error) if error.reason().is_none() => return must_be_there,
            Err(error) => panic!("the daemon refused: {error}"),
        }
    }
}

/// It is whole or gone.
async fn check_copy(client: &Client, must_be_there: Option<bool>) -> Test {
    let copy = client.session("copy").describe().await.ok();
    assert!(must_be_there.is_none_or(|must| must == copy.is_some()), "{must_be_there:?}, but {copy:?}");
    if let Some(copy) = copy {
        assert_eq!(copy.lost, "");
        check_past(&client.session("copy"), copy.revision).await?;
        client.close_session("copy").await?;
    }
    Ok(())
}

/// Each batch left one more object, and its writer's counts equal.
async fn check_past(session: &Session, revision: u64) -> Test {
    let then = session.at(Position { revision, step: None });
    let modules = then.all(ListMembersRequest::default()).await?;
    let mut batches = 0;
    for module in modules.iter().filter(|module| module.name.starts_with('W')) {
        let read = async |name| then.get(format!("{}.{name}", module.name).as_str()).await;
        let Some(value::Kind::Int64(count)) = read("before").await?.kind else { panic!("not a count") };
        assert_eq!(read("after").await?, count.into());
        batches += count as u64;
    }
    // Five batches made the session.
    assert_eq!(batches, revision.saturating_sub(5));
    Ok(())
}

async fn writers(daemon: &Daemon) -> Test<Vec<Writer>> {
    let client = daemon.client().await;
    let mut writers = Vec::new();
    for index in 0..WRITERS {
        let writer = Writer { index, number: 0, acknowledged: 0 };
        if index % 2 == 0 {
            let session = client.create_session(&writer.session(), Preset::Vba).await?;
            session.define(Def::class("Link").with([Def::variable("next").of("Link")])).await?;
        }
        let session = client.session(writer.session());
        let variables = [("before", "LongLong"), ("after", "LongLong"), ("head", "Link"), ("bulk", "String")];
        session
            .define(Def::module(format!("W{index}")).with(variables.map(|(name, of)| Def::variable(name).of(of))))
            .await?;
        writers.push(Writer { number: session.call(GrantWriterRequest::default()).await?.writer, ..writer });
    }
    Ok(writers)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_acknowledged_batch_survives_and_none_is_there_in_part() -> Test {
    let mut random = fastrand::Rng::with_seed(7410);
    let mut daemon = Daemon::start_with(&FLAGS);
    let mut writers = writers(&daemon).await?;
    for _ in 0..kills()? {
        let (client, (sender, mut acknowledgements)) = (daemon.client().await, mpsc::unbounded_channel());
        let write = |writer: Writer| writer.write_until_killed(client.session(writer.session()), sender.clone());
        let running: JoinSet<_> = writers.into_iter().map(write).collect();
        drop(sender);
        let copying = tokio::spawn(copy_until_killed(client.session("s0")));
        // Some rounds last long enough for upkeep to start.
        for _ in 0..if random.u8(..4) == 0 { random.u32(400..1500) } else { random.u32(1..100) } {
            acknowledgements.recv().await.ok_or("every writer has ended")?;
        }
        daemon.kill();
        writers = running.join_all().await;

        daemon.restart(&FLAGS);
        let client = daemon.client().await;
        let mut batches = 0;
        for writer in &writers {
            batches += writer.check(&client.session(writer.session())).await?;
        }
        check_copy(&client, copying.await?).await?;
        let sessions = client.sessions().await?;
        assert_eq!(sessions.iter().map(|it| it.objects).sum::<u64>(), batches);
        for session in sessions {
            assert_eq!((&*session.lost, &*session.damage), ("", ""));
            check_past(&client.session(&session.id), random.u64(session.oldest_revision..=session.revision)).await?;
        }
        assert_eq!(std::fs::read_dir(daemon.home().0.join("sessions"))?.count(), WRITERS / 2);
    }
    // Nothing is left of what the kills cut short.
    let stored: u64 = daemon.client().await.sessions().await?.iter().map(|it| it.stored_bytes).sum();
    let volumes =
        || files_under(&daemon.home().0).into_iter().filter(|it| it.extension().is_some_and(|it| it == "log"));
    let length = || volumes().filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum::<u64>();
    eventually(async || Ok(length() < stored * 2)).await
}
