//! The names under which a string is plainly a secret.

/// A variable, field or key has one of these at its end, in any case and however its words are joined.
const ENDINGS: [&str; 12] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "authorization",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "signingkey",
];

/// A token alone is as often a lexer's, so it needs one of these before it.
const TOKEN_KINDS: [&str; 16] = [
    "access",
    "api",
    "auth",
    "bearer",
    "bot",
    "github",
    "gitlab",
    "jwt",
    "oauth",
    "private",
    "refresh",
    "secret",
    "security",
    "session",
    "slack",
    "stillframe",
];

/// In the environment, less is needed.
const VARIABLE_WORDS: [&str; 9] = ["AUTH", "COOKIE", "DSN", "KEY", "PASS", "PAT", "PWD", "SALT", "WEBHOOK"];
const VARIABLE_PARTS: [&str; 6] = ["APIKEY", "CREDENTIAL", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET"];
/// Such a variable only says where a secret is, or whose.
const POINTERS: [&str; 10] = ["DIR", "FILE", "HEADER", "HOST", "NAME", "PATH", "SOCK", "TYPE", "USER", "USERNAME"];

pub fn is_secret(name: &str) -> bool {
    const LONGEST: usize = 16;
    let mut backwards = [0; LONGEST];
    let letters = name.bytes().rev().filter(u8::is_ascii_alphabetic);
    backwards.iter_mut().zip(letters).for_each(|(slot, letter)| *slot = letter.to_ascii_lowercase());
    let ends_with = |skip: usize, ending: &str| ending.bytes().rev().zip(&backwards[skip..]).all(|(a, b)| a == *b);
    ENDINGS.iter().any(|ending| ends_with(0, ending))
        || ends_with(0, "token") && TOKEN_KINDS.iter().any(|kind| ends_with("token".len(), kind))
}

/// As in `FIELD_PASSWORD = "password"`. To withhold that word everywhere would hide the keys that tell a secret.
pub fn is_label(name: &str, value: &str) -> bool {
    let letters = |text: &str| text.to_ascii_lowercase().replace(['-', '_', ' '], "");
    value.len() <= name.len() && letters(name).ends_with(&letters(value))
}

/// As in a docstring's `user:password@host`, where the word stands for a secret and is none.
pub fn is_placeholder(credential: &str) -> bool {
    credential.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_')
        && (is_secret(credential) || credential == "pass")
}

pub fn is_secret_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split(|it: char| !it.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_telling = |word: &&str| {
        VARIABLE_WORDS.contains(word)
            || word.ends_with("TOKEN")
            || VARIABLE_PARTS.iter().any(|part| word.contains(part))
    };
    let is_pointer = words.last().is_some_and(|last| POINTERS.contains(last));
    name != "PWD" && !is_pointer && (words.iter().any(is_telling) || is_secret(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unmistakable_names_are_secret() {
        let secret = "password DB_PASSWORD password2 _secret clientSecret api_key X-Api-Key ['access_token'] refreshToken \
            Authorization --password aws_secret_access_key SECRET_KEY user.passwd";
        let plain = "token tokens next_token key keys secretary password_prompt author pass pwd name_token";
        secret.split_whitespace().for_each(|name| assert!(is_secret(name), "{name}"));
        plain.split_whitespace().for_each(|name| assert!(!is_secret(name), "{name}"));
    }

    #[test]
    fn each_ending_counts_in_full() {
        let tokens = TOKEN_KINDS.map(|kind| format!("{kind}_token"));
        for ending in ENDINGS.into_iter().chain(tokens.iter().map(String::as_str)) {
            assert!(is_secret(&format!("the_longest_of_names_{ending}")), "{ending}");
        }
    }

    #[test]
    fn a_variable_of_the_environment_needs_only_to_look_secret() {
        let secret = "TOKEN STILLFRAME_TOKEN STILLFRAME_READ_TOKEN PGPASSWORD OPENAI_API_KEY AWS_SECRET_ACCESS_KEY \
            MYSQL_PWD SENTRY_DSN npm_config__authToken DB_PASS";
        let plain =
            "PWD OLDPWD HOME PATH SSH_AUTH_SOCK TOKENIZERS_PARALLELISM PASSWORD_FILE XAUTHORITY GIT_AUTHOR_NAME";
        secret.split_whitespace().for_each(|name| assert!(is_secret_variable(name), "{name}"));
        plain.split_whitespace().for_each(|name| assert!(!is_secret_variable(name), "{name}"));
    }
}
