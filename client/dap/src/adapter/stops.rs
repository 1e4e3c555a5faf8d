//! Taking the editor from one moment to the next.

use serde_json::{Value, json};
use stillframe_client::{
    proto::{Phase, Position, Status, Stop, StopReason},
    questions::At,
};

use super::{Adapter, events::Link};
use crate::{
    capabilities::is_recorded,
    debuggee::Debuggee,
    failure::Failure,
    moment::Moment,
    protocol::{nonempty, object},
};

impl Adapter {
    pub(super) fn enter(&mut self, mut status: Status, at: Option<Position>) {
        self.drop_seek(Failure::Stale);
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
        self.report_stop(at, self.describe(&moment.debuggee, stop, label));
        self.enter(status, at);
    }

    /// Has the editor read the present stop's frames again, and leave the keyboard where it is.
    pub(super) fn repeat_stop(&self) {
        let Ok(moment) = self.moment() else { return };
        let Some(stop) = &moment.status.stop else { return };
        let mut stopped = self.describe(&moment.debuggee, stop, "");
        stopped["preserveFocusHint"] = true.into();
        self.report_stop(moment.at, stopped);
    }

    fn report_stop(&self, at: Option<Position>, stopped: Value) {
        let Ok(Link { moment, status, last_known, .. }) = self.linked() else { return };
        let position = json!({
            "session": moment.debuggee.session.key(),
            "at": at.map(At),
            // The end of a recording is all the present that it has.
            "past": at.is_some() && last_known.is_none_or(|last| last.at != at),
            "recorded": is_recorded(status),
            "ended": status.phase() == Phase::Ended,
        });
        // An editor that has not asked may take an event that it does not know for a fault.
        if moment.debuggee.options.report_position {
            self.outbox.event("stillframe/position", position);
        }
        self.outbox.event("stopped", stopped);
    }

    fn describe(&self, debuggee: &Debuggee, stop: &Stop, label: &str) -> Value {
        object! {
            "reason": reason(stop),
            "threadId": debuggee.thread(stop.stack),
            "allThreadsStopped": true,
            "description": nonempty(format!("{label} {}", stop.description).trim()),
            "text": stop.exception.as_ref().map(|exception| &exception.type_name),
            "hitBreakpointIds": Some(self.breakpoints.ids(&stop.breakpoints)).filter(|ids| !ids.is_empty()),
        }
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
