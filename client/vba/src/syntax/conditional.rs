//! Conditional compilation: `#Const`, and which branches of `#If` are live.

use std::collections::HashMap;

use stillframe_expr::{Expr, Host, Operand, Scalar};
use stillframe_proto::Definition;

use super::statement::Statement;
use super::{Position, Result};
use crate::fold;

/// The values of conditional constants, by folded name.
pub type Constants = HashMap<String, Scalar>;

pub struct Conditions<'a> {
    project: &'a Constants,
    module: Constants,
    open: Vec<OpenIf>,
}

struct OpenIf {
    start: Position,
    branch: Branch,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    /// No condition has held yet.
    Waiting,
    Live,
    /// An earlier branch was live, or the whole `#If` is in a dead one.
    Past,
}

impl<'a> Conditions<'a> {
    pub fn new(project: &'a Constants) -> Self {
        Self { project, module: Constants::new(), open: Vec::new() }
    }

    pub fn is_live(&self) -> bool {
        self.open.last().is_none_or(|open| open.branch == Branch::Live)
    }

    /// Follows a statement that starts with `#`. A `#Const` gives a definition, even in a dead branch.
    pub fn directive(&mut self, statement: &mut Statement) -> Result<Option<Definition>> {
        let start = statement.position();
        statement.expect("#")?;
        let mut constant = None;
        if statement.eat("Const") {
            constant = Some(self.constant(statement, start)?);
        } else if statement.eat("If") {
            let before = if self.is_live() { Branch::Waiting } else { Branch::Past };
            let branch = self.branch_after(before, statement)?;
            self.open.push(OpenIf { start, branch, has_else: false });
        } else if statement.eat("ElseIf") {
            let open = self.reopen("#ElseIf", start)?;
            let branch = self.branch_after(open.branch, statement)?;
            self.open.push(OpenIf { branch, ..open });
        } else if statement.eat("Else") {
            let open = self.reopen("#Else", start)?;
            let branch = if open.branch == Branch::Waiting { Branch::Live } else { Branch::Past };
            self.open.push(OpenIf { branch, has_else: true, ..open });
        } else if statement.eat("EndIf") || statement.eat_all(&["End", "If"]) {
            self.open.pop().ok_or_else(|| start.fault("this `#End If` has no `#If`"))?;
        } else if self.is_live() {
            return Err(statement.expected("`If`, `ElseIf`, `Else`, `End If` or `Const` after `#`"));
        } else {
            return Ok(None);
        }
        statement.expect_end().map(|()| constant)
    }

    /// Checks that nothing is left open, and gives the module's own constants.
    pub fn finish(self) -> Result<Constants> {
        match self.open.last() {
            Some(open) => Err(open.start.fault("this `#If` has no `#End If`")),
            None => Ok(self.module),
        }
    }

    fn reopen(&mut self, directive: &str, at: Position) -> Result<OpenIf> {
        match self.open.pop() {
            Some(open) if open.has_else => Err(at.fault(format!("`{directive}` cannot follow `#Else`"))),
            Some(open) => Ok(open),
            None => Err(at.fault(format!("this `{directive}` has no `#If`"))),
        }
    }

    /// Reads `condition Then`, and evaluates the condition if it can still matter.
    fn branch_after(&mut self, before: Branch, statement: &mut Statement) -> Result<Branch> {
        let start = statement.position();
        let condition = statement.expression()?.tree;
        statement.expect("Then")?;
        if before != Branch::Waiting {
            return Ok(Branch::Past);
        }
        let holds = self.evaluate(&condition).and_then(|value| value.is_true());
        Ok(if holds.map_err(|error| start.fault(error.to_string()))? { Branch::Live } else { Branch::Waiting })
    }

    fn constant(&mut self, statement: &mut Statement, start: Position) -> Result<Definition> {
        let name = statement.name()?.text;
        statement.expect("=")?;
        let value_start = statement.position();
        let value =
            self.evaluate(&statement.expression()?.tree).map_err(|error| value_start.fault(error.to_string()))?;
        let definition = Definition::conditional_constant(name).equal_to(value.to_string());
        self.module.insert(fold(name), value);
        Ok(Definition { range: statement.range_from(start), ..definition })
    }

    fn evaluate(&mut self, expr: &Expr) -> std::result::Result<Scalar, stillframe_expr::Error> {
        stillframe_expr::evaluate(expr, self)?.into_scalar()
    }
}

impl Host for Conditions<'_> {
    type Error = stillframe_expr::Error;

    fn reference(&mut self, reference: &Expr) -> std::result::Result<Option<Operand>, Self::Error> {
        let Expr::Name(name) = reference else { return Ok(None) };
        let name = fold(name);
        let value = self.module.get(&name).or_else(|| self.project.get(&name));
        Ok(Some(Operand::Scalar(value.cloned().unwrap_or(Scalar::Empty))))
    }

    /// VBA evaluates directives as under `Option Compare Text`, whatever the module says.
    fn ignores_case(&self) -> bool {
        true
    }
}
