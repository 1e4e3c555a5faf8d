//! Replacing a module of 1,000 lines: in a large session, in an empty one, and with watchers.

use std::time::{Duration, Instant};

use stillframe_client::{Client, Error, Session, Target, proto::*};
use stillframe_integration_tests::Daemon;
use tokio::{
    runtime::{Builder, Runtime},
    sync::mpsc,
};

use crate::{median, symbols};

const PROCEDURES: u32 = 50;
const LINES_EACH: u32 = 20;
const EDITED: &str = "Edited.Work0";
const WATCHERS: usize = 1_000;
const STALLED: usize = 100;
const CROWDS: usize = 9;

#[derive(Clone, Copy)]
enum Edit {
    OneBody,
    /// Every symbol has a new place in the text, and so a new version.
    LineOnTop,
}

struct Subject {
    session: Session,
    edits: u32,
}

pub async fn run(daemon: &Daemon, size: usize, rounds: usize) -> Result<(), Error> {
    let client = daemon.client().await;
    let (mut empty, mut large) = (Subject::new(&client, 0).await?, Subject::new(&client, size).await?);
    println!("| Replacing a module of 1,000 lines | Alone | Among {size} symbols | Ratio |\n|---|--:|--:|--:|");
    compare("One body is edited", Edit::OneBody, [&mut empty, &mut large], rounds).await?;
    compare("A line is added on top", Edit::LineOnTop, [&mut empty, &mut large], rounds).await?;

    let (after_request, after_reply) = latency(daemon, &mut large, rounds).await?;
    println!("\n| A watcher hears of an edited body | Time |\n|---|--:|");
    println!("| From the start of the writer's call | {:.2} ms |", milliseconds(after_request));
    println!("| From its end | {:.2} ms |", milliseconds(after_reply));
    let (all, mut hearing) = crowd(daemon, &large.session, &|_| EDITED.into()).await?;
    let (start, ..) = large.edit(Edit::OneBody).await?;
    hearing.recv().await;
    println!("| From the start, the last of {} | {:.2} ms |", WATCHERS - STALLED, milliseconds(start.elapsed()));
    all.shutdown_background();

    println!(
        "\n| Editing one body, {STALLED} of the watchers stalled | No watchers | {WATCHERS} | Ratio |\n|---|--:|--:|--:|"
    );
    let spread = |index: usize| match index < PROCEDURES as usize {
        true => format!("Edited.Work{index}"),
        false => format!("Module{}", index % (size / symbols::UNIT)),
    };
    let crowds: [(&str, &dyn Fn(usize) -> String); 2] =
        [("The others watch a symbol each", &spread), ("The others all watch that body", &|_| EDITED.into())];
    for (name, symbol) in crowds {
        // A crowd is served between edits too, so the time without one is taken while there is none.
        let mut samples = [Vec::new(), Vec::new()];
        for _ in 0..CROWDS.min(rounds) {
            samples[0].extend(large.time(Edit::OneBody, rounds).await?);
            let (crowd, _) = crowd(daemon, &large.session, symbol).await?;
            // Fills what the transport holds for those that stall.
            large.time(Edit::LineOnTop, 3 * rounds).await?;
            samples[1].extend(large.time(Edit::OneBody, rounds).await?);
            crowd.shutdown_background();
        }
        row(name, samples);
    }
    println!();
    Ok(())
}

async fn compare(name: &str, edit: Edit, mut subjects: [&mut Subject; 2], rounds: usize) -> Result<(), Error> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (subject, samples) in subjects.iter_mut().zip(&mut samples) {
            samples.extend(subject.time(edit, 1).await?);
        }
    }
    row(name, samples);
    Ok(())
}

fn row(name: &str, samples: [Vec<Duration>; 2]) {
    let [first, second] = samples.map(|samples| milliseconds(median(samples)));
    println!("| {name} | {first:.2} ms | {second:.2} ms | {:.2} |", second / first);
}

async fn latency(daemon: &Daemon, subject: &mut Subject, rounds: usize) -> Result<(Duration, Duration), Error> {
    let mut watcher = daemon.client().await.session(subject.session.key()).watcher().await?;
    watcher.add([EDITED]).await?;
    let (mut after_request, mut after_reply) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        let hear = async { watcher.next().await.map(|news| (news, Instant::now())) };
        let ((start, end, revision), (news, heard)) = tokio::try_join!(subject.edit(Edit::OneBody), hear)?;
        assert_eq!((news.revision, news.relinks.len()), (revision, 1));
        after_request.push(heard - start);
        after_reply.push(heard.saturating_duration_since(end));
    }
    Ok((median(after_request), median(after_reply)))
}

/// The watchers run on a thread of their own. Those that stall asked for everything.
/// The channel closes once each of the others has heard something.
async fn crowd(
    daemon: &Daemon,
    session: &Session,
    symbol: &dyn Fn(usize) -> String,
) -> Result<(Runtime, mpsc::Receiver<()>), Error> {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("start a runtime");
    let symbols: Vec<_> = (0..WATCHERS - STALLED).map(symbol).collect();
    let (target, key) = (Target::from_home(&daemon.home())?, session.key().to_owned());
    let (unheard, hearing) = mpsc::channel(1);
    let gather = async move {
        let reading = Client::connect_to(target.clone()).await?.session(&key);
        for symbol in symbols {
            let mut watcher = reading.watcher().await?;
            watcher.add([symbol]).await?;
            let mut unheard = Some(unheard.clone());
            tokio::spawn(async move {
                while watcher.next().await.is_ok() {
                    unheard.take();
                }
            });
        }
        for _ in 0..STALLED {
            let watcher = Client::connect_to(target.clone()).await?.session(&key).watch_everything(None).await?;
            tokio::spawn(async move { (watcher, std::future::pending::<()>().await) });
        }
        Ok::<_, Error>(())
    };
    runtime.spawn(gather).await.expect("connect the watchers")?;
    Ok((runtime, hearing))
}

impl Subject {
    async fn new(client: &Client, size: usize) -> Result<Self, Error> {
        let mut subject = Self { session: symbols::session_of(client, size).await?, edits: 0 };
        subject.edit(Edit::OneBody).await?;
        Ok(subject)
    }

    async fn time(&mut self, edit: Edit, count: usize) -> Result<Vec<Duration>, Error> {
        let mut samples = Vec::new();
        for _ in 0..count {
            samples.push(self.edit(edit).await.map(|(start, end, _)| end - start)?);
        }
        Ok(samples)
    }

    /// Returns when the call began and ended, and the revision that it made.
    async fn edit(&mut self, edit: Edit) -> Result<(Instant, Instant, u64), Error> {
        self.edits += 1;
        let top = if matches!(edit, Edit::LineOnTop) { self.edits % 2 } else { 0 };
        let request = ReplaceModuleRequest { definition: Some(module(self.edits, top)), ..Default::default() };
        let start = Instant::now();
        let receipt = self.session.call(request).await?.receipt.unwrap_or_default();
        let end = Instant::now();
        assert!(receipt.diagnostics.is_empty() && !receipt.changes.is_empty());
        Ok((start, end, receipt.revision))
    }
}

/// Each procedure has two parameters, three locals, a module variable of its own, and eight uses.
fn module(edits: u32, top: u32) -> Definition {
    let lines =
        |first, count| Range { line: top + first, column: 1, end_line: top + first + count - 1, end_column: 40 };
    let members = (0..PROCEDURES).flat_map(|index| {
        let at = |offset, count, definition| Definition {
            range: Some(lines(1 + index * LINES_EACH + offset, count)),
            ..definition
        };
        let variables = [Definition::parameter("a"), Definition::parameter("b")]
            .into_iter()
            .chain(["x", "y", "z"].map(Definition::local));
        let uses = (0..8).map(|other| format!("total{}", (index + other) % PROCEDURES)).collect();
        let data = if index == 0 { edits } else { 0 }.to_string().into();
        let content = Some(Content { kind: ContentKind::Source.into(), data, uses, type_uses: Vec::new() });
        let procedure = Definition { content, ..Definition::function(format!("Work{index}")) };
        let procedure = procedure.with(variables.map(|variable| at(2, 1, variable.of("Long"))));
        [at(0, 1, Definition::variable(format!("total{index}")).of("Long")), at(1, LINES_EACH - 1, procedure)]
    });
    let text =
        format!("' {edits}\n") + &"    total = total + Work(a, b) * x - y\n".repeat((PROCEDURES * LINES_EACH) as usize);
    let statements = (1..=PROCEDURES * LINES_EACH).map(|line| lines(line, 1)).collect();
    let header =
        ModuleHeader { source: Some(Source { path: "Edited.bas".into(), text, statements }), ..Default::default() };
    Definition { module: Some(header.into()), ..Definition::module("Edited").with(members) }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
