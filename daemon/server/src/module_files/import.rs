//! Making a session of a set of files.

use std::io::Read;

use foldhash::HashMap;
use stillframe_engine::{Limits, Session, SymbolId};
use stillframe_proto::Reason;

use super::{
    bulk::Bulk,
    tables::{Tables, fault},
};
use crate::{
    failure::{Failure, Result},
    journal::{self, module_file::ModuleFile},
};

pub struct Import {
    limits: Limits,
    /// How many more bytes the files may have. A symbol takes more room in a session than in a file.
    room: u64,
    tables: Tables,
    bulk: HashMap<SymbolId, Bulk>,
}

impl Import {
    pub fn new(limits: Limits) -> Self {
        Self { limits, room: limits.session_bytes, tables: Tables::default(), bulk: HashMap::default() }
    }

    /// Reads one whole file.
    pub fn read(&mut self, name: &str, file: impl Read) -> Result<()> {
        let mut file = file.take(self.room);
        let outcome = self.gather(name, &mut file);
        self.room = file.limit();
        if self.room == 0 { Err(self.too_large()) } else { outcome }
    }

    /// Returns the session, and the name that it was exported with.
    pub fn finish(mut self) -> Result<(String, Session)> {
        let too_large = self.too_large();
        let (origin, state) = self.tables.into_state(|symbol| match self.bulk.remove(&symbol.id) {
            Some(bulk) => bulk.put_in(&symbol).into(),
            None => symbol,
        })?;
        let fits = state.bytes() <= self.limits.session_bytes;
        fits.then(|| (origin.name, Session::starting_from(state, self.limits))).ok_or(too_large)
    }

    fn gather(&mut self, name: &str, file: impl Read) -> Result<()> {
        let unreadable = |cause| fault(name, cause);
        let mut file = ModuleFile::open(file, self.limits.session_bytes).map_err(unreadable)?;
        self.tables.read(name, &mut file)?;
        while let Some((symbol, part)) = file.part().map_err(unreadable)? {
            self.bulk.entry(symbol).or_default().add(part);
        }
        Ok(())
    }

    fn too_large(&self) -> Failure {
        let cause = journal::Error::TooLarge(self.limits.session_bytes);
        Failure::new(Reason::LimitExceeded, format!("the set of files cannot be imported, as {cause}"))
    }
}
