//! What the tools take. The comments here are what an agent reads of each argument.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf, time::Duration};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use stillframe_client::questions::{At, Extent, Id};

const USUAL_LIMIT: u32 = 20;
const LARGEST_LIMIT: u32 = 500;
const LONGEST_SEARCH: Duration = Duration::from_secs(20);

/// Declares structs whose fields are all public.
macro_rules! arguments {
    ($($(#[$about:meta])* $name:ident { $($(#[$detail:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[schemars(inline)]
        $(#[$about])*
        pub struct $name { $($(#[$detail])* pub $field: $type),* }
    )*};
}

/// The same for a tool's own, where a misspelt argument must not pass for an absent one.
macro_rules! tools {
    ($($name:ident $fields:tt)*) => { arguments! { $(#[serde(deny_unknown_fields)] $name $fields)* } };
}

arguments! {
    Which {
        /// A session's name or id. By default, the one that you last recorded or debugged, or else the newest.
        session: Option<String>,
    }
    Part {
        /// The most to list: 20 by default, and at most 500.
        limit: Option<NonZeroU32>,
        /// The `next` of the reply before, to go on from there.
        #[schemars(with = "Option<String>")]
        start: Option<Id>,
    }
    When {
        /// A position from another reply, such as "12.340". By default, the stop that `debug` is at, or else where the
        /// program failed or ended.
        #[schemars(with = "Option<String>")]
        at: Option<At>,
    }
    Subject {
        /// In the program's language, such as `order.items[0].price`.
        expression: String,
        /// The `frame` from another reply whose variables it sees. By default, the one that is running at `at`.
        #[schemars(with = "Option<String>")]
        frame: Option<Id>,
    }
    Surroundings {
        /// The command's working folder. By default, the server's.
        cwd: Option<PathBuf>,
        /// Environment variables to add.
        #[serde(default)]
        env: BTreeMap<String, String>,
    }
    Patience {
        /// How long to wait: 30 by default.
        seconds: Option<NonZeroU32>,
    }
}

tools! {
    Nothing {}
    Sessions {
        /// The most to list: 20 by default.
        limit: Option<NonZeroU32>,
    }
    Failure { #[serde(flatten)] which: Which }
    Stack {
        #[serde(flatten)] when: When,
        /// The most frames to list: 8 by default.
        frames: Option<NonZeroU32>,
        /// The most variables of each: 15 by default.
        variables: Option<NonZeroU32>,
        #[serde(flatten)] which: Which,
    }
    Value { #[serde(flatten)] subject: Subject, #[serde(flatten)] when: When, #[serde(flatten)] which: Which }
    History {
        #[serde(flatten)] subject: Subject,
        #[serde(flatten)] when: When,
        #[serde(flatten)] part: Part,
        #[serde(flatten)] which: Which,
    }
    Trace {
        /// A path, or its last names, such as `cart.py`.
        file: String,
        line: NonZeroU32,
        /// What to show. By default, the frame's variables.
        #[serde(default)]
        expressions: Vec<String>,
        /// Lists only the runs before which this is true.
        condition: Option<String>,
        /// Newest first, which finds the runs just before a failure.
        #[serde(default)]
        backwards: bool,
        #[serde(flatten)] part: Part,
        #[serde(flatten)] which: Which,
    }
    Calls {
        /// A function, such as `total` or `Cart.total`. Without one, the reply is a tree of calls.
        procedure: Option<String>,
        /// The call at the top of the tree, as a `frame` from another reply. By default, the whole program.
        #[schemars(with = "Option<String>")]
        frame: Option<Id>,
        /// How many levels of the tree to list below its top: 2 by default.
        levels: Option<u32>,
        #[serde(flatten)] part: Part,
        #[serde(flatten)] which: Which,
    }
    Lines {
        /// A path, or its last names, such as `cart.py`.
        file: String,
        #[serde(flatten)] which: Which,
    }
    Output {
        #[serde(flatten)] part: Part,
        /// The `rest` of a piece that was cut, to read on in that piece alone.
        rest: Option<Rest>,
        #[serde(flatten)] which: Which,
    }
    Rest {
        #[schemars(with = "String")]
        at: At,
        offset: usize,
    }

    Record {
        /// A program and its arguments, such as ["python3", "app.py"] or ["pytest", "tests/test_cart.py"]. No shell
        /// reads them.
        command: Vec<String>,
        #[serde(flatten)] surroundings: Surroundings,
        #[serde(flatten)] patience: Patience,
    }
    Debug {
        /// A command to launch, as for `record`.
        command: Option<Vec<String>>,
        #[serde(flatten)] surroundings: Surroundings,
        /// In place of a command, the name or id of a session to attach to.
        session: Option<String>,
        /// In place of a command, a `.stillframe` file to open.
        file: Option<PathBuf>,
        /// With some, the program runs until it reaches one. With none, it stops at once.
        #[serde(default)]
        breakpoints: Vec<Breakpoint>,
        /// False runs a launched program at full speed, with no past. True by default.
        record: Option<bool>,
        /// Steps enter libraries too.
        #[serde(default)]
        libraries: bool,
        #[serde(flatten)] patience: Patience,
    }
    Breakpoint {
        /// `FILE:LINE`, or the name of a function.
        location: Option<String>,
        /// In place of a location, a variable, field or item of the top frame. It stops when that is written.
        watch: Option<String>,
        /// It stops only if this is true.
        condition: Option<String>,
    }
    Breakpoints {
        #[serde(default)]
        add: Vec<Breakpoint>,
        /// The numbers of those to remove.
        #[serde(default)]
        remove: Vec<u32>,
        /// The exceptions to stop at: `uncaught` at first. `escaping` adds those that leave your code for a library,
        /// such as a test runner, and `raised` adds all.
        exceptions: Option<Exceptions>,
    }
    Move {
        /// `continue` runs to the next breakpoint, or waits on if the program is running. `next` passes over calls,
        /// `step` enters them, and `finish` goes to the caller. `pause` stops a running program. `goto` goes to `at`,
        /// and `present` returns from the past.
        how: How,
        /// Makes `continue`, `next`, `step` and `finish` go back in time.
        #[serde(default)]
        backwards: bool,
        /// For `goto`, a position from another reply.
        #[schemars(with = "Option<String>")]
        at: Option<At>,
        #[serde(flatten)] patience: Patience,
    }
    Evaluate {
        /// An expression. A live program takes statements too.
        expression: String,
        /// The `frame` from the stop whose variables it sees. By default, the top one.
        #[schemars(with = "Option<String>")]
        frame: Option<Id>,
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Exceptions {
    None,
    Uncaught,
    Escaping,
    Raised,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum How {
    Continue,
    Next,
    Step,
    Finish,
    Pause,
    Goto,
    Present,
}

impl Part {
    pub fn extent(&self) -> Extent {
        Extent::up_to(self.start, bounded(self.limit, USUAL_LIMIT)).within(LONGEST_SEARCH)
    }
}

impl Sessions {
    pub fn limit(&self) -> usize {
        bounded(self.limit, USUAL_LIMIT) as usize
    }
}

impl Patience {
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.seconds.map_or(30, NonZeroU32::get).into())
    }
}

pub fn bounded(asked: Option<NonZeroU32>, usual: u32) -> u32 {
    asked.map_or(usual, NonZeroU32::get).min(LARGEST_LIMIT)
}
