//! Making a program's text fit to send.

use foldhash::HashMap;

/// The daemon takes 1,024 bytes, and a repeat needs room for its number.
pub const LONGEST_NAME: usize = 1000;
/// So that a page of values fits in a message.
pub const LONGEST_TEXT: usize = 4096;
/// For a value that was asked for by name.
pub const LONGEST_COPY: usize = 4 << 20;

/// The text, or as much of it as fits with an ellipsis.
pub fn clip(mut text: String, most_bytes: usize) -> String {
    const MARK: char = '…';
    if text.len() > most_bytes {
        text.truncate(text.floor_char_boundary(most_bytes - MARK.len_utf8()));
        text.push(MARK);
    }
    text
}

/// A name that a session takes.
pub fn name_for(name: &str) -> String {
    if name.is_empty() { "<anonymous>".into() } else { clip(name.into(), LONGEST_NAME) }
}

/// Tells repeats apart: `f`, `f (2)`, `f (3)`.
#[derive(Clone, Debug, Default)]
pub struct Namer(HashMap<String, usize>);

impl Namer {
    pub fn unique(&mut self, name: &str) -> String {
        let name = name_for(name);
        let (mut unique, mut count) = (name.clone(), self.0.get(&name).copied().unwrap_or(1));
        while self.0.contains_key(&unique) {
            count += 1;
            unique = format!("{name} ({count})");
        }
        self.0.insert(unique.clone(), 1);
        self.0.insert(name, count);
        unique
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_never_collide_with_names_that_look_like_them() {
        let mut namer = Namer::default();
        let names = ["f", "f (2)", "f", "f (2)", "f"].map(|name| namer.unique(name));
        assert_eq!(names, ["f", "f (2)", "f (3)", "f (2) (2)", "f (4)"]);
    }

    #[test]
    fn a_text_is_cut_between_characters() {
        assert_eq!([6, 5, 4].map(|most| clip("größe".into(), most)), ["gr…", "gr…", "g…"]);
    }
}
