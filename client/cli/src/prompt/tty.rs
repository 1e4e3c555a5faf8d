//! A terminal of the launched program's own. So Ctrl-C reaches only the debugger, a program that is stopped in a read
//! takes nothing from the prompt, and the modes that it sets are not the prompt's.

use std::{
    convert::Infallible,
    fs::File,
    future::pending,
    io::{self, ErrorKind, Read},
    os::fd::AsFd,
    sync::{Arc, Weak},
    thread,
};

use parking_lot::Mutex;
use pty_process::blocking::{Command, Pts, Pty};
use rustix::{
    fs::{Mode, OFlags},
    termios::{self, LocalModes, OptionalActions, OutputModes, SpecialCodeIndex, Termios},
};
use stillframe_dap::driver::{Terminal, TerminalCommand};
use tokio::{
    io::AsyncWriteExt,
    net::unix::pipe::{Receiver, Sender},
    signal::unix::{SignalKind, signal},
};

use super::screen::Carriage;

const BUFFER_BYTES: usize = 4096;
/// More than a terminal holds, and yet an end to waiting for a child that never stops writing.
const MOST_READS: usize = 64;

pub struct Tty {
    master: Pty,
    /// The program's end, until it starts.
    slave: Mutex<Option<Pts>>,
    /// That end again, which never blocks.
    keys: File,
    /// Its lock keeps the output in order.
    carriage: Mutex<Arc<Carriage>>,
}

/// Puts the modes of the person's terminal back when it is dropped.
pub struct Modes(Termios);

impl Tty {
    pub fn open(carriage: Arc<Carriage>) -> io::Result<Arc<Self>> {
        let (master, slave) = pty_process::blocking::open().map_err(io::Error::other)?;
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let keys = rustix::fs::open(rustix::pty::ptsname(&master, [])?, flags, Mode::empty())?.into();
        let mut modes = termios::tcgetattr(io::stdin())?;
        // The person's terminal does that already.
        modes.output_modes.remove(OutputModes::ONLCR);
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        rustix::io::ioctl_fionbio(&master, true)?;

        let output = Receiver::from_owned_fd_unchecked(master.as_fd().try_clone_to_owned()?)?;
        let tty = Arc::new(Self { master, slave: Mutex::new(Some(slave)), keys, carriage: Mutex::new(carriage) });
        tty.resize();
        tokio::spawn(show_output(output, Arc::downgrade(&tty)));
        Ok(tty)
    }

    /// Shows what the program has written.
    pub fn drain(&self) {
        _ = (0..MOST_READS).try_for_each(|_| self.show_some());
    }

    fn show_some(&self) -> io::Result<()> {
        let (carriage, mut buffer) = (self.carriage.lock(), [0; BUFFER_BYTES]);
        let length = (&self.master).read(&mut buffer)?;
        carriage.write(io::stdout(), &buffer[..length]);
        if length == 0 { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }

    /// Until it is dropped.
    pub async fn forward_keys(&self) -> Infallible {
        // The program runs on with no keyboard, as it would if its terminal had gone.
        _ = self.try_to_forward_keys().await;
        pending().await
    }

    async fn try_to_forward_keys(&self) -> io::Result<()> {
        let (_modes, mut resized) = (Modes::raw()?, signal(SignalKind::window_change())?);
        // It only watches, so it leaves the terminal blocking for the shell.
        let keyboard = Receiver::from_owned_fd_unchecked(io::stdin().as_fd().try_clone_to_owned()?)?;
        let mut program = Sender::from_owned_fd_unchecked(self.master.as_fd().try_clone_to_owned()?)?;
        let mut buffer = [0; BUFFER_BYTES];
        loop {
            self.resize();
            tokio::select! {
                ready = keyboard.readable() => ready?,
                _ = resized.recv() => continue,
            }
            let read = keyboard.try_io(|| match rustix::io::read(io::stdin(), &mut buffer)? {
                0 if termios::isatty(io::stdin()) => Err(ErrorKind::WouldBlock.into()),
                0 => Err(ErrorKind::UnexpectedEof.into()),
                length => Ok(length),
            });
            match read {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                length => program.write_all(&buffer[..length?]).await?,
            }
        }
    }

    pub fn unread_keys(&self) -> String {
        // What is typed unseen may be a password.
        let before = termios::tcgetattr(&self.keys).ok().filter(|it| it.local_modes.contains(LocalModes::ECHO));
        let (Some(before), mut keys) = (before, Vec::new()) else { return String::new() };
        // An unfinished line can be read only while the terminal does not gather lines.
        let mut modes = before.clone();
        modes.local_modes.remove(LocalModes::ICANON);
        _ = termios::tcsetattr(&self.keys, OptionalActions::Now, &modes);
        _ = (&self.keys).read_to_end(&mut keys);
        _ = termios::tcsetattr(&self.keys, OptionalActions::Now, &before);
        // Such keys as arrows were not meant for a line that could not be seen.
        let keys = String::from_utf8_lossy(&keys);
        keys.chars().take_while(|it| *it == '\n' || !it.is_control()).collect()
    }

    fn resize(&self) {
        _ = termios::tcgetwinsize(io::stdin()).and_then(|size| termios::tcsetwinsize(&self.keys, size));
    }
}

async fn show_output(output: Receiver, tty: Weak<Tty>) {
    while output.readable().await.is_ok() {
        let shown = output.try_io(|| tty.upgrade().ok_or(ErrorKind::BrokenPipe)?.show_some());
        if shown.is_err_and(|error| error.kind() != ErrorKind::WouldBlock) {
            return;
        }
    }
}

impl Terminal for Tty {
    fn run(&self, TerminalCommand { args, cwd, env }: TerminalCommand) -> io::Result<()> {
        let ((program, arguments), slave) =
            args.split_first().zip(self.slave.lock().take()).ok_or(ErrorKind::InvalidInput)?;
        let command = env.iter().fold(Command::new(program), |command, variable| match variable {
            (name, Some(value)) => command.env(name, value),
            (name, None) => command.env_remove(name),
        });
        let mut child = command.args(arguments).current_dir(cwd).spawn(slave).map_err(io::Error::other)?;
        thread::Builder::new().spawn(move || child.wait()).map(drop)
    }
}

impl Modes {
    pub fn keep() -> io::Result<Self> {
        Ok(Self(termios::tcgetattr(io::stdin())?))
    }

    /// Every key but Ctrl-C comes as it is, and a read never waits.
    fn raw() -> io::Result<Self> {
        let before = Self::keep()?;
        let mut modes = before.0.clone();
        modes.make_raw();
        modes.output_modes = before.0.output_modes;
        // A pause is no reason to throw away output that is still on its way.
        modes.local_modes.insert(LocalModes::ISIG | LocalModes::NOFLSH);
        modes.special_codes[SpecialCodeIndex::VQUIT] = libc::_POSIX_VDISABLE;
        modes.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
        modes.special_codes[SpecialCodeIndex::VMIN] = 0;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes)?;
        Ok(before)
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
