//! Keeping the debugger's file descriptors from a program that closes all of its own, as a daemon does.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    os::fd::{AsRawFd, RawFd},
    path::{Path, PathBuf},
};

use pyo3::prelude::*;

use super::debugger::Debugger;
use crate::interpreter::{Builtins, Call, intercept};

const FOLDER: &str = "/proc/self/fd";
/// A program may pick any lower number for itself, with `dup2`.
const LOWEST: RawFd = 100;

/// With what each stands for, since a number is used again.
#[derive(Default)]
pub struct Descriptors(BTreeMap<RawFd, PathBuf>);

/// Held while the debugger opens its own. The libraries that do so tell no one their numbers.
pub struct Opening {
    before: Descriptors,
    placeholders: Vec<File>,
}

impl Opening {
    pub fn begin() -> Self {
        let (before, mut placeholders) = (Descriptors::of_connections(), Vec::<File>::new());
        while placeholders.last().is_none_or(|it| it.as_raw_fd() < LOWEST - 1) {
            match placeholders.first().map_or_else(|| File::open("/"), File::try_clone) {
                Ok(file) => placeholders.push(file),
                Err(_) => return Self { before, placeholders: Vec::new() },
            }
        }
        Self { before, placeholders }
    }

    pub fn end(self) -> Descriptors {
        drop(self.placeholders);
        let mut own = Descriptors::of_connections();
        own.0.retain(|number, target| self.before.0.get(number) != Some(target));
        own
    }
}

impl Descriptors {
    /// Every socket of the process, and whatever it waits for them with.
    fn of_connections() -> Self {
        let names = fs::read_dir(FOLDER).into_iter().flatten().flatten().map(|it| it.file_name());
        let targets = names.filter_map(|name| name.to_str()?.parse().ok()).filter_map(|it| Some((it, target(it)?)));
        let is_wanted =
            |it: &Path| ["socket:", "anon_inode:"].iter().any(|kind| it.to_string_lossy().starts_with(kind));
        Self(targets.filter(|(_, target)| is_wanted(target)).collect())
    }

    fn within(&self, first: RawFd, last: RawFd) -> Vec<RawFd> {
        let known = self.0.range(first..).take_while(|(number, _)| **number <= last);
        known.filter(|(number, known)| target(**number).as_ref() == Some(known)).map(|it| *it.0).collect()
    }
}

fn target(number: RawFd) -> Option<PathBuf> {
    fs::read_link(format!("{FOLDER}/{number}")).ok()
}

pub fn intercept_closing(py: Python) -> PyResult<()> {
    let posix = Builtins::borrow_module(py, "posix")?;
    intercept(&posix.getattr("close")?, close)?;
    intercept(&posix.getattr("closerange")?, close_range)
}

fn own_within(py: Python, first: RawFd, last: RawFd) -> Vec<RawFd> {
    Debugger::current(py).map(|it| it.descriptors.borrow().within(first, last)).unwrap_or_default()
}

fn close<'py>(call: &Call<'py>) -> PyResult<Bound<'py, PyAny>> {
    let py = call.py();
    let is_own = call.arguments.extract().is_ok_and(|(number,)| !own_within(py, number, number).is_empty());
    if is_own { Ok(py.None().into_bound(py)) } else { call.pass() }
}

fn close_range<'py>(call: &Call<'py>) -> PyResult<Bound<'py, PyAny>> {
    let py = call.py();
    let Ok((mut first, end)) = call.arguments.extract::<(RawFd, RawFd)>() else { return call.pass() };
    for own in own_within(py, first, end.saturating_sub(1)) {
        call.pass_with(&(first, own).into_pyobject(py)?)?;
        first = own + 1;
    }
    call.pass_with(&(first, end).into_pyobject(py)?)
}
