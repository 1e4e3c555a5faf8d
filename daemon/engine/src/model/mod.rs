//! The plain data of a session.

mod compound;
mod content;
mod definition;
mod form;
mod frame;
mod id;
mod language;
mod list;
mod map;
pub(crate) mod name;
mod object;
mod place;
mod profile;
mod runtime;
mod shape;
mod sketch;
mod symbol;
mod value;
pub(crate) mod weight;

pub use compound::*;
pub use content::*;
pub use definition::*;
pub use form::*;
pub use frame::*;
pub use id::*;
pub use language::*;
pub use list::*;
pub use map::*;
pub use object::*;
pub use place::*;
pub use profile::*;
pub use runtime::*;
pub use shape::*;
pub use sketch::*;
pub use symbol::*;
pub use value::*;
