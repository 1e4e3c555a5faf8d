//! Every read. Each is written once, against `&State`, and changes nothing.

mod address;
mod class;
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
mod tiers;

pub use class::{Handler, Requirement};
pub use diagnostics::Diagnostic;
pub use listing::{Listing, Variable};
pub use locate::{Origin, Route, Step};
pub(crate) use locate::{Owner, Target};
pub use resolution::{Context, Resolution, Tier};
pub use retention::{Explanation, Survey};
pub(crate) use slot::Slot;
