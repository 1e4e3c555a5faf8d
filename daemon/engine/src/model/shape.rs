//! Types with their names resolved and their bounds worked out.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use arcstr::ArcStr;
use stillframe_expr::{Scalar, ScalarType};

use super::*;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Variant,
    Scalar(ScalarType),
    FixedString(u16),
    Enum(SymbolId, ArcStr),
    Object,
    Class(SymbolId, ArcStr),
    /// A type from a library that is not loaded. It takes any value.
    Foreign(ArcStr),
    Record(Arc<RecordShape>),
    Array(Arc<ArrayShape>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayShape {
    pub element: Shape,
    /// Empty while it has no dimensions.
    pub bounds: Box<[Bounds]>,
    pub fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub lower: i32,
    pub upper: i32,
}

/// Records share the shapes of their fields, so a walk over one can take exponential time. Each therefore carries
/// what such a walk would find.
#[derive(Debug)]
pub struct RecordShape {
    pub symbol: SymbolId,
    pub name: ArcStr,
    pub fields: Box<[FieldShape]>,
    identity: u64,
    digest: u64,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldShape {
    pub name: ArcStr,
    pub shape: Shape,
    pub as_new: bool,
}

impl Shape {
    pub const LONG: Self = Self::Scalar(ScalarType::Long);

    /// The built-in type with this name.
    pub fn intrinsic(name: &str) -> Option<Self> {
        let is = |word| name.eq_ignore_ascii_case(word);
        match ScalarType::from_name(name) {
            Some(scalar) => Some(Self::Scalar(scalar)),
            None if name.is_empty() || is("Variant") || is("Any") => Some(Self::Variant),
            None => is("Object").then_some(Self::Object),
        }
    }

    pub fn array(element: Self, bounds: impl Into<Box<[Bounds]>>, fixed: bool) -> Self {
        Self::Array(Arc::new(ArrayShape { element, bounds: bounds.into(), fixed }))
    }

    /// What a variable of this type holds until something is stored in it.
    pub fn initial(&self) -> Value {
        match self {
            Self::Variant => Value::EMPTY,
            Self::Scalar(scalar) => scalar.zero().into(),
            Self::FixedString(length) => Scalar::String("\0".repeat(usize::from(*length)).into()).into(),
            Self::Enum(..) => Scalar::Long(0).into(),
            Self::Object | Self::Class(..) | Self::Foreign(_) => Value::Nothing,
            Self::Record(record) => Compound::new(Layout::Record(record.clone())).into(),
            Self::Array(array) => Compound::new(Layout::Array(array.clone())).into(),
        }
    }

    /// A value of one is a value of the other. For records, that is the same name and the same field types in order.
    pub fn is_same_type(&self, other: &Self) -> bool {
        self == other || self.identity() == other.identity()
    }

    /// A library may have two names for one type, as with `StdPicture` and `IPictureDisp`.
    pub(crate) fn may_be_same_type(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Foreign(_), Self::Foreign(_))) || self.is_same_type(other)
    }

    fn identity(&self) -> u64 {
        match self {
            Self::Enum(_, name) => digest(("enum", name::hash(name))),
            Self::Class(class, _) => digest(("class", class)),
            // `Excel.Range` and `Range` are one type, as far as anyone can tell without the library.
            Self::Foreign(name) => digest(("foreign", name.rsplit('.').next().map(name::hash))),
            Self::Record(record) => record.identity,
            Self::Array(array) => digest((array.element.identity(), &array.bounds, array.fixed)),
            simple => digest(simple),
        }
    }

    pub fn as_array(&self) -> Option<&ArrayShape> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    /// The type of its elements if it is an array, else itself.
    pub fn element(&self) -> &Self {
        self.as_array().map_or(self, |array| &array.element)
    }

    /// The class, Enum or record type that it names.
    pub fn symbol(&self) -> Option<SymbolId> {
        match self.element() {
            Self::Enum(symbol, _) | Self::Class(symbol, _) => Some(*symbol),
            Self::Record(record) => Some(record.symbol),
            _ => None,
        }
    }

    pub(crate) fn can_hold_object(&self) -> bool {
        matches!(self, Self::Variant | Self::Object | Self::Class(..) | Self::Foreign(_))
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::Record(record) => record.depth,
            Self::Array(array) => 1 + array.element.depth(),
            _ => 0,
        }
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Variant => f.write_str("Variant"),
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::FixedString(length) => write!(f, "String * {length}"),
            Self::Object => f.write_str("Object"),
            Self::Enum(_, name) | Self::Class(_, name) | Self::Foreign(name) => f.write_str(name),
            Self::Record(record) => f.write_str(if record.name.is_empty() { "record" } else { &record.name }),
            Self::Array(array) => {
                let bounds: Vec<_> = array.bounds.iter().map(|at| format!("{} To {}", at.lower, at.upper)).collect();
                write!(f, "{}({})", array.element, bounds.join(", "))
            }
        }
    }
}

impl Bounds {
    pub const MAX_DIMENSIONS: usize = 60;

    pub fn count(self) -> u64 {
        (i64::from(self.upper) - i64::from(self.lower) + 1).max(0).unsigned_abs()
    }

    /// How many elements these dimensions make, or why no array can have them.
    pub fn volume(dimensions: &[Self]) -> crate::Result<u64> {
        const MOST: usize = Bounds::MAX_DIMENSIONS;
        ensure!(dimensions.len() <= MOST, LimitExceeded, "an array has at most {MOST} dimensions");
        let volume = dimensions.iter().try_fold(1_i64, |volume, bounds| volume.checked_mul(bounds.count() as i64));
        let volume = volume.ok_or_else(|| error!(Overflow, "an array has fewer than 2^63 elements"))?;
        Ok(if dimensions.is_empty() { 0 } else { volume.unsigned_abs() })
    }

    /// Like [`Self::volume`], for bounds that are declared and so cannot be empty.
    pub(crate) fn check_declared(dimensions: &[Self]) -> crate::Result<()> {
        for Self { lower, upper } in dimensions {
            ensure!(lower <= upper, EmptyRange, "the range {lower} To {upper} is empty");
        }
        Self::volume(dimensions).map(drop)
    }
}

impl RecordShape {
    pub fn new(symbol: SymbolId, name: ArcStr, fields: Box<[FieldShape]>) -> Self {
        let types: Vec<_> = fields.iter().map(|field| field.shape.identity()).collect();
        Self {
            identity: digest((name::hash(&name), types)),
            digest: digest((symbol, &name, &fields)),
            depth: 1 + fields.iter().map(|field| field.shape.depth()).max().unwrap_or(0),
            symbol,
            name,
            fields,
        }
    }
}

impl PartialEq for RecordShape {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for RecordShape {}

impl Hash for RecordShape {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}

pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
