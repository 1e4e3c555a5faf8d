//! Fitting a value to a declared type, as VBA's assignment does.

use std::sync::Arc;

use stillframe_expr::{Scalar, ScalarType};

use crate::{Error, Result, State, model::*};

impl State {
    /// The value as a variable of this type would hold it.
    pub fn conform(&self, value: Value, shape: &Shape) -> Result<Value> {
        match (shape, &value) {
            (Shape::Variant | Shape::Foreign(_), _) | (_, Value::NotCaptured) => Ok(value),
            (Shape::Scalar(scalar_type), _) => self.coerce(&value, *scalar_type, shape).map(Value::Scalar),
            (Shape::Enum(..), _) => self.coerce(&value, ScalarType::Long, shape).map(Value::Scalar),
            (Shape::FixedString(length), _) => match self.coerce(&value, ScalarType::String, shape)? {
                Scalar::String(text) => Ok(Scalar::String(fit(&text, usize::from(*length)).into()).into()),
                _ => Err(self.mismatch(&value, shape)),
            },
            (Shape::Object | Shape::Class(..), Value::Nothing) | (Shape::Object, Value::Object(_)) => Ok(value),
            (Shape::Class(class, _), Value::Object(object))
                if self.heap.get(*object).is_none_or(|object| self.is_subtype(object.symbol, *class)) =>
            {
                Ok(value)
            }
            (_, Value::Compound(compound)) if compound.shape() == *shape => Ok(value),
            (Shape::Array(wanted), Value::Compound(compound)) => self.conform_array(compound, wanted, &value),
            (Shape::Record(wanted), Value::Compound(compound)) => self.conform_record(compound, wanted, &value),
            _ => Err(self.mismatch(&value, shape)),
        }
    }

    fn coerce(&self, value: &Value, scalar_type: ScalarType, shape: &Shape) -> Result<Scalar> {
        match value {
            Value::Scalar(scalar) => Ok(scalar.coerce(scalar_type)?),
            Value::Decimal(digits) | Value::BigInteger(digits) => {
                Ok(Scalar::String(digits.clone()).coerce(scalar_type)?)
            }
            _ => Err(self.mismatch(value, shape)),
        }
    }

    fn conform_array(&self, given: &Compound, wanted: &Arc<ArrayShape>, value: &Value) -> Result<Value> {
        let shape = Shape::Array(wanted.clone());
        let bounds = match &given.layout {
            Layout::Array(array) if array.element == Shape::Variant || array.element.is_same_type(&wanted.element) => {
                &array.bounds
            }
            _ => return Err(self.mismatch(value, &shape)),
        };
        let fits = !wanted.fixed || *bounds == wanted.bounds;
        ensure!(fits, NotAssignable, "the fixed array {shape} cannot take the bounds of {}", given.shape());
        let layout = Layout::Array(Arc::new(ArrayShape { bounds: bounds.clone(), ..ArrayShape::clone(wanted) }));
        self.refill(layout, given.stored())
    }

    fn conform_record(&self, given: &Compound, wanted: &Arc<RecordShape>, value: &Value) -> Result<Value> {
        let (shape, layout) = (Shape::Record(wanted.clone()), Layout::Record(wanted.clone()));
        match &given.layout {
            Layout::Record(_) if given.shape().is_same_type(&shape) => self.refill(layout, given.stored()),
            Layout::Record(untyped) if untyped.name.is_empty() => {
                let offsets = untyped.fields.iter().map(|field| self.field_index(wanted, &field.name));
                let offsets = offsets.collect::<Result<Vec<_>>>()?;
                self.refill(layout, given.stored().map(|(offset, part)| (offsets[offset as usize] as u64, part)))
            }
            _ => Err(self.mismatch(value, &shape)),
        }
    }

    fn refill<'a>(&self, layout: Layout, parts: impl Iterator<Item = (u64, &'a Value)>) -> Result<Value> {
        let mut compound = Compound::new(layout);
        for (offset, value) in parts {
            let value = self.conform(value.clone(), compound.part_shape(offset))?;
            compound.set(offset, value);
            const MOST: u64 = Limits::CONVERTED_BYTES;
            ensure!(compound.weight() <= MOST, LimitExceeded, "as {}, the value passes {MOST} bytes", compound.shape());
        }
        Ok(compound.into())
    }

    pub(super) fn field_index(&self, record: &RecordShape, name: &str) -> Result<usize> {
        let index = record.fields.iter().position(|field| self.profile.same_name(&field.name, name));
        index.ok_or_else(|| Error::unbound(name).about(format_args!("in the record `{}`", record.name)))
    }

    fn mismatch(&self, value: &Value, shape: &Shape) -> Error {
        error!(TypeMismatch, "type mismatch: {} is not of type {shape}", self.brief(value))
    }
}

/// Cuts or pads to a length in UTF-16 units, as VBA counts.
fn fit(text: &str, length: usize) -> String {
    let mut room = length;
    let fits = |letter: &char| room.checked_sub(letter.len_utf16()).map(|left| room = left).is_some();
    let kept: String = text.chars().take_while(fits).collect();
    kept + &" ".repeat(room)
}
