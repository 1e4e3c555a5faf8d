//! Writing to a session and copying it, with the checks that hold for any session.

use std::{fs, sync::LazyLock};

use stillframe_engine::{Limits, Position, Session, State, SymbolId, Terms};
use stillframe_proto as pb;
use stillframe_server::fuzzing::{Import, Journaled, Layout, Literals, Program, Result, receipt};

use crate::in_repository;

/// Small, so that inputs reach them.
pub const LIMITS: Limits = Limits { stack_depth: 8, session_bytes: 4 << 20, ..Limits::DEFAULT };

/// Two exports that between them hold every kind of thing that is stored.
pub static SPECIMENS: LazyLock<[Session; 2]> =
    LazyLock::new(|| specimen_files().map(|file| Journaled::import(&file, LIMITS).unwrap().session));

pub fn specimen_files() -> [Vec<u8>; 2] {
    let path = |name| in_repository(&format!("integration-tests/tests/durability/format-1/{name}.stillframe"));
    ["typed", "dynamic"].map(|name| fs::read(path(name)).unwrap())
}

pub fn apply(session: &mut Session, terms: Terms, operation: pb::Operation) -> Result<()> {
    transact(session, terms, pb::StreamBatch { operations: vec![operation], ..Default::default() })
}

/// Runs a batch, which must change nothing if it fails or is a dry run.
pub fn transact(session: &mut Session, terms: Terms, batch: pb::StreamBatch) -> Result<()> {
    let before = session.state().clone();
    let outcome = commit(session, terms, batch);
    assert!(outcome.is_ok() && !terms.dry_run || *session.state() == before, "{outcome:?} left a trace");
    outcome
}

fn commit(session: &mut Session, terms: Terms, batch: pb::StreamBatch) -> Result<()> {
    let program = Program {
        words: pb::words::unpack(&batch.words).unwrap_or_default().into_iter(),
        operations: batch.operations.into_iter(),
        literals: Literals::new(batch.texts, batch.values, batch.floats),
        reads: batch.reads.into_iter(),
        names: &Vec::from_iter(batch.names.into_iter().map(Into::into)),
        first_id: *terms.writer.ids().start(),
    };
    let mut transaction = session.begin(terms)?;
    program.run(&mut transaction)?;
    receipt(transaction.commit()?);
    Ok(())
}

pub fn export(session: &Session) -> Vec<u8> {
    Journaled::of(session, None).unwrap().export().unwrap()
}

pub fn without_history(session: &Session) -> Session {
    Session::starting_from(session.state().clone(), LIMITS)
}

pub fn module_files(state: &State) -> Vec<Vec<u8>> {
    let layout = Layout::of(state, "fuzzed");
    (0..layout.names().len()).map(|index| layout.file(index).flatten().collect()).collect()
}

pub fn import_module_files(files: &[impl AsRef<[u8]>], limits: Limits) -> Result<Session> {
    let mut import = Import::new(limits);
    files.iter().try_for_each(|file| import.read("a file", file.as_ref()))?;
    Ok(import.finish()?.1)
}

/// The session as its export gives it back.
pub fn copy(session: &Session) -> Session {
    Journaled::import(&export(session), Limits::DEFAULT).unwrap().session
}

/// Each stored form gives back what went in: the commits, a checkpoint, a snapshot, and module files.
pub fn check_copies(session: &Session) {
    let (state, oldest) = (session.state(), Position { revision: session.history.oldest_revision(), step: None });
    let replayed = copy(session);
    let past = |session: &Session| session.past(&Default::default()).state_at(oldest).unwrap();
    assert!(is_same(replayed.state(), state), "an export gives another state");
    assert!(is_same(&past(&replayed), &past(session)), "an export gives another past");
    assert!(is_same(copy(&without_history(session)).state(), state), "a snapshot gives another state");
    assert!(
        is_same(&Journaled::of(session, None).unwrap().fork().unwrap().state().clone(), state),
        "a checkpoint gives another state"
    );

    let imported = import_module_files(&module_files(state), Limits::DEFAULT).unwrap();
    let symbols = imported.state().symbols_from(SymbolId::MIN);
    assert!(symbols.eq(state.symbols_from(SymbolId::MIN)), "module files give other symbols");
}

/// A state's limits are its daemon's, and are not stored.
fn is_same(one: &State, other: &State) -> bool {
    Session::starting_from(one.clone(), *other.limits()).state() == other
}
