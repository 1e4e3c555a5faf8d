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

/// It is empty once the bell has gone. So no other thread can be the last to let go of the executor's descriptors.
struct Button(RwLock<Option<Address>>);

struct Address {
    process: u32,
    thread: libc::c_long,
    own: Waker,
}

/// Gives a waker that any thread may use in place of one of this thread's executor.
pub fn doorbell(own: Waker) -> io::Result<Waker> {
    // SAFETY: the set is emptied before it is used, and the new descriptor has no other owner.
    let chime = unsafe {
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, SIGNAL);
        match libc::signalfd(-1, &signals, libc::SFD_NONBLOCK | libc::SFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            number => AsyncFd::register(File::from_raw_fd(number))?,
        }
    };
    let address = Address { process: std::process::id(), thread: this_thread(), own: own.clone() };
    let button = Arc::new(Button(Some(address).into()));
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
        _ = self.button.0.write().map(|mut address| address.take());
    }
}

impl Wake for Button {
    fn wake(self: Arc<Self>) {
        match self.0.read().as_deref() {
            Ok(Some(address)) if address.thread == this_thread() => address.own.wake_by_ref(),
            Ok(Some(address)) => {
                // SAFETY: the thread is there, and has blocked the signal.
                unsafe { libc::syscall(libc::SYS_tgkill, address.process, address.thread, SIGNAL) };
            }
            _ => {}
        }
    }
}

fn this_thread() -> libc::c_long {
    // SAFETY: it is always allowed.
    unsafe { libc::syscall(libc::SYS_gettid) }
}
