//! The texts and values that travel beside a batch's words. Each is converted once, however often it is used.

use arcstr::ArcStr;
use stillframe_engine::{State, Value};
use stillframe_proto as pb;

use crate::{
    decode,
    failure::{Failure, Result},
};

pub struct Literals {
    texts: std::vec::IntoIter<String>,
    values: std::vec::IntoIter<pb::Value>,
    floats: std::vec::IntoIter<f64>,
    /// By their index in the batch. Those that were only part of a value cannot be used again.
    taken_texts: Vec<Option<ArcStr>>,
    taken_values: Vec<Value>,
}

impl Literals {
    pub fn new(texts: Vec<String>, values: Vec<pb::Value>, floats: Vec<f64>) -> Self {
        Self {
            taken_texts: Vec::with_capacity(texts.len()),
            taken_values: Vec::with_capacity(values.len()),
            texts: texts.into_iter(),
            values: values.into_iter(),
            floats: floats.into_iter(),
        }
    }

    pub fn text(&mut self) -> Result<ArcStr> {
        let text = ArcStr::from(take(&mut self.texts, "texts")?);
        self.taken_texts.push(Some(text.clone()));
        Ok(text)
    }

    /// The next text, as part of another value.
    pub fn piece(&mut self) -> Result<String> {
        take(&mut self.texts, "texts").inspect(|_| self.taken_texts.push(None))
    }

    pub fn same_text(&self, index: usize) -> Result<&ArcStr> {
        self.taken_texts.get(index).and_then(Option::as_ref).ok_or_else(|| not_taken("TEXT", index))
    }

    pub fn value(&mut self, state: &State) -> Result<Value> {
        decode::value(state, take(&mut self.values, "values")?).inspect(|value| self.taken_values.push(value.clone()))
    }

    pub fn same_value(&self, index: usize) -> Result<Value> {
        self.taken_values.get(index).cloned().ok_or_else(|| not_taken("VALUE", index))
    }

    pub fn float(&mut self) -> Result<f64> {
        take(&mut self.floats, "floats")
    }
}

#[inline(always)]
pub fn take<T>(items: &mut impl Iterator<Item = T>, field: &str) -> Result<T> {
    items.next().ok_or_else(|| lacking(field))
}

#[cold]
fn lacking(field: &str) -> Failure {
    Failure::bad_request(format!("the packed operation needs more `{field}` than were sent"))
}

#[cold]
fn not_taken(packing: &str, index: usize) -> Failure {
    Failure::bad_request(format!("no earlier `PACKING_{packing}` of this batch has taken the index {index}"))
}
