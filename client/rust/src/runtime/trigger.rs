//! When a breakpoint that is reached stops the program: its condition, hit count and log message.

use std::{cell::Cell, cmp::Ordering};

use super::Inspector;
use crate::proto::{ArmedBreakpoint, Purpose};

/// A breakpoint's parsed trigger, and how often its condition has held.
pub(super) struct Trigger {
    condition: Option<String>,
    hit_test: Option<HitTest>,
    log_message: Vec<Piece>,
    hits: Cell<u64>,
}

/// What comes of reaching a breakpoint.
pub(super) enum Verdict {
    Pass,
    Stop,
    Log(String),
    /// The condition failed. That stops the program too.
    Broken(String),
}

enum HitTest {
    Compare(fn(Ordering) -> bool, u64),
    Every(u64),
}

enum Piece {
    Text(String),
    Expression(String),
}

impl Trigger {
    /// Fails with the reason that the breakpoint is refused.
    pub fn parse(breakpoint: &ArmedBreakpoint, evaluates: bool) -> Result<Self, String> {
        let trigger = breakpoint.trigger.clone().unwrap_or_default();
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let (condition, log_message) = (given(&trigger.condition), pieces(&trigger.log_message));
        if !evaluates && (condition.is_some() || log_message.iter().any(|it| matches!(it, Piece::Expression(_)))) {
            return Err("this runtime evaluates no expressions".into());
        }
        let hit_test = given(&trigger.hit_condition).map(|text| {
            HitTest::parse(&text).ok_or_else(|| format!("`{text}` is not a hit count. Write `3`, `>= 3` or `% 3`."))
        });
        Ok(Self { condition, hit_test: hit_test.transpose()?, log_message, hits: Cell::new(0) })
    }

    pub fn judge<I: Inspector>(&self, inspector: &mut I, scope: Option<&I::Scope>) -> Verdict {
        if let Some(condition) = &self.condition {
            match inspector.evaluate(scope, condition, Purpose::Watch) {
                Ok(Some(value)) if inspector.is_true(&value) => {}
                Ok(_) => return Verdict::Pass,
                Err(error) => return Verdict::Broken(format!("The condition `{condition}` failed: {error}")),
            }
        }
        self.hits.update(|hits| hits + 1);
        if self.hit_test.as_ref().is_some_and(|test| !test.passes(self.hits.get())) {
            return Verdict::Pass;
        }
        if self.log_message.is_empty() {
            return Verdict::Stop;
        }
        let texts = self.log_message.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Expression(expression) => match inspector.evaluate(scope, expression, Purpose::Watch) {
                Ok(value) => value.map(|value| inspector.describe(&value).text).unwrap_or_default(),
                Err(error) => format!("<{error}>"),
            },
        });
        Verdict::Log(texts.collect::<String>() + "\n")
    }
}

impl HitTest {
    fn parse(text: &str) -> Option<Self> {
        let (operator, count) = text.split_at(text.find(|it: char| it.is_ascii_digit())?);
        let count = count.parse().ok()?;
        Some(match operator.trim() {
            "" | "==" => Self::Compare(Ordering::is_eq, count),
            ">" => Self::Compare(Ordering::is_gt, count),
            ">=" => Self::Compare(Ordering::is_ge, count),
            "<" => Self::Compare(Ordering::is_lt, count),
            "<=" => Self::Compare(Ordering::is_le, count),
            "%" if count > 0 => Self::Every(count),
            _ => return None,
        })
    }

    fn passes(&self, hits: u64) -> bool {
        match *self {
            Self::Compare(accepts, count) => accepts(hits.cmp(&count)),
            Self::Every(count) => hits.is_multiple_of(count),
        }
    }
}

/// Splits a log message at its outermost braces. A brace with no partner is text.
fn pieces(message: &str) -> Vec<Piece> {
    let (mut pieces, mut depth, mut start) = (Vec::new(), 0_usize, 0);
    for (index, brace) in message.match_indices(['{', '}']) {
        match (brace, depth) {
            ("{", 0) => {
                pieces.push(Piece::Text(message[start..index].into()));
                start = index;
            }
            ("}", 1) => {
                pieces.push(Piece::Expression(message[start + 1..index].into()));
                start = index + 1;
            }
            _ => {}
        }
        depth = if brace == "{" { depth + 1 } else { depth.saturating_sub(1) };
    }
    if start < message.len() {
        pieces.push(Piece::Text(message[start..].into()));
    }
    pieces
}
