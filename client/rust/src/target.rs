//! Finding the daemon.

use std::{fs, io::ErrorKind, path::PathBuf};

use crate::{
    Error, Home,
    proto::home::{DEFAULT_ADDRESS, READ_TOKEN_VARIABLE, TOKEN_VARIABLE, variable},
};

const ADDRESS_VARIABLE: &str = "STILLFRAME_ADDR";

/// Where a daemon listens, and the token that it wants.
#[derive(Clone)]
pub struct Target {
    /// `HOST:PORT`, `https://HOST:PORT` or `unix:PATH`.
    pub address: String,
    /// A daemon started with `--no-auth` needs none.
    pub token: Option<String>,
    /// A PEM file of the only roots to trust over TLS. Without one, the platform's are trusted.
    pub ca: Option<PathBuf>,
    /// Behind a proxy, the node for a call that names none.
    pub node: Option<String>,
    /// Where the address came from, for the person who finds no daemon there.
    pub(crate) origin: String,
    /// Where a daemon that starts again says where it listens.
    address_file: Option<PathBuf>,
}

impl Target {
    /// Exactly this address and token.
    pub fn new(address: impl Into<String>, token: Option<&str>) -> Self {
        let (token, (ca, node, address_file)) = (token.map(Into::into), Default::default());
        Self { address: address.into(), token, ca, node, origin: "as given".into(), address_file }
    }

    /// What `STILLFRAME_ADDR`, `_TOKEN`, `_CA` and `_NODE` say, else the files in [`Home::from_env`], else the default.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_env_with(TOKEN_VARIABLE, Home::token_file)
    }

    /// The same with the token that can only inspect, which `STILLFRAME_READ_TOKEN` or the state folder holds.
    pub fn read_only_from_env() -> Result<Self, Error> {
        Self::from_env_with(READ_TOKEN_VARIABLE, Home::read_token_file)
    }

    fn from_env_with(token_variable: &str, token_file: fn(&Home) -> PathBuf) -> Result<Self, Error> {
        let home = Home::from_env();
        let token = match (variable(token_variable), &home) {
            (None, Some(home)) => read_line(token_file(home))?,
            (token, _) => token,
        };
        let found = Self::find(home.as_ref(), variable(ADDRESS_VARIABLE), token)?;
        Ok(Self { ca: variable("STILLFRAME_CA").map(Into::into), node: variable("STILLFRAME_NODE"), ..found })
    }

    /// The daemon of this state folder, whatever the environment says.
    pub fn from_home(home: &Home) -> Result<Self, Error> {
        Self::find(Some(home), None, read_line(home.token_file())?)
    }

    fn find(home: Option<&Home>, address: Option<String>, token: Option<String>) -> Result<Self, Error> {
        let address_file = home.map(Home::address_file).filter(|_| address.is_none());
        let (address, origin) = match (address, address_file.clone()) {
            (Some(address), _) => (address, format!("from {ADDRESS_VARIABLE}")),
            (None, Some(file)) => match read_line(file.clone())? {
                Some(address) => (address, format!("from {}", file.display())),
                None => (DEFAULT_ADDRESS.into(), format!("the default, as {} names none", file.display())),
            },
            (None, None) => (DEFAULT_ADDRESS.into(), "the default".into()),
        };
        Ok(Self { address, token, ca: None, node: None, origin, address_file })
    }

    /// While the state folder names no daemon, it is the first address and not the default, which may be another's.
    pub(crate) fn present_address(self) -> String {
        self.address_file.and_then(|file| read_line(file).ok()?).unwrap_or(self.address)
    }
}

/// The line that a file holds. A missing or blank file has none.
fn read_line(path: PathBuf) -> Result<Option<String>, Error> {
    match fs::read_to_string(&path) {
        Ok(text) => Ok(Some(text.trim().to_owned()).filter(|line| !line.is_empty())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Unreadable { path, cause }),
    }
}
