//! `get` and `set`.

use serde_json::json;
use stillframe_client::{
    Literal, Session,
    proto::{GetValueRequest, Place, SymbolRef},
};

use crate::{answer::Answer, failure::Failure};

pub async fn get(session: &Session, scope: Option<SymbolRef>, expression: &str) -> Result<Answer, Failure> {
    let reply = session.call(GetValueRequest { place: Some(place(scope, expression)), ..Default::default() }).await?;
    let value = reply.value.unwrap_or_default();
    let literal = Literal(&value).to_string();
    let json = json!({ "value": literal, "type": reply.r#type, "partial": value.partial, "revision": reply.revision });
    Ok(Answer::new([literal], json))
}

pub async fn set(session: &Session, scope: Option<SymbolRef>, target: &str, value: &str) -> Result<Answer, Failure> {
    let receipt = session.set(place(scope.clone(), target), place(scope, value)).await?;
    let due = receipt.due.iter().map(|due| format!("{} is now due on object {}.", due.path, due.object));
    Ok(Answer::new(due, json!({ "revision": receipt.revision })))
}

/// With no scope, the place has no origin, and so reaches Private members as a debugger does.
pub fn place(scope: Option<SymbolRef>, expression: &str) -> Place {
    scope.map(Place::scope).unwrap_or_default().expression(expression)
}
