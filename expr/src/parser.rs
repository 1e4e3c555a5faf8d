//! Precedence climbing, with the limits that make the tree safe to recurse over.

use arcstr::ArcStr;

use crate::lexer::{self, Token};
use crate::{Arithmetic, Comparison, Error, Expr, Logic, Operator, Scalar, lexical};

/// The deepest that an expression may nest.
pub const MAX_NESTING: usize = 48;
/// Members and indexes in one reference, counting those in its arguments.
const MAX_LINKS: usize = 128;
const MAX_TOKENS: usize = 200_000;

const NOT: u8 = 6;
const NEGATE: u8 = 13;

/// Parses an expression in VBA's syntax.
pub fn parse(text: &str) -> Result<Expr, Error> {
    parse_within(text, MAX_NESTING)
}

/// The same, with a lower limit on nesting.
pub fn parse_within(text: &str, deepest: usize) -> Result<Expr, Error> {
    let deepest = deepest.min(MAX_NESTING);
    let mut parser = Parser { text, token: Token::End, start: 0, end: 0, tokens: 0, nesting: 0, deepest, links: None };
    parser.advance()?;
    let expr = parser.expression(0)?;
    match parser.token {
        Token::End => Ok(expr),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The next token, which lies from `start` to `end`.
    token: Token<'a>,
    start: usize,
    end: usize,
    tokens: usize,
    nesting: usize,
    deepest: usize,
    /// How many members and indexes the outermost reference has so far, while inside one.
    links: Option<usize>,
}

impl Parser<'_> {
    /// Parses an operand, and the operators after it that bind tighter than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Expr, Error> {
        self.nesting += 1;
        if self.nesting > self.deepest {
            return Err(Error::TooDeep(self.deepest));
        }
        let first = self.operand()?;
        let mut rest = Vec::new();
        while let Some((operator, precedence)) = binary_operator(&self.token).filter(|&(_, level)| level > floor) {
            self.advance()?;
            let operator = if operator == Operator::Is && self.eat("Not")? { Operator::IsNot } else { operator };
            rest.push((operator, self.expression(precedence)?));
        }
        self.nesting -= 1;
        Ok(if rest.is_empty() { first } else { Expr::Chain(first.into(), rest) })
    }

    fn operand(&mut self) -> Result<Expr, Error> {
        if self.eat("-")? {
            return Ok(Expr::Negate(self.expression(NEGATE)?.into()));
        }
        if self.eat("+")? {
            return Ok(Expr::Group(self.expression(NEGATE)?.into()));
        }
        if self.eat("Not")? {
            return Ok(Expr::Not(self.expression(NOT)?.into()));
        }
        if self.eat("(")? {
            let inner = self.expression(0)?;
            return self.expect(")").map(|()| Expr::Group(inner.into()));
        }
        match literal(&self.token) {
            Some(literal) => self.advance().map(|()| literal),
            None if binary_operator(&self.token).is_some() => Err(self.expected("a value")),
            None => self.reference(),
        }
    }

    fn reference(&mut self) -> Result<Expr, Error> {
        let is_outermost = self.links.is_none();
        let mut reference = Expr::Name(self.name("a value")?);
        while let Token::Symbol(symbol @ ("." | "(" | "[")) = self.token {
            count(self.links.get_or_insert(0), MAX_LINKS, "members and indexes in one reference")?;
            self.advance()?;
            reference = match symbol {
                "." => Expr::Member(reference.into(), self.name("a member's name")?),
                "(" => Expr::Index(reference.into(), self.arguments(")")?),
                _ => Expr::Index(reference.into(), self.arguments("]")?),
            };
        }
        if is_outermost {
            self.links = None;
        }
        Ok(reference)
    }

    fn arguments(&mut self, close: &str) -> Result<Vec<Expr>, Error> {
        let mut arguments = Vec::new();
        if self.eat(close)? {
            return Ok(arguments);
        }
        loop {
            arguments.push(self.expression(0)?);
            if !self.eat(",")? {
                return self.expect(close).map(|()| arguments);
            }
        }
    }

    fn name(&mut self, wanted: &str) -> Result<ArcStr, Error> {
        let name = match (&self.token, lexical::bracketed_name_len(&self.text[self.start..])) {
            (Token::Word(word), _) => *word,
            (_, Some(len)) => {
                self.end = self.start + len;
                &self.text[self.start + 1..self.end - 1]
            }
            _ => return Err(self.expected(wanted)),
        };
        self.advance().map(|()| name.into())
    }

    fn advance(&mut self) -> Result<(), Error> {
        count(&mut self.tokens, MAX_TOKENS, "tokens")?;
        let rest = self.text[self.end..].trim_start();
        self.start = self.text.len() - rest.len();
        let (token, len) = lexer::token(rest, self.start)?;
        (self.token, self.end) = (token, self.start + len);
        Ok(())
    }

    fn eat(&mut self, wanted: &str) -> Result<bool, Error> {
        let found = matches!(self.token, Token::Word(text) | Token::Symbol(text) if text.eq_ignore_ascii_case(wanted));
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, symbol: &str) -> Result<(), Error> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        let message = match &self.text[self.start..self.end] {
            "" => format!("expected {wanted}, but the expression ends"),
            found => format!("expected {wanted}, found `{found:.40}`"),
        };
        Error::syntax(self.start, message)
    }
}

fn count(counter: &mut usize, limit: usize, what: &str) -> Result<(), Error> {
    *counter += 1;
    if *counter > limit {
        return Err(Error::TooLarge(format!("an expression may have at most {limit} {what}")));
    }
    Ok(())
}

fn literal(token: &Token) -> Option<Expr> {
    let value = match token {
        Token::Literal(value) => value.clone(),
        Token::Word(word) => match word.to_ascii_lowercase().as_str() {
            "true" => Scalar::Boolean(true),
            "false" => Scalar::Boolean(false),
            "empty" => Scalar::Empty,
            "null" => Scalar::Null,
            "nothing" => return Some(Expr::Nothing),
            _ => return None,
        },
        _ => return None,
    };
    Some(Expr::Literal(value))
}

/// The operator that a token spells, and how tightly it binds.
fn binary_operator(token: &Token) -> Option<(Operator, u8)> {
    let (Token::Word(text) | Token::Symbol(text)) = token else { return None };
    Some(match text.to_ascii_lowercase().as_str() {
        "imp" => (Operator::Logic(Logic::Imp), 1),
        "eqv" => (Operator::Logic(Logic::Eqv), 2),
        "xor" => (Operator::Logic(Logic::Xor), 3),
        "or" => (Operator::Logic(Logic::Or), 4),
        "and" => (Operator::Logic(Logic::And), 5),
        "=" | "==" => (Operator::Comparison(Comparison::Equal), 7),
        "<>" | "><" | "!=" => (Operator::Comparison(Comparison::NotEqual), 7),
        "<" => (Operator::Comparison(Comparison::Less), 7),
        "<=" | "=<" => (Operator::Comparison(Comparison::LessOrEqual), 7),
        ">" => (Operator::Comparison(Comparison::Greater), 7),
        ">=" | "=>" => (Operator::Comparison(Comparison::GreaterOrEqual), 7),
        "like" => (Operator::Like, 7),
        "is" => (Operator::Is, 7),
        "&" => (Operator::Concatenate, 8),
        "+" => (Operator::Arithmetic(Arithmetic::Add), 9),
        "-" => (Operator::Arithmetic(Arithmetic::Subtract), 9),
        "mod" | "%" => (Operator::Arithmetic(Arithmetic::Modulo), 10),
        "\\" => (Operator::Arithmetic(Arithmetic::IntegerDivide), 11),
        "*" => (Operator::Arithmetic(Arithmetic::Multiply), 12),
        "/" => (Operator::Arithmetic(Arithmetic::Divide), 12),
        "^" => (Operator::Arithmetic(Arithmetic::Power), 14),
        _ => return None,
    })
}
