//! How a stop is shown to the daemon, and how its callbacks are answered.

mod callback;
mod listing;
mod showing;
mod visit;

pub(crate) use self::{
    showing::Session,
    visit::{Next, Visit},
};
