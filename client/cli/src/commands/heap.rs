//! `heap` and `why`.

use serde_json::{Value, json};
use stillframe_client::{
    Literal,
    proto::{Cycle, ExplainObjectRequest, Object, SurveyHeapRequest},
};

use super::values;
use crate::{
    answer::{Answer, table},
    failure::Failure,
    view::View,
    words::{briefly, counted},
};

pub async fn heap(View { session, at, .. }: View) -> Result<Answer, Failure> {
    let survey = session.call(SurveyHeapRequest { at, ..Default::default() }).await?;
    let mut lines = table(survey.types.iter().map(|tally| [tally.type_name.clone(), tally.count.to_string()]));
    if survey.types.is_empty() {
        lines.push("The heap is empty.".into());
    }
    lines.extend(survey.leaks.iter().map(|cycle| {
        let size = usize::try_from(cycle.size).unwrap_or(usize::MAX);
        format!("Leaked cycle: {}", briefly(cycle.objects.iter().map(name), size))
    }));
    if survey.unreachable > 0 {
        lines.push(format!("Nothing reaches {}.", counted(survey.unreachable, "object")));
    }

    let cycle_json = |cycle: &Cycle| json!({ "size": cycle.size, "objects": Value::from_iter(cycle.objects.iter().map(object_json)) });
    let json = json!({
        "types": Value::from_iter(survey.types.iter().map(|tally| json!({ "type_name": tally.type_name, "count": tally.count }))),
        "leaks": Value::from_iter(survey.leaks.iter().map(cycle_json)),
        "unreachable": survey.unreachable,
    });
    Ok(Answer::new(lines, json))
}

pub async fn why(view: View, object: &str) -> Result<Answer, Failure> {
    let object = identify(&view, object).await?;
    let why = view.session.call(ExplainObjectRequest { object, at: view.at, ..Default::default() }).await?;
    let object = why.object.unwrap_or_default();

    let mut lines = vec![match why.reachable {
        true => format!("{} is kept alive by {}", name(&object), why.path),
        false => format!("No variable, frame or temporary reaches {}", name(&object)),
    }];
    if !why.holders.is_empty() {
        lines.push(format!("Held directly by {}", briefly(&why.holders, why.holders.len())));
    }
    let json = json!({
        "object": object_json(&object),
        "reachable": why.reachable,
        "path": why.path,
        "links": why.links,
        "holders": why.holders,
    });
    Ok(Answer::new(lines, json).positive_if(why.reachable))
}

/// The id in `12` or `Account#12`, or else of the object that an expression holds.
async fn identify(view: &View, text: &str) -> Result<u64, Failure> {
    if let Ok(id) = text.rsplit_once('#').map_or(text, |(_, id)| id).parse() {
        return Ok(id);
    }
    let value = values::read(view, text).await?.value.unwrap_or_default();
    let no_object = || Failure::Other(format!("`{text}` holds {}, not an object.", Literal(&value)));
    Ok(value.as_object().ok_or_else(no_object)?.id)
}

fn name(object: &Object) -> String {
    format!("{}#{}", object.type_name, object.id)
}

fn object_json(object: &Object) -> Value {
    json!({ "id": object.id.to_string(), "type_name": object.type_name, "references": object.references })
}
