//! From what a person calls a file to the module that has it.

use std::sync::Arc;

use stillframe_engine::{Modifiers, State, Symbol};
use stillframe_proto::Reason;

use crate::failure::{Failure, Result};

const MOST_NAMED: usize = 5;

/// The module, and its whole path. The person's own files come before those of libraries.
pub fn module_named<'a>(state: &'a State, file: &str) -> Result<(&'a Arc<Symbol>, &'a str)> {
    let all = Vec::from_iter(state.sources().map(|(module, source)| (module, source.path.as_str())));
    if let Some(exact) = all.iter().find(|(_, path)| *path == file) {
        return Ok(*exact);
    }
    let names = |path: &'_ str| Vec::from_iter(path.rsplit(['/', '\\']).filter(|it| *it != ".").map(str::to_owned));
    let (wanted, is_own) = (names(file), |it: &(&Arc<Symbol>, &str)| !it.0.is(Modifiers::LIBRARY));
    let mut found = Vec::from_iter(all.iter().copied().filter(|(_, path)| names(path).starts_with(&wanted)));
    if found.iter().any(is_own) {
        found.retain(is_own);
    }
    let listed = |files: Vec<(_, &str)>| Vec::from_iter(files.into_iter().take(MOST_NAMED).map(|it| it.1)).join(", ");
    match found[..] {
        [first, ..] if found.iter().all(|it| it.1 == first.1) => Ok(first),
        [] => {
            let own = listed(all.into_iter().filter(is_own).collect());
            let cure =
                if own.is_empty() { "It has none of your own".into() } else { format!("Name one such as {own}") };
            Err(Failure::new(Reason::SymbolNotFound, format!("no file `{file}` ran in this recording. {cure}")))
        }
        _ => Err(Failure::new(
            Reason::AmbiguousName,
            format!("`{file}` could be any of {}; give more of its path", listed(found)),
        )),
    }
}
