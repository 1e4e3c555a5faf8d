//! Sharing the person's terminal with the program.

use std::{
    io::{self, Write},
    sync::Arc,
};

use parking_lot::Mutex;
use stillframe_client::proto::Channel;
use stillframe_dap::driver::{Console, Terminal};

#[cfg(unix)]
use super::tty::Tty;
use crate::{
    line::{Line, Tone},
    show::parts::without_tabs,
    terminal::{self, printable},
};

/// Clones share it.
#[derive(Clone)]
pub struct Screen {
    carriage: Arc<Carriage>,
    /// A program that is launched here writes what it would have written with no debugger. No other does.
    is_launch: bool,
    #[cfg(unix)]
    tty: Option<Arc<Tty>>,
}

/// Whether the program has left a line unfinished.
#[derive(Default)]
pub struct Carriage(Mutex<bool>);

impl Screen {
    pub fn new(is_launch: bool) -> io::Result<Self> {
        let carriage = Arc::new(Carriage::default());
        #[cfg(unix)]
        let tty = (is_launch && io::IsTerminal::is_terminal(&io::stdin())).then(|| Tty::open(carriage.clone()));
        Ok(Self {
            carriage,
            is_launch,
            #[cfg(unix)]
            tty: tty.transpose()?,
        })
    }

    /// Gives the program the keyboard until the work is done.
    pub async fn lend<T>(&self, work: impl Future<Output = T>) -> T {
        #[cfg(unix)]
        if let Some(tty) = &self.tty {
            return tokio::select! {
                biased;
                outcome = work => outcome,
                never = tty.forward_keys() => match never {},
            };
        }
        work.await
    }

    /// What was typed meanwhile, and the program has not read.
    pub fn take_back_keys(&self) -> String {
        #[cfg(unix)]
        if let Some(tty) = &self.tty {
            return tty.unread_keys();
        }
        String::new()
    }

    /// Shows all that the program has written, and starts a line.
    pub fn catch_up(&self) {
        #[cfg(unix)]
        self.tty.iter().for_each(|tty| tty.drain());
        if *self.carriage.0.lock() {
            self.carriage.write(io::stdout(), b"\n");
        }
    }
}

impl Console for Screen {
    fn write(&self, channel: Channel, text: &str) {
        let tamed = || Vec::from_iter(without_tabs(text).split('\n').map(printable)).join("\n");
        let output = || if self.is_launch { text.into() } else { tamed() };
        match channel {
            Channel::Stdout => self.carriage.write(io::stdout(), output().as_bytes()),
            Channel::Stderr => self.carriage.write(io::stderr(), output().as_bytes()),
            Channel::Console | Channel::Unspecified => {
                self.catch_up();
                _ = terminal::print(text.lines().map(|line| Line::of(Tone::Notice, without_tabs(line))));
            }
        }
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        #[cfg(unix)]
        return self.tty.as_deref().map(|tty| tty as _);
        #[cfg(not(unix))]
        None
    }
}

impl Carriage {
    pub fn write(&self, mut output: impl Write, bytes: &[u8]) {
        let mut is_within_line = self.0.lock();
        *is_within_line = bytes.last().map_or(*is_within_line, |last| *last != b'\n');
        // A reader that has left is no reason to stop the program.
        _ = output.write_all(bytes).and_then(|()| output.flush());
    }
}
