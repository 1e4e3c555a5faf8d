//! Where a script can stop.

use std::{collections::HashSet, ptr};

use rhai::{AST, ASTNode, Expr, Position, Stmt};
use stillframe_client::{proto::Range, runtime::Procedure};

pub struct Script {
    pub ast: AST,
    pub statements: Vec<Range>,
    /// Rhai reports a statement that is only an expression as that expression.
    bare_expressions: HashSet<*const Expr>,
}

impl Script {
    pub fn new(ast: AST) -> Self {
        let (mut statements, mut bare_expressions) = (Vec::new(), HashSet::new());
        ast.walk(&mut |path| {
            if let Some(ASTNode::Stmt(statement)) = path.last() {
                statements.extend(does_something(statement).then(|| Range::from(line(statement.position()))));
                if let Stmt::Expr(expression) = statement {
                    bare_expressions.insert(ptr::from_ref(&**expression));
                }
            }
            true
        });
        Self { ast, statements, bare_expressions }
    }

    pub fn procedures(&self) -> impl Iterator<Item = Procedure> {
        self.ast.iter_fn_def().map(|function| Procedure {
            name: function.name.to_string(),
            first_line: line(function.body.start_position()),
            last_line: line(function.body.end_position()),
        })
    }

    /// The line of a node that the engine has reached, if it is a statement.
    pub fn statement(&self, node: ASTNode) -> Option<u32> {
        match node {
            ASTNode::Stmt(statement) if does_something(statement) => Some(line(statement.position())),
            ASTNode::Expr(bare) if self.bare_expressions.contains(&ptr::from_ref(bare)) => {
                Some(line(bare.start_position()))
            }
            _ => None,
        }
    }
}

fn does_something(statement: &Stmt) -> bool {
    !matches!(statement, Stmt::Noop(_) | Stmt::Block(_) | Stmt::Share(_))
}

fn line(position: Position) -> u32 {
    position.line().unwrap_or(0) as u32
}
