//! `lines`.

use std::{collections::BTreeMap, fs};

use serde::Serialize;

use super::spot::nonempty;
use crate::{Error, Session, proto::CountLinesRequest};

/// How often the lines of a source ran.
#[derive(Clone, Debug, Serialize)]
pub struct Lines {
    pub file: String,
    /// Only those that ran.
    pub lines: BTreeMap<u32, u64>,
    /// Empty if there is a notice, since that is then not known.
    pub never_ran: Vec<u32>,
    /// Why some runs may be missing.
    pub notice: Option<String>,
}

/// `file` is a source's path, or enough of its last names.
pub async fn lines(session: &Session, file: String) -> Result<Lines, Error> {
    let counted = session.call(CountLinesRequest { file, ..Default::default() }).await?;
    let (ran, idle): (Vec<_>, Vec<_>) = counted.lines.into_iter().partition(|count| count.runs > 0);
    Ok(Lines {
        file: counted.file,
        lines: ran.into_iter().map(|count| (count.line, count.runs)).collect(),
        never_ran: idle.into_iter().filter(|_| counted.notice.is_empty()).map(|count| count.line).collect(),
        notice: nonempty(counted.notice),
    })
}

/// The real path of a file here, if the program ran that very file. Otherwise the daemon matches its last names.
pub async fn source_named(session: &Session, file: &str) -> Result<String, Error> {
    let real = fs::canonicalize(file).ok().and_then(|real| real.into_os_string().into_string().ok());
    match real {
        Some(real) if session.source(|path| path == real).await?.is_some() => Ok(real),
        _ => Ok(file.trim_start_matches("./").into()),
    }
}
