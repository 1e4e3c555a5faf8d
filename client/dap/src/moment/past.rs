//! Questions about the recording, as they are asked from this moment.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use stillframe_client::{
    proto::{
        FindOriginRequest, ListCallsRequest, ListOutputRequest, ListStepsRequest, ListWritesRequest, LocateRequest,
        Place, Position, TimelineEvent, TraceLineRequest,
    },
    questions::{self, Detail},
};

use super::{Moment, evaluation::within};
use crate::{
    failure::{Result, failure},
    protocol::questions::{self as arguments, Event},
};

impl Moment {
    pub async fn failure(&self) -> Result<Value> {
        self.localize(questions::failure(&self.debuggee.session, Detail::default()).await?)
    }

    pub async fn lines(&self, asked: arguments::Lines) -> Result<Value> {
        self.localize(questions::lines(&self.debuggee.session, self.debuggee.paths.remote(&asked.file).path).await?)
    }

    pub async fn output(&self, asked: arguments::Output) -> Result<Value> {
        let request = ListOutputRequest { at: asked.at.map(Into::into), ..Default::default() };
        self.localize(questions::output(&self.debuggee.session, request, asked.part.extent()).await?)
    }

    pub async fn timeline(&self, asked: arguments::Timeline) -> Result<Value> {
        self.localize(questions::timeline(&self.debuggee.session, asked.spans.unwrap_or(0)).await?)
    }

    pub async fn trace(&self, asked: arguments::Trace) -> Result<Value> {
        let request = TraceLineRequest {
            file: self.debuggee.paths.remote(&asked.file).path,
            line: asked.line,
            expressions: asked.expressions.unwrap_or_default(),
            condition: asked.condition.unwrap_or_default(),
            frame: self.frame_id(asked.frame_id)?,
            backwards: asked.backwards.unwrap_or(false),
            at: if asked.from_here == Some(true) { Some(self.start_of_statement().await?) } else { None },
            ..Default::default()
        };
        self.localize(questions::trace(&self.debuggee.session, request, asked.part.extent()).await?)
    }

    pub async fn steps(&self, asked: arguments::Steps) -> Result<Value> {
        let request = ListStepsRequest { frame: self.frame(asked.frame_id)?.id, at: self.at, ..Default::default() };
        self.localize(questions::steps(&self.debuggee.session, request, asked.part.extent()).await?)
    }

    pub async fn calls(&self, asked: arguments::Calls) -> Result<Value> {
        let request = ListCallsRequest {
            procedure: asked.procedure.unwrap_or_default(),
            frame: asked.frame.unwrap_or_default().0,
            levels: asked.levels,
            at: asked.at.map(Into::into),
            ..Default::default()
        };
        self.localize(questions::calls(&self.debuggee.session, request, asked.part.extent()).await?)
    }

    pub async fn origin(self: &Arc<Self>, asked: arguments::Subject) -> Result<Value> {
        let (place, at) = self.subject(&asked).await?;
        let request = FindOriginRequest { place: Some(place), at: Some(at), ..Default::default() };
        self.localize(questions::origin(&self.debuggee.session, request).await?)
    }

    pub async fn history(self: &Arc<Self>, asked: arguments::Subject) -> Result<Value> {
        let (place, at) = self.subject(&asked).await?;
        let request = ListWritesRequest { place: Some(place), at: Some(at), ..Default::default() };
        self.localize(questions::history(&self.debuggee.session, request, asked.part.extent()).await?)
    }

    pub async fn locate(&self, asked: arguments::Locate) -> Result<Value> {
        let event = match asked.event {
            Some(Event::Output) => TimelineEvent::Output,
            Some(Event::Exception) => TimelineEvent::Exception,
            None => TimelineEvent::Unspecified,
        };
        let request = asked.point.request().unwrap_or(LocateRequest { at: self.at, ..Default::default() });
        match questions::locate(&self.debuggee.session, LocateRequest { event: event.into(), ..request }).await? {
            Some(located) => self.localize(located),
            None => Ok(json!({ "at": null })),
        }
    }

    async fn subject(self: &Arc<Self>, asked: &arguments::Subject) -> Result<(Place, Position)> {
        let place = match (&asked.expression, asked.variables_reference, &asked.name) {
            (_, Some(reference @ 1..), Some(name)) => self.recorded_part(reference, name).await?.1,
            (Some(expression), ..) => match asked.frame {
                Some(frame) => within(frame.0, expression),
                None => within(self.frame_id(asked.frame_id)?, expression),
            },
            _ => return Err(failure!("give `expression`, or `variablesReference` and `name`.")),
        };
        match asked.at.map(Into::into).or(self.at) {
            Some(at) => Ok((place, at)),
            None => Ok((place, self.debuggee.session.describe().await?.revision.into())),
        }
    }

    /// The present lies after the start of the statement that it is at, but that run of its line is not an earlier one.
    async fn start_of_statement(&self) -> Result<Position> {
        if let Some(at) = self.at {
            return Ok(at);
        }
        let session = &self.debuggee.session;
        let time = session.call(LocateRequest::default()).await?.time;
        let start = session.call(LocateRequest { time, ..Default::default() }).await?;
        Ok(start.spot.and_then(|spot| spot.position).unwrap_or(start.revision.into()))
    }

    /// Gives an answer the editor's paths.
    fn localize(&self, answer: impl Serialize) -> Result<Value> {
        let mut answer = serde_json::to_value(answer)?;
        let mut parts = vec![("", &mut answer)];
        while let Some(part) = parts.pop() {
            match part {
                ("file", Value::String(file)) if !file.is_empty() => *file = self.debuggee.paths.local(file).path,
                (_, Value::Object(fields)) => parts.extend(fields.iter_mut().map(|(key, it)| (key.as_str(), it))),
                (_, Value::Array(items)) => parts.extend(items.iter_mut().map(|item| ("", item))),
                _ => {}
            }
        }
        Ok(answer)
    }
}
