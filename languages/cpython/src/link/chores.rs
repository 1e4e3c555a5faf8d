//! What must be done even while the program is blocked, on a thread that the program cannot see.

use std::thread;

use pyo3::prelude::*;
use stillframe_client::proto::{Stop, StopReason};
use stillframe_core::Chore;

use super::{Host, Link, stopping::flush_output};
use crate::interpreter::{Builtins, Gil, Thread, admit_visits, exit_at_once, signal_main_thread, visit};

const TERMINATED: i32 = 128 + libc::SIGTERM;

impl Link {
    pub fn start_chores<H: Host>(py: Python, host: &'static Gil<H>) -> PyResult<()> {
        admit_visits(py)?;
        let connection = host.get(py).link().connection();
        spawn(move || while connection.await_chores() && visit(|py| do_chores(py, host)) {});
        Ok(())
    }

    /// As SIGTERM would. A program that handles that signal gets it, and runs on to do so.
    fn terminate(&self, py: Python) {
        if Builtins::signal_handler(py, libc::SIGTERM).is_ok_and(|handler| handler.is_callable()) {
            let main = Thread::all(py).find(|it| it.ident() == Builtins::main_ident(py));
            // One that is held sends it to itself. It could not be woken if the signal came as it went to sleep.
            let is_held = main.is_some_and(|it| self.is_busy(it));
            self.owed_signal.set(is_held.then_some(libc::SIGTERM));
            _ = self.close(py, TERMINATED, String::new());
            if !is_held {
                signal_main_thread(py, libc::SIGTERM);
            }
            return;
        }
        flush_output(py);
        // The GIL is kept, so that the program stays where it is.
        if let Some(mut mirror) = self.lock(py) {
            mirror.close(TERMINATED, String::new());
            mirror.wait(None, |mirror| mirror.has_ended().then_some(()));
        }
        exit_at_once(TERMINATED);
    }
}

fn do_chores<H: Host>(py: Python, shared: &'static Gil<H>) {
    let (host, link) = (shared.get(py), shared.get(py).link());
    while let Some(chore) = link.lock(py).and_then(|mut mirror| mirror.next_chore()) {
        match chore {
            Chore::Arm => {
                let revision = link.arming(py).revision;
                link.aside(py, || {
                    host.look_for_saves(py);
                    host.rearm(py);
                });
                link.lock(py).into_iter().for_each(|mut mirror| mirror.armed(revision));
            }
            Chore::StopBlocked => spawn(move || _ = visit(|py| stop_blocked(py, shared.get(py)))),
            Chore::Cancel if link.arming(py).is_cancelled => link.watchdog().cancel(),
            Chore::Cancel => {}
            Chore::Terminate => link.aside(py, || link.terminate(py)),
        }
    }
}

fn stop_blocked(py: Python, host: &impl Host) {
    _ = host.link().take_turn(py, host, || {
        if let Some(mut mirror) = host.link().lock(py).filter(|mirror| mirror.arming().is_pausing) {
            mirror.stop(Stop { reason: StopReason::Pause.into(), ..Default::default() }, None);
        }
        Ok(())
    });
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    // Without it the program still runs, and still stops at what is armed.
    _ = thread::Builder::new().name("stillframe".into()).stack_size(8 << 20).spawn(work);
}
