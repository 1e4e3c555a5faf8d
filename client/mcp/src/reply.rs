//! What a tool gives back.

use std::fmt::Display;

use rmcp::model::{CallToolResult, ContentBlock, IntoContents};
use serde::Serialize;
use serde_json::Value;

/// Of a value that is one among many.
pub const BRIEF: usize = 200;
/// Of one that was asked for by itself.
pub const WHOLE: usize = 8000;

pub type Result<T = CallToolResult, E = Refusal> = std::result::Result<T, E>;

/// The sentence of a tool's error, which the agent reads.
pub struct Refusal(String);

impl<T: Display> From<T> for Refusal {
    fn from(why: T) -> Self {
        Self(why.to_string())
    }
}

impl IntoContents for Refusal {
    fn into_contents(self) -> Vec<ContentBlock> {
        vec![ContentBlock::text(self.0)]
    }
}

/// Names the session that it is about, and cuts each of the program's values to so many characters.
pub fn reply(session: Option<&str>, answer: impl Serialize, longest: usize) -> Result {
    let mut answer = serde_json::to_value(answer)?;
    let mut parts = vec![("", &mut answer)];
    while let Some(part) = parts.pop() {
        match part {
            ("value" | "values" | "result", Value::String(text)) => cut(text, longest),
            (key, Value::Array(items)) => parts.extend(items.iter_mut().map(|item| (key, item))),
            (_, Value::Object(fields)) => parts.extend(fields.iter_mut().map(|(key, it)| (key.as_str(), it))),
            _ => {}
        }
    }
    if let (Some(session), Some(fields)) = (session, answer.as_object_mut()) {
        fields.insert("session".into(), session.into());
    }
    Ok(CallToolResult::structured(answer))
}

pub fn cut(text: &mut String, longest: usize) {
    if let Some((end, _)) = text.char_indices().nth(longest) {
        text.replace_range(end.., "…");
    }
}
