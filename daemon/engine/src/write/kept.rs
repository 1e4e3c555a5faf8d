//! Long texts that are stored often, or that grow a little at a time. Each such store costs the same at any length.

use foldhash::HashMap;
use stillframe_expr::Scalar;

use super::Transaction;
use crate::{
    Result,
    model::*,
    state::{Effect, State},
    view::kept::{lost, overlap},
};

/// A shorter text is copied.
const LONG: usize = 1 << 10;
/// About what a link takes.
const LINK_BYTES: usize = 512;
/// This much of its start is enough to know a secret by.
const START: usize = 256;

/// How each kept text that a batch has stored begins, by its list. A censor judges that in its place.
pub(super) type Starts = HashMap<ObjectId, Value>;

impl Transaction<'_> {
    /// The first item of a list, to be stored elsewhere.
    pub fn kept(&mut self, keeper: ObjectId) -> Result<Value> {
        let first = self.state.slot_value(&self.state.slot(Cell::Item(keeper, 0).into())?)?;
        if !self.may_keep() {
            return Ok(self.whole(first));
        }
        if let Some(list) = first.kept_list() {
            let start = || self.state.pieces(list).last().map_or(Value::NotCaptured, start_of);
            self.starts.entry(list).or_insert_with(start);
            return Ok(first);
        }
        let kept = self.keep(first)?;
        if kept.kept_list().is_some() {
            self.record(Effect::Store(Cell::Item(keeper, 0).into(), Some(kept.clone())));
        }
        Ok(kept)
    }

    /// The same, followed by a piece.
    pub fn extended(&mut self, keeper: ObjectId, piece: &str) -> Result<Value> {
        let first = self.kept(keeper)?;
        if let Some(before) = first.kept_list()
            && let Some(last) = self.state.last_piece(before).bare_text()
            && let links_left @ 1.. = self.links_left(before)
        {
            let link = [Value::Kept(before), joined(overlap(last), piece), Scalar::LongLong(links_left - 1).into()];
            return self.link(link.into(), self.starts.get(&before).cloned().unwrap_or(Value::NotCaptured));
        }
        let whole = self.whole(first);
        match whole.bare_text() {
            Some(text) => self.keep(joined(text, piece)),
            None if whole.is_withheld() || whole == Value::NotCaptured => Ok(lost(&whole)),
            None => Err(error!(TypeMismatch, "the first item of {} is no text", self.state.object_name(keeper))),
        }
    }

    /// A value as if it had been sent in full, so the censor judges it anew. A map's key must be so.
    pub fn whole(&self, value: Value) -> Value {
        let value = self.state.gathered(if value.kept_list().is_some() { value.as_key().clone() } else { value });
        if value.is_withheld() { value.as_key().clone() } else { value }
    }

    /// Only a recording's variables take a kept text.
    fn may_keep(&self) -> bool {
        self.state.mirror.is_some() && !self.terms.is_fleeting && !self.state.profile.declared_variables
    }

    /// Keeps it, if that is worth while.
    fn keep(&mut self, value: Value) -> Result<Value> {
        if bytes_of(&value).len() < LONG || !self.may_keep() {
            return Ok(value);
        }
        let start = start_of(&value);
        self.link([value].into(), start)
    }

    /// A text is joined again once its links take as much room as it does. That costs each link as much again.
    fn links_left(&self, list: ObjectId) -> i64 {
        match self.state.cell(&Cell::Item(list, 2)) {
            Some(Value::Scalar(Scalar::LongLong(left))) => *left,
            _ => (bytes_of(self.state.last_piece(list)).len() / LINK_BYTES) as i64,
        }
    }

    fn link(&mut self, insert: Box<[Value]>, start: Value) -> Result<Value> {
        let list = ObjectId(self.new_id(None)?);
        let empty = Object::new(SymbolId::GLOBAL, Life::Kept, Contents::List(List::default()));
        self.record(Effect::Object(list, Some(empty.into())));
        self.record(after_secret(self.state, Effect::Splice { list, start: 0, remove: 0, insert }));
        self.starts.insert(list, start);
        // Nothing may come to hold it.
        self.released.push(list);
        Ok(Value::Kept(list))
    }
}

/// A text is withheld as a whole, so a piece that follows a secret is one too. `state` is the one before the effect.
pub(super) fn after_secret(state: &State, mut effect: Effect) -> Effect {
    if let Effect::Splice { list, insert, .. } = &mut effect
        && let [Value::Kept(before), piece, _] = &mut **insert
        && state.heap.get(*list).is_some_and(|link| link.life == Life::Kept)
        && state.last_piece(*before).is_withheld()
        && !piece.is_withheld()
    {
        *piece = piece.clone().unsealed_secret();
    }
    effect
}

fn joined(text: &str, piece: &str) -> Value {
    Scalar::String([text, piece].concat().into()).into()
}

fn bytes_of(value: &Value) -> &[u8] {
    match value.as_key() {
        Value::Bytes(bytes) => bytes,
        other => other.bare_text().unwrap_or_default().as_bytes(),
    }
}

fn start_of(value: &Value) -> Value {
    let bytes = bytes_of(value).trim_ascii_start();
    Scalar::String(String::from_utf8_lossy(&bytes[..bytes.len().min(START)]).into()).into()
}
