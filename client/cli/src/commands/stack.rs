//! `stack`.

use serde_json::{Value, json};
use stillframe_client::{
    Error, Literal, Session,
    proto::{Frame, ListFramesRequest, ListStacksRequest, ListVariablesRequest, Place, Position, Stack, Variable},
};

use crate::{
    answer::Answer,
    failure::Failure,
    view::View,
    words::{as_type, counted, location},
};

pub async fn stack(View { session, at, .. }: View) -> Result<Answer, Failure> {
    // Every read is of one revision, since the program may run on meanwhile.
    let at = at.or(Some(Position { revision: session.describe().await?.revision, step: None }));
    let (mut lines, mut stacks) = (Vec::new(), Vec::new());
    for stack in session.all(ListStacksRequest { at, ..Default::default() }).await? {
        let frames = frames(&session, &stack, at).await?;
        lines.push(format!("{}: {}", title(&stack), counted(stack.depth, "frame")));
        for (frame, variables) in &frames {
            lines.push(format!("  {}", frame_line(frame)));
            lines.extend(variables.iter().map(|variable| format!("      {}", variable_line(variable))));
        }
        let frames = Value::from_iter(frames.iter().map(|(frame, variables)| frame_json(frame, variables)));
        stacks.push(json!({ "id": stack.id.to_string(), "name": stack.name, "frames": frames }));
    }
    Ok(Answer::new(lines, stacks))
}

async fn frames(session: &Session, stack: &Stack, at: Option<Position>) -> Result<Vec<(Frame, Vec<Variable>)>, Error> {
    let mut frames = Vec::new();
    for frame in session.all(ListFramesRequest { stack: stack.id, at, ..Default::default() }).await? {
        let place = Some(Place::frame(frame.id));
        frames.push((frame, session.all(ListVariablesRequest { place, at, ..Default::default() }).await?));
    }
    Ok(frames)
}

fn title(stack: &Stack) -> String {
    match (stack.id, stack.name.as_str()) {
        (0, _) => "Main stack".into(),
        (id, "") => format!("Stack {id}"),
        (id, name) => format!("Stack {id} ({name})"),
    }
}

fn frame_line(frame: &Frame) -> String {
    let location = location(&frame.file, frame.location).map(|it| format!(" at {it}")).unwrap_or_default();
    format!("#{} {}{location}{}", frame.depth, frame.path, if frame.stale { " (edited since)" } else { "" })
}

fn variable_line(variable: &Variable) -> String {
    let alias = if variable.alias_of.is_empty() { String::new() } else { format!(" (ByRef {})", variable.alias_of) };
    format!("{}{} = {}{alias}", variable.name, as_type(&variable.r#type), literal(variable))
}

fn frame_json(frame: &Frame, variables: &[Variable]) -> Value {
    let variable_json = |variable: &Variable| {
        let Variable { name, r#type, alias_of, .. } = variable;
        json!({ "name": name, "type": r#type, "value": literal(variable), "alias_of": alias_of })
    };
    json!({
        "id": frame.id.to_string(),
        "path": frame.path,
        "depth": frame.depth,
        "file": frame.file,
        "line": frame.location.map(|location| location.line),
        "stale": frame.stale,
        "variables": Value::from_iter(variables.iter().map(variable_json)),
    })
}

fn literal(variable: &Variable) -> String {
    Literal(variable.value.as_ref().unwrap_or(&Default::default())).to_string()
}
