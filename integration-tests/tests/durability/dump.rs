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
            text += &links(session, &symbol, at).await?;
            parents.push(symbol.id);
        }
    }
    for diagnostic in session.all(ListDiagnosticsRequest { at, ..Default::default() }).await? {
        writeln!(text, "{}: {:?}", diagnostic.path, diagnostic.reason())?;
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

async fn links(session: &Session, symbol: &Symbol, at: Option<Position>) -> Test<String> {
    let mut text = String::new();
    let of = Some(get_content_request::Of::Symbol(symbol.id.into()));
    match session.call(GetContentRequest { of, at, ..Default::default() }).await {
        Err(error) if error.reason() == Some(Reason::NoContent) => {}
        reply => {
            let GetContentResponse { content, links, .. } = reply?;
            let content = content.unwrap_or_default();
            let (data, uses, types) = (content.data.escape_ascii(), &content.uses, &content.type_uses);
            writeln!(text, "    {:?} `{data}` uses {uses:?} and {types:?} as {links:?}", content.kind())?;
        }
    }
    for annotation in &symbol.annotations {
        writeln!(text, "    {:?} {}", annotation.kind(), Literal(&annotation.data[0]))?;
    }
    if symbol.kind() == SymbolKind::Class {
        let scope = Some(symbol.id.into());
        let class = session.call(GetClassRequest { symbol: scope.clone(), at, ..Default::default() }).await?;
        let ancestors: Vec<_> = class.ancestors.iter().map(|ancestor| &ancestor.path).collect();
        let hook = PlanAccessRequest {
            through: Through::Instance.into(),
            scope,
            name: "hook".into(),
            at,
            ..Default::default()
        };
        let row = session.call(hook).await?.plan.unwrap_or_default().row;
        writeln!(text, "    derives from {ancestors:?}, composed {}, `hook` loads by row {row}", class.composed)?;
    }
    Ok(text)
}

/// The present, and how its program ended.
pub async fn with_ending(session: &Session) -> Test<String> {
    let status = session.client().attach(session.key(), false).await?.attached().status.clone().unwrap_or_default();
    let Runtime { language, receiver_name, records, .. } = status.last_runtime.clone().unwrap_or_default();
    let ending = format!(
        "{:?} {language:?} {receiver_name:?} {records} {:?} {:?}\n",
        status.phase(),
        status.exit_code,
        status.exit_cause
    );
    Ok(at(session, None).await? + &ending)
}
