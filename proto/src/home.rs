//! The folder in which a daemon leaves its address and token for clients to find.

use std::{env, path::PathBuf};

/// Where a daemon listens unless told otherwise.
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7410";

/// Marks an address as the path of a Unix socket.
pub const UNIX_PREFIX: &str = "unix:";

/// Marks an address as one that speaks TLS.
pub const TLS_PREFIX: &str = "https://";

/// Takes the place of [`Home::token_file`].
pub const TOKEN_VARIABLE: &str = "STILLFRAME_TOKEN";

/// Takes the place of [`Home::read_token_file`].
pub const READ_TOKEN_VARIABLE: &str = "STILLFRAME_READ_TOKEN";

/// A variable of the environment, without the line end that a secret made from a file has. An empty one is not set.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A daemon's state folder.
#[derive(Clone, Debug)]
pub struct Home(pub PathBuf);

impl Home {
    /// `STILLFRAME_HOME`, or else `stillframe` in the platform's state folder.
    pub fn from_env() -> Option<Self> {
        let chosen = env::var_os("STILLFRAME_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        chosen.or_else(|| Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("stillframe"))).map(Self)
    }

    /// Holds the bearer token.
    pub fn token_file(&self) -> PathBuf {
        self.0.join("token")
    }

    /// Holds the token that can inspect, but not change or evaluate.
    pub fn read_token_file(&self) -> PathBuf {
        self.0.join("read-token")
    }

    /// Holds `HOST:PORT` or `unix:PATH` while a daemon runs.
    pub fn address_file(&self) -> PathBuf {
        self.0.join("address")
    }
}
