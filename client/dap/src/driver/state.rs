//! What the adapter's events have said so far.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use stillframe_client::{proto::Channel, questions::At};

#[derive(Clone, Default)]
pub struct State {
    pub phase: Phase,
    /// The session's id, once it has had a stop.
    pub session: Option<String>,
    pub exit_code: Option<i32>,
    /// The launched command has exited, and all its output has come.
    pub(super) has_exited: bool,
    /// By the adapter's ids.
    pub(super) bindings: HashMap<u32, Binding>,
    /// That of the stop that is about to be told.
    position: Position,
    stops: u64,
}

#[derive(Clone, Default)]
pub enum Phase {
    /// The program runs, or a search of its past does.
    #[default]
    Running,
    Stopped(Stop),
    /// The program has ended and has no past, or its session is lost.
    Over,
}

#[derive(Clone)]
pub struct Stop {
    /// Tells it from every other stop. Frames last for only one.
    pub number: u64,
    /// As the protocol has it: `breakpoint`, `step`, `exception` and so on.
    pub reason: String,
    pub thread: u32,
    /// None where the session's present is read.
    pub at: Option<At>,
    pub is_past: bool,
    pub is_recorded: bool,
    /// The program has ended, wherever in its past this is.
    pub has_ended: bool,
    /// The adapter's ids of those that were hit.
    pub(super) breakpoints: Vec<u32>,
}

/// What has become of a breakpoint.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Binding {
    pub id: u32,
    pub verified: bool,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Position {
    session: Option<String>,
    at: Option<At>,
    past: bool,
    recorded: bool,
    ended: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stopped {
    reason: String,
    thread_id: u32,
    hit_breakpoint_ids: Vec<u32>,
}

impl Stop {
    /// It is the last state of a program that has ended.
    pub fn is_the_end(&self) -> bool {
        self.has_ended && !self.is_past
    }
}

impl Binding {
    pub fn has_failed(&self) -> bool {
        self.reason.as_deref() == Some("failed")
    }
}

impl State {
    pub(super) fn hear(&mut self, event: &str, body: &Value) {
        match event {
            "stillframe/position" => {
                self.position = Position::deserialize(body).unwrap_or_default();
                self.session = self.position.session.clone();
            }
            "stopped" => self.stop(Stopped::deserialize(body).unwrap_or_default()),
            "continued" => self.set_off(),
            "exited" | "stillframe/exited" => {
                (self.exit_code, self.has_exited) = (i32::deserialize(&body["exitCode"]).ok(), true)
            }
            "terminated" => self.phase = Phase::Over,
            "breakpoint" => self.bindings.extend(binding_of(body).map(|binding| (binding.id, binding))),
            _ => {}
        }
    }

    pub(super) fn set_off(&mut self) {
        if let Phase::Stopped(_) = self.phase {
            self.phase = Phase::Running;
        }
    }

    fn stop(&mut self, Stopped { reason, thread_id, hit_breakpoint_ids }: Stopped) {
        let Position { at, past, recorded, ended, .. } = self.position.clone();
        self.stops += 1;
        self.phase = Phase::Stopped(Stop {
            number: self.stops,
            reason,
            thread: thread_id,
            at,
            is_past: past,
            is_recorded: recorded,
            has_ended: ended,
            breakpoints: hit_breakpoint_ids,
        });
    }
}

/// What an event has for the console.
pub(super) fn text_of(event: &str, body: &Value) -> Option<(Channel, String)> {
    match event {
        "output" => {
            let channel = match body["category"].as_str() {
                Some("stdout") => Channel::Stdout,
                Some("stderr") => Channel::Stderr,
                _ => Channel::Console,
            };
            Some((channel, body["output"].as_str()?.into()))
        }
        "breakpoint" => {
            let why = binding_of(body).filter(Binding::has_failed)?.message?;
            Some((Channel::Console, format!("A breakpoint will not stop the program: {why}\n")))
        }
        _ => None,
    }
}

fn binding_of(body: &Value) -> Option<Binding> {
    Binding::deserialize(&body["breakpoint"]).ok()
}
