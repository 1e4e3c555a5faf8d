//! Procedures: their headers, and the locals in their bodies.

use std::collections::HashSet;

use stillframe_proto::{DeclaredType, Definition, Modifier, SymbolKind};

use super::Result;
use super::lexer::{Kind, Token};
use super::statement::Statement;
use super::variables::{self, DefaultTypes};
use crate::fold;

/// Takes the keywords that start a procedure with a body. Gives its kind, and the word after its `End`.
pub fn keywords(statement: &mut Statement) -> Option<(SymbolKind, &'static str)> {
    const KINDS: [(&[&str], SymbolKind); 5] = [
        (&["Sub"], SymbolKind::Sub),
        (&["Function"], SymbolKind::Function),
        (&["Property", "Get"], SymbolKind::PropertyGet),
        (&["Property", "Let"], SymbolKind::PropertyLet),
        (&["Property", "Set"], SymbolKind::PropertySet),
    ];
    KINDS.into_iter().find(|(words, _)| statement.eat_all(words)).map(|(words, kind)| (kind, words[0]))
}

/// Reads `name(parameters) As Type`.
pub fn header(statement: &mut Statement, kind: SymbolKind, defaults: &DefaultTypes) -> Result<Definition> {
    let name = statement.name()?;
    let procedure = Definition { members: parameters(statement, defaults)?, ..variables::named(&name, kind) };
    if !matches!(kind, SymbolKind::Function | SymbolKind::PropertyGet) {
        return Ok(procedure);
    }
    let type_name = variables::type_name(statement, &name, defaults)?;
    Ok(variables::typed(procedure, result(statement, type_name)))
}

/// Reads what follows `Declare`.
pub fn external(statement: &mut Statement, defaults: &DefaultTypes) -> Result<Definition> {
    statement.eat("PtrSafe");
    let has_result = statement.eat_one_of(&[("Sub", false), ("Function", true)]);
    let has_result = has_result.ok_or_else(|| statement.expected("`Sub` or `Function`"))?;
    let name = statement.name()?;
    statement.eat("CDecl");
    statement.expect("Lib")?;
    statement.eat_kind(Kind::String).ok_or_else(|| statement.expected("the library's name, in quotes"))?;
    if statement.eat("Alias") {
        statement.eat_kind(Kind::String).ok_or_else(|| statement.expected("the alias, in quotes"))?;
    }
    let procedure = Definition::declare(name.text).with(parameters(statement, defaults)?);
    if !has_result {
        return Ok(procedure);
    }
    // Only its type tells an external Function from a Sub.
    let type_name = Some(variables::type_name(statement, &name, defaults)?).filter(|name| !name.is_empty());
    Ok(procedure.of(result(statement, type_name.unwrap_or_else(|| "Variant".into()))))
}

fn result(statement: &mut Statement, name: String) -> DeclaredType {
    DeclaredType { name, array: statement.eat_all(&["(", ")"]), ..Default::default() }
}

fn parameters(statement: &mut Statement, defaults: &DefaultTypes) -> Result<Vec<Definition>> {
    let mut parameters = Vec::new();
    if !statement.eat_all(&["(", ")"]) && statement.eat("(") {
        variables::list(statement, statement.position(), &mut parameters, |statement| parameter(statement, defaults))?;
        if !statement.eat(")") {
            return Err(statement.expected("`,` or `)`"));
        }
    }
    Ok(parameters)
}

fn parameter(statement: &mut Statement, defaults: &DefaultTypes) -> Result<Definition> {
    const MODIFIERS: [(&str, Modifier); 4] = [
        ("ByVal", Modifier::ByVal),
        ("Optional", Modifier::Optional),
        ("ByRef", Modifier::ByRef),
        ("ParamArray", Modifier::ParamArray),
    ];
    let modifiers: Vec<i32> = std::iter::from_fn(|| statement.eat_one_of(&MODIFIERS)).map(i32::from).collect();
    let has = |modifier: Modifier| modifiers.contains(&modifier.into());
    // A ParamArray is of Variant whatever letter it starts with.
    let defaults = if has(Modifier::ParamArray) { &DefaultTypes::NONE } else { defaults };
    let mut parameter = variables::variable(statement, SymbolKind::Parameter, defaults)?;
    if has(Modifier::Optional) && statement.eat("=") {
        parameter.value = statement.expression()?.text;
    }
    Ok(Definition { modifiers, ..parameter })
}

/// Gathers the locals of a procedure.
pub struct Body<'a> {
    /// The parameters, then the locals so far.
    locals: &'a mut Vec<Definition>,
    /// Which locals come from a `ReDim`, and so exist only if the name means nothing outside the procedure.
    pub redims: Vec<usize>,
    /// The folded names of the first `indexed` locals. It catches up only at a `ReDim`.
    names: HashSet<String>,
    indexed: usize,
}

impl<'a> Body<'a> {
    pub fn new(parameters: &'a mut Vec<Definition>) -> Self {
        Self { locals: parameters, redims: Vec::new(), names: HashSet::new(), indexed: 0 }
    }

    /// Reads whatever a statement declares, in the branches of a one-line `If` too.
    pub fn skim(&mut self, statement: &mut Statement, defaults: &DefaultTypes) -> Result<()> {
        let starts_branch = |token: &Token| token.is_one_of(["Then", "Else"]);
        loop {
            let declared = self.declaration(statement, defaults)?;
            if declared && !statement.starts_with(&["Else"]) {
                statement.expect_end()?;
            }
            let Some(keyword) = statement.rest().iter().position(starts_branch) else { return Ok(()) };
            statement.skip(keyword + 1);
        }
    }

    fn declaration(&mut self, statement: &mut Statement, defaults: &DefaultTypes) -> Result<bool> {
        let start = statement.position();
        let local = |statement: &mut Statement| variables::variable(statement, SymbolKind::Local, defaults);
        if statement.eat("Dim") {
            variables::list(statement, start, self.locals, local)?;
        } else if statement.eat("Static") {
            variables::list(statement, start, self.locals, |statement| Ok(local(statement)?.marked(Modifier::Static)))?;
        } else if statement.eat("Const") {
            variables::list(statement, start, self.locals, variables::constant)?;
        } else {
            if statement.eat("ReDim") {
                self.redim(statement, defaults)?;
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// Bounds are computed when a `ReDim` runs, so they are skipped like any other code.
    fn redim(&mut self, statement: &mut Statement, defaults: &DefaultTypes) -> Result<()> {
        statement.eat("Preserve");
        loop {
            let start = statement.position();
            if let Ok(name) = statement.name()
                && statement.skip_parentheses()
                && !statement.starts_with(&["."])
                && !self.has_local(name.text)
            {
                let is_new = statement.eat_all(&["As", "New"]);
                let element =
                    if is_new { statement.qualified_name() } else { variables::type_name(statement, &name, defaults) }?;
                let local = Definition::local(name.text).of(DeclaredType::dynamic_array(&element));
                let local = if is_new { local.marked(Modifier::AsNew) } else { local };
                self.redims.push(self.locals.len());
                self.locals.push(Definition { range: statement.range_from(start), ..local });
            }
            statement.take_expression_tokens();
            if !statement.eat(",") {
                return Ok(());
            }
        }
    }

    fn has_local(&mut self, name: &str) -> bool {
        self.names.extend(self.locals[self.indexed..].iter().map(|local| fold(&local.name)));
        self.indexed = self.locals.len();
        self.names.contains(&fold(name))
    }
}
