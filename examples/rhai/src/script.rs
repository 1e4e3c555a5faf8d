//! Where a script can stop.

use std::{collections::HashMap, ptr};

use rhai::{AST, ASTNode, Position, Stmt};
use stillframe_client::{proto::Range, runtime::Procedure};

pub struct Script {
    pub ast: AST,
    pub statements: Vec<Range>,
    /// The line of each statement, by the address of the node that the engine reports for it.
    lines: HashMap<*const (), u32>,
}

impl Script {
    pub fn new(ast: AST) -> Self {
        let (mut statements, mut lines) = (Vec::new(), HashMap::new());
        ast.walk(&mut |path| {
            find_stops(path, &mut |node, line| {
                statements.push(Range::from(line));
                lines.insert(address(node), line);
            })
        });
        Self { ast, statements, lines }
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
        self.lines.get(&address(node)).copied()
    }
}

/// Reports the node at the end of a walk's path, with its line, if it is a stop. It always lets the walk go on.
fn find_stops(path: &[ASTNode], found: &mut dyn FnMut(ASTNode, u32)) -> bool {
    let [outer @ .., ASTNode::Stmt(statement)] = path else { return true };
    if does_something(statement) && !is_inline(statement, outer) {
        // Rhai reports a statement that is only an expression as that expression.
        let node = if let Stmt::Expr(bare) = statement { ASTNode::Expr(bare) } else { ASTNode::Stmt(statement) };
        found(node, line(statement.position()));
    }
    // Rhai's walk leaves out the value of a `break`.
    if let Stmt::BreakLoop(Some(value), ..) = statement {
        value.walk(&mut path.to_vec(), &mut |path| find_stops(path, found));
    }
    true
}

fn address(node: ASTNode) -> *const () {
    match node {
        ASTNode::Stmt(statement) => ptr::from_ref(statement).cast(),
        ASTNode::Expr(expression) => ptr::from_ref(expression).cast(),
        _ => ptr::null(),
    }
}

/// Whether it is inside an expression of a statement on its own line, as `${x}` is. That line has had its stop.
fn is_inline(statement: &Stmt, outer: &[ASTNode]) -> bool {
    let mut beyond_expression = outer.iter().rev().skip_while(|node| node.is_stmt());
    beyond_expression
        .find(|node| node.is_stmt())
        .is_some_and(|owner| owner.position().line() == statement.position().line())
}

fn does_something(statement: &Stmt) -> bool {
    !matches!(statement, Stmt::Noop(_) | Stmt::Block(_) | Stmt::Share(_))
}

fn line(position: Position) -> u32 {
    position.line().unwrap_or(0) as u32
}
