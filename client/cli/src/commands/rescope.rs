//! `rescope`.

use serde_json::{Value, json};
use stillframe_client::{
    Session,
    proto::{
        AnnotateRequest, Annotation, AnnotationKind, ApplyRequest, Move, Operation, RescopeRequest, RescopeResponse,
        SuggestMovesRequest, Suggestion, operation_result::Kind,
    },
};

use crate::{
    answer::{Answer, table},
    arguments::Rescope,
    failure::Failure,
    view::View,
    words::{briefly, counted},
};

const SOURCES_ARE_UNCHANGED: [&str; 3] = [
    "This changed the session, and no source file. A later load makes each module match its file again:",
    "a symbol gets its declared access back and keeps its value, but a variable that was moved to another",
    "module starts afresh in its own.",
];

pub async fn rescope(view: View, Rescope { globalize, filize, dry_run, .. }: Rescope) -> Result<Answer, Failure> {
    let mut operations: Vec<_> =
        globalize.into_iter().map(|path| mark(path, AnnotationKind::Globalize, None)).collect();
    for (path, module) in filize {
        operations.push(mark(path, AnnotationKind::Filize, Some(view.symbol(&module).await?.id)));
    }
    operations.push(RescopeRequest::default().into());
    let mut reply = view.session.call(ApplyRequest { operations, dry_run, ..Default::default() }).await?;
    let Some(Kind::Rescope(outcome)) = reply.results.pop().and_then(|result| result.kind) else {
        return Err(Failure::Other("the daemon did not say what it moved.".into()));
    };
    let mut answer = answer(&outcome, dry_run);
    answer.json["revision"] = reply.receipt.unwrap_or_default().revision.into();
    if !dry_run && !outcome.moves.is_empty() {
        answer.lines.extend(SOURCES_ARE_UNCHANGED.map(String::from));
    }
    Ok(answer)
}

fn mark(path: String, kind: AnnotationKind, module: Option<u64>) -> Operation {
    let data = module.into_iter().map(|id| id.cast_signed().into()).collect();
    let annotation = Some(Annotation { kind: kind.into(), data });
    AnnotateRequest { symbol: Some(path.into()), annotation, ..Default::default() }.into()
}

fn answer(RescopeResponse { moves, bodies, unchecked, .. }: &RescopeResponse, dry_run: bool) -> Answer {
    let links = |moved: &Move| [&moved.before, &moved.after].map(|it| it.clone().unwrap_or_default());
    let (verb, symbols) = (if dry_run { "Would move" } else { "Moved" }, counted(moves.len(), "symbol"));
    let mut lines = vec![match (moves.len(), bodies) {
        (0, _) => "Nothing is marked to move. Give --globalize or --filize, or try --suggest.".into(),
        (_, 1) => format!("{verb} {symbols}, with 1 body to relink."),
        _ => format!("{verb} {symbols}, with {bodies} bodies to relink."),
    }];
    lines.extend(table(moves.iter().map(|moved| {
        let [before, after] = links(moved);
        let table = if after.link.starts_with('g') { "shared" } else { "private" };
        [format!("  {}", moved.path), table.into(), format!("{} -> {}", before.link, after.link)]
    })));
    if !unchecked.is_empty() {
        lines.push(format!("Checked only once they are compiled: {}", briefly(unchecked, unchecked.len())));
    }
    let move_json = |moved: &Move| {
        let [before, after] = links(moved).map(|it| json!({ "address": it.title, "link": it.link }));
        json!({ "path": moved.path, "before": before, "after": after })
    };
    let moves = Value::from_iter(moves.iter().map(move_json));
    Answer::new(lines, json!({ "moves": moves, "bodies": bodies, "unchecked": unchecked, "dry_run": dry_run }))
}

pub async fn suggest(session: &Session) -> Result<Answer, Failure> {
    let suggestions = session.all(SuggestMovesRequest::default()).await?;
    let mut lines = table(suggestions.iter().map(|it| [it.path.clone(), format!("only {} uses it", it.module)]));
    match suggestions.first() {
        None => lines.push("No shared symbol is used by one module alone.".into()),
        Some(Suggestion { path, module, .. }) => lines.extend([
            "Only recorded uses count: not a host's, another project's, or those by a name in a string.".into(),
            format!("To move one: stillframe rescope --filize {path}={module}"),
        ]),
    }
    let suggestion_json = |it: &Suggestion| json!({ "id": it.symbol, "path": it.path, "module": it.module });
    Ok(Answer::new(lines, Value::from_iter(suggestions.iter().map(suggestion_json))))
}
