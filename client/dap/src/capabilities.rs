//! What the adapter says it can do.

use serde_json::{Value, json};
use stillframe_client::proto::{ExceptionFilters, Runtime};

use crate::failure::{Result, failure};

const RAISED: &str = "raised";
const UNCAUGHT: &str = "uncaught";

/// All that some session can do. Editors build their menus from the answer to `initialize`, before any is known.
pub fn at_most() -> Value {
    let runtime =
        Runtime { evaluates: true, assigns: true, reports_exceptions: true, terminates: true, ..Default::default() };
    of_session(Some(&runtime), true)
}

pub fn of_session(runtime: Option<&Runtime>, mirrored: bool) -> Value {
    let runs = runtime.is_some();
    let Runtime { evaluates, assigns, reports_exceptions, terminates, .. } = runtime.cloned().unwrap_or_default();
    let writable = assigns || !mirrored;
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
        "supportsFunctionBreakpoints": runs,
        "supportsHitConditionalBreakpoints": runs,
        "supportSuspendDebuggee": runs,
        "supportsConditionalBreakpoints": evaluates,
        "supportsLogPoints": evaluates,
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
