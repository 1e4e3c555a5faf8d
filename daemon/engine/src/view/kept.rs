//! Reading a [kept text](Value::Kept).

use std::iter::successors;

use stillframe_expr::Scalar;

use crate::{State, model::*};

/// Each piece starts with this much of the text before it, so that a secret that lies across two is whole in one.
const OVERLAP: usize = 256;

pub(crate) fn overlap(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(OVERLAP))..]
}

impl State {
    /// The ordinary value that a kept one stands for. It is withheld if any piece is.
    pub fn gathered(&self, value: Value) -> Value {
        let Value::Kept(list) = value else { return value };
        let mut pieces = Vec::from_iter(self.pieces(list));
        if let [whole] = pieces[..] {
            return whole.clone();
        }
        pieces.reverse();
        let (mut text, mut repeated) = (String::new(), 0);
        for piece in &pieces {
            let Some(own) = piece.bare_text() else { return lost(piece) };
            text += own.get(repeated..).unwrap_or_default();
            repeated = overlap(own).len();
        }
        let text = Value::from(Scalar::String(text.into()));
        if pieces.into_iter().any(Value::is_withheld) { text.unsealed_secret() } else { text }
    }

    pub(crate) fn last_piece(&self, list: ObjectId) -> &Value {
        let last = [1, 0].into_iter().find_map(|index| self.cell(&Cell::Item(list, index)));
        // A file may bring any list, and nothing here may lead back to where it was.
        let is_piece = |it: &&Value| matches!(it.as_key(), Value::Scalar(_) | Value::Bytes(_) | Value::Withheld(_));
        last.filter(is_piece).unwrap_or(&Value::NotCaptured)
    }

    /// The last first, and never none.
    pub(crate) fn pieces(&self, list: ObjectId) -> impl Iterator<Item = &Value> {
        let before = |list: &ObjectId| self.cell(&Cell::Item(*list, 0))?.kept_list().filter(|before| before < list);
        successors(Some(list), before).map(|list| self.last_piece(list))
    }
}

/// What stands for a text, when this stands for a part of it.
pub(crate) fn lost(part: &Value) -> Value {
    if part.is_withheld() { Value::Withheld(Default::default()) } else { Value::NotCaptured }
}
