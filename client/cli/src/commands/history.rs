//! `history`.

use serde_json::{Value, json};
use stillframe_client::{
    Literal,
    proto::{Landmark, ListWritesRequest, ListWritesResponse, Page, Position, Write},
};

use crate::{
    answer::{Answer, table},
    failure::Failure,
    view::View,
    words::{counted, location},
};

pub async fn history(view: View, expression: &str, limit: u32) -> Result<Answer, Failure> {
    let page = |start, known: usize| {
        let (place, page) = (Some(view.place(expression)), Some(Page { start, limit: limit - known as u32 }));
        view.session.call(ListWritesRequest { place, page, at: view.at, ..Default::default() })
    };
    let ListWritesResponse { mut writes, name, oldest_revision, mut next, .. } = page(0, 0).await?;
    while next != 0 && writes.len() < limit as usize {
        let more = page(next, writes.len()).await?;
        writes.extend(more.writes);
        next = more.next;
    }

    let mut lines =
        vec![format!("{name}: {}, newest first", counted(writes.iter().filter(|it| !it.first_sight).count(), "write"))];
    lines.extend(table(writes.iter().map(|write| {
        let value = literal(write).unwrap_or_else(|| "(removed)".into());
        let location = location(&write.file, write.location).unwrap_or_default();
        let writer = match write.since {
            _ if write.first_sight => "(already so when first seen)".into(),
            Some(_) => changed_between(write),
            None => write.procedure_path.clone(),
        };
        [format!("  {}", at(write.position)), value, writer, location]
    })));
    lines.push(match (next, oldest_revision) {
        (1.., _) => "There are older writes. --limit lists more.".into(),
        _ if writes.last().is_some_and(|oldest| oldest.first_sight) => {
            "The value was already so when the recording first saw it. Earlier writes are not known.".into()
        }
        (0, 0) => "History begins with the session.".into(),
        (0, oldest) => format!("History begins at revision {oldest}. Writes up to then are no longer known."),
    });
    let writes = Value::from_iter(writes.iter().map(write_json));
    Ok(Answer::new(
        lines,
        json!({ "name": name, "writes": writes, "more": next != 0, "oldest_revision": oldest_revision }),
    ))
}

fn changed_between(write: &Write) -> String {
    let ends = [(write.since, &write.since_statement), (write.position, &write.found_statement)];
    let [since, found] = ends.map(|(position, statement)| {
        let line = statement.as_ref().and_then(|it| location(&it.file, it.location));
        at(position) + &line.map(|line| format!(" ({line})")).unwrap_or_default()
    });
    format!("changed between {since} and {found}")
}

/// What to give `--at`, to read the session at a position.
fn at(position: Option<Position>) -> String {
    match position.unwrap_or_default() {
        Position { revision, step: Some(step) } => format!("{revision}.{step}"),
        Position { revision, step: None } => revision.to_string(),
    }
}

fn literal(write: &Write) -> Option<String> {
    write.value.as_ref().map(|value| Literal(value).to_string())
}

fn write_json(write: &Write) -> Value {
    json!({
        "at": at(write.position),
        "revision": write.position.unwrap_or_default().revision,
        "value": literal(write),
        "first_sight": write.first_sight,
        "since": write.since.map(|_| end_json(write.since, &write.since_statement)),
        "found": write.since.map(|_| end_json(write.position, &write.found_statement)),
        "procedure_path": write.procedure_path,
        "file": write.file,
        "line": write.location.map(|location| location.line),
    })
}

/// One of the two points that a late change lies between.
fn end_json(position: Option<Position>, statement: &Option<Landmark>) -> Value {
    let (file, line) = statement.as_ref().map(|it| (&it.file, it.location.map(|location| location.line))).unzip();
    json!({ "at": at(position), "file": file, "line": line })
}
