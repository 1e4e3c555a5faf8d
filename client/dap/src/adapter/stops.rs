//! Taking the editor from one moment to the next.

use serde_json::json;
use stillframe_client::proto::{Phase, Position, Status, Stop, StopReason};

use super::Adapter;
use crate::{
    debuggee::Debuggee,
    moment::Moment,
    protocol::{nonempty, object},
};

impl Adapter {
    pub(super) fn enter(&mut self, mut status: Status, at: Option<Position>) {
        if let Some(link) = &mut self.link {
            // Where the daemon holds the only copy, any client may change it unannounced.
            status.glance.take_if(|_| at.is_none() && !link.is_mirrored);
            link.moment = Moment::new(link.moment.debuggee.clone(), status, at);
        }
    }

    /// The program has moved without this editor's asking.
    pub(super) fn report_leaving(&self) {
        if self.moment().is_ok_and(|moment| !moment.is_running()) {
            self.outbox.event("continued", json!({ "threadId": Debuggee::MAIN_THREAD, "allThreadsContinued": true }));
        }
    }

    pub(super) fn show_present(&mut self, mut status: Status) {
        if status.phase() == Phase::Running {
            return self.enter(status, None);
        }
        status
            .stop
            .get_or_insert_with(|| Stop { description: "No runtime is connected.".into(), ..Default::default() });
        self.stop_at(status, None, "");
    }

    /// `label` goes before the stop's own description, and unlike it is not printed.
    pub(super) fn stop_at(&mut self, status: Status, at: Option<Position>, label: &str) {
        let (Ok(moment), Some(stop)) = (self.moment(), &status.stop) else { return };
        // Not every editor shows a stop's description.
        nonempty(&stop.description).inspect(|description| self.outbox.say(description));
        let stopped = object! {
            "reason": reason(stop),
            "threadId": moment.debuggee.thread(stop.stack),
            "allThreadsStopped": true,
            "description": nonempty(format!("{label} {}", stop.description).trim()),
            "text": stop.exception.as_ref().map(|exception| &exception.type_name),
            "hitBreakpointIds": Some(self.breakpoints.ids(&stop.breakpoints)).filter(|ids| !ids.is_empty()),
        };
        self.outbox.event("stopped", stopped);
        self.enter(status, at);
    }
}

fn reason(stop: &Stop) -> &'static str {
    match stop.reason() {
        StopReason::Breakpoint => "breakpoint",
        StopReason::FunctionBreakpoint => "function breakpoint",
        StopReason::DataBreakpoint => "data breakpoint",
        StopReason::Step => "step",
        StopReason::Exception => "exception",
        StopReason::Restart => "restart",
        StopReason::Goto => "goto",
        StopReason::HistoryBegins => "entry",
        StopReason::Pause | StopReason::Unspecified => "pause",
    }
}
