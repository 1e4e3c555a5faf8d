//! A cursor over the tokens of one statement.

use stillframe_expr::{Expr, ScalarType};
use stillframe_proto::Range;

use super::lexer::{Kind, Lexer, Token};
use super::{Fault, Position, Result};

#[derive(Default)]
pub struct Statement<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
}

/// A name that is being declared.
pub struct Name<'a> {
    pub text: &'a str,
    pub suffix: Option<ScalarType>,
}

/// An expression as it is sent, and as it parses.
pub struct Expression {
    pub text: String,
    pub tree: Expr,
}

impl<'a> Statement<'a> {
    /// Becomes the lexer's next statement. False at the end of the text.
    pub fn read(&mut self, lexer: &mut Lexer<'a>) -> bool {
        lexer.read_statement(&mut self.tokens);
        self.next = 0;
        !self.tokens.is_empty()
    }

    pub fn rest(&self) -> &[Token<'a>] {
        &self.tokens[self.next..]
    }

    /// All its tokens, taken or not.
    pub fn tokens(&self) -> &[Token<'a>] {
        &self.tokens
    }

    pub fn skip(&mut self, count: usize) {
        self.next = self.tokens.len().min(self.next + count);
    }

    /// Where the next token starts, or else the statement ends.
    pub fn position(&self) -> Position {
        self.rest().first().map_or_else(|| self.end_of_last(), |token| token.start)
    }

    /// From `start` to the end of the last token that was taken.
    pub fn range_from(&self, start: Position) -> Option<Range> {
        start.to(self.end_of_last())
    }

    fn end_of_last(&self) -> Position {
        self.tokens[..self.next].last().map_or(Position::START, Token::end)
    }

    /// Whether these keywords or symbols come next.
    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.rest().len() >= words.len() && self.rest().iter().zip(words).all(|(token, word)| token.is(word))
    }

    pub fn eat_all(&mut self, words: &[&str]) -> bool {
        let found = self.starts_with(words);
        self.skip(if found { words.len() } else { 0 });
        found
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.eat_all(&[word])
    }

    /// Takes one of several keywords, and gives what it stands for.
    pub fn eat_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(word, _)| self.eat(word)).map(|&(_, meaning)| meaning)
    }

    pub fn eat_kind(&mut self, kind: Kind) -> Option<&'a str> {
        let text = self.rest().first().filter(|token| token.kind == kind)?.text;
        self.skip(1);
        Some(text)
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(&self, wanted: &str) -> Fault {
        self.position().fault(match self.rest().first() {
            Some(token) => format!("expected {wanted}, found `{:.40}`", token.text),
            None => format!("expected {wanted}, but the statement ends"),
        })
    }

    /// Refuses what could not be split into tokens.
    pub fn check_tokens(&self) -> Result<()> {
        match self.tokens.iter().find(|token| token.kind == Kind::Invalid) {
            Some(token) if token.text.starts_with('"') => Err(token.start.fault("the string has no closing quote")),
            Some(token) => Err(token.start.fault(format!(
                "found the control character {:?}; if this file is VBA source, name its encoding with --encoding",
                token.text
            ))),
            None => Ok(()),
        }
    }

    pub fn name(&mut self) -> Result<Name<'a>> {
        // `As` is never a name, and taking it for one would put the blame on the word after it.
        let token = self.rest().first().filter(|token| token.is_name() && !token.is("As"));
        let text = token.ok_or_else(|| self.expected("a name"))?.name();
        self.skip(1);
        let symbol = self.rest().first().filter(|token| token.joined && token.kind == Kind::Symbol);
        let suffix = symbol.and_then(|token| ScalarType::from_suffix(token.text.chars().next()?));
        self.skip(suffix.iter().len());
        Ok(Name { text, suffix })
    }

    /// A name such as `Lib.Feed`. A part stays in brackets, since it may hold a dot.
    pub fn qualified_name(&mut self) -> Result<String> {
        let mut name = String::new();
        loop {
            let part = self.eat_kind(Kind::Word).or_else(|| self.eat_kind(Kind::Bracketed));
            name += part.ok_or_else(|| self.expected("the name of a type"))?;
            if !self.eat(".") {
                return Ok(name);
            }
            name.push('.');
        }
    }

    /// Takes a pair of parentheses and all between them, if one opens next.
    pub fn skip_parentheses(&mut self) -> bool {
        let opens = self.eat("(");
        while opens && !self.rest().is_empty() && !self.eat(")") {
            self.take_expression_tokens();
            self.skip(usize::from(!self.starts_with(&[")"])));
        }
        opens
    }

    /// Takes the tokens up to one that cannot be part of an expression, outside any parentheses.
    pub fn take_expression_tokens(&mut self) -> &[Token<'a>] {
        let mut depth = 0;
        let is_inside = |token: &&Token| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth > 0 || (depth == 0 && !token.is_one_of([",", "To", "Then", "Else"]))
        };
        let (first, count) = (self.next, self.rest().iter().take_while(is_inside).count());
        self.skip(count);
        &self.tokens[first..self.next]
    }

    pub fn expression(&mut self) -> Result<Expression> {
        let tokens = self.take_expression_tokens();
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return Err(self.expected("a value")) };
        let mut text = String::new();
        let mut offsets = Vec::with_capacity(tokens.len());
        for token in tokens {
            text += if token.joined || text.is_empty() { "" } else { " " };
            offsets.push(text.len());
            text += token.text;
        }
        match stillframe_expr::parse(&text) {
            Ok(tree) => Ok(Expression { text, tree }),
            Err(stillframe_expr::Error::Syntax { offset, message }) => {
                let culprit = tokens.get(offsets.partition_point(|&start| start < offset));
                Err(culprit.map_or(last.end(), |token| token.start).fault(message))
            }
            Err(error) => Err(first.start.fault(error.to_string())),
        }
    }
}
