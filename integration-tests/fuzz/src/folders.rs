//! The head and the volume of a stored session, end to end. Whatever opens must then bear any read of its past.

use std::{fs, panic::catch_unwind, path::Path};

use stillframe_engine::{
    Commit, Error, NewObject, ObjectKind, Position, Profile, Reason, Session, Settings, Terms, Value,
};
use stillframe_server::fuzzing::Journaled;

use crate::{
    Seeds, Target, frames, reads,
    scripts::grown_sessions,
    sessions::{LIMITS, SPECIMENS, without_history},
};

pub const TARGET: Target = Target { name: "folders", check, seeds, mutate: frames::mutate };

const FOLDER: &str = "sessions/1-00000000-0000-0000-0000-000000000000";
const FILES: [&str; 2] = ["head", "0-0.log"];

fn seeds() -> Seeds {
    let sessions = SPECIMENS.iter().cloned().chain(grown_sessions().take(12)).chain([with_a_heap().unwrap()]);
    Box::new(sessions.map(|session| {
        let home = tempfile::tempdir().unwrap();
        Journaled::of(&from_zero(&session).unwrap(), Some(home.path())).unwrap();
        FILES.map(|name| fs::read(home.path().join(FOLDER).join(name)).unwrap()).concat()
    }))
}

/// With its revisions counted from zero, as a volume is named after its first.
fn from_zero(session: &Session) -> Result<Session, Error> {
    let (patience, oldest) = (Default::default(), session.history.oldest_revision());
    let past = session.past(&patience);
    let mut copy =
        Session::starting_from(past.state_at(Position { revision: oldest, step: None })?.turned_to(0), LIMITS);
    for commit in past.commits_after(oldest, |_| true) {
        let Commit { revision, effects, steps, gap, .. } = &*commit?;
        copy.replay(Commit::new(revision - oldest, effects.clone(), steps.clone(), *gap)).unwrap();
    }
    Ok(copy)
}

/// The objects of its first checkpoint are heavy enough to be left unread, and too short to be compressed.
fn with_a_heap() -> Result<Session, Error> {
    let list = || NewObject { kind: ObjectKind::List, ..NewObject::default() };
    let mut session = Session::new(Profile::DYNAMIC, Settings::default(), LIMITS);
    let mut transaction = session.begin(Terms::default())?;
    let mut last = transaction.create_object(list())?;
    for _ in 0..4 {
        let next = transaction.create_object(list())?;
        let items = [vec![Value::Object(next)], vec![Value::Nothing; 70]].concat();
        transaction.splice_list(std::mem::replace(&mut last, next), None, 0, items)?;
    }
    transaction.commit()?;
    let mut session = without_history(&session);
    let mut transaction = session.begin(Terms::default())?;
    transaction.destroy_object(last, true).and_then(|()| transaction.commit())?;
    Ok(session)
}

/// An object that cannot be read unwinds with an error, as the daemon expects. A panic is a fault.
fn check(input: &[u8]) {
    if let Err(cause) = catch_unwind(|| read(input)) {
        assert_eq!(cause.downcast::<Error>().map(|error| error.reason).ok(), Some(Reason::Damaged));
    }
}

fn read(input: &[u8]) {
    let home = tempfile::tempdir().unwrap();
    let Some(stored) = write(input, home.path()).and_then(|()| Journaled::open(home.path(), LIMITS)) else { return };
    let (session, patience) = (&stored.session, Default::default());
    for revision in (0..=session.state().revision()).rev().take(200).step_by(7) {
        _ = session.past(&patience).state_at(Position { revision, step: None });
    }
    _ = reads::history(session);
    _ = (stored.export(), stored.fork());
}

fn write(input: &[u8], home: &Path) -> Option<()> {
    let (head, volume) = input.split_at_checked(frames::length(input)?)?;
    let folder = home.join(FOLDER);
    fs::create_dir_all(&folder).unwrap();
    // So that no marker is made each time.
    fs::write(home.join("sessions.db"), [0; 512]).unwrap();
    FILES.into_iter().zip([head, volume]).for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    Some(())
}
