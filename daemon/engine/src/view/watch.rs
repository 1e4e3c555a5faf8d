//! The session as a dialect other than VBA's sees it.

use std::sync::Arc;

use arcstr::ArcStr;
use stillframe_expr::{self as expr, Answer, Budget, Datum, Meaning, Program, Scalar};

use super::{evaluate::Observer, *};
use crate::{State, model::*};

/// An array or a record travels whole, so one with more parts than this, at all its levels, is opaque.
const MOST_PARTS: u64 = 10_000;

pub(super) struct Watcher<'a> {
    state: &'a State,
    origin: Origin,
}

impl<'a> Watcher<'a> {
    pub fn new(state: &'a State, origin: Origin) -> Self {
        Self { state, origin }
    }

    /// The place that an answer came from, so that it can be watched, or else its value.
    pub fn target(&self, Answer { value, place }: Answer) -> Target {
        let state = self.state;
        let into = |object, step| state.step(Target::Value(Value::Object(ObjectId(object))), &step).ok();
        let stored = place.and_then(|place| match place {
            expr::Place::Variable(name) => self.named(&name),
            expr::Place::Field(owner, name) => self.part(owner, &name),
            expr::Place::Item(list, index) => into(list, Step::Index([index as i64].into())),
            expr::Place::Entry(map, key) => into(map, Step::Key(self.key(map, &key)?)),
        });
        stored.filter(|target| state.value_of(target).is_ok()).unwrap_or_else(|| Target::Value(value_of(value)))
    }

    pub fn datum(&self, value: &Value) -> Datum {
        let state = self.state;
        let (meaning, words) = match state.disclosed(value) {
            Value::Shown(shown) => (self.datum(&shown.meaning).meaning, Some(&shown.words)),
            Value::Object(id) => (Meaning::Object(id.0), state.heap.get(*id).and_then(|it| state.object_words(it))),
            kept @ Value::Kept(_) => return self.datum(&state.gathered(kept.clone())),
            Value::Opaque(opaque) => (Meaning::Opaque, Some(&**opaque)),
            Value::Callable(callable) => {
                let receiver = if let Some(CallContext::Receiver(id)) = callable.context { Some(id.0) } else { None };
                (Meaning::Function { procedure: callable.procedure.0, receiver }, callable.shown.as_ref())
            }
            Value::Symbol(id) if let Some(module) = state.symbols.get(*id).filter(|it| it.kind == Kind::Module) => {
                let shown = expr::Shown { type_name: "module".into(), text: format!("<module '{}'>", module.name) };
                return Datum { meaning: Meaning::Scope(id.0), shown: Some(shown) };
            }
            plain => match self.meaning(plain) {
                Some(meaning) => (meaning, None),
                None => return Datum { meaning: Meaning::Opaque, shown: Some(self.in_vba(plain)) },
            },
        };
        let shown = words.cloned().map(|Opaque { type_name, text }| expr::Shown { type_name, text });
        Datum { meaning, shown: shown.filter(|shown| !shown.text.is_empty() || !shown.type_name.is_empty()) }
    }

    /// `None` for what only VBA has.
    fn meaning(&self, value: &Value) -> Option<Meaning> {
        Some(match value {
            Value::Scalar(scalar) => match *scalar {
                Scalar::Empty => Meaning::Empty,
                Scalar::Null => Meaning::Null,
                Scalar::Boolean(truth) => Meaning::Boolean(truth),
                Scalar::Byte(number) => Meaning::Integer(number.into()),
                Scalar::Integer(number) => Meaning::Integer(number.into()),
                Scalar::Long(number) => Meaning::Integer(number.into()),
                Scalar::LongLong(number) => Meaning::Integer(number),
                Scalar::Single(number) => Meaning::Float(number.into()),
                Scalar::Double(number) => Meaning::Float(number),
                Scalar::String(ref text) => Meaning::Text(text.clone()),
                Scalar::Currency(_) | Scalar::Date(_) => return None,
            },
            Value::Nothing => Meaning::Null,
            Value::BigInteger(digits) => Meaning::BigInteger(digits.clone()),
            Value::Bytes(bytes) => Meaning::Bytes(bytes.clone()),
            Value::Symbol(symbol) => Meaning::Scope(symbol.0),
            Value::NotCaptured => Meaning::NotCaptured,
            Value::Withheld(_) => Meaning::Withheld,
            Value::Compound(compound) if fits(value, &mut MOST_PARTS.clone()) => {
                let parts = (0..compound.count()).map(|offset| self.datum(&compound.get(offset)));
                match &compound.layout {
                    Layout::Record(record) => {
                        Meaning::Record(record.fields.iter().map(|field| field.name.clone()).zip(parts).collect())
                    }
                    Layout::Array(array) if matches!(*array.bounds, [] | [Bounds { lower: 0, .. }]) => {
                        Meaning::Sequence(parts.collect())
                    }
                    Layout::Array(_) => return None,
                }
            }
            _ => return None,
        })
    }

    fn in_vba(&self, value: &Value) -> expr::Shown {
        let type_name = if let Value::Scalar(scalar) = value { scalar.type_name() } else { "" };
        expr::Shown { type_name: type_name.into(), text: self.state.brief(value) }
    }

    fn read(&self, target: &Target) -> Option<Datum> {
        Some(self.datum(&self.state.value_of(target).ok()?))
    }

    /// In a mirror a name is a variable's, as its runtime defines procedures and classes only to tell frames by.
    fn named(&self, name: &str) -> Option<Target> {
        let (state, budget) = (self.state, Budget::default());
        let observer = Observer::new(state, self.origin, &budget).ok()?;
        if state.mirror.is_none() {
            return observer.name(&name.into()).ok();
        }
        let scopes = state.scopes(observer.viewer.scope).filter(|scope| scope.kind != Kind::Class);
        let mut around = scopes.map(|scope| scope.id).chain([SymbolId::GLOBAL]);
        let variable = observer.in_frame(name).and_then(Result::ok);
        let variable = variable.or_else(|| around.find_map(|scope| self.part(scope.0, name)));
        let module = || state.named(SymbolId::GLOBAL, name).find(|it| it.kind == Kind::Module);
        match self.origin {
            Origin::Frame(_) => variable,
            Origin::Debugger => variable.or_else(|| Some(Target::Symbol(module()?.id))).or_else(|| {
                let top = state.stack(StackId::MAIN).ok()?.top?;
                Self::new(state, Origin::Frame(top)).named(name)
            }),
            _ => variable.or_else(|| Some(Target::Symbol(module()?.id))),
        }
    }

    /// A variable that an object, class or module has itself.
    fn part(&self, owner: u64, name: &str) -> Option<Target> {
        let state = self.state;
        let cell = match state.heap.get(ObjectId(owner)) {
            Some(object) => Cell::Field(ObjectId(owner), state.field(object.symbol, name)?.id),
            None => Cell::Static(state.named(SymbolId(owner), name).find(|it| it.has_lasting_storage())?.id),
        };
        state.slot(cell.into()).ok().filter(|slot| slot.value.is_some()).map(Target::Slot)
    }

    /// The key of a map that has this meaning. An integer may be stored at any width.
    fn key(&self, map: u64, key: &Meaning) -> Option<Value> {
        let Contents::Map(map) = self.state.heap.get(ObjectId(map))?.contents() else { return None };
        let key = super::evaluate::matching_key(map, &value_of(key.clone().into()));
        // Finding a secret by guessing it would give it away.
        map.entry(&key).filter(|entry| self.state.known(&entry.key).is_ok()).map(|_| key)
    }

    fn list(&self, origin: Origin, group: Group) -> impl Iterator<Item = Variable> {
        let listing = self.state.list(&Route { origin, ..Route::default() }, group, 0);
        listing.into_iter().flat_map(|listing| listing.variables)
    }
}

impl Program for Watcher<'_> {
    fn variable(&self, name: &str) -> Option<Datum> {
        self.read(&self.named(name)?)
    }

    fn object(&self, id: u64) -> Option<expr::Object<'_>> {
        let object = self.state.heap.get(ObjectId(id))?;
        let kind = match *object.contents() {
            Contents::Instance | Contents::Environment { .. } => expr::ObjectKind::Instance,
            Contents::List(_) => expr::ObjectKind::List,
            Contents::Map(_) => expr::ObjectKind::Map,
            Contents::Sketch(_) => expr::ObjectKind::Sketch,
        };
        let class = self.state.class(object.symbol).ok().map(|class| class.id.0);
        let (type_name, length) = (self.state.type_name(object), object.length().map(|length| length as usize));
        Some(expr::Object { kind, class, type_name, length })
    }

    fn name(&self, symbol: u64) -> Option<&str> {
        Some(name::without_repeat(&self.state.symbols.get(SymbolId(symbol))?.name))
    }

    fn field(&self, owner: u64, name: &str) -> Option<Datum> {
        match self.state.sketch_of(Owner::Object(ObjectId(owner))) {
            Some(sketch) => sketch.parts().find(|part| part.name == name).map(|part| self.datum(&part.value)),
            None => self.read(&self.part(owner, name)?),
        }
    }

    fn fields(&self, owner: u64) -> Box<dyn Iterator<Item = (ArcStr, Datum)> + '_> {
        let fields = self.state.origin_with_id(owner).into_iter().flat_map(|origin| self.list(origin, Group::Named));
        Box::new(fields.map(|field| (field.name.into(), self.datum(&field.value))))
    }

    fn item(&self, list: u64, index: usize) -> Option<Datum> {
        match self.state.sketch_of(Owner::Object(ObjectId(list))) {
            Some(sketch) => (Some(index as u64) < sketch.length).then(|| self.datum(&sketch.item(index as u64).1)),
            None => self.state.cell(&Cell::Item(ObjectId(list), index)).map(|item| self.datum(item)),
        }
    }

    fn entry(&self, map: u64, key: &Meaning) -> Option<Datum> {
        self.state.cell(&Cell::Entry(ObjectId(map), self.key(map, key)?)).map(|value| self.datum(value))
    }

    fn entries(&self, map: u64) -> Box<dyn Iterator<Item = (Datum, Datum)> + '_> {
        match self.state.heap.get(ObjectId(map)).map(|object| object.contents()) {
            Some(Contents::Map(map)) => Box::new(map.entries().map(|it| (self.datum(&it.key), self.datum(&it.value)))),
            _ => Box::new(std::iter::empty()),
        }
    }
}

/// What a dialect has computed, as the session would hold it.
fn value_of(Datum { meaning, shown }: Datum) -> Value {
    let words = shown.map(|expr::Shown { type_name, text }| Opaque { type_name, text });
    let value = match meaning {
        Meaning::Empty => Value::EMPTY,
        Meaning::Null => Scalar::Null.into(),
        Meaning::Boolean(truth) => Scalar::Boolean(truth).into(),
        Meaning::Integer(number) => Scalar::LongLong(number).into(),
        Meaning::BigInteger(digits) => Value::BigInteger(digits),
        Meaning::Float(number) => Scalar::Double(number).into(),
        Meaning::Text(text) => Scalar::String(text).into(),
        Meaning::Bytes(bytes) => Value::Bytes(bytes),
        Meaning::Sequence(items) => Compound::array(Vec::new(), items.into_iter().map(value_of).collect())
            .map_or(Value::NotCaptured, Into::into),
        Meaning::Record(parts) => {
            Compound::record(parts.into_iter().map(|(name, it)| (name, value_of(it))).collect()).into()
        }
        Meaning::Scope(symbol) => Value::Symbol(SymbolId(symbol)),
        Meaning::NotCaptured => Value::NotCaptured,
        Meaning::Withheld => Value::Withheld(Arc::default()),
        Meaning::Object(id) => return Value::Object(ObjectId(id)),
        Meaning::Opaque => return words.map_or(Value::NotCaptured, |words| Value::Opaque(words.into())),
        Meaning::Function { procedure, receiver } => {
            let (procedure, context) = (SymbolId(procedure), receiver.map(|id| CallContext::Receiver(ObjectId(id))));
            return Value::Callable(Arc::new(Callable { procedure, environment: None, context, shown: words }));
        }
    };
    match words {
        Some(words) => Value::shown(value, words),
        None => value,
    }
}

fn fits(value: &Value, room: &mut u64) -> bool {
    let Some(compound) = value.meaning().as_compound() else { return true };
    let has_room = room.checked_sub(compound.count()).map(|left| *room = left).is_some();
    has_room && (0..compound.count()).all(|offset| fits(&compound.get(offset), room))
}
