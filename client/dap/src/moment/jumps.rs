//! Where the top frame could go.

use serde_json::{Value, json};

use super::Moment;
use crate::{
    failure::{Failure, Result},
    protocol::arguments,
};

impl Moment {
    /// Only the frame's own text has any: a line of a newer one is none of its statements.
    pub async fn goto_targets(&self, asked: arguments::GotoTargets) -> Result<Value> {
        self.ensure_present()?;
        if self.is_running() {
            return Err(Failure::NotStopped);
        }
        let (debuggee, mut statements) = (&self.debuggee, Vec::new());
        if let Some(top) = self.list_frames(self.stack(), 0, 1).await?.0.first() {
            let source = debuggee.fetch_source(top, None).await?;
            if debuggee.shows(&asked.source, &source).await? {
                statements = source.statements;
            }
        }
        let line = debuggee.editor.read_line(asked.line);
        let targets = statements.into_iter().filter(|statement| statement.line == line).map(|statement| {
            let label = format!("Line {line}, column {}", statement.column.max(1));
            debuggee.editor.place(json!({ "id": debuggee.goto_targets.number(statement), "label": label }), statement)
        });
        Ok(json!({ "targets": Value::from_iter(targets) }))
    }
}
