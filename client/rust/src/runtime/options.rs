//! What a runtime says about itself when it connects.

use std::env;

use stillframe_core::Settings;

use crate::{
    Target,
    proto::{Dialect, Runtime, Words},
};

/// How to connect, and what the runtime can do. A debugger offers only what is switched on here.
#[derive(Clone, Default)]
pub struct Options {
    /// The language that it runs.
    pub language: String,
    /// How the daemon reads its expressions in the past. By default that follows from the language.
    pub dialect: Dialect,
    /// What the language calls null, true and false, if its dialect is the common one.
    pub words: Words,
    /// Connecting returns only once a debugger has set its breakpoints. `STILLFRAME_WAIT=1` does the same.
    pub wait: bool,
    /// It implements [`Inspector::evaluate`](super::Inspector::evaluate).
    pub evaluates: bool,
    /// It implements [`Inspector::assign`](super::Inspector::assign) too.
    pub assigns: bool,
    /// It calls [`Debugger::raised`](super::Debugger::raised).
    pub reports_exceptions: bool,
    /// It calls [`Debugger::changed`](super::Debugger::changed), so a recording need not compare its variables.
    pub reports_changes: bool,
    /// Records the program, so that it can be stepped backwards. `STILLFRAME_RECORD=1` does the same.
    pub record: bool,
    /// Keeps passwords and the like in the recording. `STILLFRAME_RECORD_SECRETS=1` does the same.
    pub record_secrets: bool,
    /// Never writes the session to disk.
    pub ephemeral: bool,
    /// The daemon. `None` means [`Target::from_env`].
    pub target: Option<Target>,
}

impl Options {
    pub(super) fn settings(&self, name: &str) -> Settings {
        let runtime = Runtime {
            language: self.language.clone(),
            dialect: self.dialect.into(),
            words: Some(self.words.clone()),
            records: self.record,
            evaluates: self.evaluates,
            assigns: self.assigns,
            reports_exceptions: self.reports_exceptions,
            terminates: true,
            ..Default::default()
        };
        let settings = Settings {
            name: name.into(),
            program: name.into(),
            runtime,
            waits: self.wait,
            records_secrets: self.record_secrets,
            is_ephemeral: self.ephemeral,
            does_chores: false,
            ..Default::default()
        };
        settings.overridden(|variable| env::var(variable).ok())
    }
}
