//! The Rust client of Stillframe.
//!
//! [`Client`] has one method for each RPC. [`Session`] binds it to one session and shortens the common calls.
//! [`runtime`] gives an interpreter a debugger.
//!
//! ```no_run
//! use stillframe_client::{Client, proto::Definition};
//!
//! # async fn example() -> Result<(), stillframe_client::Error> {
//! let session = Client::connect().await?.new_session("demo", Default::default()).await?;
//! session.define(Definition::module("Shop").with([Definition::variable("stock").of("Long")])).await?;
//! session.set("Shop.stock", 42).await?;
//! assert_eq!(session.get("Shop.stock").await?, 42.into());
//! # Ok(())
//! # }
//! ```

mod archive;
mod client;
mod connector;
mod error;
mod literal;
mod pages;
mod retry;
mod rpc;
pub mod runtime;
mod session;
mod target;

pub use stillframe_proto::{self as proto, home::Home};

pub use crate::{
    client::Client,
    error::Error,
    literal::Literal,
    pages::Paged,
    retry::persist,
    rpc::{Rpc, SessionRpc},
    session::Session,
    target::Target,
};
