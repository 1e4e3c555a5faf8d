//! What a program and its adapter have written since the agent last heard.

use std::{mem, sync::Arc};

use parking_lot::Mutex;
use stillframe_client::proto::Channel;
use stillframe_dap::driver::Console;

const MOST_BYTES: usize = 2000;

#[derive(Clone, Default)]
pub struct Transcript {
    /// The program's, from both its channels.
    pub output: Arc<Tail>,
    pub notes: Arc<Tail>,
}

/// The end of a text, and how many bytes came before it.
#[derive(Default)]
pub struct Tail(Mutex<(String, usize)>);

impl Console for Transcript {
    fn write(&self, channel: Channel, text: &str) {
        let (tail, left_out) = &mut *if channel == Channel::Console { &self.notes } else { &self.output }.0.lock();
        tail.push_str(text);
        let excess = tail.ceil_char_boundary(tail.len().saturating_sub(MOST_BYTES));
        *left_out += tail.drain(..excess).as_str().len();
    }
}

impl Tail {
    pub fn take(&self) -> Option<String> {
        match mem::take(&mut *self.0.lock()) {
            (tail, 0) => Some(tail).filter(|tail| !tail.is_empty()),
            (tail, left_out) => Some(format!("[{left_out} earlier bytes are left out. `output` lists them.]\n{tail}")),
        }
    }
}
