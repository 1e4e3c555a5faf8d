//! `rescope`.

use std::collections::HashSet;

use serde_json::{Value, json};
use stillframe_client::{
    Client, Error, Session,
    proto::{
        AnnotateRequest, Annotation, AnnotationKind, ApplyRequest, Move, Operation, RescopeRequest, RescopeResponse,
        SuggestMovesRequest, Suggestion, operation_result::Kind,
    },
};
use stillframe_server::{OfflineMark, rescope_files};

use super::sessions;
use crate::{
    answer::{Answer, table},
    arguments::Rescope,
    drafts::Drafts,
    failure::Failure,
    module_files,
    words::{briefly, counted},
};

const SOURCES_ARE_UNCHANGED: [&str; 2] = [
    "This changed the session, and no source file. A later load makes each module match its file again:",
    "a symbol gets its declared module and access back, and keeps its value.",
];
const ONLY_RECORDED_USES: &str =
    "Only recorded uses count: not a host's or another project's, nor any in a string or a dead #If.";

pub async fn live(client: &Client, key: Option<&str>, arguments: Rescope) -> Result<Answer, Failure> {
    let session = client.session(sessions::choose(client, key).await?.id);
    if arguments.suggest { suggest(&session).await } else { move_in(&session, arguments).await }
}

/// The new files appear together, or not at all.
pub fn offline(
    key: Option<&str>,
    Rescope { globalize, filize, dry_run, files, .. }: Rescope,
) -> Result<Answer, Failure> {
    if key.is_some() {
        return Err(Failure::Usage("give either --session or module files, which need no session.".into()));
    }
    let (pairs, []) = files.as_chunks() else {
        return Err(Failure::Usage(
            "module files come in pairs: one to read, then one to write. A symbol comes after --globalize or --filize."
                .into(),
        ));
    };
    let (mut inputs, mut outputs, mut drafts) = (Vec::new(), Vec::new(), Drafts::new()?);
    for [input, output] in pairs {
        if input.is_dir() {
            let found = module_files::list(input)?;
            outputs.extend(found.iter().filter_map(|file| file.file_name()).map(|name| output.join(name)));
            inputs.extend(found);
            if !dry_run {
                drafts.make_folder(output);
            }
        } else {
            inputs.push(input.clone());
            outputs.push(output.clone());
        }
    }
    let mut seen = HashSet::new();
    if let Some(twice) = outputs.iter().find(|output| !seen.insert(*output)) {
        return Err(Failure::Usage(format!("{} is given as an output twice.", twice.display())));
    }
    let marks = globalize.into_iter().map(|symbol| OfflineMark { symbol, module: None });
    let marks = marks.chain(filize.into_iter().map(|(symbol, module)| OfflineMark { symbol, module: Some(module) }));
    let append =
        |position: usize, bytes: &[u8]| if dry_run { Ok(()) } else { drafts.append(&outputs[position], bytes) };
    let outcome = rescope_files(&inputs, &Vec::from_iter(marks), append).map_err(Error::from)?;
    let written = drafts.finish()?;

    let mut answer = answer(&outcome.response, dry_run);
    if !dry_run {
        answer.lines.push(format!("Wrote {}, for `stillframe import`.", counted(written.len(), "module file")).into());
    }
    answer.json["bodies_read"] = outcome.bodies_read.into();
    answer.json["peak_resident_bodies"] = outcome.peak_resident_bodies.into();
    answer.json["files"] = written.into();
    Ok(answer)
}

async fn move_in(session: &Session, Rescope { globalize, filize, dry_run, .. }: Rescope) -> Result<Answer, Failure> {
    let mut operations: Vec<_> =
        globalize.into_iter().map(|path| mark(path, AnnotationKind::Globalize, None)).collect();
    for (path, module) in filize {
        operations.push(mark(path, AnnotationKind::Filize, Some(session.symbol(module).await?.id)));
    }
    operations.push(RescopeRequest::default().into());
    let mut reply = session.call(ApplyRequest { operations, dry_run, ..Default::default() }).await?;
    let Some(Kind::Rescope(outcome)) = reply.results.pop().and_then(|result| result.kind) else {
        return Err(Failure::Other("the daemon did not say what it moved.".into()));
    };
    let mut answer = answer(&outcome, dry_run);
    answer.json["revision"] = reply.receipt.unwrap_or_default().revision.into();
    if !dry_run && !outcome.moves.is_empty() {
        answer.lines.extend(SOURCES_ARE_UNCHANGED.map(Into::into));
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
    if !moves.is_empty() {
        lines.push(ONLY_RECORDED_USES.into());
    }
    let move_json = |moved: &Move| {
        let [before, after] = links(moved).map(|it| json!({ "address": it.address, "link": it.link }));
        json!({ "path": moved.path, "before": before, "after": after })
    };
    let moves = Value::from_iter(moves.iter().map(move_json));
    let json = json!({
        "moves": moves,
        "bodies": bodies,
        "unchecked": unchecked,
        "only_recorded_uses": true,
        "dry_run": dry_run,
    });
    Answer::new(lines, json)
}

async fn suggest(session: &Session) -> Result<Answer, Failure> {
    let suggestions = session.all(SuggestMovesRequest::default()).await?;
    let mut lines = table(suggestions.iter().map(|it| [it.path.clone(), format!("only {} uses it", it.module_path)]));
    match suggestions.first() {
        None => lines.push("No shared symbol is used by one module alone.".into()),
        Some(Suggestion { path, module_path: module, .. }) => lines
            .extend([ONLY_RECORDED_USES.into(), format!("To move one: stillframe rescope --filize {path}={module}")]),
    }
    let suggestion_json =
        |it: &Suggestion| json!({ "id": it.symbol.to_string(), "path": it.path, "module_path": it.module_path });
    Ok(Answer::new(lines, Value::from_iter(suggestions.iter().map(suggestion_json))))
}
