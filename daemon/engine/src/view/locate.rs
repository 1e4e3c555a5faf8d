//! Following a route to what it names.

use std::{borrow::Cow, sync::Arc};

use arcstr::ArcStr;
use smallvec::SmallVec;

use super::{lookup::Namespace, *};
use crate::{Error, Result, State, model::*};

/// How a client names a place: an origin, then an expression, then steps.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub origin: Origin,
    pub expression: Option<Expression>,
    pub steps: SmallVec<[Step; 1]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The default scope, with no regard for access.
    #[default]
    Debugger,
    Scope(SymbolId),
    Frame(FrameId),
    Object(ObjectId),
    Temporary(TemporaryId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Member(ArcStr),
    Symbol(SymbolId),
    Index(Box<[i64]>),
    Key(Value),
}

/// What a route leads to.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Slot(Slot),
    /// A constant, or something computed.
    Value(Value),
    /// A project, module, Enum or procedure, or the global scope.
    Symbol(SymbolId),
    Frame(FrameId),
    /// A variable that a store would create. Until then, a class may have an attribute of that name.
    Unborn(Owner, ArcStr),
}

/// Something that has variables of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Scope(SymbolId),
    Frame(FrameId),
    Object(ObjectId),
}

impl State {
    /// The value at the end of a route, and the declared type of its place.
    pub fn read(&self, route: &Route) -> Result<(Value, Option<Shape>)> {
        self.check_followed()?;
        let target = self.locate(route)?;
        let shape = if let Target::Slot(slot) = &target { self.declared_shape(slot) } else { None };
        Ok((self.value_of(&target)?, shape))
    }

    /// The variable, field or element at the end of a route. A ByRef parameter gives the one that it stands for.
    pub fn place_at(&self, route: &Route) -> Result<Place> {
        match self.locate(route)? {
            Target::Slot(slot) => Ok(slot.place),
            other => {
                self.known(&self.value_of(&other)?)?;
                Err(error!(NotAssignable, "that is no variable, field or element"))
            }
        }
    }

    /// The same, if the session hears of each change to it.
    pub fn watchable(&self, route: &Route) -> Result<Place> {
        let place = self.place_at(route)?;
        let is_fleeting = self.heap.get(ObjectId(place.cell.owner())).is_some_and(|it| it.life == Life::Fleeting);
        ensure!(!is_fleeting, NotCaptured, "that is shown for a stop alone, and the recording does not follow it");
        Ok(place)
    }

    pub(super) fn declared_shape(&self, slot: &Slot) -> Option<Shape> {
        self.profile.declared_variables.then(|| slot.shape.clone())
    }

    pub(crate) fn locate(&self, route: &Route) -> Result<Target> {
        let start = match (&route.expression, route.origin) {
            (Some(expression), origin) => self.target_of(expression, origin)?,
            (None, Origin::Debugger) => Target::Symbol(SymbolId::GLOBAL),
            (None, Origin::Scope(scope)) => Target::Symbol(scope),
            (None, Origin::Frame(frame)) => self.begun_frame(frame).map(|_| Target::Frame(frame))?,
            (None, Origin::Object(object)) => self.object(object).map(|_| Target::Value(Value::Object(object)))?,
            (None, Origin::Temporary(temporary)) => Target::Slot(self.slot(Cell::Temporary(temporary).into())?),
        };
        route.steps.iter().try_fold(start, |target, step| self.step(target, step))
    }

    pub(crate) fn value_of(&self, target: &Target) -> Result<Value> {
        match target {
            Target::Slot(slot) => self.slot_value(slot).map(|value| self.gathered(value)),
            Target::Value(value) => Ok(value.clone()),
            Target::Unborn(owner, name) => self.inherited(*owner, name),
            Target::Frame(_) | Target::Symbol(SymbolId::GLOBAL) => Err(error!(BadRequest, "name a variable to read")),
            Target::Symbol(id) => {
                let symbol = self.symbol(*id)?;
                let is_code = symbol.kind.has_parameters();
                match (is_code, self.profile.declared_variables && !self.profile.binds_methods) {
                    (true, true) => Err(error!(NeedsRuntime, "{} would have to run", self.title(symbol))),
                    (false, true) => Err(error!(WrongKind, "{} is not a value", self.title(symbol))),
                    (true, false) => Ok(self.callable(symbol)),
                    (false, false) => Ok(Value::Symbol(*id)),
                }
            }
        }
    }

    /// Whose variables a target has, if it is not an array or a record.
    pub(super) fn owner(&self, target: &Target) -> Result<Option<Owner>> {
        let scope = match target {
            Target::Frame(frame) => return Ok(Some(Owner::Frame(*frame))),
            Target::Symbol(scope) => *scope,
            _ => match *self.disclosed(&self.value_of(target)?).meaning() {
                Value::Object(object) => return Ok(Some(Owner::Object(object))),
                Value::Symbol(scope) => scope,
                _ => return Ok(None),
            },
        };
        Ok(Some(self.newest_frame(scope).map_or(Owner::Scope(scope), Owner::Frame)))
    }

    /// The frame, object or symbol with an id. All three draw on one space of ids.
    pub fn origin_with_id(&self, id: u64) -> Result<Origin> {
        match id {
            _ if self.frames.get(&FrameId(id)).is_some() => Ok(Origin::Frame(FrameId(id))),
            _ if self.heap.get(ObjectId(id)).is_some() => Ok(Origin::Object(ObjectId(id))),
            _ if id == 0 || self.symbols.get(SymbolId(id)).is_some() => Ok(Origin::Scope(SymbolId(id))),
            _ => Err(error!(BadId, "no live frame, object or symbol has the id {id}")),
        }
    }

    /// Whose variables are at the end of a route, if it does not lead to an array or a record.
    pub fn owner_at(&self, route: &Route) -> Result<Option<Owner>> {
        self.owner(&self.locate(route)?)
    }

    pub(super) fn sketch_of(&self, owner: Owner) -> Option<Cow<'_, Sketch>> {
        if let Owner::Object(object) = owner { self.disclosed_sketch(self.heap.get(object)?) } else { None }
    }

    /// The symbol whose members are an owner's variables.
    pub(crate) fn owner_scope(&self, owner: Owner) -> Result<SymbolId> {
        match owner {
            Owner::Scope(scope) => Ok(scope),
            Owner::Frame(frame) => Ok(self.frame(frame)?.procedure.id),
            Owner::Object(object) => Ok(self.object(object)?.symbol),
        }
    }

    pub(super) fn step(&self, target: Target, step: &Step) -> Result<Target> {
        let Some(owner) = self.owner(&target)? else { return self.step_into_value(target, step) };
        if let Some(sketch) = self.sketch_of(owner) {
            return sketch_part(&sketch, step).map(Target::Value);
        }
        let found = match (owner, step) {
            (_, Step::Member(name)) => self.variable_named(owner, name)?,
            (_, Step::Symbol(symbol)) => self.variable_with_id(owner, *symbol)?,
            (Owner::Object(object), Step::Key(key)) if self.hides_entry(object, key) => {
                Target::Value(Value::Withheld(Default::default()))
            }
            (Owner::Object(object), _) => Target::Slot(self.slot(self.element_cell(object, step)?.into())?),
            (Owner::Scope(_) | Owner::Frame(_), _) => {
                return Err(self.value_of(&target).err().unwrap_or_else(|| error!(NeedsRuntime, "that is a call")));
            }
        };
        Ok(match (owner, found) {
            (Owner::Object(_), Target::Slot(slot)) => Target::Slot(Slot { through_object: true, ..slot }),
            (_, found) => found,
        })
    }

    fn step_into_value(&self, target: Target, step: &Step) -> Result<Target> {
        let held = self.value_of(&target)?;
        let Ok(value) = self.known(&held).cloned() else { return Ok(Target::Value(held)) };
        ensure!(value != Value::Nothing, ObjectNotSet, "the object variable is Nothing; set or instantiate it first");
        if let (Some(CallContext::Receiver(receiver)), Step::Member(name)) = (value.context(), step)
            && self.profile.same_name(name, self.receiver_name())
        {
            return Ok(Target::Value(Value::Object(receiver)));
        }
        let part = match (value.as_compound().map(|compound| &compound.layout), step) {
            (Some(Layout::Record(record)), Step::Member(name)) => Part::Field(self.field_index(record, name)?),
            (Some(Layout::Array(_)), Step::Index(indices)) => Part::Element(indices.clone()),
            _ => return Err(error!(TypeMismatch, "{} has no such part", self.brief(&value))),
        };
        if let (Target::Slot(slot), Value::Compound(_)) = (target, held) {
            return self.part_slot(slot, part).map(Target::Slot);
        }
        let found = value.as_compound().and_then(|compound| Some(compound.get(compound.offset(&part)?)));
        found.map(Target::Value).ok_or_else(|| self.no_such_part(Some(&value), &part))
    }

    /// What the session's language calls a method's receiver.
    pub(super) fn receiver_name(&self) -> &str {
        self.runtime().map(|runtime| runtime.receiver_name.as_str()).filter(|name| !name.is_empty()).unwrap_or("Me")
    }

    fn element_cell(&self, id: ObjectId, step: &Step) -> Result<Cell> {
        match (self.object(id)?.contents(), step) {
            (Contents::Map(map), Step::Key(key)) => {
                Ok(Cell::Entry(id, map.entry(key).map_or(key, |it| &it.key).clone()))
            }
            (Contents::List(_), Step::Index(indices)) => match indices[..] {
                [index] if index >= 0 => Ok(Cell::Item(id, usize::try_from(index).unwrap_or(usize::MAX))),
                _ => Err(error!(OutOfBounds, "a list takes one index, from 0")),
            },
            (Contents::Instance, _) => Err(error!(NeedsRuntime, "indexing {} would run code", self.object_name(id))),
            _ => Err(error!(TypeMismatch, "a list takes an index, and a map a key")),
        }
    }

    /// One of the owner's own variables, with no outward lookup.
    fn variable_named(&self, owner: Owner, name: &ArcStr) -> Result<Target> {
        if let Owner::Frame(frame) = owner
            && let Some(local) = self.local_named(frame, name)
        {
            return local;
        }
        let scope = self.owner_scope(owner)?;
        let is_classless = matches!(owner, Owner::Object(_)) && scope == SymbolId::GLOBAL;
        ensure!(!is_classless, WrongKind, "an object with no class has no fields");
        if self.symbols.get(scope).is_some_and(|scope| scope.kind == Kind::Class) {
            return self.class_part(owner, scope, name);
        }
        let members = || self.declared_in(scope, name, Namespace::Values);
        match members().find(|member| member.kind.is_variable()) {
            Some(variable) => self.symbol_target(variable, owner),
            None if !self.profile.declared_variables => Ok(Target::Unborn(owner, name.clone())),
            None => self.symbol_target(members().next().ok_or_else(|| Error::unbound(name))?, owner),
        }
    }

    /// The variable with no type that a name means in a scope, or in the instances of a class.
    pub(crate) fn untyped_variable(&self, scope: SymbolId, name: &str) -> Option<&Arc<Symbol>> {
        let variable = match self.symbols.get(scope)?.kind {
            Kind::Class => self.field(scope, name).filter(|field| field.allocation == Allocation::Instance),
            _ => self.declared_in(scope, name, Namespace::Values).find(|member| member.kind.is_variable()),
        };
        variable.filter(|variable| *variable.shape() == Shape::Variant)
    }

    /// A field belongs to a class, so once its object has another, the same name is another place.
    pub(crate) fn in_class(&self, place: &Place, class_of: impl FnOnce(ObjectId) -> Option<SymbolId>) -> Option<Place> {
        let Cell::Field(object, field) = place.cell else { return None };
        let namesake = self.untyped_variable(class_of(object)?, &self.symbols.get(field)?.name)?;
        (namesake.id != field).then(|| Place { cell: Cell::Field(object, namesake.id), path: place.path.clone() })
    }

    /// The same, by the class that its object has in some state.
    pub fn followed(&self, place: &Place, then: &Self) -> Place {
        self.in_class(place, |id| Some(then.heap.get(id)?.symbol)).unwrap_or_else(|| place.clone())
    }

    fn variable_with_id(&self, owner: Owner, id: SymbolId) -> Result<Target> {
        if let Owner::Frame(frame) = owner
            && self.frame(frame)?.local(id).is_some()
        {
            return self.slot(Cell::Local(frame, id).into()).map(Target::Slot);
        }
        let (symbol, scope) = (self.symbol(id)?, self.owner_scope(owner)?);
        let is_own = symbol.parent == scope
            || symbol.allocation == Allocation::Instance
                && self.class_around(id).is_some_and(|class| self.derives(scope, class));
        let is_anyones = matches!(symbol.allocation, Allocation::Global | Allocation::Module);
        ensure!(is_own || is_anyones, WrongKind, "{} is not a variable of this frame or object", self.title(symbol));
        self.symbol_target(symbol, owner)
    }

    /// A frame's own variable, by the name that it had when the frame was made.
    pub(super) fn local_named(&self, id: FrameId, name: &str) -> Option<Result<Target>> {
        let local = self.frames.get(&id)?.locals.named(name, self.profile)?;
        Some(self.slot(Cell::Local(id, local.symbol.id).into()).map(Target::Slot))
    }

    /// What a symbol comes to, for the frame or object that is looking.
    pub(crate) fn symbol_target(&self, symbol: &Symbol, owner: Owner) -> Result<Target> {
        let needs = |what| error!(NoValue, "{} has a value only in {what}", self.title(symbol));
        let cell = match (symbol.allocation, owner) {
            (Allocation::None, _) if symbol.kind.is_constant() => return self.constant_target(symbol),
            (Allocation::None, _) => return Ok(Target::Symbol(symbol.id)),
            (Allocation::Global | Allocation::Module, _) => Cell::Static(symbol.id),
            (Allocation::Instance | Allocation::Local, Owner::Object(object)) => Cell::Field(object, symbol.id),
            (Allocation::Local, Owner::Frame(frame)) => Cell::Local(frame, symbol.id),
            (Allocation::Local, Owner::Scope(_)) => return Err(needs("a frame")),
            (Allocation::Instance, _) => {
                let receiver = self.receiver_of(owner, symbol).ok_or_else(|| needs("an object of its class"))?;
                Cell::Field(receiver, symbol.id)
            }
        };
        self.slot(cell.into()).map(Target::Slot)
    }

    /// A frame's receiver, if it has this field.
    fn receiver_of(&self, owner: Owner, field: &Symbol) -> Option<ObjectId> {
        let Owner::Frame(frame) = owner else { return None };
        let receiver = self.frames.get(&frame)?.receiver.as_ref()?;
        receiver
            .as_object()
            .filter(|_| self.class_around(field.id).is_some_and(|class| self.is_compatible(receiver, class)))
    }

    fn constant_target(&self, constant: &Symbol) -> Result<Target> {
        match (&constant.meaning.value, &constant.meaning.problem) {
            (Some(value), _) => Ok(Target::Value(value.clone())),
            (None, Some(problem)) => Err(Error::clone(problem).about(self.title(constant))),
            (None, None) => Err(error!(NoValue, "{} has no value", self.title(constant))),
        }
    }
}

fn sketch_part(sketch: &Sketch, step: &Step) -> Result<Value> {
    match step {
        _ if sketch.is_blank() => Ok(Value::NotCaptured),
        Step::Member(name) => {
            Ok(sketch.fields.iter().find(|field| field.name == *name).map_or(Value::NotCaptured, |it| it.value.clone()))
        }
        Step::Index(indices) => match indices[..] {
            [index] if u64::try_from(index).is_ok_and(|index| Some(index) < sketch.length) => {
                Ok(sketch.item(index as u64).1)
            }
            _ => Err(error!(OutOfBounds, "the {} has no such item", sketch.shown.type_name)),
        },
        Step::Symbol(_) | Step::Key(_) => Err(error!(TypeMismatch, "a sketch's parts go by name or by index")),
    }
}
