//! Splits source into statements of tokens, dropping comments and line continuations.
//!
//! It never fails, because a dead `#If` branch may hold anything.

use stillframe_expr::lexical;

use super::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or keyword. A type suffix is a symbol of its own.
    Word,
    /// A name in brackets.
    Bracketed,
    Digits,
    String,
    Date,
    Symbol,
    /// A string with no closing quote, or a control character.
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: Position,
    /// Whether it follows the token before with nothing between them.
    pub joined: bool,
}

impl<'a> Token<'a> {
    /// Whether it is this keyword or symbol. Inlined, most calls come down to comparing a length.
    #[inline(always)]
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    #[inline(always)]
    pub fn is_one_of<const N: usize>(&self, texts: [&str; N]) -> bool {
        texts.into_iter().any(|text| self.is(text))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Bracketed)
    }

    /// Its text, without any brackets.
    pub fn name(&self) -> &'a str {
        if self.kind == Kind::Bracketed { &self.text[1..self.text.len() - 1] } else { self.text }
    }

    /// Whether nothing parts it from the token before, or only a line continuation.
    pub fn adjoins(&self, previous: &Token) -> bool {
        self.joined || self.start.line != previous.start.line
    }

    pub fn end(&self) -> Position {
        Position { column: self.start.column + width(self.text), ..self.start }
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    position: Position,
    /// Spares most files the counting of UTF-16 units in each token.
    is_ascii: bool,
    /// No colon has come on this line yet.
    in_first_statement: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text, position: Position::START, is_ascii: text.is_ascii(), in_first_statement: true }
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// The text from the start of an earlier token to the end of a later one.
    pub fn text_between(&self, first: &Token, last: &Token) -> &'a str {
        let offset = |token: &Token| token.text.as_ptr().addr() - self.text.as_ptr().addr();
        &self.text[offset(first)..offset(last) + last.text.len()]
    }

    /// Whether the statement that was just read starts its line and ends at a colon.
    pub fn is_at_first_colon(&self) -> bool {
        self.in_first_statement && self.rest.starts_with(':')
    }

    /// Fills `tokens` with the next statement. It is left empty only at the end of the text.
    pub fn read_statement(&mut self, tokens: &mut Vec<Token<'a>>) {
        tokens.clear();
        let mut joined = false;
        while let Some(&first) = self.rest.as_bytes().first() {
            let is_separator = matches!(first, b'\r' | b'\n') || (first == b':' && !self.rest.starts_with(":="));
            match first {
                _ if is_separator && !tokens.is_empty() => return,
                b' ' | b'\t' => self.skip_spaces(),
                _ if is_separator => self.skip_separator(first),
                b'\'' => self.skip_comment(),
                b'_' if self.skip_continuation() => {}
                _ => match self.token(first, joined) {
                    Some(token) if token.is("Rem") && !follows_a_dot(tokens) => self.skip_comment(),
                    Some(token) => {
                        tokens.push(token);
                        joined = true;
                        continue;
                    }
                    None => {}
                },
            }
            joined = false;
        }
    }

    /// Takes the next token, or an unusual blank such as a no-break space.
    fn token(&mut self, first: u8, joined: bool) -> Option<Token<'a>> {
        let (start, rest) = (self.position, self.rest);
        let found = match first {
            b'"' => Some(
                lexical::string_len(rest).map_or_else(|| (Kind::Invalid, line_len(rest)), |len| (Kind::String, len)),
            ),
            b'#' => lexical::date_literal(rest).map(|(len, _)| (Kind::Date, len)),
            b'[' => lexical::bracketed_name_len(rest).map(|len| (Kind::Bracketed, len)),
            b'0'..=b'9' => Some((Kind::Digits, rest.bytes().take_while(u8::is_ascii_digit).count())),
            _ if first.is_ascii_punctuation() && first != b'_' => None,
            _ => lexical::name_len(rest).map(|len| (Kind::Word, len)),
        };
        let (kind, len) = match (found, rest.chars().next()?) {
            (Some(found), _) => found,
            (None, c) if c.is_ascii_punctuation() => (Kind::Symbol, 1),
            (None, c) if lexical::is_blank(c) => {
                self.take(c.len_utf8());
                return None;
            }
            (None, c) => (Kind::Invalid, c.len_utf8()),
        };
        Some(Token { kind, text: self.take(len), start, joined })
    }

    fn take(&mut self, len: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(len);
        self.position.column += if self.is_ascii { len as u32 } else { width(taken) };
        taken
    }

    fn skip_spaces(&mut self) {
        self.take(self.rest.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count());
    }

    fn skip_separator(&mut self, separator: u8) {
        self.in_first_statement = separator != b':';
        if self.in_first_statement { self.skip_line_break() } else { _ = self.take(1) }
    }

    fn skip_line_break(&mut self) {
        if let Some(rest) = self.rest.strip_prefix("\r\n").or_else(|| self.rest.strip_prefix(['\r', '\n'])) {
            self.rest = rest;
            self.position = Position { line: self.position.line + 1, column: 1 };
        }
    }

    /// A comment can be continued, as any line can.
    fn skip_comment(&mut self) {
        let continues =
            |line: &str| line.trim_end().strip_suffix('_').is_some_and(|line| line.ends_with(lexical::is_blank));
        while continues(self.take(line_len(self.rest))) {
            self.skip_line_break();
        }
    }

    fn skip_continuation(&mut self) -> bool {
        let after = self.rest[1..].trim_start_matches(lexical::is_blank);
        let continues = after.starts_with(['\r', '\n']);
        if continues {
            self.rest = after;
            self.skip_line_break();
        }
        continues
    }
}

fn width(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

fn line_len(text: &str) -> usize {
    memchr::memchr2(b'\r', b'\n', text.as_bytes()).unwrap_or(text.len())
}

fn follows_a_dot(tokens: &[Token]) -> bool {
    tokens.last().is_some_and(|token| token.is_one_of([".", "!"]))
}

/// Whether the word at an index is a member of what comes before it, or of a `With`.
pub fn is_member(tokens: &[Token], index: usize) -> bool {
    matches!(&tokens[..=index], [.., previous, word] if previous.is_one_of([".", "!"]) && word.adjoins(previous))
}
