//! What every runtime helper does: arming, stepping, triggers, stops, packing, the backlog and rejoining.
//!
//! A [`Mirror`] is a state machine. It does no I/O, reads no clock and calls nothing of the runtime's, whose frames and
//! values it knows only by [`Handle`]. A transport feeds it the daemon's messages and sends what it gives back. A
//! language's binding tells it what the program does, and at a stop answers one [`Request`] after another.

mod arming;
mod backlog;
mod batch;
mod breakpoints;
mod chores;
mod contact;
mod definitions;
mod description;
mod mirror;
mod module_scopes;
mod packed;
mod presence;
mod receipts;
mod request;
mod settings;
mod sources;
mod stacks;
mod stop;
pub mod text;
mod trial;

pub use crate::{
    arming::{Arming, Arrival, Step},
    backlog::{Backlog, Outgoing, Overflow},
    batch::{Batch, Course, Pack},
    breakpoints::{Breakpoints, Refusals},
    chores::Chore,
    definitions::Definitions,
    description::{Callable, Description, Part},
    mirror::Mirror,
    module_scopes::ModuleScopes,
    packed::{Name, Packed, Repeated},
    presence::{GRACES_OF_A_STOP, Presence},
    request::{Answer, Parts, Request, Slot, Subject, is_same_key},
    settings::Settings,
    sources::{Loaded, Procedure, Routine, Site, Source, SourceId, Sources},
    stacks::{Frame, Stack, StackIds},
    trial::{Question, Trial, Verdict},
};

/// A binding's own number for a thread, a stack, a call or a value.
pub type Handle = u64;
