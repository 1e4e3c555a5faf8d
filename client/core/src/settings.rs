//! What a runtime says about itself when it connects.

use stillframe_proto::{CreateSessionRequest, Hello, Preset, Profile, Runtime, hello};

/// How a mirror begins.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The session's name.
    pub name: String,
    /// What the program is called, whatever name its session is given.
    pub program: String,
    /// What the runtime can do. Its `records` says whether this program is recorded.
    pub runtime: Runtime,
    /// The program is not to run before a debugger has set its breakpoints.
    pub waits: bool,
    pub records_secrets: bool,
    pub is_ephemeral: bool,
    /// The id of the session whose program has started this one, or empty.
    pub parent: String,
    /// The session serves only for its excerpts.
    pub is_scratch: bool,
    /// The binding does [chores](crate::Chore). Otherwise it looks at the arming before every statement.
    pub does_chores: bool,
}

impl Settings {
    /// With what the environment says, which `variable` reads.
    pub fn overridden(mut self, mut variable: impl FnMut(&str) -> Option<String>) -> Self {
        self.name = variable("STILLFRAME_SESSION").filter(|name| !name.is_empty()).unwrap_or(self.name);
        let mut is_set = |name| variable(name).is_some_and(|value| value == "1");
        self.waits |= is_set("STILLFRAME_WAIT");
        self.runtime.records |= is_set("STILLFRAME_RECORD");
        self.records_secrets |= is_set("STILLFRAME_RECORD_SECRETS");
        self
    }

    pub(crate) fn declaration(&self) -> Runtime {
        Runtime { captures: true, lists: self.runtime.records, ..self.runtime.clone() }
    }

    /// From the program's environment the daemon learns what to withhold.
    pub fn hello(&self, environment: impl IntoIterator<Item = (String, String)>) -> Hello {
        // A mirror's language has bound its methods already.
        let profile = Profile { binds_methods: Some(false), seals_classes: Some(false), ..Default::default() };
        let create = CreateSessionRequest {
            name: self.name.clone(),
            profile: Some(Profile { preset: Preset::Dynamic.into(), ..profile }),
            take_name: true,
            ephemeral: self.is_ephemeral,
            parent: self.parent.clone(),
            program: self.program.clone(),
            ..Default::default()
        };
        Hello {
            target: Some(hello::Target::Create(create)),
            mirror: true,
            runtime: Some(self.declaration()),
            scratch: self.is_scratch,
            record_secrets: self.records_secrets,
            environment: environment.into_iter().filter(|_| !self.records_secrets).collect(),
            ..Default::default()
        }
    }
}
