//! What the adapter says it can do.

use serde_json::{Value, json};
use stillframe_client::proto::{ExceptionFilters, Phase, Runtime, Status};

use crate::failure::{Result, failure};

const RAISED: &str = "raised";
const UNCAUGHT: &str = "uncaught";
/// As debugpy calls it.
const ESCAPING: &str = "userUnhandled";

/// All that some session can do. Editors build their menus from the answer to `initialize`, before any is known.
pub fn at_most() -> Value {
    let runtime = Some(Runtime {
        evaluates: true,
        assigns: true,
        reports_exceptions: true,
        reports_escapes: true,
        terminates: true,
        records: true,
        restarts_frames: true,
        jumps: true,
        ..Default::default()
    });
    of_session(&Status { runtime, ..Default::default() }, true, true)
}

/// A command that only runs can only be ended.
pub fn without_debugging() -> Value {
    of_session(&Status::default(), true, true)
}

/// The session's runtime, or else the last that it had.
pub fn latest_runtime(status: &Status) -> Option<&Runtime> {
    status.runtime.as_ref().or(status.last_runtime.as_ref())
}

/// Its runtime is asked for what a stop shows.
pub fn is_shown_by_runtime(status: &Status) -> bool {
    status.runtime.as_ref().is_some_and(|runtime| runtime.captures || runtime.lists)
}

/// Every change to the program has passed through the session.
pub fn is_recorded(status: &Status) -> bool {
    latest_runtime(status).map_or(status.phase() == Phase::Idle, |runtime| runtime.records)
}

/// The adapter can end a program that it has `launched`, whatever its runtime can do.
pub fn of_session(status: &Status, mirrored: bool, launched: bool) -> Value {
    let (runs, recorded) = (status.runtime.is_some(), is_recorded(status));
    let Runtime { evaluates, assigns, reports_exceptions, reports_escapes, terminates, restarts_frames, jumps, .. } =
        status.runtime.clone().unwrap_or_default();
    let writable = assigns || !mirrored;
    // The daemon evaluates for a hosted runtime, and in the past.
    let conditions = if runs { evaluates || !mirrored } else { recorded };
    let exceptions = if runs { reports_exceptions } else { recorded && mirrored };
    let exception_filters = [
        exceptions.then(|| json!({ "filter": RAISED, "label": "Raised exceptions" })),
        exceptions.then(|| json!({ "filter": UNCAUGHT, "label": "Uncaught exceptions", "default": true })),
        (exceptions && (reports_escapes || !runs))
            .then(|| json!({ "filter": ESCAPING, "label": "Exceptions that leave my code" })),
    ];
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
        "supportsHitConditionalBreakpoints": runs || recorded,
        "supportSuspendDebuggee": runs,
        "supportsConditionalBreakpoints": conditions,
        "supportsLogPoints": conditions,
        "supportsStepBack": recorded,
        "supportsDataBreakpoints": recorded,
        "supportsRestartFrame": restarts_frames,
        "supportsGotoTargetsRequest": jumps,
        "supportsSetExpression": writable,
        "supportsSetVariable": writable,
        "supportsExceptionInfoRequest": exceptions,
        "exceptionBreakpointFilters": Value::from_iter(exception_filters.into_iter().flatten()),
        "supportsTerminateRequest": terminates || launched,
        "supportTerminateDebuggee": terminates || launched,
    })
}

pub fn exception_filters(names: &[String]) -> Result<ExceptionFilters> {
    let mut filters = ExceptionFilters::default();
    for name in names {
        match name.as_str() {
            RAISED => filters.raised = true,
            UNCAUGHT => filters.uncaught = true,
            ESCAPING => filters.escaping = true,
            _ => {
                let known = format!("`{RAISED}`, `{UNCAUGHT}` and `{ESCAPING}`");
                return Err(failure!("`{name}` is no exception filter. They are {known}."));
            }
        }
    }
    Ok(filters)
}
