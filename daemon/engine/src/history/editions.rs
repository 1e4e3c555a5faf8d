//! Meeting a file's breakpoints in the frames that ran its earlier texts.

use std::{
    cell::{RefCell, RefMut},
    ops::RangeInclusive,
    sync::Arc,
};

use foldhash::HashMap;
use stillframe_expr::edits::successors;

use super::{Past, Summary, Trap, commit::Advance, summary::Passes};
use crate::{
    Result,
    model::*,
    state::{Effect, State},
};

/// A module and its version.
type Edition = (SymbolId, u32);

pub(super) struct Editions<'a> {
    past: Past<'a>,
    /// The versions that a module had before its present one, unless history no longer has them all.
    earlier: RefCell<HashMap<SymbolId, Option<Vec<Arc<Symbol>>>>>,
    /// What each line of an edition has become in a present module.
    lines: RefCell<HashMap<(Edition, SymbolId), Vec<u32>>>,
    /// The segment that was last asked about, with the answer.
    asked: Option<(RangeInclusive<u64>, bool)>,
}

/// A statement that a breakpoint waits for, in the present text of its file.
#[derive(Clone, Copy)]
struct Target<'a> {
    module: &'a Symbol,
    source: &'a Source,
    at: Range,
}

impl<'a> Editions<'a> {
    pub fn new(past: Past<'a>) -> Self {
        Self { past, earlier: RefCell::default(), lines: RefCell::default(), asked: None }
    }

    /// Whether a statement of this revision may be a trap's, though its line has another number.
    pub fn may_catch_at(&mut self, traps: &[Trap], revision: u64) -> Result<bool> {
        if let Some((_, answer)) = self.asked.as_ref().filter(|(segment, _)| segment.contains(&revision)) {
            return Ok(*answer);
        }
        let mut answer = traps.iter().any(|trap| self.target(trap).is_some());
        // The segment that is still open has no summary.
        if answer && revision <= self.past.last_ended() {
            let summary = self.past.journal()?.summary(revision, self.past)?;
            answer = traps.iter().any(|trap| self.may_catch_edited_in(trap, &summary));
        }
        self.asked = Some((self.past.segment_around(revision)?, answer));
        Ok(answer)
    }

    /// Whether a trap waits for an advance, which has left this frame in this state. It fails if that is unknown.
    pub fn catches(&self, trap: &Trap, advance: Advance, frame: &Frame, then: &State) -> Result<bool> {
        if trap.catches(advance, frame, then, self.past.present) { Ok(true) } else { self.catches_edited(trap, frame) }
    }

    /// As far as can be told from a segment's summary.
    pub fn may_catch_in(&self, trap: &Trap, summary: &Summary) -> bool {
        trap.may_catch_in(summary, self.past.present) || self.may_catch_edited_in(trap, summary)
    }

    fn may_catch_edited_in(&self, trap: &Trap, summary: &Summary) -> bool {
        let mut modules = summary.statements.chunk_by(|a, b| a.module == b.module);
        self.target(trap).is_some_and(|target| modules.any(|ran| self.may_have_run(target, ran)))
    }

    /// Whether a frame of another edition has come to the statement that is now the trap's. It fails if that is unknown.
    fn catches_edited(&self, trap: &Trap, frame: &Frame) -> Result<bool> {
        let (Some(target), Some(then), to) = (self.target(trap), &frame.module, frame.location) else {
            return Ok(false);
        };
        let is_another = then.id != target.module.id || self.past.present.is_stale(frame);
        let old = target.same_file(then).filter(|_| to.has_breakpoints() && is_another);
        let Some(old) = old else { return Ok(false) };
        let Target { source, at, .. } = target;
        Ok(self.becomes(then, to.line, target)?
            && (to.column == 0 || at.column == 0 || rank_on_line(old, to) == rank_on_line(source, at)))
    }

    /// The line of a module's present text that a frame is at, if it runs that file. It fails if that is unknown.
    pub fn line_now(&self, module: SymbolId, frame: &Frame) -> Result<Option<u32>> {
        let (Some(target), Some(then)) = (self.target(&Trap::Statement(module, Range::default())), &frame.module)
        else {
            return Ok(None);
        };
        match then.id == module && !self.past.present.is_stale(frame) {
            true => Ok(Some(frame.location.line)),
            false => self.successor(then, frame.location.line, target),
        }
    }

    /// The same for a line of a summary, with zero for none. It is `None` where only each frame can tell.
    pub fn line_in_summary(&self, module: SymbolId, ran: &Passes, summary: &Summary) -> Option<u32> {
        let target = self.target(&Trap::Statement(module, Range::default()))?;
        let Some(own) = self.past.present.symbols.get(ran.module) else {
            return (ran.module == SymbolId::GLOBAL).then_some(0);
        };
        if target.same_file(own).is_none() {
            return Some(0);
        }
        let then = match if own.version > 1 { summary.version_run_by(ran.procedure)? } else { own.version } {
            version if version == own.version && own.id == module => return Some(ran.line),
            version if version == own.version => own.clone(),
            version => self.earlier(own).as_ref()?.iter().find(|it| it.version == version)?.clone(),
        };
        self.successor(&then, ran.line, target).ok().map(Option::unwrap_or_default)
    }

    fn target(&self, trap: &Trap) -> Option<Target<'a>> {
        let Trap::Statement(module, at) = *trap else { return None };
        let module = self.past.present.symbols.get(module)?;
        Some(Target { module, source: module.source()?, at })
    }

    /// `ran` are the lines of one module. One that has been removed may have been of any file.
    fn may_have_run(&self, target: Target, ran: &[Passes]) -> bool {
        let Some(id) = ran.first().map(|it| it.module).filter(|id| *id != SymbolId::GLOBAL) else { return false };
        let Some(module) = self.past.present.symbols.get(id) else { return true };
        if target.same_file(module).is_none() {
            return false;
        }
        let Some(earlier) = &*self.earlier(module) else { return true };
        let mut editions = earlier.iter().chain((id != target.module.id).then_some(module));
        editions.any(|then| ran.iter().any(|it| self.becomes(then, it.line, target).unwrap_or(true)))
    }

    fn earlier(&self, module: &Symbol) -> RefMut<'_, Option<Vec<Arc<Symbol>>>> {
        RefMut::map(self.earlier.borrow_mut(), |it| it.entry(module.id).or_insert_with(|| self.versions_before(module)))
    }

    fn versions_before(&self, module: &Symbol) -> Option<Vec<Arc<Symbol>>> {
        let mut commits = self.past.commits_back(|it| it.has_definition);
        let (mut earlier, mut version) = (Vec::new(), module.version);
        while version > 1 {
            for inverse in commits.next()?.ok()?.inverses.iter().rev() {
                if let Effect::Symbol(id, Some(old)) = inverse
                    && *id == module.id
                    && old.version < version
                {
                    version = old.version;
                    earlier.push(old.clone());
                }
            }
        }
        Some(earlier)
    }

    /// Whether a line of an earlier edition is now the target's.
    fn becomes(&self, then: &Symbol, line: u32, target: Target) -> Result<bool> {
        Ok(self.successor(then, line, target)? == Some(target.at.line))
    }

    fn successor(&self, then: &Symbol, line: u32, target: Target) -> Result<Option<u32>> {
        let Some(old) = target.same_file(then) else { return Ok(None) };
        // An empty file runs a line too, and its text is not missing.
        if old.text.is_empty() && old.statements.len() <= 1 && then.range.end_line == 1 {
            return Ok(None);
        }
        let (key, mut lines) = (((then.id, then.version), target.module.id), self.lines.borrow_mut());
        if !lines.contains_key(&key) {
            self.past.patience.check(0)?;
        }
        let successor = lines.entry(key).or_insert_with(|| target.successors_in(then, old)).get(line as usize);
        let unknown = || error!(NoValue, "its file has changed since, and the session lacks the texts to compare");
        successor.copied().ok_or_else(unknown).map(Some)
    }
}

impl Target<'_> {
    fn same_file<'b>(&self, module: &'b Symbol) -> Option<&'b Source> {
        module.source().filter(|it| it.path == self.source.path)
    }

    /// It lacks the lines that cannot be followed. With no texts, that is all of them unless nothing shows a change.
    fn successors_in(&self, then: &Symbol, old: &Source) -> Vec<u32> {
        if !old.text.is_empty() && !self.source.text.is_empty() {
            successors(&old.text, &self.source.text)
        } else if old.statements == self.source.statements && then.content == self.module.content {
            (0..=old.statements.last().map_or(0, |it| it.line)).collect()
        } else {
            Vec::new()
        }
    }
}

/// Unlike its column, this outlasts a new indentation.
fn rank_on_line(source: &Source, at: Range) -> usize {
    let before = |column| source.statements.partition_point(|it| (it.line, it.column) < (at.line, column));
    before(at.column).saturating_sub(before(0))
}
