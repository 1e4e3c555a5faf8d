//! The outline of a recording, and positions by their times.

use stillframe_engine::questions::{Event, Located, Span};
use stillframe_proto::{self as pb, TimelineEvent};

use super::{Question, Recording, output::text_of, spots::Spots};
use crate::{
    decode,
    failure::Result,
    history::{headline, thrown},
    vocabulary::known,
};

const DEFAULT_SPANS: u32 = 200;
const MOST_SPANS: u32 = 2_000;

impl Question for pb::GetTimelineRequest {
    type Answer = pb::GetTimelineResponse;

    fn answer(self, Recording { past, .. }: Recording) -> Result<Self::Answer> {
        let (most, mut end_time) = (if self.spans == 0 { DEFAULT_SPANS } else { self.spans.min(MOST_SPANS) }, 0_u64);
        let span = |Span { statements, calls, outputs, exceptions }| {
            let time = end_time.saturating_add(1);
            end_time = end_time.saturating_add(statements);
            pb::Span { time, statements, calls, outputs, exceptions }
        };
        let spans = past.timeline(most.into())?.into_iter().map(span).collect();
        Ok(pb::GetTimelineResponse { end_time, spans, ..Default::default() })
    }
}

impl Question for pb::LocateRequest {
    type Answer = pb::LocateResponse;

    fn answer(self, Recording { past, .. }: Recording) -> Result<Self::Answer> {
        let event = match known(self.event)? {
            TimelineEvent::Unspecified => None,
            TimelineEvent::Output => Some(Event::Output),
            TimelineEvent::Exception => Some(Event::Exception),
        };
        let at = decode::nonzero(self.time).map(|time| past.position_of_time(time)).transpose()?;
        let Some(Located { spot, time, output, exception }) =
            past.locate(at.or(self.at.map(decode::position)), event)?
        else {
            return Ok(Default::default());
        };
        let raised = exception.map(|it| headline(&thrown(it, &spot.state)));
        let text = output.as_ref().map(text_of).or(raised).unwrap_or_default();
        Ok(pb::LocateResponse { spot: Spots::default().encode(&spot), time, text, ..Default::default() })
    }
}
