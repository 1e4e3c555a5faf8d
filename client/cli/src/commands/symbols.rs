//! `modules`, `members` and `resolve`.

use serde_json::{Value, json};
use stillframe_client::{
    Literal,
    proto::{self, ListMembersRequest, Outcome, Reason, Resolution, Symbol, SymbolKind},
};

use crate::{
    answer::{Answer, table},
    arguments::Context,
    failure::Failure,
    view::View,
    words::{as_type, word},
};

pub async fn modules(View { session, at, .. }: View) -> Result<Answer, Failure> {
    let kinds = vec![SymbolKind::Module.into(), SymbolKind::Class.into()];
    Ok(listing(&session.all(ListMembersRequest { kinds, at, ..Default::default() }).await?))
}

pub async fn members(View { session, at, .. }: View, module: &str) -> Result<Answer, Failure> {
    Ok(listing(&session.all(ListMembersRequest { parent: Some(module.into()), at, ..Default::default() }).await?))
}

fn listing(symbols: &[Symbol]) -> Answer {
    let rows = symbols.iter().map(|symbol| [kind(symbol), declaration(&symbol.name, symbol)]);
    Answer::new(table(rows), Value::from_iter(symbols.iter().map(symbol_json)))
}

pub async fn resolve(view: View, name: &str, context: Context) -> Result<Answer, Failure> {
    let context = match context {
        Context::Value => proto::Context::Value,
        Context::Type => proto::Context::Type,
        Context::Conditional => proto::Context::Conditional,
    };
    let resolution = view.resolve(name, context).await?;
    let candidates = resolution.candidates.iter().map(|candidate| format!("  {}", summary(candidate)));
    let json = json!({
        "outcome": outcome(&resolution),
        "symbol": resolution.symbol.as_ref().map(symbol_json),
        "tier": tier(&resolution),
        "candidates": Value::from_iter(resolution.candidates.iter().map(symbol_json)),
    });
    let answer = Answer::new([verdict(name, &resolution)].into_iter().chain(candidates), json);
    Ok(answer.positive_if(resolution.outcome() == Outcome::Resolved))
}

fn verdict(name: &str, resolution: &Resolution) -> String {
    let explanation = match (resolution.outcome(), &resolution.symbol) {
        (Outcome::Resolved, Some(symbol)) => {
            format!("{} ({} tier)", summary(symbol), tier(resolution).unwrap_or_default().replace('_', " "))
        }
        (Outcome::Resolved, None) => format!("{name} is an intrinsic type"),
        (Outcome::Ambiguous, _) => format!("qualify {name} to choose one of these"),
        (Outcome::Duplicate, _) => format!("{name} is declared more than once in one scope"),
        (Outcome::BadProperty, _) if resolution.problem() == Reason::ArgumentRequired => {
            format!("the Let or Set of {name} has no value parameter")
        }
        (Outcome::BadProperty, _) => format!("the accessors of {name} disagree"),
        (Outcome::LateBound, _) => format!("{name} depends on the object that an Object or Variant holds"),
        (Outcome::Unbound | Outcome::Unspecified, _) => format!("nothing named {name} is visible from here"),
    };
    format!("{}: {explanation}", outcome(resolution))
}

fn outcome(resolution: &Resolution) -> String {
    word(resolution.outcome().as_str_name(), "OUTCOME_")
}

fn tier(resolution: &Resolution) -> Option<String> {
    (resolution.tier() != proto::Tier::Unspecified).then(|| word(resolution.tier().as_str_name(), "TIER_"))
}

fn kind(symbol: &Symbol) -> String {
    word(symbol.kind().as_str_name(), "SYMBOL_KIND_")
}

/// `constant Calendar.LAST_MONTH As Long = 12`.
fn summary(symbol: &Symbol) -> String {
    format!("{} {}", kind(symbol), declaration(&symbol.path, symbol))
}

fn declaration(name: &str, symbol: &Symbol) -> String {
    let value = symbol.value.as_ref().map(|value| format!(" = {}", Literal(value))).unwrap_or_default();
    let is_own_type = symbol.type_symbol == symbol.id;
    format!("{name}{}{value}", as_type(if is_own_type { "" } else { &symbol.r#type }))
}

fn symbol_json(symbol: &Symbol) -> Value {
    json!({
        "id": symbol.id.to_string(),
        "name": symbol.name,
        "kind": kind(symbol),
        "path": symbol.path,
        "address": symbol.address,
        "access": word(symbol.access().as_str_name(), "ACCESS_"),
        "type": symbol.r#type,
        "value": symbol.value.as_ref().map(|value| Literal(value).to_string()),
        "line": symbol.range.map(|range| range.line),
    })
}
