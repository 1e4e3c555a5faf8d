//! Finding the daemon.

use std::{
    fs,
    io::ErrorKind,
    path::{self, PathBuf},
};

use crate::{
    Error, Home,
    proto::home::{READ_TOKEN_VARIABLE, TOKEN_VARIABLE, UNIX_PREFIX, spelling, variable},
};

const ADDRESS_VARIABLE: &str = "STILLFRAME_ADDR";

/// Where a daemon listens, and the token that it wants.
///
/// One that was found through a state folder connects only through that folder's socket, whatever its address says.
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
    /// The state folder whose socket leads to the daemon.
    pub(crate) home: Option<Home>,
    /// The file that the token was read from.
    token_file: Option<PathBuf>,
}

impl Target {
    /// Exactly this address and token.
    pub fn new(address: impl Into<String>, token: Option<&str>) -> Self {
        let (token, (ca, node, home, token_file)) = (token.map(Into::into), Default::default());
        Self { address: address.into(), token, ca, node, origin: "as given".into(), home, token_file }
    }

    /// What `STILLFRAME_ADDR`, `_TOKEN`, `_CA` and `_NODE` say, and else the daemon of [`Home::from_env`].
    ///
    /// That folder's token is used for no address but its own daemon's.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_env_with(TOKEN_VARIABLE, Home::token_file)
    }

    /// The same with the token that can only inspect, which `STILLFRAME_READ_TOKEN` or the state folder holds.
    pub fn read_only_from_env() -> Result<Self, Error> {
        Self::from_env_with(READ_TOKEN_VARIABLE, Home::read_token_file)
    }

    fn from_env_with(token_variable: &str, token_file: fn(&Home) -> PathBuf) -> Result<Self, Error> {
        let (token, home) = (variable(token_variable), Home::from_env());
        let found = match (variable(ADDRESS_VARIABLE), home) {
            (None, home) => Self::at_home(&home.ok_or(Error::NoHome)?, token, token_file)?,
            (Some(address), Some(home)) if token.is_none() && is_alias(&home, &address) => {
                let origin =
                    format!("from {ADDRESS_VARIABLE}, which with no token means the daemon of {}", home.0.display());
                Self { address, origin, ..Self::at_home(&home, None, token_file)? }
            }
            (Some(address), _) => {
                Self { origin: format!("from {ADDRESS_VARIABLE}"), ..Self::new(address, token.as_deref()) }
            }
        };
        Ok(Self { ca: variable("STILLFRAME_CA").map(Into::into), node: variable("STILLFRAME_NODE"), ..found })
    }

    /// The daemon of this state folder, whatever the environment says.
    pub fn from_home(home: &Home) -> Result<Self, Error> {
        Self::at_home(home, None, Home::token_file)
    }

    /// The full or the read-only token that the environment or its state folder holds, whatever the address.
    pub fn token_from_env(read_only: bool) -> Result<Option<String>, Error> {
        match (read_only, Home::from_env()) {
            (false, Some(home)) if variable(TOKEN_VARIABLE).is_none() => read_line(home.token_file()),
            (true, Some(home)) if variable(READ_TOKEN_VARIABLE).is_none() => read_line(home.read_token_file()),
            _ => Ok(variable(if read_only { READ_TOKEN_VARIABLE } else { TOKEN_VARIABLE })),
        }
    }

    /// The state folder that it was found through, if any.
    pub fn home(&self) -> Option<&Home> {
        self.home.as_ref()
    }

    /// With the token that its state folder has now, as a daemon that has restarted may have made another.
    pub(crate) fn current(&self) -> Self {
        let token = self.token_file.clone().and_then(|file| read_line(file).ok()?);
        Self { token: token.or_else(|| self.token.clone()), ..self.clone() }
    }

    fn at_home(home: &Home, token: Option<String>, token_file: fn(&Home) -> PathBuf) -> Result<Self, Error> {
        // The program may change its folder before it connects again.
        let home = Home(path::absolute(&home.0).unwrap_or_else(|_| home.0.clone()));
        let token_file = token.is_none().then(|| token_file(&home));
        let token = token_file.clone().map_or(Ok(token), read_line)?;
        let (address, origin) = match read_line(home.address_file())? {
            Some(address) => (address, format!("from {}", home.address_file().display())),
            None => {
                (format!("{UNIX_PREFIX}{}", home.socket_file().display()), format!("as {ADDRESS_VARIABLE} is not set"))
            }
        };
        Ok(Self { address, token, ca: None, node: None, origin, home: Some(home), token_file })
    }
}

/// Whether the daemon of this folder listens at the address, or did until it was killed.
fn is_alias(home: &Home, address: &str) -> bool {
    let address = spelling(address);
    fs::read_to_string(home.aliases_file()).is_ok_and(|aliases| aliases.lines().any(|alias| alias == address))
}

/// The line that a file holds. A missing or blank file has none.
fn read_line(path: PathBuf) -> Result<Option<String>, Error> {
    match fs::read_to_string(&path) {
        Ok(text) => Ok(Some(text.trim().to_owned()).filter(|line| !line.is_empty())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Unreadable { path, cause }),
    }
}
