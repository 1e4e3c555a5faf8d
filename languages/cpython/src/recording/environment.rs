//! The process's environment, from which the daemon learns what to withhold.

use pyo3::{
    prelude::*,
    types::{PyBytes, PyString},
};

use super::Scribe;
use crate::interpreter::{Builtins, Obj, Owned};

/// A dict could have fewer names than this in common with the environment by chance.
const FEWEST_TO_TELL: usize = 3;

/// What the daemon has heard of it.
#[derive(Default)]
pub(super) struct Environment {
    heard: Vec<(Owned, Owned)>,
    /// Its names at first and now, each as bytes and as text. A copy from the start lacks what has been set since.
    names: Vec<Vec<Owned>>,
}

/// The dict behind `os.environ`.
fn table(py: Python<'_>) -> Option<Bound<'_, PyAny>> {
    let of_os = Builtins::of_module(py, "os", intern!(py, "environ"));
    let of_os = of_os.and_then(|it| Obj::from(&it).stored_as(intern!(py, "_data")).map(Obj::own));
    of_os.or_else(|| Builtins::of_module(py, "posix", intern!(py, "environ")))
}

fn text(raw: Obj) -> String {
    raw.bytes().map(|it| String::from_utf8_lossy(it).into()).or_else(|| raw.string()).unwrap_or_default()
}

pub fn variables(py: Python) -> Vec<(String, String)> {
    table(py).iter().flat_map(|it| Obj::from(it).entries(0)).map(|(_, name, value)| (text(name), text(value))).collect()
}

impl Scribe<'_, '_> {
    /// Tells the daemon of the variables that have been set since this was last called.
    pub fn note_environment(&mut self) {
        let py = self.py;
        let Some(table) = table(py) else { return };
        let (table, Environment { heard, names }) = (Obj::from(&table), &mut self.heap.environment);
        let is_heard =
            |(known, (_, name, value)): (&(Owned, Owned), (usize, Obj, Obj))| known.0.is(name) && known.1.is(value);
        if heard.len() == table.dict_len() && heard.iter().zip(table.entries(0)).all(is_heard) {
            return;
        }
        for (_, name, value) in
            table.entries(0).filter(|(_, name, value)| !heard.iter().any(|it| it.0.is(*name) && it.1.is(*value)))
        {
            self.mirror.note_environment(&text(name), &text(value));
        }
        *heard = table.entries(0).map(|(_, name, value)| (name.keep(), value.keep())).collect();
        let spelled = |spell: &dyn Fn(&str) -> Owned| Vec::from_iter(heard.iter().map(|it| spell(&text(it.0.get(py)))));
        names.truncate(2);
        names.push(spelled(&|name| Obj::from(&PyString::new(py, name)).keep()));
        names.push(spelled(&|name| Obj::from(&PyBytes::new(py, name.as_bytes())).keep()));
    }

    /// Whether a dict has all its variables, as `os.environ.copy()` does.
    pub(super) fn is_environment(&self, dict: Obj) -> bool {
        // Bytes and text of the same letters have the same hash, and `python -b` would warn as they were compared.
        let has = |name: &Owned| {
            dict.entries(0).next().is_some_and(|it| it.1.is_bytes() == name.get(self.py).is_bytes())
                && dict.entry(name.get(self.py)).is_some()
        };
        let is_copy =
            |names: &Vec<Owned>| (FEWEST_TO_TELL..=dict.dict_len()).contains(&names.len()) && names.iter().all(has);
        self.heap.environment.names.iter().any(is_copy) && !self.mirror.settings().records_secrets
    }
}
