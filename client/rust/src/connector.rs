//! Opening the socket, at first and whenever the connection has broken.

use std::io;

use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};

use crate::{Target, proto::home::UNIX_PREFIX};

pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Goes to where the daemon listens now, which after a restart may be elsewhere.
pub(crate) async fn open(target: Target) -> io::Result<TokioIo<Box<dyn Socket>>> {
    let address = target.present_address();
    Ok(TokioIo::new(match address.strip_prefix(UNIX_PREFIX) {
        #[cfg(unix)]
        Some(path) => Box::new(tokio::net::UnixStream::connect(path.strip_prefix("//").unwrap_or(path)).await?),
        #[cfg(not(unix))]
        Some(_) => return Err(io::Error::other("this platform has no Unix sockets")),
        None => {
            let socket = TcpStream::connect(address).await?;
            socket.set_nodelay(true)?;
            Box::new(socket)
        }
    }))
}
