//! The parts of CPython that PyO3 does not reach, behind safe names.
//!
//! Everything here needs the GIL. Its types are neither `Send` nor made without it, which is how they know.

#[macro_use]
mod gil;
mod auditing;
mod builtins;
mod bytecode;
mod crashes;
mod deaths;
#[cfg(target_os = "linux")]
mod doorbell;
mod events;
mod frames;
mod interception;
mod internals;
mod interruption;
#[cfg(Py_3_12)]
mod monitoring;
mod object;
mod process;
mod seclusion;
mod signals;
pub mod surgery;
#[cfg(not(Py_3_12))]
mod tracing;
mod visits;

#[cfg(target_os = "linux")]
pub use self::doorbell::doorbell;
#[cfg(Py_3_12)]
pub use self::monitoring::{Events, jump};
#[cfg(not(Py_3_12))]
pub use self::tracing::{Events, jump};
pub use self::{
    auditing::{Audited, hear_audits},
    builtins::Builtins,
    bytecode::{Bytecode, Depth, Instruction, Notes},
    crashes::before_crash,
    deaths::{Handle, Registry},
    events::{Entry, Exit, Listener, Wanted, set_listener},
    frames::{Frame, Thread, Word, is_as_compiled},
    gil::Gil,
    interception::{Call, intercept},
    interruption::{Interrupted, Interruption},
    object::{Member, Obj, Owned},
    process::{at_exit, count_forks, exit_at_once, fork_count, signal_main_thread, without_collecting},
    seclusion::{Servant, seclude},
    signals::{holding_signals, taking_signals},
    visits::{admit_visits, visit},
};
