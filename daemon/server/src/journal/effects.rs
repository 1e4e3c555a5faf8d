//! A run of effects. The commonest have short forms, whose tags follow those of `schema`.

use stillframe_engine::{Cell, Effect, Place, Range, Value};
use stillframe_expr::Scalar;

use super::codec::{Decoded, Decoder, Encoder, Stored};

/// A frame, a line and a column.
const ADVANCE: u8 = 64;
/// A whole cell, and a 64-bit integer.
const STORE_INTEGER: u8 = 65;
/// A whole cell, and a value.
const STORE: u8 = 66;

const MOST_RESERVED: usize = 1 << 16;

impl Encoder<'_> {
    #[inline]
    pub fn effect(&mut self, effect: &Effect) {
        self.is_defining = matches!(effect, Effect::Symbol(..));
        match effect {
            Effect::Location(frame, Range { line, column, end_line: 0, end_column: 0 }) => {
                (ADVANCE, (*frame, (*line, *column))).write(self);
            }
            Effect::Store(Place { cell, path }, Some(value)) if path.is_empty() => {
                let integer = if let Value::Scalar(Scalar::LongLong(integer)) = value { Some(integer) } else { None };
                self.bytes.push(if integer.is_some() { STORE_INTEGER } else { STORE });
                cell.write(self);
                if let Some(integer) = integer { integer.write(self) } else { value.write(self) }
            }
            _ => effect.write(self),
        }
    }
}

impl Decoder<'_> {
    /// All that are left, which are about so many.
    pub fn effects(mut self, expected: usize) -> Decoded<Vec<Effect>> {
        let mut effects = Vec::with_capacity((expected + expected / 4).min(MOST_RESERVED));
        while let Some(&tag) = self.bytes.first() {
            self.make_room::<Effect>(1)?;
            self.bytes = &self.bytes[usize::from(matches!(tag, ADVANCE | STORE_INTEGER | STORE))..];
            match tag {
                ADVANCE => {
                    let (frame, (line, column)) = self.read()?;
                    effects.push(Effect::Location(frame, Range { line, column, ..Range::default() }));
                }
                STORE_INTEGER => {
                    let (cell, integer): (Cell, _) = self.read()?;
                    effects.push(Effect::Store(cell.into(), Some(Scalar::LongLong(integer).into())));
                }
                STORE => effects.push(Effect::Store(self.read::<Cell>()?.into(), Some(self.read()?))),
                _ => effects.push(self.read()?),
            }
        }
        Ok(effects)
    }
}
