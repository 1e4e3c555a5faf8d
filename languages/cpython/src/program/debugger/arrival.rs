//! Reading the modules that were not read as the program imported them. Their files may have changed since.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    rc::Rc,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use pyo3::prelude::*;

use super::Debugger;
use crate::{
    interpreter::{Builtins, Obj},
    program::{editions::Edition, files::File},
};

impl Debugger {
    /// A library is left until a breakpoint or a stop needs it.
    pub(super) fn note_loaded_files(&self, py: Python) {
        let Some(modules) = Builtins::of_sys(py, "modules") else { return };
        let path_of = |(.., module): (usize, Obj, Obj)| module.stored_as(intern!(py, "__file__"))?.string();
        let paths = Vec::from_iter(Obj::from(&modules).entries(0).filter_map(path_of));
        for path in paths.iter().map(Path::new).filter(|it| it.extension().is_some_and(|it| it == "py")) {
            if let Some(file) = (!self.codes.files.is_library(path)).then(|| self.codes.files.at(path, false)) {
                file.has_run.set(true);
                self.read_loaded(py, &file);
            }
        }
    }

    /// Does nothing to a file that has been read.
    pub fn read_loaded(&self, py: Python, file: &Rc<File>) {
        if !file.can_stop || file.editions.first().text.get().is_some() {
            return;
        }
        let saved = Rc::<Edition>::default();
        let text = file.text(py, &saved).to_owned();
        let is_what_runs = || {
            let program = self.program_for_edit(py, file, &saved)?;
            let judge = Builtins::of_package(py, "_editing", "is_what_runs")?;
            Builtins::without_warnings(py, || judge.call((&text,), Some(&program)))?.is_truthy()
        };
        if is_newer_than_process(&file.path) == Some(true) && matches!(self.link.aside(py, is_what_runs), Ok(false)) {
            file.editions.lose_first(saved);
        } else {
            _ = file.editions.first().text.set(text);
        }
    }
}

fn is_newer_than_process(file: &Path) -> Option<bool> {
    static START: OnceLock<Option<SystemTime>> = OnceLock::new();
    let facts = fs::metadata(file).ok()?;
    // A file that is moved into place keeps the time of its last write.
    let moved = SystemTime::UNIX_EPOCH + Duration::new(facts.ctime().try_into().ok()?, facts.ctime_nsec() as u32);
    Some(facts.modified().ok()?.max(moved) > (*START.get_or_init(start_of_process))?)
}

fn start_of_process() -> Option<SystemTime> {
    let (status, uptime) = (fs::read_to_string("/proc/self/stat").ok()?, fs::read_to_string("/proc/uptime").ok()?);
    let started: f64 = status.rsplit_once(") ")?.1.split(' ').nth(19)?.parse().ok()?;
    // Both are rounded to hundredths of a second, and nothing is imported in the first two.
    let age = uptime.split(' ').next()?.parse::<f64>().ok()? - (started + 2.0) / 100.0;
    SystemTime::now().checked_sub(Duration::try_from_secs_f64(age).unwrap_or_default())
}
