//! `history`.

use serde_json::json;
use stillframe_client::{
    proto::{ListWritesRequest, Range},
    questions::{self, Extent, History, Landmark},
};

use crate::{
    answer::{Answer, table},
    failure::Failure,
    view::View,
    words::{counted, location},
};

pub async fn history(view: View, expression: &str, extent: Extent) -> Result<Answer, Failure> {
    let request = ListWritesRequest { place: Some(view.place(expression)), at: view.at, ..Default::default() };
    let history = questions::history(&view.session, request, extent).await?;
    Ok(Answer::new(lines(&history), json!(history)))
}

fn lines(History { name, writes, oldest_revision, rest }: &History) -> Vec<String> {
    let mut lines =
        vec![format!("{name}: {}, newest first", counted(writes.iter().filter(|it| !it.first_sight).count(), "write"))];
    lines.extend(table(writes.iter().map(|write| {
        let value = write.value.clone().unwrap_or_else(|| "(removed)".into());
        let location = location(&write.file, write.line.map(Range::from)).unwrap_or_default();
        let writer = match (&write.since, &write.found) {
            _ if write.first_sight => "(already so when first seen)".into(),
            (Some(since), Some(found)) => format!("changed between {} and {}", landmark(since), landmark(found)),
            _ => write.procedure_path.clone(),
        };
        [format!("  {}", write.at), value, writer, location]
    })));
    lines.push(match (oldest_revision, rest.next) {
        (_, Some(next)) => format!("There are older writes. Add `--start {next}`, or raise --limit."),
        _ if writes.last().is_some_and(|oldest| oldest.first_sight) => {
            "The value was already so when the recording first saw it. Earlier writes are not known.".into()
        }
        (0, _) => "History begins with the session.".into(),
        (oldest, _) => format!("History begins at revision {oldest}. Writes up to then are no longer known."),
    });
    lines
}

fn landmark(Landmark { at, file, line }: &Landmark) -> String {
    let line = location(file.as_deref().unwrap_or_default(), line.map(Range::from));
    format!("{at}{}", line.map(|line| format!(" ({line})")).unwrap_or_default())
}
