//! Puts the built daemon under strain, checks its answers, and prints Markdown tables.
//!
//! `integration-tests/stress` builds and runs it.

mod crowd;
mod limits;
mod memory;
mod neighbour;
mod soak;

use std::time::Duration;

use stillframe_client::{Client, Error, Session, proto::*};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let asked = |word: &str| std::env::args().any(|argument| argument == word);
    let runs = |name| asked(name) || !["crowd", "neighbour", "limits", "memory", "soak"].into_iter().any(asked);
    let shrink = if asked("--quick") { 100 } else { 1 };
    if runs("crowd") {
        crowd::run(10_000 / shrink, 500 / shrink).await?;
    }
    if runs("neighbour") {
        neighbour::run(shrink).await?;
    }
    if runs("limits") {
        limits::run(shrink).await?;
    }
    if runs("memory") {
        memory::run(512_000_000 / shrink.isqrt() as u64).await?;
    }
    if runs("soak") {
        soak::run(Duration::from_secs(600) / (shrink * shrink.isqrt()) as u32).await?;
    }
    Ok(())
}

/// A new session that holds [`module`].
async fn program(client: &Client, ephemeral: bool) -> Result<Session, Error> {
    let profile = Some(Profile { preset: Preset::Vba.into(), ..Default::default() });
    let created = client.call(CreateSessionRequest { profile, ephemeral, ..Default::default() }).await?;
    let session = client.session(created.session.unwrap_or_default().id);
    session.define(module()).await?;
    Ok(session)
}

fn module() -> Definition {
    let variable = |name, declared| Definition::variable(name).of(declared).public();
    let shelf = variable("shelf", DeclaredType::fixed_array("String", [("0", "1000000")]));
    Definition::module("M").with([
        variable("n", "Long".into()),
        variable("v", "Variant".into()),
        shelf,
        Definition::sub("Dive"),
    ])
}

fn store(place: impl Into<Place>, to: impl Into<Operand>) -> Operation {
    SetValueRequest { place: Some(place.into()), to: Some(to.into()), ..Default::default() }.into()
}

fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
