//! Gives an interpreter a debugger.
//!
//! The interpreter tells a [`Debugger`] its sources, its frames and each statement that it reaches, and lends it an
//! [`Inspector`] that reads its values. Breakpoints and steps are checked in this process, and nothing is sent until
//! the program stops, unless it is recorded. No call is async.
//!
//! A runtime that keeps its state in the daemon uses the layer below: a [`Stream`] and its [`Batch`].

mod connection;
mod debugger;
mod follower;
mod inspector;
mod link;
mod lock;
mod options;
mod program;
mod recorded;
mod recording;
mod source;
mod stop;
mod stream;
mod transport;

pub use stillframe_core::{Batch, GRACES_OF_A_STOP, Procedure};

#[doc(hidden)]
pub use self::{
    connection::{Connection, Locked},
    lock::Lock,
    transport::Annex,
};
pub use self::{
    debugger::{Debugger, Frame, Task},
    follower::Interrupted,
    inspector::{Description, Inspector, Slot},
    options::Options,
    recorded::{Identity, Mutation, Recorded},
    source::{Site, Source},
    stream::Stream,
};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
