//! The work that tests and benchmarks stream to a daemon.

use stillframe_client::{
    Error, Session, Target,
    proto::{run_response::Kind, *},
    runtime::{Batch, Stream},
};

use crate::Daemon;

/// The locals that [`Program::call`] stores.
pub const LOCALS: [&str; 3] = ["count", "total", "index"];
/// The fields, or the keys, of what [`Program::small_object`] makes.
pub const PARTS: [&str; 4] = ["a", "b", "c", "d"];
/// A push, nine steps that each store a local, and a pop.
pub const OPERATIONS_IN_A_CALL: usize = 20;

/// A runtime's stream to a session that has a module `app`, in the file `app.toy`, with a procedure and a class.
pub struct Program {
    /// Its session.
    pub session: Session,
    /// The id of `app.work`.
    pub procedure: u64,
    class: u64,
    stream: Stream,
}

impl Program {
    /// Creates the session. A recording is a mirror.
    pub async fn start(daemon: &Daemon, name: &str, is_recording: bool) -> Result<Self, Error> {
        let session = daemon.client().await.create_session(name, Preset::Dynamic).await?;
        let statements = (1..=20).map(|line| Range { line, ..Default::default() }).collect();
        let source = Some(Source { path: "app.toy".into(), text: "\n".repeat(20), statements });
        let module = Some(ModuleHeader { source, ..Default::default() }.into());
        session.define(Definition { module, ..Definition::module("app").with([Definition::function("work")]) }).await?;
        let (class, procedure) =
            (session.define(Definition::class("Point")).await?.symbol, session.symbol("app.work").await?.id);
        let runtime = is_recording.then(|| Runtime { records: true, ..Default::default() });
        let target = Some(hello::Target::Session(session.key().into()));
        let hello = Hello { target, mirror: is_recording, runtime, ..Default::default() };
        Ok(Self {
            session,
            procedure,
            class,
            stream: Stream::open(Target::from_home(&daemon.home())?, hello, |_| None)?,
        })
    }

    /// Adds operations, and sends them once they fill a batch.
    pub fn add<T>(&mut self, work: impl FnOnce(&mut Batch) -> T) -> Result<T, Error> {
        let mut batch = self.stream.batch();
        let (outcome, is_full) = (work(&mut batch), batch.is_full());
        drop(batch);
        if is_full { self.stream.flush().map(|()| outcome) } else { Ok(outcome) }
    }

    /// Makes one call of the mix, with this number, and leaves it on the stack unless it returns.
    pub fn call(&mut self, number: usize, returns: bool) -> Result<u64, Error> {
        let procedure = self.procedure;
        self.add(|batch| {
            let frame = batch.push(procedure, 0);
            for (line, name) in (0..9).zip(LOCALS.iter().cycle()) {
                batch.advance(frame, line + 1, 0);
                batch.store(frame, name, number as i64 + i64::from(line));
            }
            if returns {
                batch.pop(frame);
            }
            frame
        })
    }

    /// An instance, a list or a map of four small numbers.
    pub fn small_object(&mut self, kind: ObjectKind, number: i64) -> Result<u64, Error> {
        let (class, values) = (if kind == ObjectKind::Instance { self.class } else { 0 }, [number, 1, 2, 3]);
        self.add(|batch| {
            let object = batch.create(kind, class);
            for (index, (part, value)) in PARTS.into_iter().zip(values).enumerate() {
                match kind {
                    ObjectKind::List => batch.splice(object, index, 0, vec![value.into()]),
                    ObjectKind::Map => batch.store_entry(object, part, value),
                    _ => batch.store(object, part, value),
                }
            }
            object
        })
    }

    /// Stores so many numbers in parts of these objects or maps, in no order.
    pub fn scatter(&mut self, kind: ObjectKind, objects: &[u64], stores: usize) -> Result<(), Error> {
        let mut random = fastrand::Rng::with_seed(7410);
        (0..stores as i64).try_for_each(|value| {
            let (object, part) = (objects[random.usize(..objects.len())], PARTS[random.usize(..4)]);
            self.add(|it| {
                if kind == ObjectKind::Map {
                    it.store_entry(object, part, value)
                } else {
                    it.store(object, part, value)
                }
            })
        })
    }

    /// Waits until the daemon has taken all that was added, or gives why it would not.
    pub fn settle(&mut self) -> Result<Option<Rejected>, Error> {
        let last = self.stream.batch().acknowledge();
        self.stream.flush()?;
        loop {
            match self.stream.receive(None)? {
                Kind::Applied(applied) if applied.sequence == last => return Ok(None),
                Kind::Rejected(rejected) => return Ok(Some(rejected)),
                _ => {}
            }
        }
    }

    /// The same, for work that must be taken.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.settle().map(|rejected| assert_eq!(rejected, None))
    }

    /// Repeats some work until the daemon has no memory left for it.
    pub fn until_full(mut self, work: impl Fn(&mut Self) -> Result<(), Error>) -> Result<Session, Error> {
        let refusal = loop {
            work(&mut self)?;
            match self.settle() {
                Ok(None) => {}
                Ok(Some(rejected)) => break rejected.message,
                Err(error) => break error.to_string(),
            }
        };
        assert!(refusal.contains("--max-memory-bytes"), "{refusal}");
        Ok(self.session)
    }

    /// The same, with copies of a text in one list.
    pub fn fill_a_list(mut self, text: &str) -> Result<Session, Error> {
        let (list, count) = (self.add(|batch| batch.create(ObjectKind::List, 0))?, 200_000_usize.div_ceil(text.len()));
        self.until_full(|program| program.add(|batch| batch.splice(list, 0, 0, vec![text.into(); count])))
    }

    /// Ends it as a program ends.
    pub fn end(mut self) -> Result<Session, Error> {
        self.sync().and_then(|()| self.stream.close(0)).map(|()| self.session)
    }
}

/// Fills the array `M.shelf` of a new session with copies of a text, until the daemon is full. As it grows, it is now
/// and then resized, which stores all of it at once. Gives the session, and how many it holds.
pub async fn fill_an_array(daemon: &Daemon, text: &str) -> Result<(Session, i32), Error> {
    let session = daemon.client().await.create_session("array", Preset::Vba).await?;
    session.define(Definition::module("M").with([Definition::variable("shelf").public()])).await?;
    let is_full = |refusal: &Error| refusal.to_string().contains("--max-memory-bytes");
    for count in 0.. {
        if count % 100 == 0 {
            let (place, bounds) = (Some("shelf".into()), vec![Bounds { lower: 0, upper: 1_000_000 + count }]);
            let resized = session.call(ResizeArrayRequest { place, bounds, preserve: count > 0, ..Default::default() });
            resized.await.err().filter(|refusal| !is_full(refusal)).map_or(Ok(()), Err)?;
        }
        match session.set(&*format!("shelf({count})"), text).await {
            Err(refusal) if is_full(&refusal) => return Ok((session, count)),
            outcome => drop(outcome?),
        }
    }
    unreachable!("memory ends first")
}
