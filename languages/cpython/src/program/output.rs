//! Hearing what the program writes.

use std::cell::Cell;

use pyo3::{
    prelude::*,
    types::{PyCFunction, PyDict, PyTuple},
};
use stillframe_client::proto::Channel;

use super::debugger::Debugger;
use crate::interpreter::{Builtins, Obj, Thread};

/// Each with its file descriptor, and its names in `sys`.
const STREAMS: [(Channel, i64, &str, &str); 2] =
    [(Channel::Stdout, 1, "__stdout__", "stdout"), (Channel::Stderr, 2, "__stderr__", "stderr")];

thread_local! {
    static WRITES: Cell<u64> = const { Cell::new(0) };
}

type Listener = fn(&Debugger, Channel, Obj) -> PyResult<()>;

pub fn hear_standard_streams(py: Python) {
    let show: Listener = |debugger, channel, text| {
        debugger.turn_to_writer(text.py())?;
        debugger.link.write(text.py(), channel, text)
    };
    STREAMS.into_iter().for_each(|(channel, _, own, _)| copy_writes(py, own, channel, show));
}

/// What a runner of tests has put in their place is only recorded.
pub fn hear_captured_streams(py: Python) {
    let keep: Listener =
        |debugger, channel, text| debugger.keep_output(text.py(), channel, &text.string().unwrap_or_default());
    STREAMS.into_iter().for_each(|(channel, .., present)| copy_writes(py, present, channel, keep));
}

/// The file stays the same object, so it is still a terminal if it was one, and buffers as it did.
fn copy_writes(py: Python, name: &str, channel: Channel, listener: Listener) {
    let copy = |file: Bound<PyAny>| {
        let original = file.getattr("write")?.unbind();
        let write = move |arguments: &Bound<PyTuple>, keywords: Option<&Bound<PyDict>>| {
            let (py, heard) = (arguments.py(), WRITES.get());
            let (written, text) = (original.call(py, arguments, keywords)?, arguments.get_item(0)?);
            // A file may pass its text on to another, as under pytest's `--capture=tee-sys`.
            if WRITES.replace(WRITES.get() + 1) != heard {
                return Ok(written);
            }
            Debugger::of_process(py).map_or(Ok(()), |it| listener(it, channel, (&text).into())).map(|()| written)
        };
        file.setattr("write", PyCFunction::new_closure(py, Some(c"write"), None, write)?)
    };
    // There may be no such file.
    _ = Builtins::of_sys(py, name).filter(|it| Obj::from(it).stored_as(intern!(py, "write")).is_none()).map(copy);
}

impl Debugger {
    /// Hears of bytes that are about to go to a buffer or a file descriptor.
    pub(super) fn write_bytes(&self, file: Obj, bytes: Obj) -> PyResult<()> {
        let py = file.py();
        let buffer = |name| {
            // A class of the program's could run code.
            let stream = Builtins::of_sys(py, name).filter(|it| !Obj::from(it).kind().is_mutable())?;
            stream.getattr(intern!(py, "buffer")).ok().map(|it| Obj::from(&it).address())
        };
        let stream = STREAMS
            .iter()
            .find(|(_, number, own, _)| file.int() == Some(*number) || buffer(own) == Some(file.address()));
        let Some((&(channel, ..), bytes)) = stream.zip(bytes.bytes()) else { return Ok(()) };
        self.keep_output(py, channel, &String::from_utf8_lossy(bytes))
    }

    fn keep_output(&self, py: Python, channel: Channel, text: &str) -> PyResult<()> {
        let thread = Thread::current(py);
        let keep = || self.record(thread, |_, scribe| scribe.mirror.keep_output(channel, text));
        self.may_record_output(thread).then(keep).transpose().map(drop)
    }

    /// A recording keeps output on the stack that wrote it.
    fn turn_to_writer(&self, py: Python) -> PyResult<()> {
        let thread = Thread::current(py);
        self.may_record_output(thread).then(|| self.record(thread, |_, _| {})).transpose().map(drop)
    }

    fn may_record_output(&self, thread: Thread) -> bool {
        !self.link.is_forked() && !self.link.is_busy(thread) && !self.link.is_stopped(thread.py())
    }
}
