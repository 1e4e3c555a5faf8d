//! Every read. Each is written once, against `&State`, and changes nothing.

mod address;
mod class;
mod completion;
mod conform;
mod describe;
mod diagnostics;
mod evaluate;
mod listing;
mod locate;
mod lookup;
mod meaning;
mod resolution;
mod retention;
mod signature;
mod slot;
mod stacks;
mod statements;
mod tiers;

pub use class::{Handler, Requirement};
pub use diagnostics::Diagnostic;
pub use listing::{Group, Listing, Variable};
pub(crate) use locate::Target;
pub use locate::{Origin, Owner, Route, Step};
pub(crate) use meaning::dotted_names;
pub use resolution::{Context, Resolution, Tier};
pub use retention::{Explanation, Survey};
pub(crate) use slot::Slot;
