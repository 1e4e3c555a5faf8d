//! A file that is loaded again with another text, while code from the earlier one can still run.

use std::{mem, sync::OnceLock};

use stillframe_expr::edits::successors;

use super::{Module, Node, Site, Source, SourceId, Sources};
use crate::Batch;

/// A source that has just been given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Loaded {
    pub id: SourceId,
    /// The last one of its file. If the text has not changed, it is the same one.
    pub replaces: Option<SourceId>,
}

/// A text that another has replaced.
pub(super) struct Earlier {
    id: SourceId,
    /// What each of its lines has become in the newest text.
    lines: OnceLock<Vec<u32>>,
}

impl Sources {
    /// The new text takes over the module. The earlier one keeps its id, and gets a module if it runs again.
    pub(crate) fn load(&mut self, source: Source, batch: &mut Batch) -> Loaded {
        let replaces = self.by_path.get(&source.path).copied();
        if let Some(old) = replaces.filter(|old| self.get(*old).text != source.text) {
            let name = self.namer.unique(&self.modules[old.0 as usize].nodes[0].symbol_name);
            let superseded = self.module(old).superseded(name);
            let mut module = mem::replace(self.module(old), superseded);
            module.earlier.iter_mut().for_each(|it| _ = it.lines.take());
            module.earlier.push(Earlier { id: old, lines: OnceLock::new() });
            self.by_path.insert(source.path.clone(), SourceId(self.modules.len() as u32));
            self.modules.push(module);
        }
        Loaded { id: self.put(source, batch), replaces }
    }

    /// The statements of earlier texts that have become this one.
    pub(crate) fn forerunners(&self, site: Site) -> impl Iterator<Item = Site> {
        let Module { source: new, earlier, .. } = &self.modules[site.source.0 as usize];
        earlier.iter().filter_map(move |Earlier { id, lines }| {
            let old = self.get(*id);
            let line = lines.get_or_init(|| successors(&old.text, &new.text)).iter().position(|it| *it == site.line)?;
            // Unlike its column, its rank on the line outlasts a new indentation.
            let rank = columns(new, site.line).partition_point(|column| *column < site.column);
            Some(Site { source: *id, line: line as u32, column: *columns(old, line as u32).get(rank)? })
        })
    }
}

impl Module {
    fn superseded(&self, name: String) -> Self {
        let mut nodes = Vec::from_iter(self.nodes.iter().map(|node| Node { id: 0, ..node.clone() }));
        nodes[0].symbol_name = name;
        let (source, by_name) = (self.source.clone(), self.by_name.clone());
        Self { source, is_superseded: true, nodes, by_name, earlier: Vec::new() }
    }
}

fn columns(source: &Source, line: u32) -> Vec<u32> {
    let mut columns = Vec::from_iter(source.statements.iter().filter(|it| it.line == line).map(|it| it.column));
    columns.sort_unstable();
    columns
}
