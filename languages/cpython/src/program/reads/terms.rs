//! Building terms, each with the text that Python's dialect can evaluate.

use stillframe_client::proto::{Flow, Term, TermKind, TermOperand};

use crate::{
    interpreter::Obj,
    showing::{gently, is_literal},
};

const LONGEST_TEXT: usize = 160;

pub type Index = u32;

/// A label, and a term.
pub type Operand = (String, Index);

/// What stands for a value on the stack.
#[derive(Clone, PartialEq)]
pub enum Slot<'py> {
    Null,
    Term(Index),
    Constant(Obj<'py>),
    Slice(Index),
    /// A list, tuple or dict that may still grow, or prove to be a call's arguments. A part that is spread has the label
    /// `*` or `**`, and an item has none.
    Parts(Vec<Operand>),
}

pub struct Terms {
    /// That of the terms to come.
    pub line: u32,
    all: Vec<Term>,
    /// Whether each needs brackets to be an operand.
    is_loose: Vec<bool>,
    may_quote: bool,
}

impl Terms {
    pub fn new(may_quote: bool) -> Self {
        Self { line: 0, all: Vec::new(), is_loose: Vec::new(), may_quote }
    }

    pub fn get(&self, index: Index) -> &Term {
        &self.all[index as usize]
    }

    pub fn text(&self, index: Index) -> &str {
        &self.get(index).text
    }

    pub fn add(&mut self, kind: TermKind, text: &str, operands: impl IntoIterator<Item = Index>) -> Index {
        self.labelled(kind, text, operands.into_iter().map(|it| (String::new(), it)))
    }

    pub fn labelled(&mut self, kind: TermKind, text: &str, operands: impl IntoIterator<Item = Operand>) -> Index {
        let text = if text.len() <= LONGEST_TEXT { text.into() } else { String::new() };
        let operands = operands.into_iter().map(|(label, term)| TermOperand { term, label }).collect();
        self.all.push(Term { kind: kind.into(), text, line: self.line, operands });
        self.is_loose.push(false);
        self.all.len() as Index - 1
    }

    pub fn unknown(&mut self) -> Index {
        self.add(TermKind::Unspecified, "", [])
    }

    /// One that only has an operand.
    pub fn over(&mut self, kind: TermKind, operand: Index) -> Index {
        self.add(kind, "", [operand])
    }

    /// A new collection of what a loop over another gives.
    pub fn copy_of(&mut self, collection: Index) -> Index {
        let each = self.over(TermKind::Each, collection);
        self.over(TermKind::Collection, each)
    }

    pub fn tuple(&mut self, items: impl IntoIterator<Item = Index>) -> Index {
        self.labelled(TermKind::Display, "", items.into_iter().enumerate().map(|(at, it)| (at.to_string(), it)))
    }

    pub fn of(&mut self, slot: Slot) -> Index {
        match slot {
            Slot::Null => self.unknown(),
            Slot::Term(index) | Slot::Slice(index) => index,
            Slot::Constant(value) => self.constant(value),
            Slot::Parts(parts) if parts.iter().any(|(label, _)| label.starts_with('*')) => {
                let item = |(label, term): Operand| match label.as_str() {
                    "*" => self.over(TermKind::Each, term),
                    "**" => self.over(TermKind::AnyItem, term),
                    _ => term,
                };
                let items = Vec::from_iter(parts.into_iter().map(item));
                let any = self.add(TermKind::Choice, "", items);
                self.over(TermKind::Collection, any)
            }
            Slot::Parts(parts) => {
                let keyed = |(at, (label, term)): (usize, Operand)| {
                    (if label.is_empty() { at.to_string() } else { label }, term)
                };
                self.labelled(TermKind::Display, "", parts.into_iter().enumerate().map(keyed))
            }
        }
    }

    pub fn constant(&mut self, value: Obj) -> Index {
        let is_plain = value.is_none() || value.int().is_some() || value.float().is_some() || value.truth().is_some();
        let is_shown =
            is_literal(value) && (is_plain || self.may_quote) && value.characters().is_none_or(|it| it < LONGEST_TEXT);
        let text = if is_shown { gently(&value.own(), 4 * LONGEST_TEXT) } else { String::new() };
        let term = self.add(TermKind::Made, &text, []);
        self.is_loose[term as usize] = is_plain && value.int().is_none_or(|it| it < 0);
        term
    }

    /// Its text, in brackets if it needs them. `None` if it has none.
    pub fn operand(&self, index: Index) -> Option<String> {
        let text = Some(self.text(index)).filter(|it| !it.is_empty())?;
        Some(if self.is_loose[index as usize] { format!("({text})") } else { text.into() })
    }

    pub fn operation(&mut self, left: Option<Index>, operator: &str, right: Index) -> Index {
        let before = left.map_or(Some(String::new()), |it| self.operand(it).map(|text| text + " "));
        let gap = if left.is_some() { " " } else { "" };
        let text = before.zip(self.operand(right)).map(|(left, right)| format!("{left}{operator}{gap}{right}"));
        let term = self.add(TermKind::Made, &text.unwrap_or_default(), left.into_iter().chain([right]));
        self.is_loose[term as usize] = true;
        term
    }

    pub fn field(&mut self, owner: Index, name: &str) -> Index {
        let text = self.operand(owner).map(|it| format!("{it}.{name}"));
        self.labelled(TermKind::Place, &text.unwrap_or_default(), [(format!(".{name}"), owner)])
    }

    pub fn item(&mut self, owner: Index, key: Index) -> Index {
        let label = self.text(key).to_owned();
        let text = self.operand(owner).filter(|_| !label.is_empty()).map(|it| format!("{it}[{label}]"));
        self.labelled(TermKind::Place, &text.unwrap_or_default(), [(label, owner), (String::new(), key)])
    }

    /// `otherwise` is what it gives if the callee is C code.
    pub fn call(&mut self, callee: Index, arguments: Vec<Operand>, otherwise: Option<Index>) -> Index {
        let argument = |(label, term): &Operand| {
            let text = Some(self.text(*term)).filter(|it| !it.is_empty()).unwrap_or("…");
            format!("{label}{}{text}", if label.is_empty() || label.starts_with('*') { "" } else { "=" })
        };
        let text = self
            .operand(callee)
            .map(|it| format!("{it}({})", Vec::from_iter(arguments.iter().map(argument)).join(", ")));
        let operands =
            [(String::new(), callee)].into_iter().chain(arguments).chain(otherwise.map(|it| ("=".into(), it)));
        self.labelled(TermKind::Call, &text.unwrap_or_default(), operands)
    }

    /// Whether the line so far has a call of what looks the same.
    pub fn has_called(&self, callee: Index) -> bool {
        let calls =
            self.all.iter().rev().take_while(|it| it.line == self.line).filter(|it| it.kind() == TermKind::Call);
        calls.flat_map(|it| it.operands.first()).any(|it| self.text(it.term) == self.text(callee))
    }

    /// Keeps only the calls, and the terms that those or the flows need.
    pub fn finish(self, mut flows: Vec<Flow>) -> (Vec<Term>, Vec<Flow>) {
        let mut is_needed = Vec::from_iter(self.all.iter().map(|it| it.kind() == TermKind::Call));
        flows.iter().flat_map(|it| [it.source, it.target]).for_each(|it| is_needed[it as usize] = true);
        for (index, term) in self.all.iter().enumerate().rev() {
            if is_needed[index] {
                term.operands.iter().for_each(|it| is_needed[it.term as usize] = true);
            }
        }
        let (mut kept, mut places) = (Vec::new(), Vec::new());
        for (mut term, is_needed) in self.all.into_iter().zip(is_needed) {
            places.push(kept.len() as Index);
            if is_needed {
                term.operands.iter_mut().for_each(|it| it.term = places[it.term as usize]);
                kept.push(term);
            }
        }
        flows.iter_mut().flat_map(|it| [&mut it.source, &mut it.target]).for_each(|it| *it = places[*it as usize]);
        (kept, flows)
    }
}
