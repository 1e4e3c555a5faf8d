//! Trying the breakpoints that a statement has reached: their conditions, hit counts and log messages.

use std::sync::{Arc, atomic::Ordering};

use stillframe_expr::trigger::Piece;
use stillframe_proto::{Channel, Output};

use crate::{Breakpoints, Site, breakpoints::Breakpoint};

/// It needs no mirror, so a condition that is false costs no lock.
///
/// Answer each [`question`](Self::question) in the frame that is about to run, with no breakpoints firing meanwhile.
pub struct Trial {
    /// The last is next.
    waiting: Vec<Arc<Breakpoint>>,
    /// How many pieces of the next one's log message are done, and their text.
    logging: Option<(usize, String)>,
    verdict: Verdict,
}

/// An expression in the runtime's language.
#[derive(Debug, PartialEq, Eq)]
pub enum Question<'a> {
    /// Answer with [`Trial::holds`].
    Holds(&'a str),
    /// Answer with [`Trial::shows`].
    Show(&'a str),
}

/// What came of a trial.
#[derive(Debug, Default)]
pub struct Verdict {
    /// Those that stop the program, each with why its condition failed, if it did.
    pub(crate) hits: Vec<(Arc<Breakpoint>, String)>,
    pub(crate) logs: Vec<Output>,
}

impl Verdict {
    pub fn is_empty(&self) -> bool {
        self.hits.is_empty() && self.logs.is_empty()
    }
}

impl Breakpoints {
    /// `entered` is the routine's path at its first statement, and `written` are the data breakpoints that were hit.
    pub fn trial(&self, site: Site, entered: Option<&str>, written: &[u64]) -> Trial {
        let on_data = written.iter().filter_map(|id| self.by_id.get(id));
        let on_line = self.by_site.get(&site).into_iter().flatten();
        let on_entry = self.by_function.iter().filter(|(name, _)| entered.is_some_and(|path| path.ends_with(name)));
        let waiting = on_data.chain(on_line).chain(on_entry.map(|(_, it)| it)).rev().cloned().collect();
        Trial { waiting, logging: None, verdict: Verdict::default() }
    }
}

impl Trial {
    /// `None` when the verdict is in.
    pub fn question(&mut self) -> Option<Question<'_>> {
        while self.take_a_step() {}
        let next = self.waiting.last()?;
        match &self.logging {
            None => next.condition.as_deref().map(Question::Holds),
            Some((done, _)) => {
                next.log_message.get(*done).map(|(Piece::Text(it) | Piece::Expression(it))| Question::Show(it))
            }
        }
    }

    /// A condition that fails stops the program too, and says why.
    pub fn holds(&mut self, outcome: Result<bool, String>) {
        let Some(tried) = self.waiting.pop() else { return };
        match outcome {
            Ok(false) => {}
            Ok(true) => self.count(tried),
            Err(error) => {
                let why = format!("The condition `{}` failed: {error}", tried.condition.as_deref().unwrap_or_default());
                self.verdict.hits.push((tried, why));
            }
        }
    }

    pub fn shows(&mut self, outcome: Result<String, String>) {
        if let Some((done, text)) = &mut self.logging {
            *done += 1;
            *text += &outcome.unwrap_or_else(|error| format!("<{error}>"));
        }
    }

    pub fn verdict(self) -> Verdict {
        self.verdict
    }

    /// Does what needs no answer, and says whether there was any such thing.
    fn take_a_step(&mut self) -> bool {
        let Some(next) = self.waiting.last() else { return false };
        match self.logging.as_ref().map(|(done, _)| next.log_message.get(*done)) {
            None if next.condition.is_none() => self.holds(Ok(true)),
            None | Some(Some(Piece::Expression(_))) => return false,
            Some(Some(Piece::Text(text))) => self.shows(Ok(text.clone())),
            Some(None) => {
                let text = self.logging.take().unwrap_or_default().1 + "\n";
                self.verdict.logs.push(Output { channel: Channel::Console.into(), text, breakpoint: next.id });
                self.waiting.pop();
            }
        }
        true
    }

    fn count(&mut self, held: Arc<Breakpoint>) {
        let hits = held.hits.fetch_add(1, Ordering::Relaxed) + 1;
        if held.hit_test.is_some_and(|test| !test.passes(hits)) {
            return;
        }
        if held.log_message.is_empty() {
            self.verdict.hits.push((held, String::new()));
        } else {
            self.waiting.push(held);
            self.logging = Some(Default::default());
        }
    }
}
