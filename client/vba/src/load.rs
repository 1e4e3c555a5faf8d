//! Makes a session match a project.

mod contents;
mod report;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use prost::Message;
use stillframe_client::{Client, Session};
use stillframe_proto::{
    ApplyRequest, Diagnostic, GetSourceRequest, ListDiagnosticsRequest, MAX_MESSAGE_BYTES, Operation, Reason, Receipt,
    ReplaceModuleRequest, get_source_request,
};

use self::contents::Contents;
pub use self::report::Report;
use crate::syntax::Module;
use crate::{Error, Problem, Progress, Project};

const BATCH_BYTES: usize = 16 << 20;
/// A module travels whole, with room left for the rest of its request.
const MAX_MODULE_BYTES: usize = MAX_MESSAGE_BYTES - BATCH_BYTES;

impl Project {
    /// Makes an existing session match the project. A module with a problem keeps its last good definition.
    /// `progress` hears how many modules are sent, and how many there are.
    pub async fn load(self, client: &Client, session: &str, progress: Progress<'_>) -> Result<Report, Error> {
        let session = client.session(session);
        let contents = Contents::prepare(&session, &self).await?;
        let mut load = Load::new(session, contents, self);
        if load.contents.has_modules() {
            load.hold_back_new_problems().await?;
        }
        let receipts = load.send(false, progress).await?;
        let diagnostics = load.diagnostics().await?;
        let own = load.modules.iter().filter(|entry| entry.project == load.contents.main()).map(|entry| &entry.module);
        Ok(Report::new(own, receipts, load.problems, diagnostics))
    }
}

/// A module, and the id of the project that it goes in.
struct Entry {
    project: u64,
    module: Module,
    bytes: usize,
}

struct Load {
    session: Session,
    contents: Contents,
    /// The modules that are still to be loaded.
    modules: Vec<Entry>,
    /// Why each of the other files is not.
    problems: Vec<Problem>,
    only_file: Option<PathBuf>,
}

impl Load {
    fn new(session: Session, contents: Contents, project: Project) -> Self {
        let (mut modules, mut problems) = (Vec::new(), Vec::new());
        for (folder, project) in [project.main].into_iter().chain(project.references).zip(contents.projects()) {
            problems.extend(folder.problems);
            for module in folder.modules {
                match module.definition.encoded_len() {
                    bytes @ ..=MAX_MODULE_BYTES => modules.push(Entry { project, module, bytes }),
                    _ => problems.push(module.problem("the module declares too much to send; split it".into())),
                }
            }
        }
        Self { session, contents, modules, problems, only_file: project.only_file }
    }

    /// Sets aside each edited module that is sound in the session and would not be after the load.
    async fn hold_back_new_problems(&mut self) -> Result<(), Error> {
        let before = self.diagnostics().await?;
        let unsound: HashSet<String> = before.into_iter().filter(is_problem).map(|problem| problem.module).collect();
        let mut cleared = HashSet::new();
        // Holding one module back can break another that was edited along with it.
        loop {
            let receipts = self.send(true, &|_, _| {}).await?;
            let diagnostics = receipts.into_iter().flat_map(|receipt| receipt.diagnostics);
            let mut held = HashSet::new();
            for problem in diagnostics.filter(|found| is_problem(found) && !unsound.contains(&found.module)) {
                let file = PathBuf::from(&problem.file);
                if held.contains(&file) || (!cleared.contains(&file) && self.is_edited(&file).await?) {
                    self.problems.push(Problem::from(problem).held_back());
                    held.insert(file);
                } else {
                    cleared.insert(file);
                }
            }
            if held.is_empty() {
                return Ok(());
            }
            self.modules.retain(|entry| !held.contains(&entry.module.path));
        }
    }

    /// Whether the session has this file's module, with some other text.
    async fn is_edited(&self, file: &Path) -> Result<bool, Error> {
        let Some(entry) = self.modules.iter().find(|entry| entry.module.path == file) else { return Ok(false) };
        let Some(id) = self.contents.find(entry.project, &entry.module.definition) else { return Ok(false) };
        let request = GetSourceRequest { of: Some(get_source_request::Of::Symbol(id.into())), ..Default::default() };
        let source = self.session.call(request).await?.source;
        Ok(source.as_ref().map(|source| source.text.as_str()) != entry.module.text())
    }

    /// Sends the modules in as few batches as they fit in, and the removals with the last. A module that the daemon
    /// refuses becomes a problem, and its batch goes again without it.
    async fn send(&mut self, dry_run: bool, progress: Progress<'_>) -> Result<Vec<Receipt>, Error> {
        let (mut sent, mut receipts) = (0, Vec::new());
        loop {
            progress(sent, self.modules.len());
            let count = batch_len(&self.modules[sent..]);
            let is_last = sent + count == self.modules.len();
            let mut operations: Vec<Operation> = self.modules[sent..][..count].iter().map(replacement).collect();
            if is_last {
                operations.extend(self.contents.tidy(&self.modules, &self.problems, self.only_file.as_deref()));
            }
            match self.session.call(ApplyRequest { operations, dry_run, ..Default::default() }).await {
                Ok(reply) => receipts.extend(reply.receipt),
                Err(error) => {
                    let Some(index) = error.operation().filter(|&index| index < count) else {
                        return Err(error.into());
                    };
                    self.problems.push(self.modules.remove(sent + index).module.problem(error.to_string()));
                    continue;
                }
            }
            sent += count;
            if is_last {
                progress(sent, sent);
                return Ok(receipts);
            }
        }
    }

    async fn diagnostics(&self) -> Result<Vec<Diagnostic>, Error> {
        let mut diagnostics = Vec::new();
        for project in self.contents.projects() {
            let request = ListDiagnosticsRequest { scope: Some(project.into()), ..Default::default() };
            diagnostics.extend(self.session.all(request).await?);
        }
        Ok(diagnostics)
    }
}

/// An unbound name is no problem, since it may belong to a library that is not loaded.
fn is_problem(diagnostic: &Diagnostic) -> bool {
    diagnostic.reason() != Reason::UnboundName
}

/// How many modules the next batch takes: at least one, if there is one.
fn batch_len(modules: &[Entry]) -> usize {
    let mut bytes = 0;
    let fitting = modules.iter().take_while(|entry| {
        bytes += entry.bytes;
        bytes <= BATCH_BYTES
    });
    fitting.count().max(1).min(modules.len())
}

fn replacement(entry: &Entry) -> Operation {
    let (parent, definition) = (Some(entry.project.into()), Some(entry.module.definition.clone()));
    ReplaceModuleRequest { parent, definition, ..Default::default() }.into()
}
