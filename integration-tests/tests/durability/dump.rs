//! All that a session says of itself, as text.

use std::fmt::Write;

use stillframe_client::{Literal, Session, proto::*};

use crate::Test;

/// Every revision that is kept, oldest first.
pub async fn with_history(session: &Session) -> Test<Vec<String>> {
    let described = session.describe().await?;
    let mut dumps = vec![format!("{:?} {:?} {} bytes", described.profile, described.settings, described.bytes)];
    for revision in described.oldest_revision..=described.revision {
        dumps.push(at(session, Some(Position { revision, step: None })).await?);
    }
    Ok(dumps)
}

pub async fn at(session: &Session, at: Option<Position>) -> Test<String> {
    let mut text = String::new();
    let variables = async |place: Place| -> Test<String> {
        let variables = session.all(ListVariablesRequest { place: Some(place), at, ..Default::default() }).await?;
        let line =
            |it: Variable| format!("    {} = {} {}", it.name, Literal(&it.value.unwrap_or_default()), it.alias_of);
        Ok(variables.into_iter().map(|variable| line(variable).trim_end().to_owned() + "\n").collect())
    };

    let mut parents = vec![0];
    while let Some(parent) = parents.pop() {
        for symbol in session.all(ListMembersRequest { parent: Some(parent.into()), at, ..Default::default() }).await? {
            let value = symbol.value.as_ref().map(|value| format!(" = {}", Literal(value))).unwrap_or_default();
            let modifiers: Vec<_> = symbol.modifiers().collect();
            writeln!(
                text,
                "{} {:?} v{} {modifiers:?} ({}){value}",
                symbol.address,
                symbol.kind(),
                symbol.version,
                symbol.r#type
            )?;
            if symbol.kind() == SymbolKind::Module {
                text += &variables(Place::scope(symbol.id)).await?;
            }
            parents.push(symbol.id);
        }
    }
    for diagnostic in session.all(ListDiagnosticsRequest { at, ..Default::default() }).await? {
        writeln!(text, "{}: {:?}", diagnostic.symbol, diagnostic.reason())?;
    }
    for stack in session.all(ListStacksRequest { at, ..Default::default() }).await? {
        for frame in session.all(ListFramesRequest { stack: stack.id, at, ..Default::default() }).await? {
            let of = Some(get_source_request::Of::Frame(frame.id));
            let source =
                session.call(GetSourceRequest { of, at, ..Default::default() }).await?.source.map(|it| it.text);
            let line = frame.location.unwrap_or_default().line;
            writeln!(text, "{}: {} line {line} of {source:?}, stale {}", stack.name, frame.path, frame.stale)?;
            text += &variables(Place::frame(frame.id)).await?;
        }
    }
    for object in session.all(ListObjectsRequest { at, ..Default::default() }).await? {
        writeln!(text, "{}#{} {:?}, held {} times", object.type_name, object.id, object.life(), object.references)?;
        text += &variables(Place::object(object.id)).await?;
    }
    Ok(text)
}
