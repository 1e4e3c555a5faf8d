//! `get` and `set`.

use serde_json::json;
use stillframe_client::{
    Error, Literal,
    proto::{GetValueRequest, GetValueResponse},
};

use crate::{answer::Answer, failure::Failure, view::View};

pub async fn get(view: View, expression: &str) -> Result<Answer, Failure> {
    let reply = read(&view, expression).await?;
    let value = reply.value.unwrap_or_default();
    let literal = Literal(&value).to_string();
    let json = json!({ "value": literal, "type": reply.r#type, "partial": value.partial, "revision": reply.revision });
    Ok(Answer::new([literal], json))
}

pub async fn set(view: View, target: &str, value: &str) -> Result<Answer, Failure> {
    let receipt = view.session.set(view.place(target), view.place(value)).await?;
    let due = receipt.due.iter().map(|due| format!("{} is now due on object {}.", due.path, due.object));
    Ok(Answer::new(due, json!({ "revision": receipt.revision })))
}

pub async fn read(view: &View, expression: &str) -> Result<GetValueResponse, Error> {
    view.session.call(GetValueRequest { place: Some(view.place(expression)), at: view.at, ..Default::default() }).await
}
