//! Finding the daemon.

use std::{env, fs, io::ErrorKind, path::PathBuf};

use crate::{Error, Home, proto::home::DEFAULT_ADDRESS};

const ADDRESS_VARIABLE: &str = "STILLFRAME_ADDR";
const TOKEN_VARIABLE: &str = "STILLFRAME_TOKEN";

/// Where a daemon listens, and the token that it wants.
#[derive(Clone)]
pub struct Target {
    /// `HOST:PORT` or `unix:PATH`.
    pub address: String,
    /// A daemon started with `--no-auth` needs none.
    pub token: Option<String>,
    /// Where the address came from, for the person who finds no daemon there.
    pub(crate) origin: String,
    /// Where a daemon that starts again says where it listens.
    address_file: Option<PathBuf>,
}

impl Target {
    /// Exactly this address and token.
    pub fn new(address: impl Into<String>, token: Option<&str>) -> Self {
        Self { address: address.into(), token: token.map(Into::into), origin: "as given".into(), address_file: None }
    }

    /// What `STILLFRAME_ADDR` and `STILLFRAME_TOKEN` say, else the files in [`Home::from_env`], else the default.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        Self::find(Home::from_env().as_ref(), variable(ADDRESS_VARIABLE), variable(TOKEN_VARIABLE))
    }

    /// The daemon of this state folder, whatever the environment says.
    pub fn from_home(home: &Home) -> Result<Self, Error> {
        Self::find(Some(home), None, None)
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
        let token = match (token, home) {
            (None, Some(home)) => read_line(home.token_file())?,
            (token, _) => token,
        };
        Ok(Self { address, token, origin, address_file })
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
