//! A program's environment. A recording may hold the few variables that the program reads, and never the whole.

use foldhash::{HashMap, HashSet};

use super::{known::Known, names};
use crate::journal::Lesson;

/// A shorter value, such as `1` or `root`, turns up by chance.
const SHORTEST_TELLING: usize = 8;
/// A program that has met more values than this, or than half, is going through them all.
const MOST_READ: usize = 16;
/// A secret-looking variable with one of these values, or a shorter one, is only a setting.
const SWITCHES: [&str; 3] = ["true", "false", "none"];

#[derive(Default)]
pub struct Environment {
    by_name: HashMap<String, String>,
    values: HashSet<String>,
    /// Those that tell something only under their own names.
    short_values: HashSet<String>,
    pub met: HashSet<String>,
    pub is_walked: bool,
}

pub fn is_secret(name: &str, value: &str) -> bool {
    let is_setting = value.len() < "true".len() || SWITCHES.contains(&&*value.to_ascii_lowercase());
    names::is_secret_variable(name) && !is_setting
}

impl Environment {
    pub fn add(&mut self, name: String, value: String, known: &mut Known) {
        if value.len() >= SHORTEST_TELLING {
            // As `env`, Python, JSON and Node write it out.
            for joint in ["=", "': '", "': b'", "\": \"", "\":\"", ": '"] {
                known.add_inside(&[&name, joint, &value].concat());
            }
            self.values.insert(value.clone());
        } else {
            self.short_values.insert(value.clone());
        }
        self.by_name.insert(name, value);
    }

    /// Whether any variable has had this value.
    pub fn may_have(&self, text: &str) -> bool {
        if text.len() >= SHORTEST_TELLING { &self.values } else { &self.short_values }.contains(text)
    }

    /// What there is to learn from a text that the program holds under a name.
    pub fn lesson_in(&self, name: &str, text: &str) -> Option<Lesson> {
        let is_news =
            !self.is_walked && (self.values.contains(text) || self.has(name, text)) && !self.met.contains(text);
        let has_room = || self.met.len() < (self.values.len() / 2).clamp(2, MOST_READ);
        is_news.then(|| if has_room() { Lesson::Met(text.into()) } else { Lesson::Walked })
    }

    pub fn is_withheld(&self, text: &str) -> bool {
        self.is_walked && self.values.contains(text)
    }

    /// Whether it is part of a copy of the environment.
    pub fn is_entry(&self, name: &str, text: &str) -> bool {
        self.is_walked && self.has(name, text)
    }

    fn has(&self, name: &str, text: &str) -> bool {
        self.by_name.get(name).is_some_and(|value| value == text)
    }
}
