//! The arguments of the requests, as far as the adapter reads them.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

/// Declares structs whose fields are all public, and in camel case on the wire.
macro_rules! arguments {
    ($($(#[$about:meta])* $name:ident { $($(#[$detail:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$about])*
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($(#[$detail])* pub $field: $type),* }
    )*};
}
pub(super) use arguments;

arguments! {
    Attach { session: Option<String>, file: Option<PathBuf>, #[serde(flatten)] options: Options }
    Launch {
        command: Vec<String>,
        cwd: Option<PathBuf>,
        /// A null removes the variable.
        #[serde(default, deserialize_with = "variables")]
        env: BTreeMap<String, Option<String>>,
        #[serde(default)]
        console: Console,
        #[serde(default)]
        no_debug: bool,
        #[serde(default)]
        record: bool,
        #[serde(default)]
        record_secrets: bool,
        #[serde(flatten)]
        options: Options,
    }
    /// What `attach` and `launch` share.
    #[derive(Clone, Serialize)]
    Options {
        #[serde(default)]
        path_mappings: Vec<PathMapping>,
        #[serde(default)]
        just_my_code: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        report_position: bool,
        /// A child's end is no reason to stay.
        #[serde(default, skip_serializing)]
        stop_at_end: bool,
    }
    #[derive(Clone, Serialize)]
    PathMapping { local_root: String, remote_root: String }
    #[derive(Default)]
    Disconnect { terminate_debuggee: Option<bool>, #[serde(default)] suspend_debuggee: bool }
    Cancel { request_id: Option<i64> }
    Thread { thread_id: u32 }
    Frame { frame_id: u32 }
    GotoTargets { source: Source, line: u32 }
    Goto { thread_id: u32, target_id: u32 }

    #[derive(PartialEq)]
    Source { path: Option<String>, source_reference: Option<u32> }
    SetBreakpoints { source: Source, breakpoints: Option<Vec<SourceBreakpoint>> }
    SourceBreakpoint { line: u32, column: Option<u32>, #[serde(flatten)] trigger: Trigger }
    SetFunctionBreakpoints { breakpoints: Vec<FunctionBreakpoint> }
    FunctionBreakpoint { name: String, #[serde(flatten)] trigger: Trigger }
    DataBreakpointInfo { variables_reference: Option<u32>, name: String, frame_id: Option<u32> }
    SetDataBreakpoints { breakpoints: Vec<DataBreakpoint> }
    DataBreakpoint { data_id: String, #[serde(flatten)] trigger: Trigger }
    Trigger { condition: Option<String>, hit_condition: Option<String>, log_message: Option<String> }
    SetExceptionBreakpoints { filters: Vec<String> }
    BreakpointLocations {
        source: Source,
        line: u32,
        column: Option<u32>,
        end_line: Option<u32>,
        end_column: Option<u32>,
    }
    GetSource { source: Option<Source>, source_reference: Option<u32> }
    Modules { start_module: Option<usize>, module_count: Option<usize> }

    StackTrace { thread_id: u32, start_frame: Option<u32>, levels: Option<u32> }
    #[derive(Default)]
    Variables { variables_reference: u32, filter: Option<Filter>, start: Option<u32>, count: Option<u32> }
    SetVariable { variables_reference: u32, name: String, value: String }
    Evaluate { expression: String, frame_id: Option<u32>, context: Option<String> }
    SetExpression { expression: String, value: String, frame_id: Option<u32> }
    Completions { text: String, frame_id: Option<u32>, line: Option<u32>, column: u32 }
}

/// Lua writes an empty map as `[]`, and Lisp as `null`.
fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Option<String>>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(BTreeMap::new()),
        Value::Array(items) if items.is_empty() => Ok(BTreeMap::new()),
        variables => BTreeMap::deserialize(variables).map_err(D::Error::custom),
    }
}

impl Source {
    /// The path of a file that the editor has opened by itself, and not through the adapter.
    pub fn own_path(&self) -> Option<&str> {
        self.path.as_deref().filter(|_| self.source_reference.unwrap_or(0) == 0)
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Console {
    #[default]
    #[serde(rename = "internalConsole")]
    Internal,
    #[serde(rename = "integratedTerminal")]
    IntegratedTerminal,
    #[serde(rename = "externalTerminal")]
    ExternalTerminal,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    Named,
    Indexed,
}
