//! `uses`.

use serde_json::{Value, json};
use stillframe_client::proto::{Context, ListUsersRequest, Reason, Symbol, User};

use crate::{
    answer::{Answer, table},
    failure::Failure,
    view::View,
    words::{briefly, counted, location},
};

pub async fn uses(view: View, name: &str) -> Result<Answer, Failure> {
    let Symbol { id, path, .. } = identify(&view, name).await?;
    let request = ListUsersRequest { symbol: Some(id.into()), at: view.at, ..Default::default() };
    let users = view.session.all(request).await?;
    let mut lines = vec![format!("{path} has {}.", counted(users.len(), "recorded user"))];
    lines.extend(table(users.iter().map(|user| {
        let note = if user.stale { "(only in an older version, which a frame still runs)" } else { "" };
        [format!("  {}", user.path), location(&user.file, user.range).unwrap_or_default(), note.into()]
    })));
    Ok(Answer::new(lines, json!({ "path": path, "users": Value::from_iter(users.iter().map(user_json)) })))
}

/// The symbol at a path, or else the value or type that code would mean by the name. `--from` asks for the latter.
async fn identify(view: &View, name: &str) -> Result<Symbol, Failure> {
    if !view.has_scope() {
        match view.symbol(name).await {
            Err(error) if error.reason() == Some(Reason::SymbolNotFound) => {}
            found => return Ok(found?),
        }
    }
    for context in [Context::Value, Context::Type] {
        let resolution = view.resolve(name, context).await?;
        if let Some(symbol) = resolution.symbol {
            return Ok(symbol);
        }
        if let count @ 1.. = resolution.candidates.len() {
            let paths = briefly(resolution.candidates.iter().map(|candidate| &candidate.path), count);
            return Err(Failure::Other(format!("`{name}` can mean {paths}. Give the path of one.")));
        }
    }
    Err(Failure::Other(format!("nothing named `{name}` is visible. Give a private symbol's path: Module.Name.")))
}

fn user_json(User { symbol, path, module_path, file, range, stale }: &User) -> Value {
    let line = range.map(|range| range.line);
    json!({ "id": symbol.to_string(), "path": path, "module_path": module_path, "file": file, "line": line, "stale": stale })
}
