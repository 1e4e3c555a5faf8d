//! `load`.

use std::{io, time::Duration};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use stillframe_client::{
    Client, Error, Session,
    proto::{self, Change, CloseSessionRequest, CreateSessionRequest, Fate, Preset, Profile, Reason},
};
use stillframe_vba::{Options, Plan, Problem, Project, Report};

use crate::{
    answer::Answer,
    arguments::Load,
    failure::Failure,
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

pub async fn load(client: &Client, key: Option<&str>, arguments: &Load) -> Result<Answer, Failure> {
    let project = read(arguments).await?;
    let name = key.unwrap_or(project.name()).to_owned();
    let report = if arguments.dry_run {
        dry_run(client, &name, project).await?
    } else {
        apply(project.plan(open(client, &name, arguments.ephemeral).await?).await?).await?
    };
    Ok(answer(&name, &report, arguments.dry_run))
}

pub fn options(Load { defines, references, encoding, .. }: &Load) -> Options {
    Options { defines: defines.clone(), references: references.clone(), encoding: encoding.clone() }
}

pub async fn read(arguments: &Load) -> Result<Project, Failure> {
    let (path, options) = (arguments.path.clone(), options(arguments));
    let read = tokio::task::spawn_blocking(move || stillframe_vba::read(&path, &options, &progress("Reading")));
    Ok(read.await.map_err(io::Error::from)??)
}

pub async fn apply(plan: Plan) -> Result<Report, Failure> {
    Ok(plan.apply(&progress("Defining")).await?)
}

/// The session of this name, which is created if there is none.
pub async fn open(client: &Client, name: &str, ephemeral: bool) -> Result<Session, Failure> {
    let session = match find(client, name).await? {
        Some(found) => found,
        None => match create(client, name, ephemeral).await {
            // Another load of the same folder came between.
            Err(error) if error.reason() == Some(Reason::NameTaken) => client.session(name).describe().await?,
            created => created?,
        },
    };
    if ephemeral && !session.ephemeral {
        let cure = "Close it, or give another name with --session.";
        return Err(Failure::Other(format!("session {name} exists, and is not ephemeral. {cure}")));
    }
    Ok(client.session(session.id))
}

async fn dry_run(client: &Client, name: &str, project: Project) -> Result<Report, Failure> {
    if let Some(session) = find(client, name).await? {
        return Ok(project.plan(client.session(session.id)).await?.dry_run().await?);
    }
    // Only a session can check declarations, so an empty one stands in for a moment.
    let scratch = client.session(create(client, "", true).await?.id);
    let report = async { project.plan(scratch.clone()).await?.dry_run().await }.await;
    scratch.call(CloseSessionRequest::default()).await?;
    Ok(report?)
}

pub async fn find(client: &Client, name: &str) -> Result<Option<proto::Session>, Error> {
    match client.session(name).describe().await {
        Err(error) if error.reason() == Some(Reason::SessionNotFound) => Ok(None),
        found => found.map(Some),
    }
}

async fn create(client: &Client, name: &str, ephemeral: bool) -> Result<proto::Session, Error> {
    let profile = Some(Profile { preset: Preset::Vba.into(), ..Default::default() });
    let request = CreateSessionRequest { name: name.into(), profile, ephemeral, ..Default::default() };
    Ok(client.call(request).await?.session.unwrap_or_default())
}

/// Notes the problems, and gives the rest of the report as the answer.
pub fn answer(session: &str, report: &Report, is_dry_run: bool) -> Answer {
    for problem in &report.problems {
        note(&problem.to_string());
    }
    let answer = Answer::new(summary(session, report, is_dry_run), report_json(session, report, is_dry_run));
    answer.positive_if(report.problems.is_empty())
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
        lines.push(format!("From libraries that are not loaded: {}", report.outside_names.join(", ")));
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
