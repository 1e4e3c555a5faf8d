//! `origin`.

use serde::Serialize;

use super::{
    Spot,
    spot::{each, nonempty, text},
};
use crate::{
    Error, Session,
    proto::{self, FindOriginRequest},
};

/// The way that a value came.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    /// Newest first.
    pub steps: Vec<OriginStep>,
    pub end: OriginEnd,
    pub notice: Option<String>,
    pub operands: Vec<Operand>,
}

/// One statement that put the value somewhere.
#[derive(Clone, Debug, Serialize)]
pub struct OriginStep {
    #[serde(flatten)]
    pub spot: Spot,
    pub name: String,
    pub value: Option<String>,
    pub passage: Passage,
}

/// A value to go on from, by asking for the origin of its `expression` at its spot and in that frame.
#[derive(Clone, Debug, Serialize)]
pub struct Operand {
    #[serde(flatten)]
    pub spot: Spot,
    pub name: String,
    pub value: Option<String>,
    pub expression: String,
}

/// As [`proto::Passage`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Passage {
    Stored,
    Passed,
    Returned,
    Seen,
}

/// As [`proto::OriginEnd`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OriginEnd {
    Made,
    Unknown,
    More,
}

/// Follows a value back to the statement that made it.
pub async fn origin(session: &Session, request: FindOriginRequest) -> Result<Origin, Error> {
    let found = session.call(request).await?;
    let end = match found.end() {
        proto::OriginEnd::Made => OriginEnd::Made,
        proto::OriginEnd::More => OriginEnd::More,
        proto::OriginEnd::Unknown | proto::OriginEnd::Unspecified => OriginEnd::Unknown,
    };
    Ok(Origin { steps: each(found.steps), end, notice: nonempty(found.notice), operands: each(found.leads) })
}

impl From<proto::OriginStep> for OriginStep {
    fn from(step: proto::OriginStep) -> Self {
        let passage = match step.passage() {
            proto::Passage::Stored => Passage::Stored,
            proto::Passage::Passed => Passage::Passed,
            proto::Passage::Returned => Passage::Returned,
            proto::Passage::Seen | proto::Passage::Unspecified => Passage::Seen,
        };
        Self { spot: step.spot.into(), name: step.name, value: text(step.value), passage }
    }
}

impl From<proto::Lead> for Operand {
    fn from(proto::Lead { name, value, expression, spot }: proto::Lead) -> Self {
        Self { spot: spot.into(), name, value: text(value), expression }
    }
}
