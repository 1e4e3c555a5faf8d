//! Meeting a file's breakpoints in the frames that ran its earlier texts.

use std::{cell::OnceCell, sync::Arc};

use foldhash::HashMap;
use stillframe_expr::edits::successors;

use super::{Breakpoint, Past, Summary, Trap};
use crate::{model::*, state::Effect};

/// What each line of a text has become.
type Lines = Vec<u32>;

pub(super) struct Editions<'a> {
    past: Past<'a>,
    /// By their present modules, those that have breakpoints and have had another text.
    files: HashMap<SymbolId, File<'a>>,
    /// By a module and its version.
    met: HashMap<(SymbolId, u32), Lines>,
}

struct File<'a> {
    module: &'a Symbol,
    source: &'a Source,
    superseded: Vec<&'a Arc<Symbol>>,
    /// Each earlier text, with its module. It is looked for only by a search that would pass over a segment.
    all: OnceCell<Option<Vec<(SymbolId, Lines)>>>,
}

impl<'a> Editions<'a> {
    pub fn new(past: Past<'a>, breakpoints: &[Breakpoint]) -> Self {
        let mut files = HashMap::default();
        for module in breakpoints.iter().filter_map(|it| past.present.symbols.get(it.trap.module()?)) {
            let Some(source) = module.source() else { continue };
            let is_earlier = |it: &&Arc<Symbol>| {
                it.modifiers.contains(Modifiers::SUPERSEDED) && it.source().is_some_and(|it| it.path == source.path)
            };
            files.entry(module.id).or_insert_with(|| {
                let superseded = past.present.members(module.parent).filter(is_earlier).collect();
                File { module, source, superseded, all: OnceCell::new() }
            });
        }
        files.retain(|_, file| file.module.version > 1 || !file.superseded.is_empty());
        Self { past, files, met: HashMap::default() }
    }

    /// If it does, a line's number alone does not say which statement it is.
    pub fn concerns(&self, trap: &Trap) -> bool {
        trap.module().is_some_and(|it| self.files.contains_key(&it))
    }

    pub fn may_catch_in(&self, trap: &Trap, summary: &Summary) -> bool {
        let Trap::Statement(module, at) = trap else { return false };
        let Some(file) = self.files.get(module) else { return false };
        summary.statements.iter().filter(|ran| file.is_in(ran.module)).any(|ran| {
            let texts = file.all.get_or_init(|| file.earlier_texts(self.past)).as_ref();
            texts.is_none_or(|all| all.iter().any(|(id, lines)| *id == ran.module && becomes(lines, ran.line, at)))
        })
    }

    /// Whether a stale frame has come to the statement that has since become the trap's.
    pub fn catches(&mut self, trap: &Trap, frame: &Frame) -> bool {
        let (Trap::Statement(module, at), Some(then), to) = (trap, &frame.module, frame.location) else { return false };
        let file = self.files.get(module).filter(|it| it.is_in(then.id) && self.past.present.is_stale(frame));
        let Some((file, old)) = file.zip(then.source()) else { return false };
        let lines = self.met.entry((then.id, then.version)).or_insert_with(|| file.lines_of(then));
        to.has_breakpoints()
            && becomes(lines, to.line, at)
            && (to.column == 0 || at.column == 0 || rank_on_line(old, to) == rank_on_line(file.source, *at))
    }
}

impl File<'_> {
    fn is_in(&self, module: SymbolId) -> bool {
        self.module.id == module || self.superseded.iter().any(|it| it.id == module)
    }

    fn lines_of(&self, earlier: &Symbol) -> Lines {
        successors(earlier.source().map_or("", |it| &it.text), &self.source.text)
    }

    /// `None` if history no longer has them all.
    fn earlier_texts(&self, past: Past) -> Option<Vec<(SymbolId, Lines)>> {
        let mut texts = Vec::from_iter(self.superseded.iter().map(|it| (it.id, self.lines_of(it))));
        let (mut commits, mut version) = (past.commits_back(|it| it.has_definition), self.module.version);
        while version > 1 {
            for inverse in commits.next()?.ok()?.inverses.iter().rev() {
                if let Effect::Symbol(id, Some(old)) = inverse
                    && *id == self.module.id
                    && old.version < version
                {
                    version = old.version;
                    texts.push((*id, self.lines_of(old)));
                }
            }
        }
        Some(texts)
    }
}

fn becomes(lines: &Lines, line: u32, at: &Range) -> bool {
    lines.get(line as usize) == Some(&at.line)
}

/// Unlike its column, this outlasts a new indentation.
fn rank_on_line(source: &Source, at: Range) -> usize {
    let before = |column| source.statements.partition_point(|it| (it.line, it.column) < (at.line, column));
    before(at.column).saturating_sub(before(0))
}
