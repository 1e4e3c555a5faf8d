//! The arguments of the adapter's own requests, which ask about a recording.

use serde::Deserialize;
use stillframe_client::{
    proto::LocateRequest,
    questions::{At, Extent, Id},
};

use super::arguments::arguments;

/// What the names of these requests start with.
pub const PREFIX: &str = "stillframe/";

arguments! {
    Lines { file: String }
    Output { at: Option<At>, #[serde(flatten)] part: Part }
    Timeline { spans: Option<u32> }
    Trace {
        file: String,
        line: u32,
        expressions: Option<Vec<String>>,
        condition: Option<String>,
        frame_id: Option<u32>,
        backwards: Option<bool>,
        from_here: Option<bool>,
        #[serde(flatten)]
        part: Part,
    }
    Steps { frame_id: u32, #[serde(flatten)] part: Part }
    Calls { procedure: Option<String>, frame: Option<Id>, levels: Option<u32>, at: Option<At>, #[serde(flatten)] part: Part }
    /// A variable, field or item.
    Subject {
        expression: Option<String>,
        frame_id: Option<u32>,
        at: Option<At>,
        frame: Option<Id>,
        variables_reference: Option<u32>,
        name: Option<String>,
        #[serde(flatten)]
        part: Part,
    }
    Locate { event: Option<Event>, #[serde(flatten)] point: Point }
    Point { at: Option<At>, time: Option<u64> }
    Part { start: Option<Id>, limit: Option<u32> }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    Output,
    Exception,
}

impl Part {
    pub fn extent(&self) -> Extent {
        Extent::page(self.start, self.limit.unwrap_or(0))
    }
}

impl Point {
    /// None if it has neither.
    pub fn request(&self) -> Option<LocateRequest> {
        // The first statement has the time 1, and the contract takes zero for no time.
        let (time, at) = (self.time.map(|time| time.max(1)), self.at.map(Into::into));
        (time.is_some() || at.is_some()).then(|| LocateRequest { time: time.unwrap_or(0), at, ..Default::default() })
    }
}
