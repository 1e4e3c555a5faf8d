//! What a program wrote.

use stillframe_engine::{Value, questions::Written};
use stillframe_expr::Scalar;
use stillframe_proto::{self as pb, Channel};

use super::{Question, Recording, page::Page, spots::Spots};
use crate::{decode, failure::Result, secrets::WITHHELD};

impl Question for pb::ListOutputRequest {
    type Answer = pb::ListOutputResponse;

    fn answer(self, recording: Recording) -> Result<Self::Answer> {
        let mut spots = Spots::default();
        let mut page = Page::new(self.page, |Written { spot, is_error, text }| pb::WrittenText {
            spot: spots.encode(&spot),
            channel: if is_error { Channel::Stderr } else { Channel::Stdout }.into(),
            text: text_of(&text),
        });
        let next = recording.past.output(page.start().or(self.at.map(decode::position)), &mut page)?;
        let (output, next) = page.end(next);
        Ok(pb::ListOutputResponse { output, next, notice: recording.lost_start(), ..Default::default() })
    }
}

pub(super) fn text_of(output: &Value) -> String {
    if let Value::Scalar(Scalar::String(text)) = output.meaning() { text.to_string() } else { format!("{WITHHELD}\n") }
}
