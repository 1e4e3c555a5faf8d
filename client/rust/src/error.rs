//! What can go wrong, in sentences for people and reasons for programs.

use std::{io, iter, path::PathBuf};

use tonic::{Code, Status};
use tonic_types::{ErrorInfo, StatusExt};

use crate::proto::{ERROR_DOMAIN, OPERATION_KEY, Reason, node::NAME_RULE};

type Cause = dyn std::error::Error + 'static;

/// A failure to reach the daemon, or its refusal of a request.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("no daemon answers at {address} ({origin}): {}. Start one with `stillframe serve`.", root(cause))]
    NoDaemon { address: String, origin: String, cause: tonic::transport::Error },
    #[error("the daemon at {address} does not answer. It may be frozen, or its machine overloaded.")]
    Silent { address: String },
    #[error("lost the daemon, which has not come back.")]
    Lost,
    #[error("{0}")]
    Refused(String),
    #[error("this platform has no state folder. Set STILLFRAME_HOME to one, or STILLFRAME_ADDR to a daemon's address.")]
    NoHome,
    #[error("`{address}` ({origin}) is not an address. Write HOST:PORT, https://HOST:PORT or unix:PATH.")]
    BadAddress { address: String, origin: String },
    #[error(
        "TLS with {address} failed: {}. The daemon needs --tls-cert, and STILLFRAME_CA names the roots to trust.",
        root(cause)
    )]
    Tls { address: String, cause: tonic::transport::Error },
    #[error("`{0}` is not a node's name, which is {NAME_RULE}.")]
    BadNode(String),
    #[error("the token holds characters that a header cannot carry. `stillframe token` prints the right one.")]
    BadToken,
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot write the export: {0}")]
    Unwritable(io::Error),
    #[error("{}", sentence(.0))]
    Status(Status),
}

impl Error {
    /// Why the daemon refused the request.
    pub fn reason(&self) -> Option<Reason> {
        Reason::from_name(&info(self.status()?)?.reason)
    }

    /// The index of the operation at fault in a batch.
    pub fn operation(&self) -> Option<usize> {
        info(self.status()?)?.metadata.get(OPERATION_KEY)?.parse().ok()
    }

    /// The gRPC code, if the call was made.
    pub fn code(&self) -> Option<Code> {
        self.status().map(Status::code)
    }

    /// Whether the daemon is gone or not yet serving, so that the same call may work later.
    pub fn is_absence(&self) -> bool {
        match (self, self.reason()) {
            (_, Some(reason)) => reason == Reason::Recovering,
            (Self::Status(status), None) => {
                // A proxy that loses its daemon may just end the stream, and tonic says so only in words.
                let was_cut = status.code() == Code::Unknown && status.message().contains("missing grpc-status");
                was_cut || status.code() == Code::Unavailable || std::error::Error::source(status).is_some()
            }
            _ => matches!(self, Self::NoDaemon { .. } | Self::Silent { .. } | Self::Lost),
        }
    }

    pub(crate) fn was_never_sent(&self) -> bool {
        let is_turned_away = |error: &h2::Error| {
            let is_goodbye = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
            error.is_remote() && (is_goodbye || error.reason() == Some(h2::Reason::REFUSED_STREAM))
        };
        let is_unsent = |cause: &Cause| {
            cause.downcast_ref().is_some_and(hyper::Error::is_canceled)
                || cause.downcast_ref().is_some_and(is_turned_away)
        };
        self.status().is_some_and(|status| chain(status).any(is_unsent))
    }

    pub(crate) fn of_connecting(address: String, origin: String, cause: tonic::transport::Error) -> Self {
        // This is how rustls reports a refusal, which no waiting will cure.
        let is_refusal = |error: &io::Error| error.kind() == io::ErrorKind::InvalidData;
        if chain(&cause).any(|error| error.downcast_ref().is_some_and(is_refusal)) {
            return Self::Tls { address, cause };
        }
        Self::NoDaemon { address, origin, cause }
    }

    fn status(&self) -> Option<&Status> {
        match self {
            Self::Status(status) => Some(status),
            _ => None,
        }
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        Self::Status(status)
    }
}

fn info(status: &Status) -> Option<ErrorInfo> {
    status.get_details_error_info().filter(|info| info.domain == ERROR_DOMAIN)
}

/// The daemon's own sentence. A status without its `ErrorInfo` came from the transport, and needs some context.
fn sentence(status: &Status) -> String {
    match (info(status), std::error::Error::source(status)) {
        (Some(_), _) => status.message().into(),
        (None, Some(cause)) => format!("the call to the daemon failed: {}", root(cause)),
        (None, None) => format!("the call to the daemon failed ({:?}): {}", status.code(), status.message()),
    }
}

/// The innermost cause, since the layers around it only say "transport error".
fn root(error: &Cause) -> String {
    chain(error).last().unwrap_or(error).to_string()
}

fn chain(error: &Cause) -> impl Iterator<Item = &Cause> {
    iter::successors(Some(error), |error| error.source())
}
