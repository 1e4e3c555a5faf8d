//! Waking a [secluded](super::seclude) thread from its wait for sockets, with a signal that only it is sent.

use std::{
    fs::File,
    io::{self, Read},
    mem,
    os::fd::FromRawFd,
    sync::{Arc, RwLock},
    task::{Wake, Waker},
};

use tokio::io::{Interest, unix::AsyncFd};

/// Nothing else uses it.
const SIGNAL: i32 = libc::SIGSTKFLT;

/// A task of the thread's executor has it, so it is dropped before the thread ends.
struct Doorbell {
    chime: AsyncFd<File>,
    button: Arc<Button>,
}

/// With the ids of the process and the thread, while that has its bell.
struct Button(RwLock<Option<(u32, libc::c_long)>>);

/// Gives a waker that any thread may use in place of one of this thread's executor.
pub fn doorbell(own: Waker) -> io::Result<Waker> {
    // SAFETY: the set is emptied before it is used, and the new descriptor has no other owner.
    let (chime, thread) = unsafe {
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, SIGNAL);
        match libc::signalfd(-1, &signals, libc::SFD_NONBLOCK | libc::SFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            number => (AsyncFd::register(File::from_raw_fd(number))?, libc::syscall(libc::SYS_gettid)),
        }
    };
    let button = Arc::new(Button(Some((std::process::id(), thread)).into()));
    tokio::spawn(Doorbell { chime, button: button.clone() }.answer(own));
    Ok(button.into())
}

impl Doorbell {
    async fn answer(self, own: Waker) {
        let mut ring = [0; size_of::<libc::signalfd_siginfo>()];
        while self.chime.async_io(Interest::READABLE, |mut file| file.read(&mut ring)).await.is_ok() {
            own.wake_by_ref();
        }
    }
}

impl Drop for Doorbell {
    fn drop(&mut self) {
        _ = self.button.0.write().map(|mut ids| ids.take());
    }
}

impl Wake for Button {
    fn wake(self: Arc<Self>) {
        if let Ok(Some((process, thread))) = self.0.read().as_deref() {
            // SAFETY: the thread is there, and has blocked the signal.
            unsafe { libc::syscall(libc::SYS_tgkill, *process, *thread, SIGNAL) };
        }
    }
}
