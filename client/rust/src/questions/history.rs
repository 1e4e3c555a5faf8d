//! `history`.

use std::mem::take;

use serde::Serialize;

use super::{At, Extent, Rest, spot::line};
use crate::{
    Error, Literal, Session,
    proto::{self, ListWritesRequest, Position},
};

/// The writes to one place, newest first.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    pub name: String,
    pub writes: Vec<Write>,
    pub oldest_revision: u64,
    #[serde(flatten)]
    pub rest: Rest,
}

/// As [`proto::Write`].
#[derive(Clone, Debug, Serialize)]
pub struct Write {
    pub at: At,
    pub revision: u64,
    /// None if it was removed.
    pub value: Option<String>,
    pub first_sight: bool,
    /// A change that was found late lies between this and `found`.
    pub since: Option<Landmark>,
    pub found: Option<Landmark>,
    pub procedure_path: String,
    pub file: String,
    pub line: Option<u32>,
}

/// One of the two points that a late change lies between.
#[derive(Clone, Debug, Serialize)]
pub struct Landmark {
    pub at: At,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// The writes to a variable, field or element.
pub async fn history(session: &Session, request: ListWritesRequest, extent: Extent) -> Result<History, Error> {
    let (mut name, mut oldest_revision) = (String::new(), 0);
    let read = extent.read(session, request, |page| {
        (name, oldest_revision) = (take(&mut page.name), page.oldest_revision);
        String::new()
    });
    let (writes, rest) = read.await?;
    Ok(History { name, writes, oldest_revision, rest })
}

impl From<proto::Write> for Write {
    fn from(write: proto::Write) -> Self {
        let position = write.position.unwrap_or_default();
        Self {
            at: At(position),
            revision: position.revision,
            // Only its id tells one object from the next.
            value: write.value.map(|value| Literal(&value).to_string()),
            first_sight: write.first_sight,
            since: write.since.map(|since| landmark(since, write.since_statement)),
            found: write.since.map(|_| landmark(position, write.found_statement)),
            procedure_path: write.procedure_path,
            file: write.file,
            line: line(write.location),
        }
    }
}

fn landmark(position: Position, statement: Option<proto::Landmark>) -> Landmark {
    let (file, location) = statement.map(|it| (it.file, it.location)).unzip();
    Landmark { at: At(position), file, line: line(location.flatten()) }
}
