//! What a load says that it did.

use serde_json::{Value, json};
use stillframe_client::proto::{Change, Fate};
use stillframe_vba::{Options, Problem, Report};

use crate::{
    answer::Answer,
    terminal::note,
    words::{briefly, counted},
};

/// What a report lists, by its key in JSON and its heading.
const FATES: [(Fate, &str, &str); 6] = [
    (Fate::Kept, "kept", "Kept"),
    (Fate::Reset, "reset", "Reset"),
    (Fate::Added, "added", "Added"),
    (Fate::Removed, "removed", "Removed"),
    (Fate::Migrated, "migrated", "Migrated"),
    (Fate::Stale, "stale", "Left stale"),
];

/// Notes the problems, and gives the rest of the report as the answer.
pub fn answer(session: &str, report: &Report, kept: &Options, is_dry_run: bool) -> Answer {
    for problem in &report.problems {
        note(&problem.to_string());
    }
    let mut answer = Answer::new(summary(session, report, is_dry_run), report_json(session, report, is_dry_run));
    let remembered = flags(kept);
    if !remembered.is_empty() {
        answer.lines.push(format!("From earlier loads: {}", remembered.join(" ")).into());
    }
    answer.json["remembered"] = remembered.into();
    answer.positive_if(report.problems.is_empty())
}

fn flags(Options { defines, references, encoding }: &Options) -> Vec<String> {
    let defines = defines.iter().map(|(name, value)| format!("--define {name}={value}"));
    let references = references.iter().map(|folder| format!("--reference {}", folder.display()));
    defines.chain(references).chain(encoding.iter().map(|label| format!("--encoding {label}"))).collect()
}

fn summary(session: &str, report: &Report, is_dry_run: bool) -> Vec<String> {
    let size = [(report.modules, "module"), (report.members, "member"), (report.lines, "line")];
    let size = size.map(|(count, noun)| counted(count, noun)).join(", ");
    let mut lines = vec![format!("{} session {session}: {size}.", if is_dry_run { "Would load" } else { "Loaded" })];
    for (fate, _, heading) in FATES {
        let total = changes(report, fate).count();
        if total > 0 {
            lines.push(format!("{heading}: {}", briefly(changes(report, fate).map(entry), total)));
        }
    }
    if report.truncated {
        lines.push("There were too many changes to count them all.".into());
    }
    if !report.outside_names.is_empty() {
        let names = briefly(report.outside_names.iter().cloned(), report.outside_names.len());
        lines.push(format!("From libraries that are not loaded: {names}"));
    }
    if !report.problems.is_empty() {
        lines.push(format!("Found {}.", counted(report.problems.len(), "problem")));
    }
    lines
}

fn entry(change: &Change) -> String {
    match change.fate() {
        Fate::Migrated => format!("{} ({})", change.path, counted(change.count, "object")),
        Fate::Stale => format!("{} ({})", change.path, counted(change.count, "frame")),
        _ => change.path.clone(),
    }
}

fn report_json(session: &str, report: &Report, is_dry_run: bool) -> Value {
    let problem_json = |Problem { file, line, column, message }: &Problem| json!({ "file": file.to_string_lossy(), "line": line, "column": column, "message": message });
    let mut json = json!({
        "session": session,
        "revision": report.revision,
        "dry_run": is_dry_run,
        "modules": report.modules,
        "members": report.members,
        "lines": report.lines,
        "truncated": report.truncated,
        "outside_names": report.outside_names,
        "problems": Value::from_iter(report.problems.iter().map(problem_json)),
    });
    for (fate, key, _) in FATES {
        json[key] = changes(report, fate).map(|change| change.path.as_str()).collect();
    }
    json
}

fn changes(report: &Report, fate: Fate) -> impl Iterator<Item = &Change> {
    report.changes.iter().filter(move |change| change.fate() == fate)
}
