//! The toy language: one statement a line, in words that spaces separate.
//!
//! ```text
//! fn count limit          # also `if` and `while`, each up to its `end`
//!   i = 0
//!   while i < limit       # expressions run from left to right: + - < == ..
//!     print i
//!     yield               # lets the next task run
//!     i = i + 1
//!   end
//! end
//! spawn count 3           # `call` waits for it, and `try` also ignores a `fail`
//! read answer             # a number from standard input
//! ```

use stillframe_client::{proto::Range, runtime::Procedure};

pub struct Program<'a> {
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub number: u32,
    pub words: Vec<&'a str>,
    /// The index of the `end` of a block that this line opens, or of the line that this `end` closes.
    pub partner: usize,
}

impl<'a> Program<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let (mut lines, mut open) = (Vec::<Line>::new(), Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            let words: Vec<_> = line.split_whitespace().take_while(|word| *word != "#").collect();
            let mut partner = 0;
            match words[..] {
                [] => continue,
                ["fn" | "if" | "while", ..] => open.push(lines.len()),
                ["end"] => {
                    partner = open.pop().ok_or(format!("line {number} ends nothing"))?;
                    lines[partner].partner = lines.len();
                }
                _ => {}
            }
            lines.push(Line { number, words, partner });
        }
        if open.is_empty() { Ok(Self { lines }) } else { Err("a block has no end".into()) }
    }

    /// Where the program can stop.
    pub fn statements(&self) -> Vec<Range> {
        let statements = self.lines.iter().filter(|line| line.is_statement());
        statements.map(|line| Range { line: line.number, ..Range::default() }).collect()
    }

    pub fn procedures(&self) -> impl Iterator<Item = Procedure> {
        self.lines.iter().filter_map(|line| {
            let ["fn", name, ..] = line.words[..] else { return None };
            Some(Procedure { name: name.into(), first_line: line.number, last_line: self.lines[line.partner].number })
        })
    }

    /// The index of a function's first line.
    pub fn function(&self, name: &str) -> Result<usize, String> {
        self.lines.iter().position(|line| line.words.starts_with(&["fn", name])).ok_or(format!("no function `{name}`"))
    }
}

impl Line<'_> {
    pub fn is_statement(&self) -> bool {
        !matches!(self.words[..], ["fn" | "end", ..])
    }
}
