//! Credentials that can be told by how they look.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::names;

/// Each has the secret itself as its one group.
const SHAPES: [&str; 15] = [
    // AWS, GitHub, GitLab, Slack, Stripe, Google, OpenAI and Anthropic, Hugging Face, npm, PyPI and SendGrid.
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,})",
    r"\b(glpat-[\w-]{20,})",
    r"\b(xox[abeprs]-[A-Za-z0-9-]{10,})",
    r"\b((?:[rs]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})",
    r"\b(AIza[\w-]{35}|ya29\.[\w-]{20,})",
    r"\b(sk-(?:(?:proj|ant|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,}))",
    r"\b(hf_[A-Za-z0-9]{30,})",
    r"\b(npm_[A-Za-z0-9]{36})",
    r"\b(pypi-AgE[\w-]{40,})",
    r"\b(SG\.[\w-]{22}\.[\w-]{43})",
    // A signed JSON Web Token, a private key's first line, an HTTP header, and the password in a URL.
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.([\w-]{8,})",
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*([\w+/=]*)",
    r"\b(?:Bearer|Authorization: *Basic) +([\w.~+/-]{16,})",
    r"://[^\s/:@]*:([^\s/@{}$%<*][^\s/@]*)@[\w\[]",
];

/// `name=value` in a URL or a connection string, and a quoted value in JSON or a repr. A template's gap is neither.
const ASSIGNMENT: &str = r#"(?i)([\w-]{0,20}(?:pass[a-z]{2,6}|secret|token|key|authorization))(?:=([^\s"'&;,{}$%<?()][^\s"'&;,()]{3,})(?:[\s"'&;]|$)|["']? *[:=] *b?["']([^\s"'{}$%<][^"']{3,})["'])"#;

/// Nothing shorter has any of the shapes.
const SHORTEST: usize = 8;

static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.join("|")));
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| compile(ASSIGNMENT));
/// Nearly all texts have neither, and one search tells.
static EITHER: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{}|{ASSIGNMENT}", SHAPES.join("|"))));

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a test compiles each pattern")
}

pub fn has_credential(text: &str) -> bool {
    text.len() >= SHORTEST && EITHER.is_match(text.as_bytes()) && credentials(text).next().is_some()
}

pub fn has_private_key(text: &str) -> bool {
    text.contains("PRIVATE KEY")
}

/// The secret part of each.
pub fn credentials(text: &str) -> impl Iterator<Item = &str> {
    let search = move |regex: &'static LazyLock<Regex>| {
        let is_worth_it = text.len() >= SHORTEST && regex.is_match(text.as_bytes());
        is_worth_it.then(|| regex.captures_iter(text.as_bytes())).into_iter().flatten()
    };
    let assigned =
        search(&ASSIGNED).filter(|it| it.get(1).and_then(|name| text.get(name.range())).is_some_and(names::is_secret));
    search(&CREDENTIAL).chain(assigned).filter_map(|found| text.get(found.iter().flatten().last()?.range()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_secret_part_of_a_credential_is_found() {
        let (aws, github) = (format!("AKIA{}", "Q7".repeat(8)), format!("ghp_{}", "a1".repeat(18)));
        let cases = [
            (format!("id={aws};"), aws.as_str()),
            (format!("token {github}"), &github),
            ("postgres://app:tr0ub4dor@db/shop".into(), "tr0ub4dor"),
            ("Bearer abcdefghijklmnop1234".into(), "abcdefghijklmnop1234"),
            ("/login?user=ann&password=tr0ub4dor&next=1".into(), "tr0ub4dor"),
            (r#"{"user": "ann", "api_key": "tr0ub 4dor"}"#.into(), "tr0ub 4dor"),
            ("Login(user='ann', password='trøub4dor')".into(), "trøub4dor"),
            (format!("-----BEGIN RSA {} KEY-----\nMIIEow\n", "PRIVATE"), "MIIEow"),
        ];
        for (text, secret) in cases {
            assert_eq!(Vec::from_iter(credentials(&text)), [secret], "{text}");
        }
    }

    #[test]
    fn ordinary_text_has_none() {
        let texts = [
            "http://example.org:8080/a@b",
            "postgres://{user}:{password}@{host}",
            "password=%s",
            "Enter password: ",
            "token=NUMBER key='value'",
            "login(password=getpass())",
            "task-runner-for-long-and-hyphenated-names",
            "Bearer of bad news",
        ];
        texts.iter().for_each(|text| assert!(!has_credential(text), "{text}"));
    }
}
