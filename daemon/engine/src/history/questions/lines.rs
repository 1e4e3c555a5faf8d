//! How often each line of a source ran.

use std::collections::BTreeMap;

use super::Reader;
use crate::{
    Result,
    history::{Passes, Past, commit::Mark, editions::Editions},
    model::*,
};

#[derive(Debug, Default)]
pub struct LineCounts {
    /// By each line of the present text that has a statement.
    pub runs: BTreeMap<u32, u64>,
    pub lack: Option<Lack>,
}

/// Why some runs may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// History has lost its start, has a gap, or ends before the program did.
    History,
    /// The recording did not see the source's top level begin.
    Loading,
    /// Its earlier texts cannot be compared with it.
    Texts,
}

impl Past<'_> {
    pub fn count_lines(self, module: &Symbol) -> Result<LineCounts> {
        let statements = module.source().map_or(&[][..], |it| &it.statements);
        let mut counts = LineCounts { runs: statements.iter().map(|it| (it.line, 0)).collect(), lack: None };
        let (mut reader, editions) = (Reader::new(self), Editions::new(self));
        let (mut is_whole, mut saw_loading) = (self.history.oldest == 0 && self.present.lapse.is_none(), false);
        for found in self.summaries() {
            let (first, summary, last) = found?;
            is_whole &= !summary.has_gap;
            saw_loading |= summary.calls.iter().any(|(called, count)| *called == module.id && *count > 0);
            let placed = |passes: &[Passes]| -> Option<Vec<_>> {
                passes.iter().map(|it| Some((editions.line_in_summary(module.id, it, &summary)?, it.count))).collect()
            };
            match placed(&summary.statements).zip(placed(&summary.events.turns)) {
                Some((passes, turns)) => {
                    passes.into_iter().for_each(|(line, count)| counts.change(line, count, u64::saturating_add));
                    turns.into_iter().for_each(|(line, count)| counts.change(line, count, u64::saturating_sub));
                }
                None => counts.add_each(module.id, [first, last], &mut reader, &editions)?,
            }
        }
        let is_loaded = saw_loading || self.present.mirror.is_none();
        counts.lack = counts.lack.or((!is_whole).then_some(Lack::History)).or((!is_loaded).then_some(Lack::Loading));
        Ok(counts)
    }
}

impl LineCounts {
    fn change(&mut self, line: u32, count: u64, by: fn(u64, u64) -> u64) {
        if line > 0 {
            let runs = self.runs.entry(line).or_default();
            *runs = by(*runs, count);
        }
    }

    /// For a segment in which one procedure ran in two texts of its file, or in one that is hard to follow.
    fn add_each(
        &mut self,
        module: SymbolId,
        [first, last]: [Mark; 2],
        reader: &mut Reader,
        editions: &Editions,
    ) -> Result<()> {
        let mut walk = reader.past.later(first);
        while walk.mark < last
            && let Some(stride) = walk.next()?
        {
            let Some(advance) = stride.run() else { continue };
            match editions.line_now(module, reader.state(stride.to)?.frame(advance.frame)?) {
                Ok(line) => self.change(line.unwrap_or_default(), 1, u64::saturating_add),
                Err(_) => self.lack = Some(Lack::Texts),
            }
        }
        Ok(reader.past.patience.check(0)?)
    }
}
