//! `load`.

use std::{io, time::Duration};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use stillframe_client::{
    Client, Error,
    proto::{Fate, Preset, Reason},
};
use stillframe_vba::{Options, Problem, Report};

use crate::{
    answer::Answer,
    arguments::Load,
    failure::Failure,
    terminal::note,
    words::{briefly, counted},
};

pub async fn load(client: &Client, session: Option<&str>, arguments: Load) -> Result<Answer, Failure> {
    let Load { path, defines, references, encoding } = arguments;
    let options = Options { defines, references, encoding };
    let read = tokio::task::spawn_blocking(move || stillframe_vba::read(&path, &options, &progress("Reading")));
    let project = read.await.map_err(io::Error::from)??;

    let session = session.unwrap_or(project.name()).to_owned();
    create_if_missing(client, &session).await?;
    let report = project.load(client, &session, &progress("Defining")).await?;

    for problem in &report.problems {
        note(&problem.to_string());
    }
    Ok(Answer::new(summary(&session, &report), report_json(&session, &report)).positive_if(report.problems.is_empty()))
}

async fn create_if_missing(client: &Client, name: &str) -> Result<(), Error> {
    match client.session(name).describe().await {
        Err(error) if error.reason() == Some(Reason::SessionNotFound) => {}
        found => return found.map(drop),
    }
    match client.new_session(name, Preset::Vba).await {
        // Another load of the same folder came between.
        Err(error) if error.reason() == Some(Reason::NameTaken) => Ok(()),
        created => created.map(drop),
    }
}

/// Moves a bar that shows only on a terminal, and only once the work has proved long. It is cleared on drop.
fn progress(activity: &'static str) -> impl Fn(usize, usize) + Sync {
    const LONG: Duration = Duration::from_millis(250);

    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}");
    let bar = ProgressBar::hidden()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear);
    move |done, total| {
        if bar.is_hidden() && bar.elapsed() > LONG {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}

fn summary(session: &str, report: &Report) -> Vec<String> {
    let size = [(report.modules, "module"), (report.members, "member"), (report.lines, "line")];
    let size = size.map(|(count, noun)| counted(count, noun)).join(", ");
    let mut lines = vec![format!("Loaded session {session}: {size}.")];
    for (label, fate) in
        [("Kept", Fate::Kept), ("Reset", Fate::Reset), ("Added", Fate::Added), ("Removed", Fate::Removed)]
    {
        let paths = paths(report, fate);
        if !paths.is_empty() {
            lines.push(format!("{label}: {}", briefly(paths.iter().copied(), paths.len())));
        }
    }
    if report.truncated {
        lines.push("There were too many changes to count them all.".into());
    }
    if !report.outside_names.is_empty() {
        lines.push(format!("From libraries that are not loaded: {}", report.outside_names.join(", ")));
    }
    if !report.problems.is_empty() {
        lines.push(format!("Found {}.", counted(report.problems.len(), "problem")));
    }
    lines
}

fn report_json(session: &str, report: &Report) -> Value {
    let problem_json = |Problem { file, line, column, message }: &Problem| json!({ "file": file.to_string_lossy(), "line": line, "column": column, "message": message });
    json!({
        "session": session,
        "revision": report.revision,
        "modules": report.modules,
        "members": report.members,
        "lines": report.lines,
        "kept": paths(report, Fate::Kept),
        "reset": paths(report, Fate::Reset),
        "added": paths(report, Fate::Added),
        "removed": paths(report, Fate::Removed),
        "truncated": report.truncated,
        "outside_names": report.outside_names,
        "problems": Value::from_iter(report.problems.iter().map(problem_json)),
    })
}

fn paths(report: &Report, fate: Fate) -> Vec<&str> {
    report.changes.iter().filter(|change| change.fate() == fate).map(|change| change.path.as_str()).collect()
}
