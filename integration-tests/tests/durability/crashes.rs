//! The daemon is killed at random moments under concurrent writers. `STILLFRAME_TEST_KILLS` says how often.

use stillframe_client::{
    Error, Session,
    proto::{Definition as Def, *},
};
use stillframe_integration_tests::Daemon;
use tokio::{sync::mpsc, task::JoinSet};

use crate::Test;

const WRITERS: usize = 4;
/// Little history, so that bases are being written too when the kills come.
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
            set(place("bulk"), format!("{sequence:>20000}").into()),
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
        assert_eq!(read("bulk").await?, if count == 0 { String::new() } else { format!("{count:>20000}") }.into());
        Ok(count as u64)
    }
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
    let kills = std::env::var("STILLFRAME_TEST_KILLS").map_or(Ok(20), |kills| kills.parse())?;
    let mut random = fastrand::Rng::with_seed(7410);
    let mut daemon = Daemon::start_with(&FLAGS);
    let mut writers = writers(&daemon).await?;
    for _ in 0..kills {
        let (client, (sender, mut acknowledgements)) = (daemon.client().await, mpsc::unbounded_channel());
        let write = |writer: Writer| writer.write_until_killed(client.session(writer.session()), sender.clone());
        let running: JoinSet<_> = writers.into_iter().map(write).collect();
        drop(sender);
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
        assert_eq!(client.sessions().await?.iter().map(|it| it.objects).sum::<u64>(), batches);
    }
    Ok(())
}
