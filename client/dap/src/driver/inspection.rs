//! Looking at a stopped program.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use stillframe_client::questions::{At, Id};

use super::{Driver, Stop};
use crate::failure::{Result, failure};

/// It lasts for one stop.
#[derive(Clone, Deserialize)]
pub struct Frame {
    pub id: u32,
    /// The daemon's id for it, which lasts as long as the call. Its absence stands for a stack with no frames.
    pub frame: Option<Id>,
    pub name: String,
    /// Zero if it is not known.
    pub line: u32,
    source: Option<Source>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    path: Option<String>,
    source_reference: Option<u32>,
}

#[derive(Deserialize)]
pub struct Thread {
    pub id: u32,
    pub name: String,
}

/// A variable, a part of a value, a scope, or the result of an expression.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Variable {
    pub name: String,
    #[serde(alias = "result")]
    pub value: String,
    variables_reference: u32,
    indexed_variables: u32,
}

impl Frame {
    pub fn file(&self) -> Option<&str> {
        self.source.as_ref()?.path.as_deref()
    }
}

impl Driver {
    pub async fn threads(&self) -> Result<Vec<Thread>> {
        self.field("threads", json!({}), "threads").await
    }

    /// Top first.
    pub async fn frames(&self, thread: u32, most: u32) -> Result<Vec<Frame>> {
        self.field("stackTrace", json!({ "threadId": thread, "levels": most }), "stackFrames").await
    }

    /// Its top frame's call and line.
    pub async fn top(&self, thread: u32) -> Result<(Option<Id>, u32)> {
        Ok(self.frames(thread, 1).await?.first().map(|top| (top.frame, top.line)).unwrap_or_default())
    }

    /// In a recording, even the present has one.
    pub async fn position(&self, stop: &Stop) -> Option<At> {
        if stop.at.is_some() || !stop.is_recorded {
            return stop.at;
        }
        self.field("stillframe/locate", json!({}), "at").await.ok()
    }

    /// Its type and its message, if the stop is at one.
    pub async fn exception(&self, stop: &Stop) -> Option<String> {
        (stop.reason == "exception").then_some(())?;
        let thrown: Value = self.ask("exceptionInfo", json!({ "threadId": stop.thread })).await.ok()?;
        let words = ["exceptionId", "description"].map(|field| thrown[field].as_str().filter(|it| !it.is_empty()));
        Some(Vec::from_iter(words.into_iter().flatten()).join(": "))
    }

    /// The frame's own variables and those that it shares with the procedures around it. Top-level code has none, and
    /// gives its module's.
    pub async fn locals(&self, frame: &Frame) -> Result<Vec<Variable>> {
        let locals = self.variables(frame, |scope| scope == "Locals" || scope.starts_with("Closure")).await?;
        if locals.is_empty() && self.is_top_level(frame).await? { self.globals(frame).await } else { Ok(locals) }
    }

    async fn is_top_level(&self, frame: &Frame) -> Result<bool> {
        let modules: Vec<Value> = self.field("modules", json!({}), "modules").await?;
        Ok(modules.iter().any(|module| module["path"].as_str() == frame.file() && module["name"] == frame.name))
    }

    /// The variables of the frame's module.
    pub async fn globals(&self, frame: &Frame) -> Result<Vec<Variable>> {
        self.variables(frame, |scope| scope == "Module").await
    }

    async fn variables(&self, frame: &Frame, is_wanted: fn(&str) -> bool) -> Result<Vec<Variable>> {
        let scopes: Vec<Variable> = self.field("scopes", json!({ "frameId": frame.id }), "scopes").await?;
        let mut variables = Vec::new();
        for scope in scopes.iter().filter(|scope| is_wanted(&scope.name)) {
            variables.extend(self.parts(scope, 0).await?.0);
        }
        Ok(variables)
    }

    /// A value's fields and its first items, and how many items are left out.
    pub async fn parts(&self, whole: &Variable, most_items: u32) -> Result<(Vec<Variable>, u32)> {
        let (reference, count) = (whole.variables_reference, whole.indexed_variables.min(most_items));
        let mut parts = Vec::new();
        if reference != 0 {
            let fields = json!({ "variablesReference": reference, "filter": "named" });
            parts = self.field("variables", fields, "variables").await?;
        }
        if count != 0 {
            let items = json!({ "variablesReference": reference, "filter": "indexed", "start": 0, "count": count });
            parts.extend(self.field::<Vec<Variable>>("variables", items, "variables").await?);
        }
        Ok((parts, whole.indexed_variables - count))
    }

    /// A live program runs statements too, which have no value.
    pub async fn evaluate(&self, expression: &str, frame: Option<&Frame>) -> Result<Variable> {
        let frame = frame.map(|frame| frame.id);
        self.ask("evaluate", json!({ "expression": expression, "frameId": frame, "context": "repl" })).await
    }

    /// The names that the last word of an expression could become.
    pub async fn completions(&self, text: &str, frame: Option<&Frame>) -> Result<Vec<String>> {
        let (frame, column) = (frame.map(|frame| frame.id), text.encode_utf16().count() + 1);
        let asked = json!({ "text": text, "column": column, "frameId": frame });
        let targets: Vec<Value> = self.field("completions", asked, "targets").await?;
        Ok(targets.iter().filter_map(|target| Some(target["label"].as_str()?.into())).collect())
    }

    /// The text that the frame runs.
    pub async fn text_of_frame(&self, frame: &Frame) -> Result<String> {
        self.text(frame.source.as_ref().ok_or_else(|| failure!("{} has no source.", frame.name))?).await
    }

    pub async fn text_of_file(&self, file: &str) -> Result<String> {
        self.text(&Source { path: Some(file.into()), source_reference: None }).await
    }

    /// A file that the program has not loaded is read from the disk.
    async fn text(&self, source: &Source) -> Result<String> {
        let on_disk = || fs::read(source.path.as_ref().filter(|_| source.source_reference.is_none())?).ok();
        let text = self.field("source", json!({ "source": source }), "content").await;
        text.or_else(|failure| on_disk().map(|bytes| String::from_utf8_lossy(&bytes).into()).ok_or(failure))
    }

    /// The files that the program has loaded.
    pub async fn files(&self) -> Result<Vec<String>> {
        let sources: Vec<Source> = self.field("loadedSources", json!({}), "sources").await?;
        Ok(sources.into_iter().filter_map(|source| source.path).collect())
    }

    /// The whole path of a file in the working folder, among those that are loaded, or beside the frame's.
    pub async fn find_file(&self, name: &str, frame: Option<&Frame>) -> Result<String> {
        let within = |folder: &Path| {
            let path = folder.join(name).canonicalize().ok().filter(|path| path.is_file())?;
            Some(path.to_string_lossy().into_owned())
        };
        if let Some(path) = within(&self.folder) {
            return Ok(path);
        }
        let mut loaded = self.files().await?;
        loaded.retain(|path| Path::new(path).ends_with(name));
        loaded.sort();
        loaded.dedup();
        if loaded.len() > 1 {
            return Err(failure!("`{name}` could be {}. Give more of its path.", loaded.join(" or ")));
        }
        let found = loaded.pop().or_else(|| within(Path::new(frame?.file()?).parent()?));
        found.ok_or_else(|| failure!("`{name}` is not loaded, and not in the working folder. Give its whole path."))
    }

    async fn field<T: DeserializeOwned>(&self, request: &str, arguments: Value, field: &str) -> Result<T> {
        let body: Value = self.ask(request, arguments).await?;
        Ok(T::deserialize(&body[field])?)
    }
}
