//! Modules and their text.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};
use stillframe_client::proto::{
    self, Frame, GetSourceRequest, ListMembersRequest, Range, Symbol, SymbolKind, get_source_request::Of,
};
use tokio::sync::watch;

use crate::{
    debuggee::Debuggee,
    failure::{Result, failure},
    paths::{Remote, file_name},
    protocol::{Outbox, arguments, nonempty, object},
};

/// What a source reference stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Text {
    file: String,
    /// A frame that still runs an older version of the file.
    stale_frame: Option<u64>,
}

impl Debuggee {
    pub fn source_of_frame(&self, frame: &Frame) -> Option<Value> {
        let file = nonempty(&frame.file)?.into();
        Some(self.describe(Text { file, stale_frame: frame.stale.then_some(frame.id) }))
    }

    fn source_of_module(&self, module: &Symbol) -> Option<Value> {
        Some(self.describe(Text { file: file_of(module)?.into(), stale_frame: None }))
    }

    fn describe(&self, text: Text) -> Value {
        let local = self.paths.local(&text.file);
        let stale = text.stale_frame.is_some();
        object! {
            "name": file_name(&text.file),
            "path": local.path,
            "origin": stale.then_some("as it was when the call began"),
            "sourceReference": (stale || !local.exists).then(|| self.texts.number(text.clone())),
        }
    }

    /// The runtime's name for a file of the editor's.
    pub fn file(&self, source: &arguments::Source) -> Result<Remote> {
        match (self.text(source), source.path.as_deref().and_then(nonempty)) {
            (Some(text), _) => Ok(Remote::exact(text.file)),
            (None, Some(path)) => Ok(self.paths.remote(path)),
            (None, None) => Err(failure!("the source has no path, and no reference from this session.")),
        }
    }

    /// An editor may keep a reference from an earlier adapter, and only the path gives that away.
    fn text(&self, source: &arguments::Source) -> Option<Text> {
        let text = self.texts.get(source.source_reference?)?;
        let is_its_path = |path: &String| *path == text.file || self.paths.remote(path).matches(&text.file);
        source.path.as_ref().is_none_or(is_its_path).then_some(text)
    }

    pub async fn source(
        &self,
        arguments::GetSource { source, source_reference }: arguments::GetSource,
    ) -> Result<Value> {
        let path = source.as_ref().and_then(|source| source.path.clone());
        let source_reference = source.and_then(|source| source.source_reference).or(source_reference);
        let source = self.fetch(&arguments::Source { path, source_reference }).await?;
        let content = nonempty(&source.text).ok_or_else(|| failure!("the session has no text for this source."))?;
        Ok(json!({ "content": content }))
    }

    pub async fn breakpoint_locations(&self, asked: arguments::BreakpointLocations) -> Result<Value> {
        let editor = self.editor;
        let position = |line, column: Option<u32>, edge| {
            (editor.read_line(line), column.map_or(edge, |column| editor.read_column(column)))
        };
        let first = position(asked.line, asked.column, 0);
        let last = position(asked.end_line.unwrap_or(asked.line), asked.end_column, u32::MAX);
        let is_asked = |statement: &Range| (first..=last).contains(&(statement.line, statement.column));
        let statements = self.fetch(&asked.source).await?.statements.into_iter().filter(is_asked);
        let locations = statements.map(|statement| editor.place(json!({}), statement));
        Ok(json!({ "breakpoints": Value::from_iter(locations) }))
    }

    /// Empty if no module has that file yet.
    async fn fetch(&self, source: &arguments::Source) -> Result<proto::Source> {
        let of = match self.text(source).and_then(|text| text.stale_frame) {
            Some(frame) => Of::Frame(frame),
            None => {
                let (file, modules) = (self.file(source)?, self.list_modules().await?);
                let found = modules.iter().find(|module| file_of(module).is_some_and(|path| file.matches(path)));
                let Some(module) = found else { return Ok(proto::Source::default()) };
                Of::Symbol(module.id.into())
            }
        };
        let reply = self.session.call(GetSourceRequest { of: Some(of), ..Default::default() }).await?;
        Ok(reply.source.unwrap_or_default())
    }

    pub async fn modules(&self, asked: arguments::Modules) -> Result<Value> {
        let modules = self.list_modules().await?;
        let count = asked.module_count.filter(|count| *count > 0).unwrap_or(usize::MAX);
        let page = modules.iter().skip(asked.start_module.unwrap_or(0)).take(count).map(|module| self.module(module));
        Ok(json!({ "modules": Value::from_iter(page), "totalModules": modules.len() }))
    }

    pub async fn loaded_sources(&self) -> Result<Value> {
        let modules = self.list_modules().await?;
        Ok(json!({ "sources": Value::from_iter(modules.iter().filter_map(|module| self.source_of_module(module))) }))
    }

    /// Tells the editor of the modules that there are, and then how they differ after each run of changes.
    pub async fn report_modules(self: Arc<Self>, outbox: Outbox, mut changes: watch::Receiver<()>) {
        let report = |reason, module: &Symbol| {
            outbox.event("module", json!({ "reason": reason, "module": self.module(module) }));
            if let Some(source) = self.source_of_module(module) {
                outbox.event("loadedSource", json!({ "reason": reason, "source": source }));
            }
        };
        let mut known = BTreeMap::<u64, Symbol>::new();
        while let Ok(modules) = self.list_modules().await {
            for module in &modules {
                match known.remove(&module.id) {
                    None => report("new", module),
                    Some(old) if old.version != module.version => report("changed", module),
                    Some(_) => {}
                }
            }
            known.values().for_each(|module| report("removed", module));
            known = modules.into_iter().map(|module| (module.id, module)).collect();
            if changes.changed().await.is_err() {
                break;
            }
        }
    }

    fn module(&self, module: &Symbol) -> Value {
        let path = file_of(module).map(|file| self.paths.local(file).path);
        object! { "id": module.id.to_string(), "name": module.name, "path": path }
    }

    /// The modules and classes of the global scope, and of each project in it.
    async fn list_modules(&self) -> Result<Vec<Symbol>> {
        let kinds = [SymbolKind::Project, SymbolKind::Module, SymbolKind::Class].map(i32::from).to_vec();
        let members = |parent: u64| {
            let (parent, kinds) = (Some(parent.into()), kinds.clone());
            self.session.all(ListMembersRequest { parent, kinds, ..Default::default() })
        };
        let mut modules = Vec::new();
        for member in members(Self::GLOBAL_SCOPE).await? {
            match member.kind() {
                SymbolKind::Project => modules.extend(members(member.id).await?),
                _ => modules.push(member),
            }
        }
        Ok(modules)
    }
}

fn file_of(module: &Symbol) -> Option<&str> {
    nonempty(&module.module.as_ref()?.source.as_ref()?.path)
}
