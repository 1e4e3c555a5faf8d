//! Which file each symbol goes in, and the bytes of each file.

use std::{iter, sync::Arc};

use foldhash::HashMap;
use stillframe_engine::{Effect, State, Symbol, SymbolId, Writer};
use uuid::Uuid;

use super::bulk::{Bulk, parts_of};
use crate::journal::module_file::{self, Head, Origin};

pub const GLOBAL_FILE: usize = 0;
const SYMBOLS_IN_A_RUN: usize = 256;

/// A new set of files.
pub struct Layout {
    set: Uuid,
    origin: Origin,
    file_of_module: HashMap<SymbolId, usize>,
    /// Each file's symbols, parents first.
    tables: Vec<Vec<Arc<Symbol>>>,
}

impl Layout {
    pub fn of(state: &State, session_name: &str) -> Self {
        let modules: Vec<_> = state.members(state.default_scope()).filter(|member| member.kind.is_module()).collect();
        let names = iter::once("global").chain(modules.iter().map(|module| module.name.as_str()));
        let files: Vec<_> = names.enumerate().map(file_name).collect();
        let (name, profile, settings) = (session_name.into(), state.profile(), state.settings());
        let mut layout = Self {
            set: Uuid::new_v4(),
            file_of_module: modules.iter().map(|module| module.id).zip(GLOBAL_FILE + 1..).collect(),
            tables: vec![Vec::new(); files.len()],
            origin: Origin { name, profile, settings, writers: Vec::new(), files },
        };
        for effect in state.effects() {
            match effect {
                // With no values it mirrors nothing, so anyone may write to it.
                Effect::Writer(id, Some(writer)) => {
                    layout.origin.writers.push((id, Writer { mirror: false, ..writer }))
                }
                Effect::Symbol(_, Some(symbol)) => {
                    let file = layout.file_of(&symbol);
                    layout.tables[file].push(symbol);
                }
                _ => {}
            }
        }
        layout
    }

    /// By index.
    pub fn names(&self) -> &[String] {
        &self.origin.files
    }

    pub fn file_of(&self, symbol: &Symbol) -> usize {
        self.file_of_module.get(&symbol.module).copied().unwrap_or(GLOBAL_FILE)
    }

    /// A file's bytes up to its parts.
    pub fn table(&self, index: usize) -> impl Iterator<Item = Vec<u8>> {
        let origin = (index == GLOBAL_FILE).then(|| self.origin.clone());
        let bare = |run: &[Arc<Symbol>]| run.iter().map(|symbol| Bulk::default().put_in(symbol)).collect();
        let runs = self.tables[index].chunks(SYMBOLS_IN_A_RUN).map(bare).chain([Vec::new()]);
        iter::once(module_file::start(&Head { set: self.set.to_string(), index, origin }))
            .chain(runs.map(module_file::symbols))
    }

    /// All of a file's bytes.
    pub fn file(&self, index: usize) -> impl Iterator<Item = Vec<u8>> {
        let parts = self.tables[index].iter().flat_map(|symbol| parts_of(symbol).map(|part| Some((symbol.id, part))));
        self.table(index).chain(parts.chain([None]).map(module_file::part))
    }
}

/// A module's name may be any text. The index keeps files apart, and clear of names such as `CON`.
fn file_name((index, module): (usize, &str)) -> String {
    const LONGEST: usize = 48;
    let safe: String = module.chars().take(LONGEST).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    format!("{index}-{safe}.{}", stillframe_proto::MODULE_FILE_EXTENSION)
}
