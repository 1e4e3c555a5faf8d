//! Which of a mirrored program's values are secrets. What is learned here is stored only sealed.

mod environment;
mod known;
mod names;
mod shapes;

use std::{
    collections::HashMap,
    mem::{replace, take},
};

use arcstr::ArcStr;
use stillframe_engine::{Censor, Value};
use stillframe_expr::Scalar;

use self::{environment::Environment, known::Known};
use crate::journal::{Key, Lesson};

pub const WITHHELD: &str = "<withheld>";
const STRING_TYPES: [&str; 3] = ["str", "string", "text"];

#[derive(Default)]
pub struct Secrets {
    /// Its runtime has asked for nothing to be withheld.
    are_kept: bool,
    known: Known,
    /// Those of them that have several lines. A secret is known by its start, which does not tell where it ends.
    spanning: Known,
    environment: Environment,
    /// With none, nothing is sealed, and so nothing outlasts this daemon.
    key: Option<Key>,
    /// The session has yet to keep these.
    lessons: Vec<Lesson>,
    /// It knows of secrets that history has not been searched for.
    has_news: bool,
    /// By the secret that was the name of a field.
    aliases: HashMap<ArcStr, ArcStr>,
}

impl Secrets {
    /// Hears from a runtime that has joined, with what earlier daemons learned of its program, and
    /// whether they searched its history for that.
    pub fn meet(
        &mut self,
        environment: HashMap<String, String>,
        are_kept: bool,
        key: Option<Key>,
        lessons: &[(Lesson, bool)],
    ) {
        (self.are_kept, self.key) = (are_kept, self.key.or(key));
        for (lesson, was_searched) in lessons {
            let had_news = self.has_news;
            self.take_in(lesson);
            self.has_news &= had_news || !was_searched;
        }
        self.learn_environment(environment);
    }

    pub fn learn_environment(&mut self, variables: HashMap<String, String>) {
        for (name, value) in variables {
            if environment::is_secret(&name, &value) {
                self.study(Lesson::Secret(value.clone()));
            }
            self.environment.add(name, value, &mut self.known);
        }
    }

    pub fn key(&self) -> Option<Key> {
        self.key
    }

    /// Hears that the session has kept all lessons so far.
    pub fn note_stored(&mut self) {
        self.lessons.clear();
    }

    /// Whether history should be searched now.
    pub fn take_news(&mut self) -> bool {
        take(&mut self.has_news) && !self.are_kept
    }

    fn study(&mut self, lesson: Lesson) {
        if self.take_in(&lesson) && self.key.is_some() {
            self.lessons.push(lesson);
        }
    }

    /// Says whether it is new.
    fn take_in(&mut self, lesson: &Lesson) -> bool {
        let is_new = match lesson {
            Lesson::Secret(secret) => {
                self.known.add(secret) | (secret.trim().contains('\n') && self.spanning.add(secret))
            }
            Lesson::Alias(name) => {
                let alias = arcstr::format!("<withheld {}>", self.aliases.len() + 1);
                !self.aliases.contains_key(&**name) && self.aliases.insert(name.into(), alias).is_none()
            }
            Lesson::Met(text) => self.environment.met.insert(text.clone()),
            Lesson::Walked => !replace(&mut self.environment.is_walked, true),
        };
        self.has_news |= is_new && matches!(lesson, Lesson::Secret(_) | Lesson::Walked);
        is_new
    }

    /// Has a stream's names go on finding the fields that were renamed.
    pub fn rename(&self, names: &mut [ArcStr]) {
        for name in names.iter_mut().take_while(|_| !self.aliases.is_empty()) {
            if let Some(alias) = self.aliases.get(name) {
                *name = alias.clone();
            }
        }
    }

    pub fn unless_kept(&mut self) -> Option<&mut Self> {
        (!self.are_kept).then_some(self)
    }

    fn is_in(&self, text: &str) -> bool {
        self.known.is_in(text) || self.environment.is_withheld(text) || shapes::has_credential(text)
    }
}

impl Censor for Secrets {
    fn is_plain(&self, value: &Value) -> bool {
        let mut is_plain = true;
        visit_texts(value, &mut |text, _| is_plain = is_plain && !self.environment.may_have(text) && !self.is_in(text));
        is_plain
    }

    fn is_plain_name(&self, name: &str) -> bool {
        !names::is_secret(name)
    }

    fn has_news(&self) -> bool {
        self.has_news
    }

    fn learn(&mut self, name: &str, value: &Value) {
        visit_texts(value, &mut |text, is_string| {
            if let Some(lesson) = self.environment.lesson_in(name, text) {
                self.study(lesson);
            }
            if is_string && names::is_secret(name) && !names::is_label(name, text) {
                self.study(Lesson::Secret(text.into()));
            }
            shapes::credentials(text)
                .filter(|it| !names::is_placeholder(it))
                .for_each(|credential| self.study(Lesson::Secret(credential.into())));
        });
    }

    fn is_secret(&self, name: &str, value: &Value) -> bool {
        let mut is_secret = false;
        visit_texts(value, &mut |text, is_string| {
            let is_named =
                !text.is_empty() && (is_string || matches!(value, Value::Opaque(_))) && names::is_secret(name);
            is_secret = is_secret || is_named || self.environment.is_entry(name, text) || self.is_in(text);
        });
        is_secret
    }

    /// A label such as `KeyError:` stays.
    fn mask(&self, text: &str) -> String {
        let is_clean = |text: &str| self.are_kept || !self.is_in(text);
        let mask = |line: &str| {
            let label = line.split_once(": ").map(|(label, _)| label).filter(|label| is_clean(label));
            let label = label.filter(|label| !label.contains(char::is_whitespace)).map(|label| format!("{label}: "));
            format!("{}{WITHHELD}{}", label.unwrap_or_default(), if line.ends_with('\n') { "\n" } else { "" })
        };
        if is_clean(text) {
            return text.into();
        }
        let masked: String =
            text.split_inclusive('\n').map(|it| if is_clean(it) { it.into() } else { mask(it) }).collect();
        let may_span_lines = self.spanning.is_in(text) || shapes::has_private_key(text) || !is_clean(&masked);
        if may_span_lines { mask(text) } else { masked }
    }

    fn alias(&mut self, name: &ArcStr) -> Option<ArcStr> {
        if self.known.is_in_name(name) || shapes::has_credential(name) {
            self.study(Lesson::Alias(name.to_string()));
        }
        self.aliases.get(name).cloned()
    }

    fn seal(&self, secret: &Value) -> Vec<u8> {
        self.key.map(|key| key.seal(secret)).unwrap_or_default()
    }

    fn lessons(&self) -> Option<Vec<u8>> {
        self.key.filter(|_| !self.lessons.is_empty()).map(|key| key.seal(&self.lessons))
    }
}

/// Visits each text in a value, and says whether it is a string of the program's or only how something is shown.
fn visit_texts(value: &Value, visit: &mut dyn FnMut(&str, bool)) {
    match value {
        Value::Scalar(Scalar::String(text)) => visit(text, true),
        Value::Bytes(bytes) => visit(&String::from_utf8_lossy(bytes), true),
        Value::Opaque(opaque) => match unquoted(&opaque.text) {
            Some(text) => visit(text, true),
            None => visit(&opaque.text, STRING_TYPES.iter().any(|it| opaque.type_name.eq_ignore_ascii_case(it))),
        },
        Value::Callable(callable) => callable.shown.iter().for_each(|shown| visit(&shown.text, false)),
        Value::Compound(compound) => compound.stored().for_each(|(_, part)| visit_texts(part, visit)),
        Value::Shown(shown) => {
            visit_texts(&shown.meaning, visit);
            visit(&shown.words.text, false);
        }
        _ => {}
    }
}

/// What stands between the quotes of a string as a runtime shows it. A long one has lost its end.
fn unquoted(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('b').unwrap_or(text).strip_prefix(['\'', '"'])?;
    Some(inside.strip_suffix(['\'', '"']).unwrap_or(inside))
}
