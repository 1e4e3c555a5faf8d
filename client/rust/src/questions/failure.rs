//! `failure`.

use serde::Serialize;

use super::{At, Detail, Exception, Frames, Spot, frames};
use crate::{
    Error, Session,
    proto::{self, GetFailureRequest},
};

/// How a program ended.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub cause: String,
    pub end: ProgramEnd,
    pub exit_code: Option<i32>,
    pub exception: Option<Exception>,
    /// Where that was raised, or else where the recording ends.
    pub at: Option<At>,
    #[serde(flatten)]
    pub stack: Frames,
}

/// As [`proto::ProgramEnd`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProgramEnd {
    Running,
    Succeeded,
    Failed,
    Lost,
}

/// How the program ended, with the frames where it did.
pub async fn failure(session: &Session, detail: Detail) -> Result<Failure, Error> {
    let found = session.call(GetFailureRequest::default()).await?;
    let end = match found.end() {
        proto::ProgramEnd::Running => ProgramEnd::Running,
        proto::ProgramEnd::Succeeded => ProgramEnd::Succeeded,
        proto::ProgramEnd::Failed => ProgramEnd::Failed,
        proto::ProgramEnd::Lost | proto::ProgramEnd::Unspecified => ProgramEnd::Lost,
    };
    let spot = found.spot.is_some().then(|| Spot::from(found.spot));
    let stack = match &spot {
        Some(spot) => frames(&session.at(spot.at), spot.stack, detail).await?,
        None => Frames::default(),
    };
    let (at, exception) = (spot.map(|spot| spot.at), found.exception.map(Into::into));
    Ok(Failure { cause: found.cause, end, exit_code: found.exit_code, exception, at, stack })
}
