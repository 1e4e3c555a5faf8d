//! The syntax tree.

use arcstr::ArcStr;

use crate::Scalar;

/// A parsed expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Literal(Scalar),
    Nothing,
    /// A name, without its brackets or type suffix.
    Name(ArcStr),
    /// `a.b`, where `a` is a name, a member or an index.
    Member(Box<Expr>, ArcStr),
    /// `a(1, 2)` or `a[1]`, where `a` is a name, a member or an index.
    Index(Box<Expr>, Vec<Expr>),
    /// `(a)`
    Group(Box<Expr>),
    /// `-a`
    Negate(Box<Expr>),
    /// `Not a`
    Not(Box<Expr>),
    /// Operators to apply from left to right. It is flat so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
}

/// An operator between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Arithmetic(Arithmetic),
    Concatenate,
    Comparison(Comparison),
    Like,
    Is,
    IsNot,
    Logic(Logic),
}

/// `+ - * / \ Mod ^`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    IntegerDivide,
    Modulo,
    Power,
}

/// `= <> < <= > >=`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// The operators that work bit by bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
    Eqv,
    Imp,
}

impl Expr {
    /// Every outermost Name, Member or Index chain in the expression, then those inside index arguments.
    pub fn references(&self) -> Vec<&Expr> {
        let mut found = Vec::new();
        self.gather_outermost_references(&mut found);
        let mut searched = 0;
        while let Some(&reference) = found.get(searched) {
            reference.gather_references_in_arguments(&mut found);
            searched += 1;
        }
        found
    }

    /// The name that a Name, Member or Index chain starts with.
    pub fn first_name(&self) -> Option<&ArcStr> {
        match self {
            Expr::Name(name) => Some(name),
            Expr::Member(owner, _) | Expr::Index(owner, _) => owner.first_name(),
            _ => None,
        }
    }

    fn gather_outermost_references<'a>(&'a self, found: &mut Vec<&'a Expr>) {
        match self {
            Expr::Literal(_) | Expr::Nothing => {}
            Expr::Name(_) | Expr::Member(..) | Expr::Index(..) => found.push(self),
            Expr::Group(inner) | Expr::Negate(inner) | Expr::Not(inner) => inner.gather_outermost_references(found),
            Expr::Chain(first, rest) => {
                first.gather_outermost_references(found);
                rest.iter().for_each(|(_, operand)| operand.gather_outermost_references(found));
            }
        }
    }

    fn gather_references_in_arguments<'a>(&'a self, found: &mut Vec<&'a Expr>) {
        if let Expr::Member(owner, _) | Expr::Index(owner, _) = self {
            owner.gather_references_in_arguments(found);
        }
        if let Expr::Index(_, arguments) = self {
            arguments.iter().for_each(|argument| argument.gather_outermost_references(found));
        }
    }
}
