//! Values, cut to a budget: an array can have billions of elements.

use stillframe_engine::{CallContext, Compound, Contents, Layout, Object, ObjectId, Opaque, State, SymbolId, Value};
use stillframe_expr::Scalar;
use stillframe_proto::{self as pb, Marker, callable, value::Kind};

use crate::text::prefix;

/// How far a reference shows into its object: how many levels deep, and how many parts at each.
const LEVELS: usize = 2;
const PARTS: usize = 8;

const LONGEST_TEXT: usize = 4 << 20;

/// What a value is wanted for, which decides how much of it is given.
#[derive(Clone, Copy)]
pub enum Extent {
    /// It is one of many in a list.
    Listed,
    /// It was asked for, so a string comes whole.
    Asked,
    /// A person is copying its text.
    Copied,
}

impl Extent {
    pub fn value(self, state: &State, value: &Value) -> pb::Value {
        let (parts, bytes) = match (self, value) {
            (Self::Listed, _) => (20, 1 << 10),
            (_, Value::Compound(_)) => (1_000, 1 << 20),
            _ => (1_000, usize::MAX),
        };
        Encoder { state, parts, bytes, levels: LEVELS }.spelled(value, self.width())
    }

    /// An object as a sketch with these words and this length would be given, whatever the session has of it.
    pub fn sketch(self, state: &State, id: ObjectId, words: Opaque, length: Option<u64>) -> pb::Value {
        let shown = spelling(state, &Value::Opaque(words.clone().into()), self.width());
        let (Opaque { type_name, text }, kind) = (words, pb::ObjectKind::Sketch.into());
        pb::Value { shown, ..pb::ObjectRef { id: id.0, kind, type_name, text, length, ..Default::default() }.into() }
    }

    /// About how long the text of an object is.
    fn width(self) -> usize {
        match self {
            Self::Listed => 200,
            Self::Asked => 10_000,
            Self::Copied => LONGEST_TEXT,
        }
    }
}

pub fn value(state: &State, value: &Value) -> pb::Value {
    Extent::Asked.value(state, value)
}

pub fn preview(state: &State, value: &Value) -> pb::Value {
    Extent::Listed.value(state, value)
}

/// A map's key, as the step that finds its entry again.
pub fn key(state: &State, key: &Value) -> pb::Value {
    Encoder { state, parts: 1_000, bytes: usize::MAX, levels: 0 }.value(key)
}

fn spelling(state: &State, value: &Value, room: usize) -> Option<Box<pb::Opaque>> {
    state.spell(value, room).map(|Opaque { type_name, text }| Box::new(pb::Opaque { type_name, text }))
}

struct Encoder<'a> {
    state: &'a State,
    /// What is left of the budget.
    parts: usize,
    bytes: usize,
    levels: usize,
}

impl Encoder<'_> {
    fn spelled(&mut self, value: &Value, width: usize) -> pb::Value {
        let room = if matches!(value.meaning(), Value::Object(_)) { width } else { self.bytes.min(LONGEST_TEXT) };
        let encoded = self.value(value);
        if encoded.shown.is_some() || matches!(encoded.kind, Some(Kind::Opaque(_))) {
            return encoded;
        }
        pb::Value { shown: spelling(self.state, value, room), ..encoded }
    }

    fn value(&mut self, value: &Value) -> pb::Value {
        match self.state.disclosed(value) {
            Value::Withheld(_) | Value::Fleeting(_) => Marker::Withheld.into(),
            Value::Shown(shown) => {
                let Opaque { type_name, text } = &shown.words;
                let kept = prefix(text, self.bytes.min(LONGEST_TEXT));
                let text = if kept.len() < text.len() { format!("{kept}…") } else { kept.into() };
                let words = pb::Opaque { type_name: type_name.clone(), text };
                pb::Value { shown: Some(words.into()), ..self.value(&shown.meaning) }
            }
            kept @ Value::Kept(_) => self.value(&self.state.gathered(kept.clone())),
            Value::Scalar(scalar) => self.scalar(scalar),
            Value::Nothing => Marker::Nothing.into(),
            Value::Missing => Marker::Missing.into(),
            Value::NotCaptured => Marker::NotCaptured.into(),
            Value::ErrorCode(code) => Kind::ErrorCode(*code).into(),
            Value::Decimal(digits) => self.text(digits, Kind::Decimal),
            Value::BigInteger(digits) => self.text(digits, Kind::BigInteger),
            Value::Bytes(bytes) => {
                let shown = &bytes[..bytes.len().min(self.bytes)];
                self.bytes -= shown.len();
                pb::Value { kind: Some(Kind::Binary(shown.to_vec())), partial: shown.len() < bytes.len(), shown: None }
            }
            Value::Opaque(opaque) => {
                self.text(&opaque.text, |text| Kind::Opaque(pb::Opaque { type_name: opaque.type_name.clone(), text }))
            }
            Value::Compound(compound) => self.compound(compound),
            Value::Object(object) => self.object(*object).into(),
            Value::Symbol(symbol) => Kind::Symbol(self.symbol(*symbol)).into(),
            Value::Callable(callable) => pb::Callable {
                procedure: Some(self.symbol(callable.procedure)),
                shown: callable.shown.as_ref().map(|shown| pb::Opaque {
                    type_name: shown.type_name.clone(),
                    text: prefix(&shown.text, self.bytes).to_owned(),
                }),
                environment: callable.environment.unwrap_or_default().0,
                context: callable.context.map(|context| match context {
                    CallContext::Owner(class) => callable::Context::Owner(self.symbol(class)),
                    CallContext::Receiver(receiver) => callable::Context::Receiver(self.object(receiver)),
                }),
            }
            .into(),
        }
    }

    fn scalar(&mut self, scalar: &Scalar) -> pb::Value {
        match *scalar {
            Scalar::Empty => Marker::Empty.into(),
            Scalar::Null => Marker::Null.into(),
            Scalar::Boolean(boolean) => Kind::Boolean(boolean).into(),
            Scalar::Byte(number) => Kind::Uint8(number.into()).into(),
            Scalar::Integer(number) => Kind::Int16(number.into()).into(),
            Scalar::Long(number) => Kind::Int32(number).into(),
            Scalar::LongLong(number) => Kind::Int64(number).into(),
            Scalar::Single(number) => Kind::Float32(number).into(),
            Scalar::Double(number) => Kind::Float64(number).into(),
            Scalar::Currency(amount) => Kind::Currency(amount).into(),
            Scalar::Date(days) => Kind::Date(days).into(),
            Scalar::String(ref text) => self.text(text, Kind::Text),
        }
    }

    fn text(&mut self, text: &str, kind: impl FnOnce(String) -> Kind) -> pb::Value {
        let shown = prefix(text, self.bytes);
        self.bytes -= shown.len();
        pb::Value { kind: Some(kind(shown.to_owned())), partial: shown.len() < text.len(), shown: None }
    }

    fn compound(&mut self, compound: &Compound) -> pb::Value {
        let count = compound.count();
        // A compound may itself nest as deep as a decoder allows.
        self.levels = 0;
        let mut parts = Vec::new();
        while (parts.len() as u64) < count && self.parts > 0 {
            self.parts -= 1;
            parts.push(self.value(&compound.get(parts.len() as u64)));
        }
        let partial = (parts.len() as u64) < count || parts.iter().any(|part| part.partial);
        let kind = match &compound.layout {
            Layout::Array(array) => Kind::Array(pb::Array {
                element_type: self.state.type_path(&array.element),
                bounds: array.bounds.iter().map(|at| pb::Bounds { lower: at.lower, upper: at.upper }).collect(),
                elements: parts,
            }),
            Layout::Record(record) => {
                let fields = record.fields.iter().zip(parts);
                let fields =
                    fields.map(|(field, value)| pb::Field { name: field.name.to_string(), value: Some(value) });
                Kind::Record(pb::Record { r#type: self.state.type_path(&compound.shape()), fields: fields.collect() })
            }
        };
        pb::Value { kind: Some(kind), partial, shown: None }
    }

    fn object(&self, id: ObjectId) -> pb::ObjectRef {
        let Ok(object) = self.state.object(id) else {
            return pb::ObjectRef { id: id.0, freed: true, ..Default::default() };
        };
        let shows_parts = self.levels > 0 && !self.state.profile().declared_variables;
        pb::ObjectRef {
            id: id.0,
            kind: object_kind(object).into(),
            type_name: self.state.type_name(object).to_owned(),
            text: self.state.object_words(object).map(|words| words.text.clone()).unwrap_or_default(),
            length: object.length(),
            ..if shows_parts { self.first_parts(object) } else { pb::ObjectRef::default() }
        }
    }

    fn first_parts(&self, object: &Object) -> pb::ObjectRef {
        let part = |value| Encoder { state: self.state, parts: 4, bytes: 80, levels: self.levels - 1 }.value(value);
        let fields = object.fields().filter_map(|(field, value)| {
            Some(pb::Field { name: self.state.symbol(field).ok()?.name.to_string(), value: Some(part(value)) })
        });
        let (keys, items) = match object.contents() {
            Contents::List(items) => (Vec::new(), items.items().take(PARTS).map(part).collect()),
            Contents::Map(map) => map.entries().take(PARTS).map(|entry| (part(&entry.key), part(&entry.value))).unzip(),
            _ => Default::default(),
        };
        pb::ObjectRef { fields: fields.take(PARTS).collect(), keys, items, ..Default::default() }
    }

    fn symbol(&self, id: SymbolId) -> pb::SymbolRef {
        self.state.path_of(id).map_or(id.0.into(), Into::into)
    }
}

pub(super) fn object_kind(object: &Object) -> pb::ObjectKind {
    match *object.contents() {
        Contents::Instance => pb::ObjectKind::Instance,
        Contents::List(_) => pb::ObjectKind::List,
        Contents::Map(_) => pb::ObjectKind::Map,
        Contents::Sketch(_) => pb::ObjectKind::Sketch,
        Contents::Environment { .. } => pb::ObjectKind::Environment,
    }
}
