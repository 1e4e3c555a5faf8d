//! Where the daemon may listen, and listening there.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use stillframe_proto::home::UNIX_PREFIX;
use tonic::{
    service::Routes,
    transport::{Server, server::TcpIncoming},
};

use super::{Options, StartError};

pub enum Endpoint {
    Tcp(SocketAddr),
    #[cfg(unix)]
    Unix(std::path::PathBuf),
}

pub struct Listener {
    /// As a client on this machine would dial it.
    pub address: String,
    incoming: Incoming,
}

enum Incoming {
    Tcp(TcpIncoming),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, tempfile::TempPath),
}

impl Endpoint {
    pub fn parse(Options { listen, plaintext, no_auth, .. }: &Options) -> Result<Self, StartError> {
        let refuse = |why: &str| StartError::Usage(format!("cannot listen on `{listen}`: {why}"));
        match listen.strip_prefix(UNIX_PREFIX) {
            #[cfg(unix)]
            Some(path) => std::path::absolute(path).map(Self::Unix).map_err(|cause| refuse(&cause.to_string())),
            #[cfg(not(unix))]
            Some(_) => Err(refuse("this system has no Unix sockets")),
            None => match listen.to_socket_addrs().ok().and_then(|mut addresses| addresses.next()) {
                None => Err(refuse("give HOST:PORT or unix:PATH")),
                Some(address) if address.ip().is_loopback() => Ok(Self::Tcp(address)),
                Some(_) if *no_auth => Err(refuse("--no-auth is accepted on loopback only")),
                Some(_) if !plaintext => {
                    Err(refuse("traffic beyond loopback is not encrypted; add --plaintext to accept that"))
                }
                Some(address) => Ok(Self::Tcp(address)),
            },
        }
    }

    pub fn bind(self) -> Result<Listener, StartError> {
        match self {
            Self::Tcp(address) => bind_tcp(address).map_err(StartError::io(format_args!("listen on {address}"))),
            #[cfg(unix)]
            Self::Unix(path) => bind_unix(&path).map_err(StartError::io(format_args!("listen on {}", path.display()))),
        }
    }
}

fn bind_tcp(address: SocketAddr) -> std::io::Result<Listener> {
    // `Server::tcp_nodelay` does not reach a listener that is bound here.
    let incoming = TcpIncoming::bind(address)?.with_nodelay(Some(true));
    let mut bound = incoming.local_addr()?;
    match bound.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => bound.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => bound.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    Ok(Listener { address: bound.to_string(), incoming: Incoming::Tcp(incoming) })
}

#[cfg(unix)]
fn bind_unix(path: &std::path::Path) -> std::io::Result<Listener> {
    use std::{
        fs,
        os::unix::{
            fs::{FileTypeExt, PermissionsExt},
            net::UnixStream,
        },
    };
    let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
    let is_refused = |error: std::io::Error| error.kind() == std::io::ErrorKind::ConnectionRefused;
    if is_socket && UnixStream::connect(path).is_err_and(is_refused) {
        // A daemon that was killed left it behind.
        fs::remove_file(path)?;
    }
    let listener = tokio::net::UnixListener::bind(path)?;
    let removed_on_drop = tempfile::TempPath::try_from_path(path)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    Ok(Listener {
        address: format!("{UNIX_PREFIX}{}", path.display()),
        incoming: Incoming::Unix(listener, removed_on_drop),
    })
}

impl Listener {
    pub async fn serve(self, routes: Routes, shutdown: impl Future<Output = ()>) {
        let server = Server::builder().add_routes(routes);
        let outcome = match self.incoming {
            Incoming::Tcp(incoming) => server.serve_with_incoming_shutdown(incoming, shutdown).await,
            #[cfg(unix)]
            Incoming::Unix(listener, _path) => {
                let incoming = tokio_stream::wrappers::UnixListenerStream::new(listener);
                server.serve_with_incoming_shutdown(incoming, shutdown).await
            }
        };
        if let Err(error) = outcome {
            tracing::error!(%error, "the server failed");
        }
    }
}
