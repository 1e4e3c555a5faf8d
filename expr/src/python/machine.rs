//! One evaluation's view of the program. The other files add what can be done with it.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use arcstr::ArcStr;
use num_bigint::BigInt;

use super::{
    Result,
    class::{Class, Lineage},
    kind::Kind,
    raise, refuse,
    table::Table,
    type_error,
    value::{Callable, Found, Sequence, Stored, Value, deeper},
};
use crate::{Budget, Datum, Error, Meaning, ObjectKind, Place, Program, Shown};

pub struct Machine<'a> {
    pub program: &'a dyn Program,
    pub budget: &'a Budget,
    // What has been read of the program, by id.
    pub classes: RefCell<HashMap<u64, Rc<Class>>>,
    pub lineages: RefCell<HashMap<u64, Lineage>>,
    pub tables: RefCell<HashMap<u64, Rc<Table>>>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a dyn Program, budget: &'a Budget) -> Self {
        Self { program, budget, classes: <_>::default(), lineages: <_>::default(), tables: <_>::default() }
    }

    /// The 12 of Python 3.12, if the recorder said.
    pub fn minor_version(&self) -> Option<i64> {
        match self.program.variable("<python>")?.meaning {
            Meaning::Integer(hexversion) => Some((hexversion >> 16) & 0xff),
            _ => None,
        }
    }

    /// A recorder may keep the sets above some size in no order, and then says which.
    pub fn is_in_order(&self, set_length: usize) -> bool {
        let most = self.program.variable("<ordered sets>").map(|it| it.meaning);
        !matches!(most, Some(Meaning::Integer(most)) if set_length as i64 > most)
    }

    pub fn read(&self, datum: Datum, place: Place) -> Result<Found> {
        Ok(Found { value: self.value(datum)?, place: Some(place) })
    }

    pub fn value(&self, datum: Datum) -> Result<Value> {
        self.value_within(datum, 0)
    }

    fn value_within(&self, datum: Datum, depth: usize) -> Result<Value> {
        self.budget.operations(1)?;
        self.budget.bytes(datum.shown.as_ref().map_or(0, |shown| shown.text.len()))?;
        Ok(match datum.meaning {
            Meaning::Null => Value::None,
            Meaning::Boolean(truth) => Value::Bool(truth),
            Meaning::Integer(number) => Value::Int(number),
            Meaning::BigInteger(digits) => {
                self.pay_for_product(digits.len() / 2, digits.len() / 2)?;
                digits.parse::<BigInt>().map_err(|_| Error::NotCaptured)?.into()
            }
            Meaning::Float(number) => Value::Float(number),
            Meaning::Text(text) => Value::Str(text),
            Meaning::Bytes(bytes) => Value::Bytes(bytes),
            Meaning::Sequence(items) if datum.shown.as_ref().is_none_or(|shown| shown.type_name == "tuple") => {
                let items = items.into_iter().map(|item| self.value_within(item, deeper(depth)?));
                self.sequence(Kind::Tuple, items.collect::<Result<_>>()?)?
            }
            Meaning::Object(id) => self.object(id, datum.shown)?,
            Meaning::Scope(id) if self.is_class(id) => match self.lineage(&self.class(id)) {
                Err(Error::NotCaptured) => Value::Foreign(Datum { meaning: Meaning::NotCaptured, ..datum }.into()),
                lineage => Value::Class(lineage?[0].clone()),
            },
            _ => {
                self.budget.operations(3)?;
                Value::Foreign(datum.into())
            }
        })
    }

    fn object(&self, id: u64, shown: Option<Shown>) -> Result<Value> {
        self.budget.operations(5)?;
        let Some(object) = self.program.object(id) else {
            return Ok(Value::Foreign(Datum { meaning: Meaning::NotCaptured, shown }.into()));
        };
        let lineage = match (object.class.filter(|&class| self.is_class(class)), object.kind, object.type_name) {
            (Some(class), ..) => Some(self.lineage(&self.class(class))?),
            (None, ObjectKind::Instance, _) => None,
            (None, _, "map") => Some(self.lineage(&Class::builtin("dict"))?),
            (None, _, name @ ("list" | "tuple" | "set" | "frozenset" | "dict")) => {
                Some(self.lineage(&Class::builtin(name))?)
            }
            _ => None,
        };
        let classes = lineage.iter().flat_map(|lineage| lineage.iter());
        let kind = classes.clone().map(|class| class.kind).find(|&kind| kind != Kind::Other).filter(|kind| {
            let is_collection = kind.is_sequence() || kind.is_set() || kind.is_dict();
            is_collection && object.length.is_some()
        });
        let type_name = classes.clone().next().map_or_else(|| object.type_name.into(), |class| class.name.clone());
        let (kind, storage, length) = (kind.unwrap_or(Kind::Other), object.kind, object.length);
        Ok(Value::Object(Rc::new(Stored { id, kind, storage, length, type_name, lineage, shown })))
    }

    pub fn sequence(&self, kind: Kind, items: Vec<Value>) -> Result<Value> {
        self.budget.operations(items.len() + 2)?;
        let depth = items.iter().try_fold(0, |depth, item| item.depth().map(|it| it.max(depth)))?;
        Ok(Value::Sequence(kind, Rc::new(Sequence { items, depth: deeper(depth)? })))
    }

    pub fn tuple<const N: usize>(&self, items: [Value; N]) -> Result<Value> {
        self.sequence(Kind::Tuple, items.into())
    }

    /// The value that Python's own code would work on, in an operation that goes through these special methods.
    ///
    /// Every operation starts here, so this is where the program's own code and unknown values are refused.
    pub fn plain(&self, value: &Value, methods: &[&str]) -> Result<Value> {
        self.budget.operations(1)?;
        match value.present()? {
            Value::Object(object) if object.storage == ObjectKind::Sketch => Err(Error::NotCaptured),
            Value::Object(object) => {
                let lineage = object.described()?;
                self.check_inherited(lineage, methods)?;
                if lineage.is_enum() {
                    return self.plain_member(value, object, methods);
                }
                match lineage.unknown_base().filter(|_| object.kind == Kind::Other && !lineage.is_exception()) {
                    Some(base) => refuse(format!("using this `{}`", base.name)),
                    None => Ok(value.clone()),
                }
            }
            Value::Class(_) | Value::Callable(_) | Value::Foreign(_) => self.refuse_use(value),
            _ => Ok(value.clone()),
        }
    }

    pub fn refuse_use<T>(&self, value: &Value) -> Result<T> {
        match value.present()? {
            Value::Callable(callable) if let Callable::Code(name) = &**callable => {
                refuse(format!("the method `{name}`"))
            }
            _ => refuse(format!("this use of `{}`", self.brief(value)?)),
        }
    }

    pub fn truth(&self, value: &Value) -> Result<bool> {
        match value {
            Value::Bool(truth) => return Ok(*truth),
            Value::Class(class) => return self.check_metaclass(class, &["__bool__", "__len__"]).map(|()| true),
            Value::Callable(_) => return Ok(true),
            Value::Foreign(datum) if matches!(datum.meaning, Meaning::Function { .. }) => return Ok(true),
            _ if let Some(bits) = self.flag_bits(value, "__bool__")? => return Ok(bits != BigInt::ZERO),
            _ => {}
        }
        Ok(match self.plain(value, &["__bool__", "__len__"])? {
            Value::None => false,
            Value::Int(number) => number != 0,
            Value::Float(number) => number != 0.0,
            Value::Str(text) => !text.is_empty(),
            value => self.count(&value)?.is_none_or(|count| count > 0),
        })
    }

    pub fn length(&self, value: &Value) -> Result<usize> {
        let count = match value {
            Value::Class(class) if self.lineage(class)?.is_enum() => Some(self.members(class, "__len__")?.len()),
            Value::Object(sketch) if sketch.storage == ObjectKind::Sketch && sketch.kind != Kind::Other => {
                self.check_inherited(sketch.described()?, &["__len__"])?;
                sketch.length
            }
            _ => self.count(&self.plain(value, &["__len__"])?)?,
        };
        count.map_or_else(|| type_error(format!("object of type '{}' has no len()", value.type_name())), Ok)
    }

    /// The length of a plain value, if it has one.
    pub fn count(&self, value: &Value) -> Result<Option<usize>> {
        Ok(match value {
            Value::Str(text) => Some(self.budget.bytes(text.len() / 8).map(|()| text.chars().count())?),
            Value::Bytes(bytes) => Some(bytes.len()),
            Value::Range(range) if isize::try_from(range.length()).is_err() => return refuse("so long a range"),
            Value::Range(range) => Some(range.length() as usize),
            Value::Sequence(_, sequence) => Some(sequence.items.len()),
            Value::Table(_, table) => Some(table.keys.len()),
            Value::Object(object) if object.kind != Kind::Other => object.length,
            _ => None,
        })
    }

    /// What `operator.index` gives.
    pub fn integer(&self, value: &Value) -> Result<BigInt> {
        self.budget.bytes(value.size())?;
        match self.plain(value, &["__index__"])?.integer() {
            Some(number) => Ok(number),
            None => type_error(format!("'{}' object cannot be interpreted as an integer", value.type_name())),
        }
    }

    /// An argument that is a count or a position.
    pub fn small_integer(&self, value: &Value) -> Result<i64> {
        let number = i64::try_from(self.integer(value)?);
        number.or_else(|_| raise("OverflowError", "Python int too large to convert to C ssize_t"))
    }

    pub fn text(&self, value: &Value) -> Result<ArcStr> {
        match self.plain(value, &[])? {
            Value::Str(text) => self.budget.bytes(text.len()).map(|()| text),
            _ => type_error(format!("expected str, not {}", value.type_name())),
        }
    }
}

impl Stored {
    pub fn described(&self) -> Result<&Lineage> {
        let lacking = || refuse(format!("the session does not describe the class `{}`, so this", self.type_name));
        self.lineage.as_ref().map_or_else(lacking, Ok)
    }
}
