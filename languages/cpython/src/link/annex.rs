//! Keeping the stream's file descriptors from the program, which may close all of its own, as a daemon does.

use std::{cell::OnceCell, io};

use stillframe_client::runtime::Annex;

use crate::interpreter::{Servant, doorbell, seclude};

pub const ANNEX: Annex = Annex { enter, relay: doorbell, write };

thread_local! {
    /// It has stayed with the program's descriptors.
    static WRITER: OnceCell<Servant<()>> = const { OnceCell::new() };
}

fn enter() -> io::Result<()> {
    let servant = Servant::new(())?;
    WRITER.with(|it| _ = it.set(servant));
    seclude()
}

fn write(text: String) {
    let write = move |(): &mut ()| (Annex::default().write)(text);
    WRITER.with(|it| match it.get() {
        Some(servant) => _ = servant.ask(write),
        None => write(&mut ()),
    });
}
