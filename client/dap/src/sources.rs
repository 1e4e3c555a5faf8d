//! The session's modules and their statements.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};
use stillframe_client::proto::{self, Frame, GetScopeRequest, Modifier, Position, Range, Symbol};
use tokio::sync::watch;

use crate::{
    debuggee::Debuggee,
    failure::Result,
    protocol::{Outbox, arguments, nonempty, object},
};

impl Debuggee {
    fn source_of_module(&self, module: &Symbol) -> Option<Value> {
        Some(self.source_of_file(module.file()?))
    }

    /// Whether the frame's module or project is marked as a library.
    pub async fn is_in_library(&self, frame: &Frame, at: Option<Position>) -> Result<bool> {
        if let Some(is_library) = self.libraries.lock().get(&frame.file) {
            return Ok(*is_library);
        }
        let request = GetScopeRequest { symbol: Some(frame.procedure.into()), at, ..Default::default() };
        let scopes = self.session.call(request).await?.scopes;
        let is_library = scopes.iter().flat_map(Symbol::modifiers).any(|modifier| modifier == Modifier::Library);
        self.libraries.lock().extend(nonempty(&frame.file).map(|file| (file.into(), is_library)));
        Ok(is_library)
    }

    pub async fn breakpoint_locations(&self, asked: arguments::BreakpointLocations) -> Result<Value> {
        let editor = self.editor;
        let position = |line, column: Option<u32>, edge| {
            (editor.read_line(line), column.map_or(edge, |column| editor.read_column(column)))
        };
        let first = position(asked.line, asked.column, 0);
        let last = position(asked.end_line.unwrap_or(asked.line), asked.end_column, u32::MAX);
        let is_asked = |statement: &Range| (first..=last).contains(&(statement.line, statement.column));
        let is_outdated = self.is_outdated(&asked.source).await?;
        let statements = if is_outdated { Vec::new() } else { self.present_source(&asked.source).await?.statements };
        let locations = statements.into_iter().filter(is_asked).map(|statement| editor.place(json!({}), statement));
        Ok(json!({ "breakpoints": Value::from_iter(locations) }))
    }

    /// Empty if no module has that file yet.
    pub async fn present_source(&self, source: &arguments::Source) -> Result<proto::Source> {
        let file = self.file(source)?;
        Ok(self.session.source(|path| file.matches(path)).await?.unwrap_or_default())
    }

    pub async fn modules(&self, asked: arguments::Modules) -> Result<Value> {
        let modules = self.session.modules().await?;
        let count = asked.module_count.filter(|count| *count > 0).unwrap_or(usize::MAX);
        let page = modules.iter().skip(asked.start_module.unwrap_or(0)).take(count).map(|module| self.module(module));
        Ok(json!({ "modules": Value::from_iter(page), "totalModules": modules.len() }))
    }

    pub async fn loaded_sources(&self) -> Result<Value> {
        let modules = self.session.modules().await?;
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
        loop {
            // Without the daemon there is no news, and attaching again counts as a change.
            let modules = self.session.modules().await.unwrap_or_else(|_| known.values().cloned().collect());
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
        let path = module.file().map(|file| self.paths.local(file).path);
        object! { "id": module.id.to_string(), "name": module.name, "path": path }
    }
}
