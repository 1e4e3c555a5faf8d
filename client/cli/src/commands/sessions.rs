//! `sessions`, `reset` and `close`, and the choice of a command's session.

use std::collections::HashMap;

use indicatif::DecimalBytes;
use serde_json::{Value, json};
use stillframe_client::{
    Client, Session,
    proto::{self, KeepSessionRequest, Reason, ResetSessionRequest, SessionState},
};

use crate::{
    answer::{Answer, table},
    failure::Failure,
    terminal::note,
    words::{briefly, word},
};

const NO_SESSIONS: &str = "The daemon has no sessions. `stillframe load DIR` creates one.";

/// The session that `--session` names, or else the newest. Whoever uses one that has lost something is told.
pub async fn choose(client: &Client, key: Option<&str>) -> Result<proto::Session, Failure> {
    let session = if let Some(key) = key { named(client, key).await } else { newest(client).await }?;
    loss(&session).iter().for_each(|loss| note(loss));
    Ok(session)
}

fn loss(session: &proto::Session) -> Option<String> {
    (!session.lost.is_empty()).then(|| format!("Session {} is incomplete: {}.", label(session), session.lost))
}

async fn named(client: &Client, key: &str) -> Result<proto::Session, Failure> {
    match client.session(key).describe().await {
        Err(error) if error.reason() == Some(Reason::SessionNotFound) => {
            let sessions = client.sessions().await?;
            let known = match sessions.len() {
                0 => NO_SESSIONS.into(),
                count => format!("The sessions are: {}.", briefly(sessions.iter().map(label), count)),
            };
            Err(Failure::Other(format!("no session has the name or id `{key}`. {known}")))
        }
        found => Ok(found?),
    }
}

async fn newest(client: &Client) -> Result<proto::Session, Failure> {
    let none = || Failure::Other(format!("this command needs a session. {NO_SESSIONS}"));
    let newest = client.newest_session().await?.ok_or_else(none)?;
    note(&format!("Using session {}.", label(&newest)));
    Ok(newest)
}

pub async fn list(client: &Client) -> Result<Answer, Failure> {
    let sessions = client.sessions().await?;
    let header =
        ["NAME", "ID", "REVISION", "SYMBOLS", "FRAMES", "OBJECTS", "STORED", "PROGRAM", "STATE"].map(String::from);
    let labels = HashMap::from_iter(sessions.iter().map(|session| (session.id.as_str(), label(session))));
    let rows = sessions.iter().map(|session| {
        let count = |count: u64| if session.damage.is_empty() { count.to_string() } else { "?".into() };
        let [revision, symbols, frames, objects] =
            [session.revision, session.symbols, session.frames, session.objects].map(count);
        let stored = DecimalBytes(session.stored_bytes).to_string();
        let [name, id, program] = [&session.name, &session.id, &session.program].map(String::clone);
        [name, id, revision, symbols, frames, objects, stored, program, state(session, &labels)]
    });
    let mut lines =
        if sessions.is_empty() { vec![NO_SESSIONS.into()] } else { table([header].into_iter().chain(rows)) };
    let damaged = sessions.iter().filter(|session| !session.damage.is_empty());
    lines.extend(damaged.map(|session| format!("Session {} is set aside, as {}.", label(session), session.damage)));
    let trimmed = sessions.iter().filter(|session| !session.dropped.is_empty());
    lines.extend(trimmed.map(|session| format!("Session {} is trimmed: {}.", label(session), session.dropped)));
    lines.extend(sessions.iter().filter_map(loss));
    Ok(Answer::new(lines, Value::from_iter(sessions.iter().map(session_json))))
}

fn state(session: &proto::Session, labels: &HashMap<&str, &str>) -> String {
    let parent = labels.get(session.parent.as_str()).map(|label| format!("child of {label}")).unwrap_or_default();
    let progress = match (progress(session), session.exit_code) {
        (Some(word), Some(code)) if code != 0 && session.cause.is_empty() => format!("{word} (status {code})"),
        (Some(word), _) if !session.cause.is_empty() => format!("{word} ({})", session.cause),
        (word, _) => word.unwrap_or_default(),
    };
    let words = [
        (session.mirrored, "mirrored"),
        (session.state() > SessionState::Idle, &progress),
        (session.recorded, "recorded"),
        (session.asleep, "asleep"),
        (session.ephemeral, "ephemeral"),
        (session.kept, "kept"),
        (!session.dropped.is_empty(), "trimmed"),
        (!session.lost.is_empty(), "incomplete"),
        (!session.damage.is_empty(), "damaged"),
        (!parent.is_empty(), &parent),
    ];
    words.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect::<Vec<_>>().join(", ")
}

/// None for a session that cannot be read.
fn progress(session: &proto::Session) -> Option<String> {
    (session.state() != SessionState::Unspecified).then(|| word(session.state().as_str_name(), "SESSION_STATE_"))
}

pub async fn reset(session: &Session, chosen: &proto::Session) -> Result<Answer, Failure> {
    let revision = session.call(ResetSessionRequest::default()).await?.receipt.unwrap_or_default().revision;
    let json = json!({ "id": chosen.id, "name": chosen.name, "revision": revision });
    Ok(Answer::new([format!("Reset session {}.", label(chosen))], json))
}

pub async fn keep(session: &Session, undo: bool) -> Result<Answer, Failure> {
    let session = session.call(KeepSessionRequest { undo, ..Default::default() }).await?.session.unwrap_or_default();
    let state = if session.kept { "is kept until it is closed" } else { "is no longer kept" };
    Ok(Answer::new([format!("Session {} {state}.", label(&session))], session_json(&session)))
}

pub async fn close(session: &Session, chosen: &proto::Session) -> Result<Answer, Failure> {
    session.client().close_session(session.key()).await?;
    Ok(Answer::new([format!("Closed session {}.", label(chosen))], json!({ "id": chosen.id, "name": chosen.name })))
}

/// What to give `--session` to reach it.
pub fn label(session: &proto::Session) -> &str {
    if session.name.is_empty() { &session.id } else { &session.name }
}

pub fn session_json(session: &proto::Session) -> Value {
    let sentence = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    json!({
        "id": session.id,
        "name": session.name,
        "revision": session.revision,
        "created_ms": session.created_ms,
        "symbols": session.symbols,
        "frames": session.frames,
        "objects": session.objects,
        "bytes": session.bytes,
        "mirrored": session.mirrored,
        "oldest_revision": session.oldest_revision,
        "ended": session.ended,
        "asleep": session.asleep,
        "ephemeral": session.ephemeral,
        "kept": session.kept,
        "stored_bytes": session.stored_bytes,
        "dropped": sentence(&session.dropped),
        "lost": sentence(&session.lost),
        "damage": sentence(&session.damage),
        "parent": sentence(&session.parent),
        "program": sentence(&session.program),
        "language": sentence(&session.language),
        "recorded": session.recorded,
        "state": progress(session),
        "exit_code": session.exit_code,
        "cause": sentence(&session.cause),
    })
}
