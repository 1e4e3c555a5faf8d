//! The names that a body uses. A doubtful one is recorded, since a missed use would let a move break the code.

use foldhash::HashSet;
use stillframe_expr::ScalarType;
use stillframe_proto::{Definition, SymbolKind};

use super::lexer::{Kind, Token, is_member};
use crate::{fold, fold_onto};

/// `Project.Module.Member` is the longest way to name a symbol that can move.
const LONGEST_CHAIN: usize = 3;
/// As in `Binary Access Read Write Lock Read Write`.
const LONGEST_FILE_MODE: usize = 7;

#[derive(Default)]
pub struct Uses {
    pub values: Names,
    pub types: Names,
    /// The folded names of the parameters, and of the locals so far.
    locals: HashSet<String>,
    /// A function's folded name, which stands for its result unless arguments follow.
    result: String,
    /// The folded form of the chain that is being read.
    key: String,
}

/// Distinct names, each as it was first written.
#[derive(Default)]
pub struct Names {
    pub written: Vec<String>,
    folded: HashSet<String>,
}

impl Uses {
    pub fn of(procedure: &Definition) -> Self {
        let has_result = matches!(procedure.kind(), SymbolKind::Function | SymbolKind::PropertyGet);
        let mut uses = Self { result: fold(if has_result { &procedure.name } else { "" }), ..Self::default() };
        uses.declare(&procedure.members);
        uses
    }

    pub fn declare(&mut self, locals: &[Definition]) {
        self.locals.extend(locals.iter().map(|local| fold(&local.name)));
    }

    pub fn is_local(&self, name: &str) -> bool {
        self.locals.contains(&fold(name))
    }

    /// Reads one executable statement.
    pub fn read(&mut self, statement: &[Token]) {
        let tokens = without_syntax(statement);
        // For each `TypeOf` that waits for its `Is`, how many parentheses were open.
        let (mut depth, mut type_tests) = (0, Vec::new());
        let mut type_at = None;
        for (index, token) in tokens.iter().enumerate() {
            if token.kind == Kind::Symbol {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            }
            if !token.is_name() || is_member(tokens, index) {
                continue;
            }
            self.key.clear();
            fold_onto(&mut self.key, token.name());
            match self.key.as_str() {
                _ if token.kind == Kind::Bracketed => self.record(&tokens[index..], type_at == Some(index)),
                // Only labels follow.
                "goto" | "gosub" | "resume" => return,
                "typeof" => type_tests.push(depth),
                "is" if type_tests.pop_if(|open| *open == depth).is_some() => type_at = Some(index + 1),
                "as" if statement[0].is("ReDim") => type_at = Some(index + 1),
                "new" => type_at = Some(index + 1),
                word if is_reserved(word) || is_no_name(statement, statement.len() - tokens.len() + index) => {}
                _ => self.record(&tokens[index..], type_at == Some(index)),
            }
        }
    }

    /// Records the chain that the tokens start with. The key holds its first name.
    fn record(&mut self, tokens: &[Token], is_type: bool) {
        let is_result = || self.key == self.result && !tokens.get(1).is_some_and(|next| next.is("("));
        let is_own = match is_type {
            true => is_intrinsic(&tokens[0]),
            false => self.locals.contains(&self.key) || is_result(),
        };
        if is_own {
            return;
        }
        let chain = chain(tokens);
        // `[a.b]` is not `a.b`.
        self.key.extend((tokens[0].kind == Kind::Bracketed).then_some(']'));
        chain[1..].iter().for_each(|token| fold_onto(&mut self.key, token.text));
        let names = if is_type { &mut self.types } else { &mut self.values };
        if !names.folded.contains(&self.key) {
            names.folded.insert(self.key.clone());
            names.written.push(chain.iter().map(|token| token.text).collect());
        }
    }
}

/// A name, and the members that follow it with their dots.
fn chain<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    // After a blank, a dot starts an argument that belongs to a `With`.
    let continues = |&name: &usize| {
        matches!(&tokens[name..], [last, dot, next, ..]
            if dot.is(".") && dot.adjoins(last) && next.is_name() && next.adjoins(dot))
    };
    let members = (0..).step_by(2).take(LONGEST_CHAIN - 1).take_while(continues).count();
    &tokens[..=2 * members]
}

/// Drops the opening words that are reserved only there.
fn without_syntax<'a>(statement: &'a [Token<'a>]) -> &'a [Token<'a>] {
    match statement {
        [first, ..] if first.is_one_of(["Exit", "End"]) => &[],
        [first, second, ..] if first.is("On") && second.is_one_of(["Error", "Local"]) => &[],
        [first, rest @ ..] if first.is("Line") && rest.first().is_some_and(|next| next.is("Input")) => rest,
        _ => statement,
    }
}

/// Whether a word that could be a name is something else here.
fn is_no_name(statement: &[Token], index: usize) -> bool {
    let (before, [word, after @ ..]) = statement.split_at(index) else { return true };
    let is_named_argument = after.first().is_some_and(|next| next.is(":"));
    let Some(previous) = before.last() else { return is_named_argument };
    let is_step = || statement[0].is("For") && word.is("Step") && ends_a_bound(previous);
    let is_file_mode = || {
        let clause = || before.iter().rev().take(LONGEST_FILE_MODE).find(|token| token.is_one_of(["For", "As"]));
        statement[0].is("Open") && clause().is_some_and(|clause| clause.is("For") || word.is("Len"))
    };
    is_named_argument || (word.joined && ends_a_number(previous, word.text)) || is_step() || is_file_mode()
}

fn ends_a_bound(token: &Token) -> bool {
    token.is(")") || (token.kind != Kind::Symbol && !token.is("Step") && !is_reserved(&fold(token.text)))
}

/// The lexer takes the end of `1E9`, `&HFF` or `&O17` for a word.
fn ends_a_number(previous: &Token, word: &str) -> bool {
    let radix = match word.as_bytes()[0].to_ascii_lowercase() {
        b'd' | b'e' if previous.kind == Kind::Digits => 10,
        b'h' if previous.is("&") && word.len() > 1 => 16,
        b'o' if previous.is("&") && word.len() > 1 => 8,
        _ => return false,
    };
    word[1..].chars().all(|digit| digit.is_digit(radix))
}

fn is_intrinsic(name: &Token) -> bool {
    name.is_one_of(["Variant", "Object"]) || ScalarType::from_name(name.text).is_some()
}

/// The keywords of bodies that can never be declared. Others, such as `Name` and `Error`, can.
#[rustfmt::skip]
fn is_reserved(folded: &str) -> bool {
    matches!(
        folded,
        "addressof" | "and" | "as" | "byval" | "call" | "case" | "close" | "debug" | "do" | "each" | "elseif"
        | "empty" | "eqv" | "erase" | "false" | "for" | "get" | "if" | "imp" | "in" | "input" | "is" | "let" | "like"
        | "lock" | "loop" | "lset" | "me" | "mod" | "next" | "not" | "nothing" | "null" | "on" | "open" | "or"
        | "preserve" | "print" | "put" | "raiseevent" | "redim" | "return" | "rset" | "seek" | "select" | "set"
        | "stop" | "then" | "to" | "true" | "unlock" | "until" | "wend" | "while" | "with" | "write" | "xor"
    )
}
