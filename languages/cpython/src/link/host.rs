//! What a stop needs of the runtime that has stopped.

use pyo3::prelude::*;
use stillframe_client::proto::{Purpose, Value};
use stillframe_core::{Handle, Routine, SourceId, Stack, Subject};

use super::Link;
use crate::{
    interpreter::Obj,
    showing::{Look, Named, OwnRepr, Unable, preview},
};

type Any<'py> = Bound<'py, PyAny>;
type Stacks<'py> = (Vec<Stack>, Vec<(Handle, Any<'py>)>);

/// A runtime. A frame is its own object for a call, and `None` means that none was chosen.
pub trait Host {
    fn link(&self) -> &Link;

    /// The stacks of the stopped program, and the frame of each of their activations. A receiver shows as `describe`
    /// says. A recording is brought up to date first.
    fn stacks<'py>(
        &self,
        py: Python<'py>,
        describe: &mut dyn FnMut(&Any<'py>) -> stillframe_core::Description,
    ) -> PyResult<Stacks<'py>>;

    /// Those of a frame, a closure, a module or the global scope. The first two come with their frame.
    fn variables<'py>(&self, py: Python<'py>, scope: Subject, frame: Option<&Any<'py>>) -> PyResult<Named<'py>>;

    /// Changes one of those.
    fn store<'py>(&self, scope: Subject, frame: Option<&Any<'py>>, name: &Any<'py>, value: &Any<'py>) -> PyResult<()>;

    /// `None` after a statement.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        frame: Option<&Any<'py>>,
        expression: &str,
        purpose: Purpose,
    ) -> PyResult<Option<Any<'py>>>;

    /// Assigns to what an expression names, and returns what that then holds.
    fn assign<'py>(&self, frame: Option<&Any<'py>>, target: &str, value: &Any<'py>) -> PyResult<Any<'py>>;

    /// The names that can replace the part of one that the text ends in.
    fn complete<'py>(&self, py: Python<'py>, frame: Option<&Any<'py>>, text: &str) -> PyResult<Vec<String>>;

    fn jump(&self, _frame: &Any, _line: u32) -> PyResult<()> {
        Err(Unable::new_err("this runtime cannot move its program that way."))
    }

    /// Runs another text for a source from now on, and says what has changed.
    fn edit(&self, _py: Python, _source: SourceId, _text: String) -> PyResult<String> {
        Err(Unable::new_err("this runtime takes no edits."))
    }

    /// Hears that a stop is over, before the thread that stopped goes on.
    fn resume(&self, _py: Python) {}

    /// How a value shows, in about so many characters, and how it expands.
    fn look<'py>(&self, value: &Any<'py>, width: usize, own_repr: &mut OwnRepr) -> PyResult<Look<'py>> {
        Ok(Look::of(value, preview(value, width, own_repr)?))
    }

    /// What a function's code runs, if the session has its source.
    fn routine(&self, _code: Obj) -> Option<Routine> {
        None
    }

    fn recording(&self) -> Option<&dyn Recorded>;

    /// Puts the present arming in force. Any thread may call it.
    fn rearm(&self, _py: Python) {}

    /// Gives the session the texts that new breakpoints were set in.
    fn look_for_saves(&self, _py: Python) {}
}

/// What a stop needs of a recording.
pub trait Recorded {
    /// Hears that the program's code has run for the debugger, and may have changed anything.
    fn catch_up(&self, py: Python);

    fn id_of(&self, value: Obj) -> Option<u64>;

    fn object<'py>(&self, py: Python<'py>, id: u64) -> Option<Any<'py>>;

    /// The keys that the session has for some of a map's own.
    fn keys(&self, map: Obj, keys: &[Obj]) -> Vec<Option<Value>>;
}
