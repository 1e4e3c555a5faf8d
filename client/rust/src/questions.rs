//! Questions about a recording, with answers that are ready to show. It needs the feature `questions`.
//!
//! Each function takes the request of its RPC, and each answer serializes to the JSON of the command of that name. In it
//! an id is a string, a value is text in the program's language, and what is absent is null.

mod at;
mod calls;
mod failure;
mod frames;
mod history;
mod lines;
mod lists;
mod origin;
mod output;
mod runs;
mod spot;
mod timeline;

pub use self::{
    at::*, calls::*, failure::*, frames::*, history::*, lines::*, lists::*, origin::*, output::*, runs::*, spot::*,
    timeline::*,
};
