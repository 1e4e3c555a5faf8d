//! Every operation. Each checks the rules against a view, and changes the state only by recording effects.

mod arguments;
mod capture;
mod classes;
mod conceal;
mod content;
mod define;
mod direct;
mod frames;
mod kept;
mod lifetime;
mod objects;
mod placement;
mod receipt;
mod recording;
mod rescope;
mod rewriter;
mod screen;
mod settle;
mod store;
mod transaction;

pub use arguments::{Argument, Call};
pub use capture::Capture;
pub use conceal::Censor;
pub use objects::{NewObject, ObjectKind};
pub use receipt::{Change, Due, DueKind, Fate, Receipt};
pub use rescope::Rescoped;
pub use store::Operand;
pub use transaction::{Terms, Transaction};
