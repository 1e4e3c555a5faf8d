//! `trace`, and the steps of one call.

use std::mem::take;

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{
    Extent, Named, Rest, Spot,
    spot::{each, nonempty},
};
use crate::{
    Error, Session,
    proto::{LineRun, ListStepsRequest, TraceLineRequest},
};

/// The runs of one line.
#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    pub file: String,
    pub line: u32,
    pub hits: Vec<Hit>,
    #[serde(flatten)]
    pub rest: Rest,
}

/// One run of a line, with the values before it.
#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub spot: Spot,
    /// JSON has their `names` and their `values` as two lists of texts.
    #[serde(flatten, serialize_with = "columns")]
    pub values: Vec<Named>,
    /// Why it is not known whether this run belongs in the list.
    pub problem: Option<String>,
}

/// The statements that one call has run, newest first.
#[derive(Clone, Debug, Serialize)]
pub struct Steps {
    pub steps: Vec<Step>,
    #[serde(flatten)]
    pub rest: Rest,
}

/// One statement, with what it assigned.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub spot: Spot,
    pub values: Vec<Named>,
}

/// What a print statement before a line would have shown.
pub async fn trace(session: &Session, request: TraceLineRequest, extent: Extent) -> Result<Trace, Error> {
    let (mut file, line) = (String::new(), request.line);
    let read = extent.read(session, request, |page| {
        file = take(&mut page.file);
        take(&mut page.notice)
    });
    let (hits, rest) = read.await?;
    Ok(Trace { file, line, hits, rest })
}

/// What one call has done so far.
pub async fn steps(session: &Session, request: ListStepsRequest, extent: Extent) -> Result<Steps, Error> {
    let (steps, rest) = extent.read(session, request, |_| String::new()).await?;
    Ok(Steps { steps, rest })
}

impl From<LineRun> for Hit {
    fn from(run: LineRun) -> Self {
        Self { spot: run.spot.into(), values: each(run.values), problem: nonempty(run.problem) }
    }
}

impl From<LineRun> for Step {
    fn from(run: LineRun) -> Self {
        Self { spot: run.spot.into(), values: each(run.values) }
    }
}

fn columns<S: Serializer>(values: &[Named], serializer: S) -> Result<S::Ok, S::Error> {
    let mut columns = serializer.serialize_map(Some(2))?;
    columns.serialize_entry("names", &Vec::from_iter(values.iter().map(|it| &it.name)))?;
    columns.serialize_entry("values", &Vec::from_iter(values.iter().map(Named::text)))?;
    columns.end()
}
