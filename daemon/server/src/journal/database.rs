//! The SQLite file that holds every durable session.
//!
//! All sessions share one connection. Each statement takes it anew and is short, so a large session takes turns with
//! the others.

use std::path::Path;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, OptionalExtension, params};
use stillframe_engine::{Limits, Session};
use uuid::Uuid;

use super::{Block, Error, FORMAT, Restorer, Result, blocks_of};

const TABLES: &str = "
    CREATE TABLE sessions (
        serial INTEGER PRIMARY KEY, id BLOB NOT NULL, name TEXT NOT NULL, created_ms INTEGER NOT NULL,
        ended_ms INTEGER,
        base INTEGER -- The revision of its complete base. Null while it is being stored or deleted.
    );
    CREATE TABLE bases (session INTEGER, revision INTEGER, number INTEGER, block BLOB NOT NULL,
        PRIMARY KEY (session, revision, number));
    CREATE TABLE commits (session INTEGER, revision INTEGER, block BLOB NOT NULL, PRIMARY KEY (session, revision));
";

/// What an acknowledged write survives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Durability {
    /// The daemon's death. A power cut can lose the last second
    Normal,
    /// A power cut too, at the cost of a disk flush for each write
    Full,
}

/// What is stored of a session beside its blocks.
#[derive(Clone, Debug)]
pub struct Record {
    /// Counts sessions from 1, in the order of creation.
    pub serial: u64,
    pub id: Uuid,
    pub name: String,
    pub created_ms: u64,
}

pub struct Database {
    connection: Mutex<Connection>,
    /// Flushes the log without holding up writers.
    flusher: Mutex<Connection>,
}

impl Database {
    pub fn open(path: &Path, durability: Durability) -> Result<Self> {
        let mut options = std::fs::OpenOptions::new();
        // SQLite gives its log the same permissions.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(path)?;

        // A connection that can write would move the log into the file as it closes.
        let reader = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let format: u32 = reader.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format > FORMAT {
            return Err(Error::Newer(format));
        }
        drop(reader);

        let connect = || {
            let connection = Connection::open(path)?;
            let synchronous = if durability == Durability::Full { "FULL" } else { "NORMAL" };
            // `flush` keeps the log short. The automatic checkpoint is for when writers never let it catch up.
            connection.execute_batch(&format!(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = {synchronous}; PRAGMA fullfsync = ON;
                 PRAGMA wal_autocheckpoint = 65536; PRAGMA journal_size_limit = 16777216;"
            ))?;
            Ok::<_, Error>(connection)
        };
        let connection = connect()?;
        if format == 0 {
            connection.execute_batch(&format!("BEGIN; {TABLES} PRAGMA user_version = {FORMAT}; COMMIT;"))?;
        }
        Ok(Self { connection: Mutex::new(connection), flusher: Mutex::new(connect()?) })
    }

    /// The whole sessions, each with when it ended. It deletes those that a crash left half stored or half deleted.
    pub fn sessions(&self) -> Result<Vec<(Record, Option<u64>)>> {
        let select = "SELECT serial, id, name, created_ms, ended_ms, base IS NOT NULL FROM sessions ORDER BY serial";
        let number = |value: i64| value as u64;
        let row = |row: &rusqlite::Row| {
            let (serial, created_ms) = (number(row.get(0)?), number(row.get(3)?));
            let record = Record { serial, id: Uuid::from_bytes(row.get(1)?), name: row.get(2)?, created_ms };
            Ok((record, row.get::<_, Option<i64>>(4)?.map(number), row.get::<_, bool>(5)?))
        };
        let rows = self.connection.lock().prepare(select)?.query_map([], row)?.collect::<Result<Vec<_>, _>>()?;
        let (whole, partial): (Vec<_>, Vec<_>) = rows.into_iter().partition(|(.., is_whole)| *is_whole);
        partial.iter().try_for_each(|(record, ..)| self.delete(record.serial))?;
        Ok(whole.into_iter().map(|(record, ended_ms, _)| (record, ended_ms)).collect())
    }

    pub fn add(&self, Record { serial, id, name, created_ms }: &Record, session: &Session) -> Result<()> {
        let values = params![*serial as i64, id.as_bytes(), name, *created_ms as i64];
        self.execute("INSERT INTO sessions (serial, id, name, created_ms) VALUES (?, ?, ?, ?)", values)?;
        // What a failure leaves behind has no base, and goes at the next start.
        self.store_base(*serial, session, true)
    }

    pub fn append(&self, serial: u64, block: &Block) -> Result<()> {
        let values = params![serial as i64, block.revision as i64, block.bytes];
        self.execute("INSERT OR REPLACE INTO commits VALUES (?, ?, ?)", values).map(drop)
    }

    /// Stores the session's oldest kept state as its base, and only then deletes all that came before.
    pub fn compact(&self, serial: u64, session: &Session) -> Result<()> {
        self.store_base(serial, session, false)?;
        let revision = session.oldest_revision() as i64;
        self.delete_blocks("bases", serial, revision - 1)?;
        self.delete_blocks("commits", serial, revision)
    }

    fn store_base(&self, serial: u64, session: &Session, with_commits: bool) -> Result<()> {
        let (key, revision) = (serial as i64, session.oldest_revision() as i64);
        let mut numbers = 0_i64..;
        blocks_of(session, with_commits, |block| match block.is_commit {
            true => self.append(serial, &block),
            false => {
                let values = params![key, revision, numbers.next(), block.bytes];
                self.execute("INSERT OR REPLACE INTO bases VALUES (?, ?, ?, ?)", values).map(drop)
            }
        })?;
        self.execute("UPDATE sessions SET base = ? WHERE serial = ?", [revision, key]).map(drop)
    }

    pub fn load(&self, serial: u64, limits: Limits) -> Result<Session> {
        let key = serial as i64;
        let base: i64 =
            self.connection.lock().query_row("SELECT base FROM sessions WHERE serial = ?", [key], |row| row.get(0))?;
        let mut restorer = Restorer::new(limits);
        let of_base =
            "SELECT number, block FROM bases WHERE session = ?1 AND revision = ?2 AND number > ?3 ORDER BY number";
        let of_commits =
            "SELECT revision, block FROM commits WHERE session = ?1 AND revision > max(?2, ?3) ORDER BY revision";
        for select in [of_base, of_commits] {
            let mut last = -1;
            while let Some((number, block)) = self.next_block(select, [key, base, last])? {
                restorer.take(&block)?;
                last = number;
            }
        }
        restorer.finish()
    }

    fn next_block(&self, select: &str, keys: [i64; 3]) -> Result<Option<(i64, Vec<u8>)>> {
        let connection = self.connection.lock();
        Ok(connection.prepare_cached(select)?.query_row(keys, |row| Ok((row.get(0)?, row.get(1)?))).optional()?)
    }

    pub fn mark_ended(&self, serial: u64, ended_ms: Option<u64>) -> Result<()> {
        self.execute(
            "UPDATE sessions SET ended_ms = ? WHERE serial = ?",
            params![ended_ms.map(|ms| ms as i64), serial as i64],
        )
        .map(drop)
    }

    /// From now on the session is gone, even if a crash stops [`Self::delete`].
    pub fn forget(&self, serial: u64) -> Result<()> {
        self.execute("UPDATE sessions SET base = NULL WHERE serial = ?", [serial as i64]).map(drop)
    }

    pub fn delete(&self, serial: u64) -> Result<()> {
        ["bases", "commits"].into_iter().try_for_each(|table| self.delete_blocks(table, serial, i64::MAX))?;
        self.execute("DELETE FROM sessions WHERE serial = ?", [serial as i64]).map(drop)
    }

    /// Deletes those up to a revision, a few at a time.
    fn delete_blocks(&self, table: &str, serial: u64, revision: i64) -> Result<()> {
        let some = format!("SELECT rowid FROM {table} WHERE session = ? AND revision <= ? LIMIT 256");
        while self.execute(&format!("DELETE FROM {table} WHERE rowid IN ({some})"), [serial as i64, revision])? > 0 {}
        Ok(())
    }

    /// Makes all that was written so far survive a power cut.
    pub fn flush(&self) -> Result<()> {
        Ok(self.flusher.lock().execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
    }

    fn execute(&self, statement: &str, values: impl rusqlite::Params) -> Result<usize> {
        Ok(self.connection.lock().prepare_cached(statement)?.execute(values)?)
    }
}
