//! Tells the debugger of each call, return and statement.

use std::rc::Rc;

use rhai::{ASTNode, EvalAltResult, EvalContext, Expr, Stmt, debugger::DebuggerEvent};
use stillframe_client::runtime::{Debugger, Frame, Source};

use crate::{
    inspect::{Variables, View, visible},
    script::Script,
};

/// A frame's scope is its depth, where the top level is zero.
pub struct Follower {
    debugger: Debugger<usize>,
    source: Source,
    script: Rc<Script>,
    frames: Vec<Frame<usize>>,
    /// Rhai lends only the running function's variables. These are each frame's, as of its latest call.
    copies: Vec<Variables>,
}

impl Follower {
    pub fn new(debugger: Debugger<usize>, source: Source, script: Rc<Script>) -> Self {
        let frames = vec![debugger.frame(&source, None, 0)];
        Self { debugger, source, script, frames, copies: Vec::new() }
    }

    pub fn hear(
        &mut self,
        mut context: EvalContext,
        event: DebuggerEvent,
        node: ASTNode,
    ) -> Result<(), Box<EvalAltResult>> {
        let depth = context.global_runtime_state().debugger().call_stack().len();
        if let DebuggerEvent::FunctionExitWithValue(result) = event
            && self.frames.len() > depth
        {
            let view = &mut View { context: &mut context, depth, copies: &self.copies, ast: &self.script.ast };
            self.debugger.returned(&result.flatten_clone(), view);
        }
        if matches!(event, DebuggerEvent::FunctionExitWithValue(_) | DebuggerEvent::FunctionExitWithError(_)) {
            self.frames.truncate(depth);
            return Ok(());
        }
        if matches!(event, DebuggerEvent::End) {
            self.debugger.at_end(&mut View {
                context: &mut context,
                depth,
                copies: &self.copies,
                ast: &self.script.ast,
            });
            return Ok(());
        }
        let calls = context.global_runtime_state().debugger().call_stack();
        for (call, depth) in calls.iter().zip(1..).skip(self.frames.len() - 1) {
            self.frames.push(self.debugger.frame(&self.source, Some(&call.fn_name), depth));
        }
        if let Some(line) = self.script.statement(node) {
            let view = &mut View { context: &mut context, depth, copies: &self.copies, ast: &self.script.ast };
            let outcome = self.debugger.at(self.source.site(line, 0), view);
            outcome.map_err(|end| EvalAltResult::ErrorTerminated(end.to_string().into(), node.position()))?;
        }
        if is_call(node) {
            self.copies.resize(depth, Variables::new());
            self.copies.push(visible(&context));
        }
        Ok(())
    }
}

fn is_call(node: ASTNode) -> bool {
    match node {
        ASTNode::Stmt(Stmt::FnCall(call, _)) | ASTNode::Expr(Expr::FnCall(call, _) | Expr::MethodCall(call, _)) => {
            !call.is_operator_call()
        }
        _ => false,
    }
}
