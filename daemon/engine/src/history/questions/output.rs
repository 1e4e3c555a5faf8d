//! What a program wrote.

use super::{Reader, Sink, Spot};
use crate::{
    Result,
    history::{Past, Position},
    model::*,
};

#[derive(Debug)]
pub struct Written {
    pub spot: Spot,
    pub is_error: bool,
    pub text: Value,
}

impl Past<'_> {
    pub fn output(self, start: Option<Position>, page: &mut dyn Sink<Written>) -> Result<Option<Position>> {
        let (mut walk, mut reader) = (self.later(self.mark_or(start, self.beginning())?), Reader::new(self));
        while let Some(stride) = walk.next_where(|it| it.events.outputs > 0)? {
            if let Some((is_error, text)) = stride.output() {
                if page.room() == 0 {
                    return Ok(Some(stride.from.position()));
                }
                page.add(Written { spot: reader.spot(stride.to)?, is_error, text: text.clone() });
                if page.is_due() {
                    return Ok(Some(stride.to.position()));
                }
            }
        }
        Ok(None)
    }
}
