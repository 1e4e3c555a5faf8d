//! A program's sources, and the modules that stand for them in the session.

mod reloading;

use std::{cmp::Reverse, hash::BuildHasher, mem, path::Path};

use foldhash::{HashMap, quality::FixedState};
use stillframe_proto::{self as proto, DefineRequest, Definition, Modifier, ModuleHeader, Range, ReplaceModuleRequest};

use self::reloading::Earlier;
pub use self::reloading::Loaded;
use crate::{Batch, text::Namer};

/// A session lets symbols nest 24 deep, and the module and a procedure's variables count too.
const DEEPEST: usize = 20;
/// A longer file is left for the editor to read.
const LONGEST_TEXT: usize = 1 << 20;

/// A file, or text that has none.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub path: String,
    /// The module's name. By default it is the file's.
    pub name: Option<String>,
    pub text: String,
    pub statements: Vec<Range>,
    pub procedures: Vec<Procedure>,
    /// Steps pass over it when the debugger asks for just the person's own code.
    pub is_library: bool,
}

/// A function in a source. One whose lines lie in another's is nested in it.
///
/// A breakpoint on a line with no statement moves down, but never out of its function.
#[derive(Clone, Debug)]
pub struct Procedure {
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
}

/// Outlasts the session's ids, which a fresh start loses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(u32);

/// A statement at which the program can stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub source: SourceId,
    pub line: u32,
    pub column: u32,
}

/// What a frame runs: a procedure, or a source's top level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Routine {
    pub source: SourceId,
    index: usize,
}

impl SourceId {
    pub fn top_level(self) -> Routine {
        Routine { source: self, index: 0 }
    }
}

impl Routine {
    pub fn is_top_level(self) -> bool {
        self.index == 0
    }
}

/// Every source so far. They are kept whole, as a mirror that starts afresh sends them again.
#[derive(Default)]
pub struct Sources {
    modules: Vec<Module>,
    by_path: HashMap<String, SourceId>,
    by_symbol: HashMap<u64, SourceId>,
    namer: Namer,
}

#[derive(Default)]
struct Module {
    source: Source,
    is_superseded: bool,
    /// The top level is first. None is removed when the text is replaced, as a frame may still run it.
    nodes: Vec<Node>,
    /// Those of the present text, and any that it did not declare.
    by_name: HashMap<String, Vec<usize>>,
    earlier: Vec<Earlier>,
}

#[derive(Clone, Default)]
struct Node {
    /// Unique among its parent's children.
    symbol_name: String,
    /// The names as they were given, from the module's on, each after a dot.
    path: String,
    range: Range,
    children: Vec<usize>,
    namer: Namer,
    /// Zero while the session lacks it.
    id: u64,
}

impl Sources {
    /// Defines a source, or replaces the one with this path.
    pub(crate) fn put(&mut self, source: Source, batch: &mut Batch) -> SourceId {
        let id = self.by_path.get(&source.path).copied().unwrap_or_else(|| self.add(&source, false));
        self.by_path.insert(source.path.clone(), id);
        self.fill(id, source, batch)
    }

    /// Defines an earlier text of a source, beside the present one.
    pub(crate) fn put_superseded(&mut self, source: Source, batch: &mut Batch) -> SourceId {
        let id = self.add(&source, true);
        self.fill(id, source, batch)
    }

    fn add(&mut self, source: &Source, is_superseded: bool) -> SourceId {
        let stem = Path::new(&source.path).file_stem().and_then(|stem| stem.to_str());
        let name = source.name.as_deref().or(stem).unwrap_or("source");
        let top_level = Node { symbol_name: self.namer.unique(name), path: format!(".{name}"), ..Node::default() };
        self.modules.push(Module { nodes: vec![top_level], is_superseded, ..Module::default() });
        SourceId(self.modules.len() as u32 - 1)
    }

    fn fill(&mut self, id: SourceId, source: Source, batch: &mut Batch) -> SourceId {
        self.module(id).replace(source);
        self.send(id, batch);
        id
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        (0..self.modules.len() as u32).map(SourceId)
    }

    /// The session was emptied.
    pub(crate) fn forget(&mut self) {
        self.by_symbol.clear();
        self.modules.iter_mut().flat_map(|module| &mut module.nodes).for_each(|node| node.id = 0);
    }

    pub(crate) fn send(&mut self, id: SourceId, batch: &mut Batch) {
        let module = self.module(id);
        let mut definition = module.definition(0, batch);
        let Source { path, text, statements, is_library, .. } = &module.source;
        let is_too_long = text.len() > LONGEST_TEXT;
        // Without this, the session would miss an edit that leaves a statement on each line that had one.
        let digest = || FixedState::default().hash_one(text).to_le_bytes().into();
        definition.content = is_too_long.then(|| proto::Content { data: digest(), ..Default::default() });
        let text = if is_too_long { String::new() } else { text.clone() };
        let source = Some(proto::Source { path: path.clone(), text, statements: statements.clone() });
        definition.module = Some(ModuleHeader { source, ..Default::default() }.into());
        definition.modifiers.extend(is_library.then_some(Modifier::Library as i32));
        definition.modifiers.extend(module.is_superseded.then_some(Modifier::Superseded as i32));
        self.by_symbol.insert(definition.id, id);
        batch.add(ReplaceModuleRequest { definition: Some(definition), ..Default::default() });
    }

    pub fn get(&self, id: SourceId) -> &Source {
        &self.modules[id.0 as usize].source
    }

    pub fn with_symbol(&self, symbol: u64) -> Option<SourceId> {
        self.by_symbol.get(&symbol).copied()
    }

    pub(crate) fn named(&self, name: &str) -> Option<SourceId> {
        self.ids().find(|id| self.node(id.top_level()).symbol_name == name)
    }

    /// The procedure that has this name, and starts here if several do. One that was not declared is added.
    pub fn routine(&mut self, source: SourceId, name: &str, first_line: Option<u32>) -> Routine {
        let module = self.module(source);
        let starts_there = |index: &&usize| first_line.is_none_or(|line| module.nodes[**index].range.line == line);
        let known = module.by_name.get(name).and_then(|indices| indices.iter().find(starts_there)).copied();
        let index = known.unwrap_or_else(|| {
            let line = first_line.unwrap_or(0);
            let symbol_name = module.nodes[0].namer.unique(name);
            module.add(0, symbol_name, &Procedure { name: name.into(), first_line: line, last_line: line }, None)
        });
        Routine { source, index }
    }

    /// Its names from the module's on, each after a dot.
    pub fn path(&self, routine: Routine) -> &str {
        &self.node(routine).path
    }

    pub fn first_line(&self, routine: Routine) -> u32 {
        self.node(routine).range.line
    }

    /// The id of a routine, which is defined now if the session lacks it.
    #[inline]
    pub fn symbol(&mut self, routine: Routine, batch: &mut Batch) -> u64 {
        match self.node(routine).id {
            0 => self.define_late(routine, batch),
            id => id,
        }
    }

    #[cold]
    fn define_late(&mut self, routine: Routine, batch: &mut Batch) -> u64 {
        if self.node(routine.source.top_level()).id == 0 {
            self.send(routine.source, batch);
            return self.symbol(routine, batch);
        }
        self.module(routine.source).define_late(routine.index, batch)
    }

    #[inline]
    fn node(&self, routine: Routine) -> &Node {
        &self.modules[routine.source.0 as usize].nodes[routine.index]
    }

    fn module(&mut self, id: SourceId) -> &mut Module {
        &mut self.modules[id.0 as usize]
    }
}

impl Module {
    /// The daemon keeps the id of a symbol whose place and name stay, and so does this.
    fn replace(&mut self, mut source: Source) {
        let mut before = HashMap::default();
        for parent in 0..self.nodes.len() {
            self.nodes[parent].namer = Namer::default();
            for child in mem::take(&mut self.nodes[parent].children) {
                before.insert((parent, self.nodes[child].symbol_name.clone()), child);
            }
        }
        self.by_name.clear();
        self.nodes[0].range = lines(1, source.text.split('\n').count() as u32);
        let mut procedures = mem::take(&mut source.procedures);
        procedures.sort_by_key(|it| (it.first_line, Reverse(it.last_line)));
        let mut around = Vec::<usize>::new();
        for procedure in &procedures {
            // Two that share their only line are more likely side by side.
            let encloses = |outer: Range| procedure.last_line <= outer.end_line && outer.line < outer.end_line;
            while around.len() >= DEEPEST || around.last().is_some_and(|&outer| !encloses(self.nodes[outer].range)) {
                around.pop();
            }
            let parent = around.last().copied().unwrap_or(0);
            let key = (parent, self.nodes[parent].namer.unique(&procedure.name));
            let old = before.remove(&key);
            around.push(self.add(parent, key.1, procedure, old));
        }
        before.into_values().for_each(|dropped| self.nodes[dropped].id = 0);
        self.source = source;
    }

    fn add(&mut self, parent: usize, symbol_name: String, procedure: &Procedure, old: Option<usize>) -> usize {
        let index = old.unwrap_or_else(|| {
            let path = format!("{}.{}", self.nodes[parent].path, procedure.name);
            self.nodes.push(Node { symbol_name, path, ..Node::default() });
            self.nodes.len() - 1
        });
        self.nodes[index].range = lines(procedure.first_line, procedure.last_line);
        self.nodes[parent].children.push(index);
        self.by_name.entry(procedure.name.clone()).or_default().push(index);
        index
    }

    fn define_late(&mut self, index: usize, batch: &mut Batch) -> u64 {
        if !self.nodes[0].children.contains(&index) {
            // Its text has been replaced, and another may have its name.
            let name = mem::take(&mut self.nodes[index].symbol_name);
            self.nodes[index].symbol_name = self.nodes[0].namer.unique(&name);
            self.nodes[0].children.push(index);
        }
        let (parent, definition) = (Some(self.nodes[0].id.into()), Some(self.definition(index, batch)));
        batch.add(DefineRequest { parent, definition, ..Default::default() });
        self.nodes[index].id
    }

    fn definition(&mut self, index: usize, batch: &mut Batch) -> Definition {
        let node = &mut self.nodes[index];
        if node.id == 0 {
            node.id = batch.new_id();
        }
        let name = &node.symbol_name;
        let bare = if index == 0 { Definition::module(name) } else { Definition::function(name) };
        let definition = Definition { id: node.id, range: (node.range.line > 0).then_some(node.range), ..bare };
        definition.with(node.children.clone().into_iter().map(|child| self.definition(child, batch)))
    }
}

fn lines(line: u32, end_line: u32) -> Range {
    Range { line, end_line, ..Default::default() }
}
