//! `export`, `import` and `fork`.

use std::path::Path;

use serde_json::json;
use stillframe_client::{
    Client,
    proto::{ExportSessionRequest, ForkSessionRequest, ImportSessionRequest, Session},
};

use super::sessions::{label, session_json};
use crate::{answer::Answer, failure::Failure};

/// The file is owner-only, and appears whole or not at all.
pub async fn export(client: &Client, session: &Session, revision: Option<u64>, file: &Path) -> Result<Answer, Failure> {
    let unwritable = |cause: std::io::Error| Failure::Other(format!("cannot write {}: {cause}", file.display()));
    // The finished draft would take the place of a device or a pipe.
    if file.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(unwritable(std::io::Error::other("it is not an ordinary file")));
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (draft, draft_path) = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?.into_parts();
    let request = ExportSessionRequest { session: session.id.clone(), revision };
    let mut draft = tokio::fs::File::from_std(draft);
    client.export_session(request, &mut draft).await?;
    draft.sync_all().await.map_err(unwritable)?;
    draft_path.persist(file).map_err(|error| unwritable(error.error))?;
    let (name, shown) = (label(session), file.display());
    let line = format!("Exported session {name} to {shown}. It holds the program's values, secrets included.");
    Ok(Answer::new([line], json!({ "id": session.id, "name": session.name, "file": shown.to_string() })))
}

pub async fn import(client: &Client, name: Option<&str>, file: &Path, ephemeral: bool) -> Result<Answer, Failure> {
    let about_file = |cause: &dyn std::fmt::Display| Failure::Other(format!("{}: {cause}", file.display()));
    let data = std::fs::read(file).map_err(|cause| about_file(&cause))?;
    let request = ImportSessionRequest { data, name: name.unwrap_or_default().into(), ephemeral };
    Ok(created("Imported", &client.import_session(request).await.map_err(|cause| about_file(&cause))?))
}

pub async fn fork(client: &Client, session: &Session, revision: Option<u64>, name: String) -> Result<Answer, Failure> {
    let reply = client.fork_session(ForkSessionRequest { session: session.id.clone(), name, revision }).await?;
    Ok(created("Created", &reply.session.unwrap_or_default()))
}

fn created(verb: &str, session: &Session) -> Answer {
    Answer::new(
        [format!("{verb} session {}, at revision {}.", label(session), session.revision)],
        session_json(session),
    )
}
