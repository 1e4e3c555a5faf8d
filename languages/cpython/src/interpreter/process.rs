//! Forks, and the collector.

use std::sync::{
    Once,
    atomic::{AtomicU32, Ordering},
};

use pyo3::{Python, ffi};

use super::visits::forget_visits;

static FORKS: AtomicU32 = AtomicU32::new(0);

/// It is greater in a child than it was in its parent, before any Python code runs there.
#[inline]
pub fn fork_count() -> u32 {
    FORKS.load(Ordering::Relaxed)
}

/// Begins to count them.
pub fn count_forks() -> u32 {
    static HOOK: Once = Once::new();
    extern "C" fn count() {
        FORKS.fetch_add(1, Ordering::Relaxed);
        forget_visits();
    }
    // SAFETY: the handler only changes atomics, which a child may do.
    HOOK.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count)) });
    fork_count()
}

/// Before 3.12 any allocation can start a collection, which would run the program's finalizers inside the debugger.
#[inline]
pub fn without_collecting<T>(_: Python, work: impl FnOnce() -> T) -> T {
    // SAFETY: these only set a flag.
    let was_enabled = cfg!(not(Py_3_12)) && unsafe { ffi::PyGC_Disable() } != 0;
    let outcome = work();
    if was_enabled {
        // SAFETY: as above.
        unsafe { ffi::PyGC_Enable() };
    }
    outcome
}

/// Sends a signal to the thread that runs handlers, which would sleep on through one that another took.
pub fn signal_main_thread(py: Python, signal: i32) {
    // SAFETY: the main thread lasts as long as the interpreter.
    unsafe { libc::pthread_kill(super::Builtins::main_ident(py) as libc::pthread_t, signal) };
}

/// Has work done after Python has ended, with the status that the process exits with. It is done at once, with zero,
/// where the C library does not tell that.
pub fn at_exit(work: Box<dyn FnOnce(i32)>) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::{c_int, c_void};
        unsafe extern "C" {
            fn on_exit(function: unsafe extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
        }
        unsafe extern "C" fn run(status: c_int, work: *mut c_void) {
            // SAFETY: it is the box that was given with this function, which is called once.
            let work = unsafe { Box::from_raw(work.cast::<Box<dyn FnOnce(i32)>>()) };
            _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(status & 0xff)));
        }
        // SAFETY: Python never unloads this module.
        unsafe { on_exit(run, Box::into_raw(Box::new(work)).cast()) };
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    work(0);
}

/// Ends the process, and runs nothing of the program's.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: it is always allowed.
    unsafe { libc::_exit(code) }
}
