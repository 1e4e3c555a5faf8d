//! Keeping up with files that are saved, and having the program take what it can of them.

use std::{path::Path, rc::Rc};

use pyo3::{
    prelude::*,
    types::{PyCFunction, PyDict},
};
use stillframe_client::proto::Channel;
use stillframe_core::{Refusals, SourceId};
use stillframe_expr::edits::successors;

use super::Debugger;
use crate::{
    interpreter::{Builtins, Frame, Gil, Obj, Thread, surgery},
    program::{
        editions::Edition,
        files::{File, as_python_reads},
    },
    showing::{Unable, explain, message_of},
};

type Any<'py> = Bound<'py, PyAny>;

const LOST: &str =
    "this file was changed after the program loaded it, and before the debugger read it. Restart the program";

impl Debugger {
    /// Hears that some code is about to run. If it is a module's, it has the text that its file has now.
    pub fn note_top_level(&self, code: &Any) {
        let py = code.py();
        let text = |name| Obj::from(&code.getattr(name).ok()?).string();
        let is_top_level = text(intern!(py, "co_name")).is_some_and(|it| it == "<module>");
        let path = text(intern!(py, "co_filename")).filter(|it| is_top_level && !it.starts_with('<'));
        let Some(file) = path.map(|it| self.codes.files.at(it.as_ref(), false)) else { return };
        if self.is_editing.get() {
            return;
        }
        let has_changed = self.follow_disk(py, &file);
        file.is_own().then(|| file.text(py, &file.editions.newest()).len());
        file.has_run.set(true);
        if file.editions.changes.get() > 0 {
            file.editions.load();
            self.codes.mark(code, &file.editions.newest());
            self.settle_breakpoints(py, has_changed);
        }
    }

    /// Defines a file that a breakpoint waits for. It fails, with why, if that can never be stopped in.
    pub fn load(&self, py: Python, path: &Path) -> Result<(), String> {
        let file = self.codes.files.at(path, false);
        if !file.can_stop {
            return Err(
                "this is part of Python's import machinery or of the debugger, which cannot be stopped in".into()
            );
        }
        if file.source.get().is_some() || !path.is_file() {
            return Ok(());
        }
        file.is_library.then(|| file.read_loaded(py));
        if file.editions.applied().is_lost() {
            return Err(LOST.into());
        }
        self.follow_disk(py, &file);
        let source = file.analyse(py, &file.editions.newest());
        // Python 3.10 gives line 1 to the end of an empty module.
        let is_empty = source.text.lines().all(|line| line.trim_start().chars().next().is_none_or(|it| it == '#'));
        if is_empty || source.statements.is_empty() {
            let mistake = file.compile(py, &file.editions.newest()).err();
            return Err(mistake.map_or("this file has no statements".into(), |error| {
                format!("this file is not Python, or does not compile: {}", message_of(error.value(py)))
            }));
        }
        if let Some(mut mirror) = self.link.lock(py).filter(|_| file.source.get().is_none()) {
            file.source.set(Some(mirror.define(source)));
        }
        Ok(())
    }

    /// Gives the session what has been saved of the files that it has.
    pub fn follow_files(&self, py: Python) {
        let own = self.codes.files.all().into_iter().filter(|it| it.is_own() && it.source.get().is_some());
        own.for_each(|file| _ = self.follow_disk(py, &file));
    }

    fn follow_disk(&self, py: Python, file: &File) -> bool {
        file.saved_text(py).map(|text| self.supersede(py, file, Edition::of(text))).is_some()
    }

    fn supersede(&self, py: Python, file: &File, edition: Rc<Edition>) {
        file.editions.advance_to(edition);
        if !file.has_run.get() {
            file.editions.load();
        }
        let source = file.source.get().map(|_| file.analyse(py, &file.editions.newest()));
        source.into_iter().zip(self.link.lock(py)).for_each(|(source, mut mirror)| _ = mirror.define(source));
        self.listen_everywhere(py);
    }

    /// Defines the files that breakpoints wait for, and refuses those that no code of the program's would meet.
    pub fn vet_breakpoints(&self, py: Python) {
        let refused = |path: &String| Some((path.clone(), self.load(py, path.as_ref()).err()?));
        let files = self.link.arming(py).wanted.iter().filter_map(refused).collect();
        let mut refusals = Refusals { files, ..Refusals::default() };
        let wanted = self.link.lock(py).map(|mirror| mirror.wanted_sites()).unwrap_or_default();
        for file in self.codes.files.all().into_iter().filter(|_| !wanted.is_empty()) {
            let mut own = wanted.iter().filter(|site| file.source.get() == Some(site.source)).peekable();
            (file.is_library && own.peek().is_some()).then(|| self.follow_disk(py, &file));
            refusals.sites.extend(own.filter_map(|&site| Some((site, self.why_never_met(&file, site.line)?.into()))));
        }
        if let Some(mut mirror) = self.link.lock(py) {
            mirror.refuse(refusals);
        }
    }

    fn why_never_met(&self, file: &File, line: u32) -> Option<&'static str> {
        let (editions, takes_edits) = (&file.editions, file.is_own() && !self.options.borrow().ignores_edits);
        let is_in_function = editions.newest().bodies.get().is_some_and(|it| it.contains(&line));
        Some(match () {
            () if editions.applied().is_lost() => LOST,
            () if editions.loaded.borrow().has(line) || editions.applied().has(line) && is_in_function => return None,
            () if !takes_edits => {
                "this line was written after the program loaded its file. Restart the program to run it"
            }
            () if !is_in_function => "this statement is new, and a module's top level is not run again",
            () if editions.tried.get() == editions.changes.get() => {
                "this line is new, and its edit could not be applied"
            }
            () => "this line is new. It takes effect when the program next resumes from a stop",
        })
    }

    /// Returns once they are in force as the newest texts have them.
    fn settle_breakpoints(&self, py: Python, is_rebound: bool) {
        if self.link.arming(py).is_attached {
            _ = is_rebound.then(|| self.link.sync(py));
            self.vet_breakpoints(py);
            self.listen_everywhere(py);
        }
    }

    /// Has the program take the files that were saved, and tells the console what came of each.
    pub fn apply_saved_files(&self, py: Python) {
        let mut files = Vec::from_iter(self.codes.files.all().into_iter().filter(|it| it.is_own()));
        let has_changed = files.iter().filter(|file| self.follow_disk(py, file)).count() > 0;
        files.retain(|it| it.editions.tried.replace(it.editions.changes.get()) != it.editions.changes.get());
        files.sort_by(|one, other| one.path.cmp(&other.path));
        for file in files.iter().filter(|it| !it.editions.applied().is_newest()) {
            // A template can be run as code that names its file.
            if file.compile(py, &file.editions.applied()).is_ok() {
                let report = self.apply(py, file, &file.editions.newest()).unwrap_or_else(|error| explain(py, &error));
                self.link
                    .lock(py)
                    .into_iter()
                    .for_each(|mut mirror| mirror.write(Channel::Console, &format!("{report}\n")));
            }
        }
        if has_changed || !files.is_empty() {
            self.settle_breakpoints(py, true);
        }
    }

    /// The same for a text that a debugger has sent.
    pub fn apply_text(&self, py: Python, source: SourceId, text: &str) -> PyResult<String> {
        let file = self.codes.files.all().into_iter().find(|it| it.source.get() == Some(source) && it.can_stop);
        let file = file.ok_or_else(|| Unable::new_err("that module has no file."))?;
        let edition = Edition::of(as_python_reads(text));
        let report = self.apply(py, &file, &edition)?;
        self.supersede(py, &file, edition);
        self.settle_breakpoints(py, true);
        Ok(report)
    }

    fn apply(&self, py: Python, file: &Rc<File>, edition: &Rc<Edition>) -> PyResult<String> {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let refuse =
            |why: &str| Unable::new_err(format!("The edit to {name} was not applied, and its old code runs on: {why}"));
        if self.options.borrow().ignores_edits {
            return Err(refuse("the program was started with --no-edit."));
        }
        if file.editions.applied().is_lost() {
            return Err(refuse(&format!("{LOST}.")));
        }
        let (applied, program) = (file.editions.applied(), self.program_for_edit(py, file, edition)?);
        let (old, new) = (file.text(py, &applied), edition.text());
        let apply = Builtins::of_package(py, "_editing", "apply")?;
        self.is_editing.set(true);
        let outcome = Builtins::without_warnings(py, || apply.call((old, new, successors(old, new)), Some(&program)));
        self.is_editing.set(false);
        let report: String = outcome.map_err(|error| refuse(&message_of(error.value(py))))?.extract()?;
        file.editions.applied.replace(edition.clone());
        Ok(format!("Applied the edit to {name}: {report}"))
    }

    /// What `_editing.py` needs to know of a file's part in the program, and what it cannot do by itself.
    fn program_for_edit<'py>(
        &self,
        py: Python<'py>,
        file: &Rc<File>,
        edition: &Rc<Edition>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (program, files) = (PyDict::new(py), &self.codes.files);
        let is_its_file = |name: Obj, globals| name.is_str() && Rc::ptr_eq(&files.of(&name.own(), globals), file);
        let is_its = |code: Obj, globals| {
            code.own().getattr(intern!(py, "co_filename")).is_ok_and(|name| is_its_file((&name).into(), globals))
        };
        let (mut functions, mut classes, mut namespaces) = (Vec::new(), Vec::new(), Vec::new());
        for object in Builtins::all_objects(py)? {
            if let Some((code, _)) = Obj::from(&object).function() {
                let globals = object.getattr(intern!(py, "__globals__"))?;
                functions.extend(is_its(code, Some((&globals).into())).then_some(object));
            } else if Obj::from(&object).is_mutable() {
                classes.push(object);
            } else if let Some(globals) = Obj::from(&object).own_dict().filter(|_| Obj::from(&object).is_module()) {
                let name = globals.entry(intern!(py, "__file__").into());
                namespaces.extend(name.filter(|&it| is_its_file(it, Some(globals))).map(|_| globals.own()));
            }
        }
        let frames = Thread::all(py).flat_map(Thread::frames).filter(|it| Rc::ptr_eq(&self.codes.of(*it).file, file));
        program.set_item("running", Vec::from_iter(frames.map(|it: Frame| it.code().own())))?;
        program.set_item("functions", functions)?;
        program.set_item("classes", classes)?;
        program.set_item("namespaces", namespaces)?;
        program.set_item("path", file.path.as_os_str())?;
        program.set_item("refit", wrap_pyfunction!(surgery::refit, py)?)?;
        program.set_item("renew_constant", wrap_pyfunction!(surgery::renew_constant, py)?)?;
        let (own, new) = (file.clone(), edition.clone());
        let is_applied =
            move |it: &Self, code: &Any| Rc::ptr_eq(&it.codes.edition_of(code.into(), &own), &own.editions.applied());
        program.set_item("is_applied", of_code(py, is_applied)?)?;
        let mark = move |it: &Self, code: &Any| {
            it.codes.mark(code, &new);
            true
        };
        program.set_item("mark", of_code(py, mark)?)?;
        Ok(program)
    }
}

/// A function of one code object, for Python to call.
fn of_code(py: Python<'_>, work: impl Fn(&Debugger, &Any) -> bool + 'static) -> PyResult<Bound<'_, PyCFunction>> {
    let work = Gil::new(work);
    PyCFunction::new_closure(py, None, None, move |given, _| {
        let (py, code) = (given.py(), given.get_item(0)?);
        PyResult::Ok(Debugger::of_process(py).is_some_and(|debugger| work.get(py)(debugger, &code)))
    })
}
