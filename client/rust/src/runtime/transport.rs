//! The background thread that carries a runtime's messages, through outages too.

mod annex;
mod carrier;
mod lookout;
mod queue;

pub use self::annex::Annex;
pub(super) use self::{
    carrier::{Carrier, Listener, PATIENCE, closed, silent, spawn},
    lookout::Lookout,
};
