//! This daemon's name among several.

use std::str::FromStr;

use stillframe_proto::{Reason, node};
use uuid::Uuid;

use crate::failure::{Failure, Result};

/// A daemon on its own has none.
#[derive(Clone, Default)]
pub struct Node(Option<String>);

impl FromStr for Node {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        node::is_name(name).then(|| Self(Some(name.into()))).ok_or_else(|| format!("write {}", node::NAME_RULE))
    }
}

impl Node {
    /// What clients know a session by.
    pub fn handle(&self, id: Uuid) -> String {
        self.0.as_ref().map_or_else(|| id.to_string(), |name| format!("{name}/{id}"))
    }

    /// A session's name or id without its node, which must be this one.
    pub fn local<'a>(&self, session: &'a str) -> Result<&'a str> {
        let (wanted, rest) = node::split(session);
        let why = match (wanted, &self.0) {
            (wanted, own) if wanted != own.as_deref() && is_id_of_test(session) => return Ok(session),
            (Some(wanted), Some(own)) if wanted != own => {
                format!("this is `{own}`; call that node, or send the proxy `{}: {wanted}`", node::HEADER)
            }
            (Some(_), None) => "this daemon has no --node; a session's own name holds no `/`".into(),
            _ => return Ok(rest),
        };
        Err(Failure::new(Reason::WrongNode, format!("`{session}` names another node, and {why}")))
    }
}

/// As in `tests/test_cart.py::test_total`, whose first folder is no node.
pub fn is_id_of_test(name: &str) -> bool {
    name.contains("::")
}
