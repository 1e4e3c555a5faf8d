//! A program under the agent's control, and what the agent is told of it.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use stillframe_client::{
    Session,
    proto::Motion,
    questions::{At, Id},
};
use stillframe_dap::driver::{Catch, Driver, Frame, Move, Phase, Stop, Subject, Variable};
use tokio::time::{Instant, timeout_at};

use crate::{
    arguments,
    questions::DETAIL,
    reply::{BRIEF, Result, cut},
    transcript::Transcript,
};

/// Above and below the line of a stop.
const LINES_AROUND: u32 = 3;
const MOST_VARIABLES: usize = 30;
const DEEPEST_FRAME: u32 = 1000;

pub struct Debuggee {
    pub driver: Driver,
    pub transcript: Transcript,
    /// The number of the last stop that the agent was told of.
    known_stop: AtomicU64,
}

impl Debuggee {
    pub async fn open(subject: Subject, just_my_code: bool, deadline: Instant) -> Result<Self> {
        let transcript = Transcript::default();
        let mut driver = Driver::new(transcript.clone())?;
        let why = match timeout_at(deadline, driver.open(subject, just_my_code)).await {
            Ok(Ok(())) => return Ok(Self { driver, transcript, known_stop: AtomicU64::default() }),
            Ok(Err(failure)) => failure.to_string(),
            Err(_) => "no session has appeared in time. A command must run its program with Stillframe, as \
                       `python -m stillframe` does. If it is only slow to start, give it more `seconds`."
                .into(),
        };
        driver.leave().await;
        let output = transcript.output.take().map(|output| format!("\nIts output:\n{output}"));
        Err((why + &output.unwrap_or_default()).into())
    }

    pub async fn run_to_end(&self) -> Result<()> {
        self.driver.catch(Catch::None).await?;
        // The first stop names the session, in case there is no other.
        self.driver.pause().await?;
        self.driver.release().await?;
        while let Phase::Stopped(Stop { has_ended: false, .. }) = self.driver.halt().await.phase {
            self.driver.go(Move::Forwards(Motion::Continue), None).await?;
        }
        self.driver.await_exit().await;
        Ok(())
    }

    pub fn is_at_known_stop(&self) -> bool {
        self.driver.stop().is_ok_and(|stop| stop.number == self.known_stop.load(Ordering::Relaxed))
    }

    /// If it is stopped in that session. The inner `None` is the present.
    pub fn position_in(&self, session: &Session) -> Option<Option<At>> {
        let stop = self.driver.stop().ok().filter(|stop| !stop.is_the_end())?;
        (self.driver.state().session? == session.key()).then_some(stop.at)
    }

    /// Adds all of them, or none.
    pub async fn add(&self, wanted: Vec<arguments::Breakpoint>) -> Result<()> {
        let top = self.frames(1).await.ok().and_then(|frames| frames.into_iter().next());
        let mut added = Vec::new();
        for breakpoint in wanted {
            match self.add_one(breakpoint, top.as_ref()).await {
                Ok(number) => added.push(number),
                Err(refusal) => {
                    self.driver.remove(|breakpoint| added.contains(&breakpoint.number)).await?;
                    return Err(refusal);
                }
            }
        }
        Ok(())
    }

    async fn add_one(&self, wanted: arguments::Breakpoint, top: Option<&Frame>) -> Result<u32> {
        let site = match (wanted.location, wanted.watch) {
            (Some(location), None) => self.driver.site(&location, top).await?,
            (None, Some(expression)) => self.driver.watchable(&expression, top).await?,
            _ => return Err("give each breakpoint either `location` or `watch`.".into()),
        };
        Ok(self.driver.add(site, wanted.condition, false).await?.number)
    }

    pub async fn list_breakpoints(&self) -> Value {
        Value::from_iter(self.driver.breakpoints().await.iter().map(|it| {
            let (stops_at, verified) = (it.place().to_string(), it.is_verified());
            json!({
                "number": it.number,
                "stops_at": stops_at,
                "condition": it.condition,
                "verified": verified,
                "note": it.note(),
            })
        }))
    }

    pub async fn evaluate(&self, expression: &str, frame: Option<Id>) -> Result<Value> {
        let frames = self.frames(if frame.is_some() { DEEPEST_FRAME } else { 1 }).await?;
        let found = frames.iter().find(|it| frame.is_none() || it.frame == frame);
        if let (Some(frame), None) = (frame, found) {
            return Err(format!("frame {frame} is not on the stack of this stop. `get` reads any frame.").into());
        }
        let result = self.driver.evaluate(expression, found).await?;
        let (parts, more_items) = self.driver.parts(&result, MOST_VARIABLES as u32).await?;
        let (parts, left_out) = briefly(parts);
        let (left_out, output) = (left_out + more_items as usize, self.transcript.output.take());
        Ok(json!({ "value": result.value, "parts": parts, "parts_left_out": left_out, "output": output }))
    }

    /// Where the program is, and what it has written since the last report.
    pub async fn report(&self) -> Result<Value> {
        let state = self.driver.state();
        let mut report = match &state.phase {
            Phase::Stopped(stop) => self.describe(stop).await?,
            Phase::Running => json!({
                "state": "running",
                "hint": "It has not stopped yet. `move` with `continue` waits on, and with `pause` stops it.",
                "breakpoints": self.list_breakpoints().await,
            }),
            Phase::Over => {
                json!({ "state": "ended", "hint": "It has no recording to go back in. Call `debug` again." })
            }
        };
        report["exit_code"] = state.exit_code.into();
        report["output"] = self.transcript.output.take().into();
        report["notes"] = self.transcript.notes.take().into();
        Ok(report)
    }

    async fn describe(&self, stop: &Stop) -> Result<Value> {
        self.known_stop.store(stop.number, Ordering::Relaxed);
        let mut frames = self.driver.frames(stop.thread, DETAIL.frames + 1).await?;
        let has_more_frames = frames.len() > DETAIL.frames as usize;
        frames.truncate(DETAIL.frames as usize);
        let (source, (variables, left_out)) = match frames.first() {
            Some(top) => (self.source(top).await, briefly(self.driver.locals(top).await?)),
            None => (None, briefly(Vec::new())),
        };
        let place = |it: &Frame| json!({ "procedure": it.name, "file": it.file(), "line": it.line, "frame": it.frame });
        Ok(json!({
            "state": if stop.is_the_end() { "ended" } else { "stopped" },
            "reason": stop.reason,
            "exception": self.driver.exception(stop).await,
            "hit": Value::from_iter(self.driver.settle(stop).await?.iter().map(|it| it.number)),
            "at": self.driver.position(stop).await,
            "past": stop.is_past,
            "frames": Value::from_iter(frames.iter().map(place)),
            "more_frames": has_more_frames,
            "source": source,
            "variables": variables,
            "variables_left_out": left_out,
        }))
    }

    /// Numbered lines, with an arrow at the one that is about to run.
    async fn source(&self, frame: &Frame) -> Option<Vec<String>> {
        let text = self.driver.text_of_frame(frame).await.ok()?;
        let near = (1..).zip(text.lines()).filter(|(number, _)| frame.line.abs_diff(*number) <= LINES_AROUND);
        let numbered = near.map(|(number, line): (u32, _)| {
            let mut line = format!("{} {number} {line}", if number == frame.line { "->" } else { "  " });
            cut(&mut line, BRIEF);
            line
        });
        Some(numbered.collect())
    }

    async fn frames(&self, most: u32) -> Result<Vec<Frame>> {
        Ok(self.driver.frames(self.driver.stop()?.thread, most).await?)
    }
}

/// Also gives how many are left out.
fn briefly(variables: Vec<Variable>) -> (Value, usize) {
    let left_out = variables.len().saturating_sub(MOST_VARIABLES);
    let listed = variables.into_iter().take(MOST_VARIABLES).map(|Variable { name, mut value, .. }| {
        cut(&mut value, BRIEF);
        json!({ "name": name, "value": value })
    });
    (listed.collect(), left_out)
}
