//! Which of several daemons a session lives on.

/// The header by which a proxy routes a call.
pub const HEADER: &str = "stillframe-node";

/// What a node's name may be, for messages.
pub const NAME_RULE: &str = "1 to 63 letters, digits, dots, hyphens and underscores";

/// Whether it follows [`NAME_RULE`], and so can travel in a header.
pub fn is_name(text: &str) -> bool {
    (1..=63).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

/// Takes `NODE/SESSION` apart. The node is optional.
pub fn split(session: &str) -> (Option<&str>, &str) {
    let parts = session.split_once('/').filter(|(node, _)| is_name(node));
    parts.map_or((None, session), |(node, rest)| (Some(node), rest))
}
