//! Gives an interpreter a debugger.
//!
//! The interpreter tells a [`Debugger`] its sources, its frames and each statement that it reaches, and lends it an
//! [`Inspector`] that reads its values. Breakpoints and steps are checked in this process, and nothing is sent until
//! the program stops, unless it is recorded. No call is async.
//!
//! A runtime that keeps its state in the daemon uses the layer below: a [`Stream`] and its [`Batch`].

mod breakpoints;
mod carrier;
mod comparer;
mod connection;
mod debugger;
mod environment;
mod inbox;
mod inspector;
mod link;
mod lookout;
mod mirror;
mod modules;
mod objects;
mod options;
mod queue;
mod recorder;
mod sketching;
mod stacks;
mod stop;
mod stream;
mod trigger;

pub use stillframe_core::{Batch, GRACES_OF_A_STOP};

#[doc(hidden)]
pub use self::connection::{Connection, Locked};
pub use self::{
    debugger::{Debugger, Frame, Interrupted, Task},
    inspector::{Description, Inspector, Slot},
    modules::{Procedure, Site, Source},
    objects::Identity,
    options::Options,
    recorder::{Mutation, Recorded},
    stream::Stream,
};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
