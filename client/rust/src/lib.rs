//! The Rust client of Stillframe.
//!
//! [`Client::call`] sends any request. [`Session`] binds a client to one session and shortens the common calls.
//! [`runtime`] gives an interpreter a debugger.
//!
//! ```no_run
//! use stillframe_client::{Client, proto::Definition};
//!
//! # async fn example() -> Result<(), stillframe_client::Error> {
//! let session = Client::connect().await?.create_session("demo", Default::default()).await?;
//! session.define(Definition::module("Shop").with([Definition::variable("stock").of("Long")])).await?;
//! session.set("Shop.stock", 42).await?;
//! assert_eq!(session.get("Shop.stock").await?, 42.into());
//! # Ok(())
//! # }
//! ```

mod archive;
mod attachment;
mod client;
mod compiler;
mod connector;
mod error;
mod history;
mod links;
mod literal;
mod pages;
mod pulse;
#[cfg(feature = "questions")]
pub mod questions;
mod retry;
mod rpc;
pub mod runtime;
mod session;
mod target;
mod unseen;
mod watcher;

pub use stillframe_proto::{self as proto, home::Home};

pub use crate::{
    attachment::Attachment,
    client::Client,
    compiler::Compiler,
    error::Error,
    history::{Past, Read},
    links::{Access, Destination},
    literal::Literal,
    pages::{Items, Paged},
    retry::persist,
    rpc::{Rpc, SessionRpc},
    session::Session,
    target::Target,
    unseen::reveal,
    watcher::Watcher,
};
