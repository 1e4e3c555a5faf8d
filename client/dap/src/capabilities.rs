//! What the adapter says it can do.

use serde_json::{Value, json};
use stillframe_client::proto::{ExceptionFilters, Phase, Runtime, Status};

use crate::failure::{Result, failure};

const RAISED: &str = "raised";
const UNCAUGHT: &str = "uncaught";

/// All that some session can do. Editors build their menus from the answer to `initialize`, before any is known.
pub fn at_most() -> Value {
    let runtime = Some(Runtime {
        evaluates: true,
        assigns: true,
        reports_exceptions: true,
        terminates: true,
        records: true,
        restarts_frames: true,
        jumps: true,
        ..Default::default()
    });
    of_session(&Status { runtime, ..Default::default() }, true)
}

/// The session's runtime, or else the last that it had.
pub fn latest_runtime(status: &Status) -> Option<&Runtime> {
    status.runtime.as_ref().or(status.last_runtime.as_ref())
}

/// Every change to the program has passed through the session.
pub fn is_recorded(status: &Status) -> bool {
    latest_runtime(status).map_or(status.phase() == Phase::Idle, |runtime| runtime.records)
}

pub fn of_session(status: &Status, mirrored: bool) -> Value {
    let (runs, recorded) = (status.runtime.is_some(), is_recorded(status));
    let Runtime { evaluates, assigns, reports_exceptions, terminates, restarts_frames, jumps, .. } =
        status.runtime.clone().unwrap_or_default();
    let writable = assigns || !mirrored;
    // The daemon evaluates for a hosted runtime, and in the past.
    let live_conditions = runs && (evaluates || !mirrored);
    let exception_filters = json!([
        { "filter": RAISED, "label": "Raised exceptions" },
        { "filter": UNCAUGHT, "label": "Uncaught exceptions", "default": true },
    ]);
    json!({
        "supportsBreakpointLocationsRequest": true,
        "supportsCancelRequest": true,
        "supportsClipboardContext": true,
        "supportsCompletionsRequest": true,
        "supportsConfigurationDoneRequest": true,
        "supportsDelayedStackTraceLoading": true,
        "supportsEvaluateForHovers": true,
        "supportsLoadedSourcesRequest": true,
        "supportsModulesRequest": true,
        "supportsFunctionBreakpoints": runs || recorded,
        "supportsHitConditionalBreakpoints": runs,
        "supportSuspendDebuggee": runs,
        "supportsConditionalBreakpoints": live_conditions || (recorded && !runs),
        "supportsLogPoints": live_conditions,
        "supportsStepBack": recorded,
        "supportsDataBreakpoints": recorded,
        "supportsRestartFrame": restarts_frames,
        "supportsGotoTargetsRequest": jumps,
        "supportsSetExpression": writable,
        "supportsSetVariable": writable,
        "supportsExceptionInfoRequest": reports_exceptions,
        "exceptionBreakpointFilters": if reports_exceptions { exception_filters } else { json!([]) },
        "supportsTerminateRequest": terminates,
        "supportTerminateDebuggee": terminates,
    })
}

pub fn exception_filters(names: &[String]) -> Result<ExceptionFilters> {
    let mut filters = ExceptionFilters::default();
    for name in names {
        match name.as_str() {
            RAISED => filters.raised = true,
            UNCAUGHT => filters.uncaught = true,
            _ => return Err(failure!("`{name}` is no exception filter. They are `{RAISED}` and `{UNCAUGHT}`.")),
        }
    }
    Ok(filters)
}
