//! What grows with a program's text, and so travels apart from the symbol tables.

use std::{iter, sync::Arc};

use stillframe_engine::{Accrued, Content, Declaration, Range, Source, Symbol};

use crate::{journal::module_file::Part, text::prefix};

const TEXT_IN_A_PART: usize = 32 << 10;
const STATEMENTS_IN_A_PART: usize = 2048;

/// One symbol's body and source.
#[derive(Default)]
pub struct Bulk {
    declared: Option<Arc<Content>>,
    replacement: Option<Arc<Content>>,
    text: String,
    statements: Vec<Range>,
}

impl Bulk {
    pub fn add(&mut self, part: Part) {
        match part {
            Part::Body { declared, replacement } => (self.declared, self.replacement) = (declared, replacement),
            Part::Source { text, statements } => {
                self.text += &text;
                self.statements.extend(statements);
            }
        }
    }

    /// The symbol with this in place of what it has.
    pub fn put_in(self, symbol: &Symbol) -> Symbol {
        let Self { declared, replacement, text, mut statements } = self;
        let mut declaration = Declaration { content: declared, ..Declaration::clone(symbol) };
        if let Some(source) = declaration.header.as_mut().and_then(|header| header.source.as_mut()) {
            statements.sort();
            *source = Arc::new(Source { path: source.path.clone(), text, statements });
        }
        let accrued = Accrued { content: replacement, ..symbol.accrued().clone() };
        let accrued = (accrued != Accrued::default()).then(|| accrued.into());
        Symbol { declaration: declaration.into(), accrued, ..symbol.clone() }
    }
}

/// A symbol's body, and its source in small pieces.
pub fn parts_of(symbol: &Symbol) -> impl Iterator<Item = Part> {
    let body = symbol
        .present_content()
        .map(|_| Part::Body { declared: symbol.content.clone(), replacement: symbol.accrued().content.clone() });
    let (mut text, statements) = symbol.source().map(|it| (it.text.as_str(), &it.statements[..])).unwrap_or_default();
    let mut statements = statements.chunks(STATEMENTS_IN_A_PART);
    let source = iter::from_fn(move || {
        let (piece, statements) = (prefix(text, TEXT_IN_A_PART), statements.next().unwrap_or_default());
        text = &text[piece.len()..];
        let is_over = piece.is_empty() && statements.is_empty();
        (!is_over).then(|| Part::Source { text: piece.into(), statements: statements.into() })
    });
    body.into_iter().chain(source)
}
