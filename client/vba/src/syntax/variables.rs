//! Declarations that give a name a type: variables, constants, fields and parameters.

use stillframe_proto::{DeclaredType, Definition, Dimension, Modifier, SymbolKind};

use super::lexer::Kind;
use super::statement::{Name, Statement};
use super::{Position, Result};

pub const DEF_STATEMENTS: [(&str, &str); 13] = [
    ("DefBool", "Boolean"),
    ("DefByte", "Byte"),
    ("DefCur", "Currency"),
    ("DefDate", "Date"),
    ("DefDbl", "Double"),
    ("DefInt", "Integer"),
    ("DefLng", "Long"),
    ("DefLngLng", "LongLong"),
    ("DefLngPtr", "LongPtr"),
    ("DefObj", "Object"),
    ("DefSng", "Single"),
    ("DefStr", "String"),
    ("DefVar", "Variant"),
];

/// The types that `DefInt` and the like give to names that have none, by first letter.
pub struct DefaultTypes {
    by_letter: [&'static str; 26],
    /// Only the range `A-Z` covers names that start with any other letter.
    otherwise: &'static str,
}

impl DefaultTypes {
    pub const NONE: Self = Self { by_letter: [""; 26], otherwise: "" };

    /// Reads the ranges in `DefInt A, I-N`.
    pub fn read(&mut self, type_name: &'static str, statement: &mut Statement) -> Result<()> {
        loop {
            let first = letter(statement)?;
            let last = if statement.eat("-") { letter(statement)? } else { first };
            let covered = &mut self.by_letter[first.min(last)..=first.max(last)];
            covered.fill(type_name);
            if covered.len() == 26 {
                self.otherwise = type_name;
            }
            if !statement.eat(",") {
                return Ok(());
            }
        }
    }

    /// The type of a name that has no `As`. Empty means Variant.
    pub fn implied(&self, name: &Name) -> &'static str {
        match name.suffix {
            Some(suffix) => suffix.name(),
            None => alphabet_index(name.text).map_or(self.otherwise, |index| self.by_letter[index]),
        }
    }
}

fn alphabet_index(name: &str) -> Option<usize> {
    name.bytes().next().filter(u8::is_ascii_alphabetic).map(|first| usize::from(first.to_ascii_lowercase() - b'a'))
}

fn letter(statement: &mut Statement) -> Result<usize> {
    let start = statement.position();
    let word = statement.eat_kind(Kind::Word).filter(|word| word.len() == 1);
    word.and_then(alphabet_index).ok_or_else(|| start.fault("expected a letter from A to Z"))
}

/// Reads `name(bounds) As New Type * length`, where all but the name is optional.
pub fn variable(statement: &mut Statement, kind: SymbolKind, defaults: &DefaultTypes) -> Result<Definition> {
    let with_events = kind == SymbolKind::Variable && statement.eat("WithEvents");
    let name = statement.name()?;
    let mut definition = named(&name, kind);
    definition.modifiers.extend(with_events.then_some(i32::from(Modifier::WithEvents)));
    let mut declared = DeclaredType::default();
    if statement.eat_all(&["(", ")"]) {
        declared.array = true;
    } else if kind != SymbolKind::Parameter && statement.eat("(") {
        declared.dimensions = dimensions(statement)?;
    }
    if kind != SymbolKind::Parameter && name.suffix.is_none() && statement.eat_all(&["As", "New"]) {
        definition.push_modifiers(Modifier::AsNew);
        declared.name = statement.qualified_name()?;
    } else {
        declared.name = type_name(statement, &name, defaults)?;
    }
    if declared.name.eq_ignore_ascii_case("String") && statement.eat("*") {
        declared.length = statement.expression()?.text;
    }
    Ok(typed(definition, declared))
}

/// Reads `name As Type = value`. With no type, a constant has that of its value.
pub fn constant(statement: &mut Statement) -> Result<Definition> {
    let name = statement.name()?;
    let declared = DeclaredType { name: type_name(statement, &name, &DefaultTypes::NONE)?, ..Default::default() };
    statement.expect("=")?;
    Ok(typed(named(&name, SymbolKind::Constant), declared).equal_to(statement.expression()?.text))
}

/// Reads `As Type` if it is there, and else gives the type that the name implies.
pub fn type_name(statement: &mut Statement, name: &Name, defaults: &DefaultTypes) -> Result<String> {
    let start = statement.position();
    match (statement.eat("As"), name.suffix) {
        (true, Some(_)) => Err(start.fault(format!("`{}` has a type suffix, so it cannot have `As` too", name.text))),
        (true, None) => statement.qualified_name(),
        (false, _) => Ok(defaults.implied(name).into()),
    }
}

pub fn named(name: &Name, kind: SymbolKind) -> Definition {
    Definition { name: name.text.into(), kind: kind.into(), ..Default::default() }
}

/// Leaves the type unset when nothing was said about it.
pub fn typed(definition: Definition, declared: DeclaredType) -> Definition {
    Definition { r#type: Some(declared).filter(|declared| *declared != DeclaredType::default()), ..definition }
}

fn dimensions(statement: &mut Statement) -> Result<Vec<Dimension>> {
    let mut dimensions = Vec::new();
    loop {
        let first = statement.expression()?.text;
        dimensions.push(match statement.eat("To") {
            true => Dimension { lower: first, upper: statement.expression()?.text },
            false => Dimension { lower: String::new(), upper: first },
        });
        if !statement.eat(",") {
            return statement.expect(")").map(|()| dimensions);
        }
    }
}

/// Reads declarations between commas. The range of the first starts at `start`, with the statement's keywords.
pub fn list(
    statement: &mut Statement,
    mut start: Position,
    into: &mut Vec<Definition>,
    read_one: impl Fn(&mut Statement) -> Result<Definition>,
) -> Result<()> {
    loop {
        let definition = read_one(statement)?;
        into.push(Definition { range: statement.range_from(start), ..definition });
        if !statement.eat(",") {
            return Ok(());
        }
        start = statement.position();
    }
}
