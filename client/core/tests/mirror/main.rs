//! The core as a state machine, with a test in the place of both the daemon and the binding.

mod outages;
mod rig;
mod steps;
mod stops;
mod triggers;
