//! Every read. Each is written once, against `&State`, and changes nothing.

mod address;
mod class;
mod completion;
mod conform;
mod content;
mod describe;
mod diagnostics;
mod evaluate;
mod inheritance;
mod listing;
mod locate;
mod lookup;
mod meaning;
mod moves;
mod plan;
mod resolution;
mod retention;
mod signature;
mod slot;
mod stacks;
mod statements;
mod tiers;
mod uses;

pub use class::{Handler, Requirement};
pub use diagnostics::Diagnostic;
pub use listing::{Group, Listing, Variable};
pub(crate) use locate::Target;
pub use locate::{Origin, Owner, Route, Step};
pub(crate) use meaning::dotted_names;
pub(crate) use moves::Destination;
pub use moves::Moves;
pub use plan::{Instruction, Plan, Site, Through};
pub use resolution::{Context, Resolution, Tier};
pub use retention::{Explanation, Survey};
pub(crate) use slot::Slot;
pub use uses::{Table, User};
