//! Doing one last thing when C code crashes the process.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::OnceLock,
};

const SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

struct Will {
    work: fn(),
    /// The handlers that were there before.
    heirs: [libc::sigaction; SIGNALS.len()],
}

static WILL: OnceLock<Will> = OnceLock::new();

/// The work is done in a signal's handler, on any thread, and then the process goes on as it would have. Only the first
/// call counts.
pub fn before_crash(work: fn()) {
    // SAFETY: zeroes are a valid action, and the handler lives for ever.
    let replace = |signal| unsafe {
        let (mut ours, mut theirs): (libc::sigaction, _) = (mem::zeroed(), mem::zeroed());
        (ours.sa_sigaction, ours.sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
        libc::sigaction(signal, &ours, &mut theirs);
        theirs
    };
    WILL.get_or_init(|| Will { work, heirs: SIGNALS.map(replace) });
}

unsafe extern "C" fn handle(signal: c_int, cause: *mut libc::siginfo_t, _context: *mut c_void) {
    let Some((will, index)) = WILL.get().zip(SIGNALS.iter().position(|&it| it == signal)) else { return };
    // SAFETY: the action was there before, and the system has given the cause.
    unsafe {
        libc::sigaction(signal, &will.heirs[index], ptr::null_mut());
        _ = std::panic::catch_unwind(will.work);
        // A fault happens again by itself, with all that its handler needs to know.
        if (*cause).si_code <= 0 {
            libc::raise(signal);
        }
    }
}
