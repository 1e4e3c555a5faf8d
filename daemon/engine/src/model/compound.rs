use std::sync::Arc;

use arcstr::ArcStr;
use imbl::OrdMap;

use super::*;
use crate::Result;

/// An array or a record. It stores only the parts that differ from their type's initial value, so its cost follows
/// what was written and not what was declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Compound {
    pub layout: Layout,
    stored_weight: u64,
    stored: OrdMap<u64, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Array(Arc<ArrayShape>),
    Record(Arc<RecordShape>),
}

/// One element or field of a compound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Element(Box<[i64]>),
    Field(usize),
}

impl Compound {
    pub fn new(layout: Layout) -> Self {
        Self { layout, stored_weight: 0, stored: OrdMap::new() }
    }

    /// A Variant array that starts with these elements. With no bounds, it has one dimension from 0.
    pub fn array(mut bounds: Vec<Bounds>, elements: Vec<Value>) -> Result<Self> {
        let given = elements.len();
        if bounds.is_empty() && given > 0 {
            bounds.push(Bounds { lower: 0, upper: i32::try_from(given - 1).unwrap_or(i32::MAX) });
        }
        let room = Bounds::volume(&bounds)?;
        ensure!(given as u64 <= room, OutOfBounds, "{given} elements do not fit bounds that hold {room}");
        let shape = ArrayShape { element: Shape::Variant, bounds: bounds.into(), fixed: false };
        Ok(Self::new(Layout::Array(Arc::new(shape))).filled(elements))
    }

    /// A record of no declared type. Storing it in a typed place matches its fields by name.
    pub fn record(fields: Vec<(ArcStr, Value)>) -> Self {
        let field = |(name, value)| (FieldShape { name, shape: Shape::Variant, as_new: false }, value);
        let (fields, values): (Vec<_>, Vec<_>) = fields.into_iter().map(field).unzip();
        let shape = RecordShape::new(SymbolId::GLOBAL, ArcStr::new(), fields.into());
        Self::new(Layout::Record(Arc::new(shape))).filled(values)
    }

    fn filled(mut self, values: Vec<Value>) -> Self {
        (0..).zip(values).for_each(|(offset, value)| self.set(offset, value));
        self
    }

    pub fn shape(&self) -> Shape {
        match &self.layout {
            Layout::Array(array) => Shape::Array(array.clone()),
            Layout::Record(record) => Shape::Record(record.clone()),
        }
    }

    /// How many parts it has. Their offsets count from 0.
    pub fn count(&self) -> u64 {
        match &self.layout {
            Layout::Array(array) => Bounds::volume(&array.bounds).unwrap_or(0),
            Layout::Record(record) => record.fields.len() as u64,
        }
    }

    pub fn get(&self, offset: u64) -> Value {
        self.stored.get(&offset).cloned().unwrap_or_else(|| self.part_shape(offset).initial())
    }

    pub fn set(&mut self, offset: u64, value: Value) {
        let old = if value == self.part_shape(offset).initial() {
            self.stored.remove(&offset)
        } else {
            self.stored_weight += value.weight();
            self.stored.insert(offset, value)
        };
        self.stored_weight -= old.map_or(0, |old| old.weight());
    }

    /// Swaps a value in at the end of a path, if the path leads somewhere.
    pub(crate) fn swap(root: &mut Value, path: &[Part], value: Value) -> Option<Value> {
        let Some((first, rest)) = path.split_first() else { return Some(std::mem::replace(root, value)) };
        let Value::Compound(compound) = root else { return None };
        let offset = compound.offset(first)?;
        let mut part = compound.get(offset);
        let old = Self::swap(&mut part, rest, value)?;
        Arc::make_mut(compound).set(offset, part);
        Some(old)
    }

    /// The parts that differ from their initial values, by offset.
    pub fn stored(&self) -> impl ExactSizeIterator<Item = (u64, &Value)> {
        self.stored.iter().map(|(offset, value)| (*offset, value))
    }

    pub(crate) fn stored_part(&self, part: &Part) -> Option<&Value> {
        self.stored.get(&self.offset(part)?)
    }

    pub(crate) fn part_shape(&self, offset: u64) -> &Shape {
        match &self.layout {
            Layout::Array(array) => &array.element,
            Layout::Record(_) => self.field(offset).map_or(&Shape::Variant, |field| &field.shape),
        }
    }

    pub(crate) fn field(&self, offset: u64) -> Option<&FieldShape> {
        let Layout::Record(record) = &self.layout else { return None };
        record.fields.get(usize::try_from(offset).ok()?)
    }

    pub(crate) fn offset(&self, part: &Part) -> Option<u64> {
        match (&self.layout, part) {
            (Layout::Record(record), Part::Field(index)) => (*index < record.fields.len()).then_some(*index as u64),
            (Layout::Array(array), Part::Element(indices)) if indices.len() == array.bounds.len() => {
                let inside =
                    |(index, bounds): (&i64, &Bounds)| (bounds.lower.into()..=bounds.upper.into()).contains(index);
                let pairs = || indices.iter().zip(&array.bounds);
                (!indices.is_empty() && pairs().all(inside)).then(|| {
                    pairs().fold(0, |offset, (index, at)| offset * at.count() + index.abs_diff(at.lower.into()))
                })
            }
            _ => None,
        }
    }

    /// The inverse of [`Self::offset`].
    pub(crate) fn part(&self, mut offset: u64) -> Part {
        let Layout::Array(array) = &self.layout else { return Part::Field(offset as usize) };
        let mut indices = vec![0; array.bounds.len()];
        for (index, bounds) in indices.iter_mut().zip(&array.bounds).rev() {
            let count = bounds.count().max(1);
            *index = i64::from(bounds.lower) + (offset % count) as i64;
            offset /= count;
        }
        Part::Element(indices.into())
    }

    pub(crate) fn weight(&self) -> u64 {
        let own_shape = match &self.layout {
            Layout::Record(record) if record.name.is_empty() => {
                record.fields.iter().map(|field| size_of::<FieldShape>() + 32 + field.name.len()).sum()
            }
            _ => 0,
        };
        // Its shape may be its own, and the nodes of its tree may be half full.
        let tree = if self.stored.is_empty() { 0 } else { 450 + 40 * self.stored.len() };
        (200 + own_shape + tree) as u64 + self.stored_weight
    }
}
