//! Deciding whether to stop, and serving the stop on the thread that stopped, so that expressions see its own state.

use std::task::Poll;

use pyo3::{exceptions::PyKeyboardInterrupt, prelude::*};
use stillframe_client::proto::{Purpose, Stop, StopReason, Thrown};
use stillframe_core::{Arrival, Handle, Question, Request, Routine, Verdict};

use super::{
    Host, Link,
    inspection::{Inspection, PATIENCE, own_repr},
};
use crate::{
    interpreter::{Builtins, Obj, Thread, signal_main_thread, taking_signals},
    showing::{clip, explain, message_of},
};

const LOG_WIDTH: usize = 10_000;
const LONGEST_TRACE: usize = 100_000;

impl Link {
    /// Reports a statement that may stop. `entered` is its routine if it is the first. It returns when the program goes on.
    pub fn reach(
        &self,
        host: &impl Host,
        arrival: Arrival,
        frame: &Bound<PyAny>,
        entered: Option<Routine>,
        has_written: bool,
    ) -> PyResult<()> {
        let py = frame.py();
        if has_written {
            self.sync(py)?;
        }
        let judge = || self.judge(host, arrival, frame, entered, has_written);
        // Most conditions are false, and taking a turn to find that out would double their cost.
        let early = (!self.arming(py).is_alert()).then(|| self.aside(py, judge)).transpose()?;
        if early.as_ref().is_some_and(Verdict::is_empty) {
            return Ok(());
        }
        self.take_turn(py, host, || {
            let verdict = early.map_or_else(judge, Ok)?;
            self.lock(py).into_iter().zip([verdict]).for_each(|(mut mirror, verdict)| mirror.arrive(arrival, verdict));
            Ok(())
        })
    }

    /// Stops for an exception that a debugger has asked for.
    pub fn throw(
        &self,
        host: &impl Host,
        stack: Handle,
        error: &Bound<PyAny>,
        trace: impl FnOnce() -> String,
        uncaught: bool,
    ) -> PyResult<()> {
        self.take_turn(error.py(), host, || {
            let type_name = Obj::from(error).kind().name().into();
            // The program's own `__str__` may not return.
            let (message, trace) = self.watchdog().guard(error.py(), Some(PATIENCE), || (message_of(error), trace()));
            let exception = Some(Thrown { type_name, message, trace: clip(trace, LONGEST_TRACE), uncaught });
            self.stop(
                error.py(),
                Stop { reason: StopReason::Exception.into(), exception, ..Default::default() },
                stack,
            );
            Ok(())
        })
    }

    /// Stops where the program itself has asked to.
    pub fn halt(&self, py: Python, host: &impl Host, stack: Handle) -> PyResult<()> {
        self.take_turn(py, host, || {
            self.stop(py, Stop { reason: StopReason::Breakpoint.into(), ..Default::default() }, stack);
            Ok(())
        })
    }

    fn stop(&self, py: Python, why: Stop, stack: Handle) {
        if let Some(mut mirror) = self.lock(py).filter(|mirror| mirror.arming().is_attached) {
            mirror.stop(why, Some(stack));
        }
    }

    /// Waits until another thread's stop is over.
    pub fn hold(&self, py: Python, host: &impl Host) -> PyResult<()> {
        self.take_turn(py, host, || Ok(()))
    }

    /// Decides with this thread's turn, and serves any stop that comes of it.
    pub(super) fn take_turn(
        &self,
        py: Python,
        host: &impl Host,
        decide: impl FnOnce() -> PyResult<()>,
    ) -> PyResult<()> {
        let thread = Thread::current(py);
        let id = thread.id();
        let outcome = self.aside(py, || {
            self.wait(py, |mirror| mirror.take_turn(id).then_some(()))?;
            decide()?;
            self.arming(py).is_stopped.then(|| self.serve(py, host)).transpose()
        });
        if !matches!(outcome, Ok(None)) {
            self.newest_own.set(None);
        }
        if !self.is_forked() {
            let connection = self.connection();
            py.detach(|| connection.end_turn(id));
        }
        if !matches!(outcome, Ok(None)) {
            self.aside(py, || host.rearm(py));
        }
        if let Some(signal) = self.owed_signal.get().filter(|_| thread.ident() == Builtins::main_ident(py)) {
            self.owed_signal.set(None);
            signal_main_thread(py, signal);
            taking_signals(py, || py.check_signals())?;
        }
        outcome.map(drop)
    }

    fn serve(&self, py: Python, host: &impl Host) -> PyResult<()> {
        flush_output(py);
        let mut inspection = Inspection::new(py, host);
        let next = |mirror: &mut stillframe_client::runtime::Locked| match mirror.next_request() {
            Poll::Ready(request) => Some(request),
            Poll::Pending => None,
        };
        while let Some(request) = self.wait(py, next)?.flatten() {
            if matches!(request, Request::Evaluate { .. }) {
                self.newest_own.update(|it| it.or(Thread::all(py).map(Thread::id).max()));
            }
            let answer =
                self.watchdog().guard(py, None, || inspection.answer(request)).map_err(|error| explain(py, &error));
            self.lock(py).into_iter().zip([answer]).for_each(|(mut mirror, answer)| mirror.answer(answer));
        }
        drop(inspection);
        host.resume(py);
        Ok(())
    }

    fn judge(
        &self,
        host: &impl Host,
        arrival: Arrival,
        frame: &Bound<PyAny>,
        entered: Option<Routine>,
        has_written: bool,
    ) -> PyResult<Verdict> {
        let (py, mut written, mut path) = (frame.py(), Vec::new(), None);
        if let Some(mut mirror) = (has_written || entered.is_some()).then(|| self.lock(py)).flatten() {
            written = if has_written { mirror.take_written() } else { written };
            path = entered.map(|routine| mirror.sources.path(routine).to_owned());
        }
        let mut trial = self.arming(py).breakpoints.trial(arrival.site, path.as_deref(), &written);
        let evaluate = |expression: &str| {
            host.evaluate(py, Some(frame), expression, Purpose::Watch)
                .map(|it| it.unwrap_or_else(|| py.None().into_bound(py)))
        };
        while let Some(question) = trial.question() {
            match question {
                Question::Holds(condition) => {
                    let outcome = unless_interrupted(py, evaluate(condition).and_then(|it| it.is_truthy()))?;
                    trial.holds(outcome);
                }
                Question::Show(expression) => {
                    let outcome = unless_interrupted(py, evaluate(expression).and_then(|it| self.logged(host, &it)))?;
                    trial.shows(outcome);
                }
            }
        }
        Ok(trial.verdict())
    }

    fn logged(&self, host: &impl Host, value: &Bound<PyAny>) -> PyResult<String> {
        match Obj::from(value).text(LOG_WIDTH).filter(|_| Obj::from(value).is_str()) {
            Some(Ok(text) | Err(text)) => Ok(text),
            None => Ok(host.look(value, LOG_WIDTH, &mut own_repr)?.text),
        }
    }
}

/// Ctrl-C belongs to the program.
fn unless_interrupted<T>(py: Python, outcome: PyResult<T>) -> PyResult<Result<T, String>> {
    match outcome {
        Err(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => Err(error),
        outcome => Ok(outcome.map_err(|error| explain(py, &error))),
    }
}

/// What was printed shows now, even if it goes to a pipe.
pub(super) fn flush_output(py: Python) {
    for file in ["__stdout__", "__stderr__"].into_iter().filter_map(|name| Builtins::of_sys(py, name)) {
        // The program may have put anything there, or patched the file.
        let kind = Obj::from(&file).kind();
        if let Some(flush) = kind.inherited(intern!(py, "flush")).filter(|_| !kind.is_mutable()) {
            _ = flush.own().call1((file,));
        }
    }
}
