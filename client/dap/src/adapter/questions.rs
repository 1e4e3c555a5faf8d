//! Requests that are answered beside the adapter's loop, and so can be cancelled.

use std::collections::HashMap;

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Adapter, Answer};
use crate::{
    debuggee::Debuggee,
    failure::{Failure, Result, failure},
    protocol::{Json, Request, arguments},
};

/// What cancels each unanswered request, by its number.
pub type Questions = HashMap<i64, oneshot::Sender<()>>;

impl Adapter {
    pub(super) fn ask(&mut self, request: &Request) -> Result<Answer> {
        /// Runs a method of the present moment, with the request's arguments if it takes any.
        macro_rules! ask {
            ($($method:ident).+ ($($arguments:ident)?)) => {{
                let moment = self.moment()?.clone();
                $(let $arguments = request.arguments()?;)?
                self.answer(request, async move { moment.$($method).+($($arguments)?).await })
            }};
        }
        Ok(match request.command() {
            // Editors ask for these as soon as they are configured, which may be before a launch is complete.
            "threads" if self.link.is_none() => {
                let main = json!({ "id": Debuggee::MAIN_THREAD, "name": "main" });
                Answer::Now(json!({ "threads": [main] }))
            }
            "breakpointLocations" if self.link.is_none() => Answer::Now(json!({ "breakpoints": [] })),

            "threads" => ask!(threads()),
            "stackTrace" => ask!(stack_trace(arguments)),
            "exceptionInfo" => ask!(exception_info(arguments)),
            "scopes" => ask!(scopes(arguments)),
            "variables" => ask!(variables(arguments)),
            "setVariable" => ask!(set_variable(arguments)),
            "evaluate" => ask!(evaluate(arguments)),
            "setExpression" => ask!(set_expression(arguments)),
            "completions" => ask!(completions(arguments)),
            "dataBreakpointInfo" => ask!(data_breakpoint_info(arguments)),
            "gotoTargets" => ask!(goto_targets(arguments)),
            "source" | "stillframe/source" => ask!(debuggee.source(arguments)),
            "breakpointLocations" => ask!(debuggee.breakpoint_locations(arguments)),
            "modules" => ask!(debuggee.modules(arguments)),
            "loadedSources" => ask!(debuggee.loaded_sources()),

            "stillframe/failure" => ask!(failure()),
            "stillframe/trace" => ask!(trace(arguments)),
            "stillframe/steps" => ask!(steps(arguments)),
            "stillframe/calls" => ask!(calls(arguments)),
            "stillframe/origin" => ask!(origin(arguments)),
            "stillframe/history" => ask!(history(arguments)),
            "stillframe/lines" => ask!(lines(arguments)),
            "stillframe/output" => ask!(output(arguments)),
            "stillframe/timeline" => ask!(timeline(arguments)),
            "stillframe/locate" => ask!(locate(arguments)),
            command => return Err(failure!("Stillframe does not support the request `{command}`.")),
        })
    }

    fn answer<B: Into<Json>>(
        &mut self,
        request: &Request,
        body: impl Future<Output = Result<B>> + Send + 'static,
    ) -> Answer {
        let (cancel, cancelled) = oneshot::channel();
        self.questions.retain(|_, cancel| !cancel.is_closed());
        self.questions.insert(request.ticket.seq, cancel);
        let (outbox, ticket) = (self.outbox.clone(), request.ticket.clone());
        // The editor shows the new value, but not what that does to its parent's text or to an alias.
        let outdates_values = self.editor.supports_invalidated_event && may_assign(request);
        tokio::spawn(async move {
            // Dropping a call cancels it in the daemon, which tells the runtime.
            tokio::select! {
                body = body => {
                    let has_changed = outdates_values && body.is_ok();
                    outbox.respond(&ticket, body);
                    if has_changed {
                        outbox.event("invalidated", json!({ "areas": ["variables"] }));
                    }
                }
                Ok(()) = cancelled => outbox.refuse(&ticket, Failure::Cancelled),
            }
        });
        Answer::Apart
    }

    pub(super) async fn cancel(&mut self, asked: arguments::Cancel) -> Value {
        if let Some(cancel) = asked.request_id.and_then(|seq| self.questions.remove(&seq)) {
            let _ = cancel.send(());
        }
        if self.launching.as_ref().is_some_and(|launching| Some(launching.ticket.seq) == asked.request_id) {
            self.fail_launch(Failure::Cancelled).await;
        }
        if let Some(seq) = asked.request_id {
            self.cancel_seek(seq);
        }
        json!({})
    }
}

fn may_assign(request: &Request) -> bool {
    match request.command() {
        "setVariable" | "setExpression" => true,
        "evaluate" => request.arguments().is_ok_and(|it: arguments::Evaluate| it.context.as_deref() == Some("repl")),
        _ => false,
    }
}
