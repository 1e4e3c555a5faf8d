//! Threads that share no file descriptors with the program. It cannot close theirs, and its children do not get them.

use std::{
    fs::File,
    io,
    mem::{self, ManuallyDrop},
    os::fd::{AsRawFd, IntoRawFd, RawFd},
    sync::mpsc::{self, Sender},
    thread,
};

use super::{count_forks, fork_count};

type Errand<T> = Box<dyn FnOnce(&mut T) + Send>;

/// A thread that keeps a value, and does errands with it until this is dropped.
pub struct Servant<T> {
    errands: ManuallyDrop<Sender<Errand<T>>>,
    /// A forked child lacks the thread.
    forks: u32,
}

impl<T: Send + 'static> Servant<T> {
    /// It has the file descriptors of the thread that calls this.
    pub fn new(mut value: T) -> io::Result<Self> {
        let (errands, given) = mpsc::channel::<Errand<T>>();
        let serve = move || given.into_iter().for_each(|errand| errand(&mut value));
        thread::Builder::new().name("stillframe".into()).spawn(serve)?;
        Ok(Self { errands: ManuallyDrop::new(errands), forks: count_forks() })
    }

    /// It has this one's alone, which the program then lacks.
    pub fn secluding(value: T) -> io::Result<Self>
    where
        T: AsRawFd,
    {
        let (number, servant) = (value.as_raw_fd(), Self::new(value)?);
        if servant.ask(move |_| seclude_with(Some(number)))? {
            // SAFETY: its owner now has a copy, in the servant's table.
            unsafe { libc::close(number) };
        }
        Ok(servant)
    }

    /// Returns when it is done.
    pub fn ask<R: Send + 'static>(&self, work: impl FnOnce(&mut T) -> R + Send + 'static) -> io::Result<R> {
        if self.forks != fork_count() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let (reply, outcome) = mpsc::channel();
        _ = self.errands.send(Box::new(move |value| _ = reply.send(work(value))));
        outcome.recv().map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl<T> Drop for Servant<T> {
    fn drop(&mut self) {
        if self.forks == fork_count() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.errands) };
        }
    }
}

/// Gives a thread that owns no file descriptors yet a table of its own.
pub fn seclude() -> io::Result<()> {
    // Whatever writes to standard error must not reach a socket.
    let fill_place = |_| File::open("/dev/null").map(|it| _ = it.into_raw_fd());
    if seclude_with(None) { (0..3).try_for_each(fill_place) } else { Ok(()) }
}

/// Says whether the system could do it, as Linux can from 5.9.
fn seclude_with(kept: Option<RawFd>) -> bool {
    // A handler of Python's would write to a descriptor of the program's.
    // SAFETY: the set is filled before it is used.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: it closes only this thread's copies, which nothing owns.
    let close = |first: RawFd, last: RawFd| unsafe {
        libc::syscall(libc::SYS_close_range, first, last, libc::CLOSE_RANGE_UNSHARE) == 0
    };
    #[cfg(not(target_os = "linux"))]
    let close = |_, _| false;
    let is_secluded = close(kept.map_or(0, |it| it + 1), RawFd::MAX);
    if let (true, Some(kept @ 1..)) = (is_secluded, kept) {
        close(0, kept - 1);
    }
    is_secluded
}
