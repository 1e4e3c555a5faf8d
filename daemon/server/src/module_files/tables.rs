//! Gathering the tables of a set of files into one state.

use std::{collections::BTreeMap, fmt::Display, io::Read, sync::Arc};

use stillframe_engine::{Effect, State, Symbol};
use stillframe_proto::Reason;

use super::layout::GLOBAL_FILE;
use crate::{
    failure::{Failure, Result},
    journal::module_file::{Head, ModuleFile, Origin},
};

/// The tables that have been read, in any order.
#[derive(Default)]
pub struct Tables(BTreeMap<usize, Table>);

struct Table {
    file: String,
    head: Head,
    symbols: Vec<Arc<Symbol>>,
}

/// What is wrong with a file.
pub fn fault(file: &str, cause: impl Display) -> Failure {
    Failure::new(Reason::BadArchive, format!("{file}: {cause}"))
}

impl Tables {
    /// Reads a file up to its parts. `name` is what a failure calls it.
    pub fn read(&mut self, name: &str, file: &mut ModuleFile<impl Read>) -> Result<()> {
        let head = file.head.clone();
        if let Some(other) = self.0.values().next().filter(|other| other.head.set != head.set) {
            let cure = "give the files of one export, or those that one rescope wrote";
            return Err(fault(name, format!("it is not of the same set as {}; {cure}", other.file)));
        }
        if let Some(twin) = self.0.get(&head.index) {
            return Err(fault(name, format!("it holds the same module as {}; give each file once", twin.file)));
        }
        let mut symbols = Vec::new();
        while let Some(run) = file.symbols().map_err(|cause| fault(name, cause))? {
            symbols.extend(run.into_iter().map(Arc::new));
        }
        self.0.insert(head.index, Table { file: name.into(), head, symbols });
        Ok(())
    }

    /// `complete` may give each symbol its bulk.
    pub fn into_state(self, mut complete: impl FnMut(Arc<Symbol>) -> Arc<Symbol>) -> Result<(Origin, State)> {
        const MISFIT: &str = "it is damaged: it does not fit the other files";
        let missing = |file: &str| Failure::new(Reason::BadArchive, format!("{file} is missing; give the whole set"));
        let origin = self.0.get(&GLOBAL_FILE).and_then(|table| table.head.origin.clone());
        let origin = origin.ok_or_else(|| missing("the global file"))?;
        if let Some((_, name)) = origin.files.iter().enumerate().find(|(index, _)| !self.0.contains_key(index)) {
            return Err(missing(&format!("the file that was exported as {name}")));
        }
        let mut state = State::new(origin.profile, origin.settings);
        let mut writers = origin.writers.iter().map(|(id, writer)| Effect::Writer(*id, Some(*writer)));
        for Table { file, head, symbols } in self.0.into_values() {
            let symbols = symbols.into_iter().map(|symbol| Effect::Symbol(symbol.id, Some(complete(symbol))));
            let restored = writers.by_ref().chain(symbols).try_for_each(|effect| state.restore(effect));
            restored.filter(|()| head.index < origin.files.len()).ok_or_else(|| fault(&file, MISFIT))?;
        }
        Ok((origin, state))
    }
}
