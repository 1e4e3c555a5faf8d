//! Reads VBA source into a Stillframe session.
//!
//! [`read`] turns files into definitions, and needs no daemon. [`Project::load`] makes a session match them.

mod error;
mod files;
mod folder;
mod library;
mod load;
mod project;
mod syntax;

pub use error::{Error, Problem};
pub use load::Report;
pub use project::{Options, Project, read};

/// Hears how much is done, and how much there is in all.
type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// The form in which two of VBA's names are compared.
fn fold(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.chars().flat_map(char::to_lowercase).collect() }
}
