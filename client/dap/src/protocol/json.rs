//! JSON as text, so that a long list is written piece by piece and never held as a tree.

use serde::Serialize;

pub struct Json(pub(super) Vec<u8>);

/// An object with one field, whose value is a list.
pub struct List {
    text: Json,
    is_empty: bool,
}

impl Json {
    fn append(&mut self, value: &impl Serialize) {
        // Only a map whose keys are not strings fails, and the protocol has none.
        let _ = serde_json::to_writer(&mut self.0, value);
    }
}

impl<T: Serialize> From<T> for Json {
    fn from(value: T) -> Self {
        let mut json = Self(Vec::with_capacity(256));
        json.append(&value);
        json
    }
}

impl List {
    pub fn named(field: &str) -> Self {
        Self { text: Json(format!(r#"{{"{field}":["#).into()), is_empty: true }
    }

    pub fn push(&mut self, element: &impl Serialize) {
        if !std::mem::take(&mut self.is_empty) {
            self.text.0.push(b',');
        }
        self.text.append(element);
    }

    pub fn finish(mut self) -> Json {
        self.text.0.extend(b"]}");
        self.text
    }
}
