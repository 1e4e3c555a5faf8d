//! How a command is told to stop.

use std::io;

/// As a shell reports a command that SIGINT has ended.
const INTERRUPTED: i32 = 130;

/// Installs the handlers at once, and ends when a signal has come.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let interruption = interruption()?;
    Ok(async move { _ = interruption.await })
}

/// The same, and gives the exit status of a command that the signal has cut short.
#[cfg(unix)]
pub fn interruption() -> io::Result<impl Future<Output = i32>> {
    use tokio::signal::unix::{SignalKind, signal};

    const TERMINATED: i32 = 143;

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Handled, a limit on file size fails the write as a full disk does, and does not end the process.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => TERMINATED,
            _ = interrupt.recv() => INTERRUPTED,
        }
    })
}

/// The same, and gives the exit status of a command that Ctrl-C has cut short.
#[cfg(windows)]
pub fn interruption() -> io::Result<impl Future<Output = i32>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        INTERRUPTED
    })
}

/// Ends when the command is told to exit or loses its terminal, for one that gives Ctrl-C a meaning of its own.
#[cfg(unix)]
pub fn dismissal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn dismissal() -> io::Result<impl Future<Output = ()>> {
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move { _ = close.recv().await })
}
