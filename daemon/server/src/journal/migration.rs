//! Moving the sessions of format 1 out of the SQLite file that held them all.
//!
//! They are written to a folder aside, which each attempt begins anew. Then a marker takes the old file's place, in one
//! rename. Until that the old store is whole, and after it the rest can be done again as often as it is cut short.

use std::{
    fs,
    io::{BufWriter, ErrorKind, Read, Write},
    path::Path,
    sync::Arc,
};

use rusqlite::Connection;
use uuid::Uuid;

use super::{
    Allowance, Error, FORMAT, Folder, Head, Result, Store, Times, Void,
    archive::{self, Restorer},
    block::{Block, CUT_SHORT},
    files::{create, files_in, make_folder, sync},
};

/// The marker is a SQLite file of one page, which a release that knows only format 1 refuses. No store is as small.
const MARKER_BYTES: u64 = 512;
/// The `ended_ms` of an import or a fork.
const NEVER: i64 = i64::MAX;

pub fn migrate(store: &Store, allowance: &Allowance) -> Result<()> {
    let (old, aside) = (store.path.with_extension("db"), store.path.with_extension("new"));
    let length = match fs::metadata(&old) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => 0,
        file => file?.len(),
    };
    match length {
        MARKER_BYTES => {}
        ..MARKER_BYTES => {
            if length > 0 {
                tracing::error!(length, "sessions.db is cut short, so any sessions of format 1 that it had are lost");
            }
            // Nothing is at stake, so a full disk need not stop the daemon.
            _ = mark(&old);
        }
        _ => {
            tracing::info!("moving the sessions of format 1 to format {FORMAT}");
            _ = fs::remove_dir_all(&aside);
            let copied = copy_all(&old, &Store { path: aside.clone(), ..*store }, allowance).and_then(|()| mark(&old));
            copied.inspect_err(|_| _ = fs::remove_dir_all(&aside))?;
        }
    }
    if aside.exists() {
        sync(store.path.parent().unwrap_or(&store.path))?;
        for folder in files_in(&aside)? {
            fs::rename(&folder, store.path.join(folder.file_name().unwrap_or_default()))?;
        }
        sync(&store.path)?;
        _ = fs::remove_dir_all(old.with_extension("large"));
        ["db-wal", "db-shm", "db-journal"].into_iter().for_each(|it| _ = fs::remove_file(old.with_extension(it)));
        fs::remove_dir(&aside)?;
    }
    Ok(())
}

fn mark(path: &Path) -> Result<()> {
    let draft = path.with_extension("marker");
    create(&draft)?.set_len(0)?;
    let settings = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";
    Connection::open(&draft)?
        .execute_batch(&format!("{settings}; PRAGMA page_size = {MARKER_BYTES}; PRAGMA user_version = {FORMAT}"))?;
    Ok(fs::rename(draft, path)?)
}

fn copy_all(old: &Path, store: &Store, allowance: &Allowance) -> Result<()> {
    make_folder(&store.path)?;
    // Only a connection that can write recovers from a crash.
    let connection = Connection::open(old)?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        1 => {}
        newer if newer > FORMAT => return Err(Error::Newer(newer)),
        _ if connection.table_exists(None, "sessions")? => return Err(Error::Damaged("it names no format")),
        _ => return Ok(()),
    }
    // One with no base was being stored or deleted.
    let select = "SELECT serial, id, name, created_ms, ended_ms, used_ms, base FROM sessions WHERE base IS NOT NULL";
    let mut select = connection.prepare(select)?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let (serial, id, name, created_ms, ended_ms, used_ms, base): (i64, _, _, i64, Option<i64>, i64, _) =
            row.try_into()?;
        let times = Times { ended_ms: ended_ms.filter(|it| *it != NEVER).map(|it| it as u64), used_ms: used_ms as u64 };
        let head = Head { times, ..Head::new(name, created_ms as u64, ended_ms == Some(NEVER)) };
        let folder = Arc::new(store.draft(serial as u64, Uuid::from_bytes(id), head)?);
        let session = Old { connection: &connection, large: &old.with_extension("large"), serial, base };
        match session.copy(&folder, allowance) {
            Err(cause) if !cause.may_pass() => session.set_aside(&folder, &cause),
            outcome => outcome,
        }?;
        folder.flush()?;
    }
    Ok(())
}

/// One session of format 1.
struct Old<'a> {
    connection: &'a Connection,
    large: &'a Path,
    serial: i64,
    base: i64,
}

impl Old<'_> {
    fn copy(&self, folder: &Arc<Folder>, allowance: &Allowance) -> Result<()> {
        let mut restorer = Restorer::new(folder.clone(), allowance.clone(), 1);
        self.blocks(|bytes| {
            let length = (bytes.len() as u64).to_le_bytes();
            restorer.take(&Block::read(&mut length.chain(bytes), u64::MAX)?.ok_or(CUT_SHORT)?, u64::MAX)
        })?;
        restorer.finish()?.1.publish()
    }

    /// Keeps its blocks as they are, as an export of format 1 in its own folder, until it is closed.
    fn set_aside(&self, folder: &Folder, cause: &Error) -> Result<()> {
        let name = folder.head().name;
        tracing::error!(name, %cause, "set a session of format 1 aside");
        folder.update(|head| head.ledger.void = Some(Void::Unmigrated))?;
        folder.sweep()?;
        let mut file = BufWriter::new(create(&folder.file("damaged.stillframe").unwrap_or_default())?);
        archive::write_start(&mut file, 1, &name)?;
        match self.blocks(|bytes| archive::write_frame(&mut file, bytes)) {
            Err(cause) if cause.may_pass() => return Err(cause),
            _ => file.flush().and_then(|()| file.get_ref().sync_data())?,
        }
        Ok(folder.publish()?)
    }

    /// Those of its base, then its commits. One whose row is empty is a file, and is given empty if that is missing.
    fn blocks(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let of_base = "SELECT number, block FROM bases WHERE session = ? AND revision = ? ORDER BY number";
        let of_commits = "SELECT revision, block FROM commits WHERE session = ? AND revision > ? ORDER BY revision";
        for select in [of_base, of_commits] {
            let mut select = self.connection.prepare(select)?;
            let mut rows = select.query([self.serial, self.base])?;
            while let Some(row) = rows.next()? {
                let (number, mut bytes): (i64, Vec<u8>) = row.try_into()?;
                if bytes.is_empty() {
                    bytes = match fs::read(self.large.join(self.serial.to_string()).join(number.to_string())) {
                        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
                        read => read?,
                    };
                }
                take(&bytes)?;
            }
        }
        Ok(())
    }
}
