//! Why a command could not answer.

use std::{io, process::ExitCode};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Client(#[from] stillframe_client::Error),
    #[error(transparent)]
    Debugging(#[from] stillframe_dap::Failure),
    #[error(transparent)]
    Source(#[from] stillframe_vba::Error),
    #[error(transparent)]
    Start(#[from] stillframe_server::StartError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Other(String),
}

impl Failure {
    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Start(error) if error.is_usage() => ExitCode::from(2),
            Self::Usage(_) => ExitCode::from(2),
            _ => ExitCode::FAILURE,
        }
    }
}
