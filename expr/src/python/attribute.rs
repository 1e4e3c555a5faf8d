//! `owner.name`.

use std::rc::Rc;

use arcstr::ArcStr;

use super::{
    Result, among,
    class::{Class, Lineage},
    is_special,
    kind::Kind,
    machine::Machine,
    raise, refuse,
    value::{Callable, Found, Stored, Value},
};
use crate::{Datum, Error, Meaning, ObjectKind, Place};

/// What the search of a lineage finds under a name.
enum Inherited<'l> {
    Data(u64, Datum),
    /// Something with a `__get__`, and the recorder's word for it.
    Descriptor(&'l Rc<Class>, String),
    /// A standard type's method.
    Method(Kind),
    /// Something that a built-in class may have, but that the session does not list.
    Unlisted,
    Nothing,
}

impl Machine<'_> {
    pub fn attribute(&self, owner: &Value, name: &ArcStr) -> Result<Found> {
        self.find_attribute(owner, name)?.map_or_else(
            || match owner {
                Value::Class(class) => {
                    raise("AttributeError", format!("type object '{}' has no attribute '{name}'", class.name))
                }
                _ => raise("AttributeError", format!("'{}' object has no attribute '{name}'", owner.type_name())),
            },
            Ok,
        )
    }

    /// `None` only if Python would certainly find none.
    pub fn find_attribute(&self, owner: &Value, name: &ArcStr) -> Result<Option<Found>> {
        self.budget.operations(4)?;
        self.budget.bytes(name.len())?;
        match owner.present()? {
            Value::Object(object) => match &object.lineage {
                Some(lineage) => self.instance_attribute(owner, object, lineage, name),
                None if let Some(found) = self.own_field(object.id, name)? => Ok(Some(found)),
                None if object.storage == ObjectKind::Sketch => Err(Error::NotCaptured),
                None => object.described().map(|_| None),
            },
            Value::Class(class) => self.class_attribute(class, name),
            Value::Foreign(datum) => {
                let found = match &datum.meaning {
                    Meaning::Scope(module) => self.own_field(*module, name)?,
                    Meaning::Record(parts) if let Some((_, part)) = parts.iter().find(|part| part.0 == *name) => {
                        Some(self.value(part.clone())?.into())
                    }
                    _ => None,
                };
                found.map_or_else(|| self.refuse_attribute(owner, name), |found| Ok(Some(found)))
            }
            _ => Ok(self.standard_attribute(owner, name)?.map(Found::from)),
        }
    }

    fn refuse_attribute<T>(&self, owner: &Value, name: &str) -> Result<T> {
        refuse(format!("the attribute `{name}` of `{}`", self.brief(owner)?))
    }

    fn own_field(&self, owner: u64, name: &ArcStr) -> Result<Option<Found>> {
        self.program.field(owner, name).map(|datum| self.read(datum, Place::Field(owner, name.clone()))).transpose()
    }

    fn standard_attribute(&self, owner: &Value, name: &ArcStr) -> Result<Option<Value>> {
        let kind = owner.kind();
        Ok(Some(match (owner, name.as_str()) {
            (_, "__class__") => Value::Class(self.type_of(owner)?),
            (Value::Range(range), "start") => Value::Int(range.start),
            (Value::Range(range), "stop") => Value::Int(range.stop),
            (Value::Range(range), "step") => Value::Int(range.step),
            (Value::Int(_) | Value::Big(_), "real" | "numerator") | (Value::Float(_), "real") => owner.clone(),
            _ if kind.has_method(name) => Callable::Method(owner.clone(), name.clone()).into(),
            _ if kind == Kind::Other || kind.may_have(name) => return self.refuse_attribute(owner, name),
            _ => return Ok(None),
        }))
    }

    fn inherited<'l>(&self, lineage: &'l Lineage, name: &str) -> Result<Inherited<'l>> {
        self.budget.operations(lineage.len())?;
        for class in lineage.iter() {
            if class.kind.has_method(name) {
                return Ok(Inherited::Method(class.kind));
            } else if class.kind.may_have(name) {
                return Ok(Inherited::Unlisted);
            } else if let (Some(id), Some(datum)) = (class.id, self.own(class, name)) {
                return Ok(match (&datum.meaning, datum.shown.as_ref().map(|shown| shown.type_name.as_str())) {
                    (Meaning::Function { .. }, _) => Inherited::Descriptor(class, "function".into()),
                    (Meaning::Opaque, Some(word)) if among("property slot _tuplegetter function descriptor", word) => {
                        Inherited::Descriptor(class, word.into())
                    }
                    _ => Inherited::Data(id, datum),
                });
            } else if class.is_builtin() && class.kind == Kind::Other && class.name != "object" {
                return Ok(Inherited::Unlisted);
            }
        }
        Ok(Inherited::Nothing)
    }

    pub fn check_attribute_access(&self, lineage: &Lineage) -> Result<()> {
        match self.definer(lineage, "__getattribute__")? {
            // It lists the ordinary one as its own.
            Some(class) if class.is("types", "SimpleNamespace") => Ok(()),
            _ => self.check_inherited(lineage, &["__getattribute__"]),
        }
    }

    fn instance_attribute(
        &self,
        owner: &Value,
        object: &Stored,
        lineage: &Lineage,
        name: &ArcStr,
    ) -> Result<Option<Found>> {
        self.check_attribute_access(lineage)?;
        if name == "__class__" && !self.is_instance(owner, &self.tuple([])?)? {
            return Ok(Some(Value::Class(lineage[0].clone()).into()));
        }
        let inherited = self.inherited(lineage, name)?;
        let is_own_descriptor = matches!(inherited, Inherited::Descriptor(class, _) if !class.is_standard());
        if lineage.is_enum() && among("name value", name) && !is_own_descriptor {
            return Ok(Some(self.field(object.id, &format!("_{name}_"))?.into()));
        }
        let own = self.own_field(object.id, name)?;
        Ok(Some(match inherited {
            Inherited::Descriptor(class, word) if word == "_tuplegetter" => self.tuple_field(object, class, name)?,
            Inherited::Descriptor(class, word) if word == "property" => {
                return refuse(format!("the property `{}.{name}`", class.name));
            }
            _ if let Some(own) = own => own,
            _ if object.storage == ObjectKind::Sketch => return Err(Error::NotCaptured),
            Inherited::Descriptor(class, word) if word != "slot" => self.described_by(class, &word, name)?,
            Inherited::Data(class, datum) => self.read(datum, Place::Field(class, name.clone()))?,
            Inherited::Method(_) => Value::from(Callable::Method(owner.clone(), name.clone())).into(),
            Inherited::Unlisted => return self.refuse_attribute(owner, name),
            // A member may have attributes that the session does not keep.
            Inherited::Nothing if lineage.is_enum() => return self.refuse_attribute(owner, name),
            Inherited::Descriptor(..) | Inherited::Nothing => {
                return self.check_inherited(lineage, &["__getattr__"]).map(|()| None);
            }
        }))
    }

    fn described_by(&self, class: &Class, word: &str, name: &str) -> Result<Found> {
        match word {
            "function" => Ok(Value::from(Callable::Code(format!("{}.{name}", class.name))).into()),
            "property" => refuse(format!("the property `{}.{name}`", class.name)),
            _ => refuse(format!("the descriptor `{}.{name}`", class.name)),
        }
    }

    /// The names of the fields of a named tuple.
    pub fn tuple_fields(&self, class: &Class) -> Result<Vec<ArcStr>> {
        let names = self.value(self.own(class, "_fields").ok_or(Error::NotCaptured)?)?;
        self.list(&names)?.iter().map(|name| self.text(name)).collect()
    }

    fn tuple_field(&self, tuple: &Stored, class: &Class, name: &ArcStr) -> Result<Found> {
        let position = self.tuple_fields(class)?.iter().position(|field| field == name);
        self.stored_item(tuple, position.ok_or(Error::NotCaptured)?)
    }

    fn class_attribute(&self, class: &Rc<Class>, name: &ArcStr) -> Result<Option<Found>> {
        self.check_metaclass(class, &["__getattribute__"])?;
        let owner = Value::Class(class.clone());
        match (name.as_str(), class.id) {
            ("__class__", _) => return Ok(Some(Value::Class(self.type_of(&owner)?).into())),
            ("__name__", _) | ("__qualname__", None) => return Ok(Some(Value::Str(class.name.clone()).into())),
            ("__module__", None) => return Ok(Some(Value::Str(class.module.clone()).into())),
            ("__qualname__" | "__module__" | "__mro__", Some(id)) => return Ok(Some(self.field(id, name)?.into())),
            ("__match_args__", Some(id)) if self.own(class, name).is_some() => {
                return Ok(Some(self.field(id, name)?.into()));
            }
            _ if is_special(name) => return self.refuse_attribute(&owner, name),
            _ => self.check_metaclass(class, &[name])?,
        }
        Ok(Some(match self.inherited(&self.lineage(class)?, name)? {
            Inherited::Data(class, datum) => self.read(datum, Place::Field(class, name.clone()))?,
            Inherited::Descriptor(class, word) => self.described_by(class, &word, name)?,
            Inherited::Method(kind) if class.is_builtin() => Value::from(Callable::Unbound(kind, name.clone())).into(),
            Inherited::Nothing if class.metaclass.is_none() && name != "mro" => return Ok(None),
            _ => return self.refuse_attribute(&owner, name),
        }))
    }
}
