//! Creating objects, and their events.

use super::{Due, DueKind, Transaction};
use crate::{Error, Result, model::*, state::Effect, view::Route};

#[derive(Clone, Debug, Default)]
pub struct NewObject {
    pub id: Option<u64>,
    pub kind: ObjectKind,
    /// Its class, or an environment's procedure.
    pub symbol: Option<SymbolId>,
    /// Holds it in the temporary that has its id.
    pub hold: bool,
}

#[derive(Clone, Debug, Default)]
pub enum ObjectKind {
    #[default]
    Instance,
    List,
    Map,
    Sketch(Box<Sketch>),
    Environment {
        parent: Option<ObjectId>,
    },
}

impl Transaction<'_> {
    pub fn create_object(&mut self, new: NewObject) -> Result<ObjectId> {
        self.settle();
        let symbol = new.symbol.unwrap_or_default();
        let contents = match new.kind {
            ObjectKind::Instance => Contents::Instance,
            ObjectKind::List => Contents::List(List::default()),
            ObjectKind::Map => Contents::Map(Map::default()),
            ObjectKind::Sketch(sketch) => Contents::Sketch(sketch.into()),
            ObjectKind::Environment { parent } => Contents::Environment { parent },
        };
        match contents {
            Contents::Environment { parent } => {
                let procedure = self.state.runnable(symbol)?;
                ensure!(procedure.kind.is_procedure(), WrongKind, "an environment holds a procedure's variables");
                parent.iter().try_for_each(|parent| self.check_environment(*parent))?;
            }
            Contents::List(_) | Contents::Map(_) | Contents::Sketch(_) if new.symbol.is_none() => {}
            _ => _ = self.state.class(symbol)?,
        }
        let id = ObjectId(self.new_id(new.id)?);
        self.create(id, symbol, contents, new.hold.then(|| Cell::Temporary(TemporaryId(id.0)).into()))?;
        Ok(id)
    }

    /// Gives an object another class. It keeps its items or entries, and loses its fields, which are the old class's.
    pub fn recast_object(&mut self, id: ObjectId, class: SymbolId) -> Result<()> {
        let state = self.view();
        ensure!(
            !state.profile.declared_variables,
            WrongState,
            "where variables are declared, objects keep their class"
        );
        let object = state.object(id)?;
        match object.contents() {
            Contents::Environment { .. } => return Err(error!(WrongKind, "an environment has no class")),
            Contents::List(_) | Contents::Map(_) | Contents::Sketch(_) if class == SymbolId::GLOBAL => {}
            _ => _ = state.class(class)?,
        }
        let fields = Vec::from_iter(object.fields().map(|(field, _)| Cell::Field(id, field)));
        fields.into_iter().for_each(|field| self.put_in_cell(field, None));
        self.record(Effect::Class(id, class));
        Ok(())
    }

    /// Uses an object variable as VBA does, creating an object if it is `As New` and holds none.
    pub fn instantiate(&mut self, route: &Route) -> Result<Option<ObjectId>> {
        let slot = self.assignable(route)?;
        match (self.state.slot_value(&slot)?, &slot.shape) {
            (Value::Object(object), _) if !slot.as_new || self.state.heap.get(object).is_some() => Ok(Some(object)),
            (Value::Nothing | Value::Object(_), Shape::Class(class, _)) if slot.as_new => {
                let class = self.state.class(*class)?.id;
                let id = ObjectId(self.new_id(None)?);
                self.create(id, class, Contents::Instance, Some(slot.place))?;
                Ok(Some(id))
            }
            (_, Shape::Foreign(name)) if slot.as_new => Err(Error::unbound(name)),
            (Value::Nothing, _) => Ok(None),
            (other, _) => Err(error!(TypeMismatch, "{} is not an object", self.state.brief(&other))),
        }
    }

    /// Makes the event's handlers due, in the order that they subscribed.
    pub fn raise_event(&mut self, source: ObjectId, event: &str) -> Result<()> {
        self.settle();
        let state = &*self.state;
        let class = state.object(source)?.symbol;
        let is_declared = state.member(class, event, Kind::Event).is_some();
        ensure!(is_declared, SymbolNotFound, "{} has no event `{event}`", state.object_name(source));
        let mut subscribers: Vec<_> = state.heap.subscribers(source..=source).collect();
        subscribers.sort_by_key(|(_, order)| *order);
        for (Subscription { listener, variable, .. }, _) in subscribers {
            let variable = state.symbols.get(variable).filter(|variable| variable.is(Modifiers::WITH_EVENTS));
            self.notes.due(variable.and_then(|variable| state.handler(variable, event)).map(|handler| Due {
                kind: DueKind::Handler,
                object: listener,
                procedure: handler.id,
                path: state.path(handler),
            }));
        }
        Ok(())
    }

    /// Ends the subscription that a field has, and starts the one that its next value needs.
    pub(super) fn subscribe(&mut self, listener: ObjectId, variable: SymbolId, next: Option<ObjectId>) {
        if next.is_none() && self.state.heap.subscriptions.is_empty() {
            return;
        }
        let subscription = |source| Subscription { source, listener, variable };
        let present = self.state.cell(&Cell::Field(listener, variable)).and_then(Value::as_object).map(subscription);
        if let Some(present) = present.filter(|it| self.state.heap.subscriptions.contains_key(it)) {
            self.record(Effect::Subscription(present, None));
        }
        let listens = || self.state.symbols.get(variable).is_some_and(|variable| variable.is(Modifiers::WITH_EVENTS));
        if let Some(source) = next.filter(|source| listens() && self.state.heap.get(*source).is_some()) {
            let order = self.new_id(None).ok();
            self.record(Effect::Subscription(subscription(source), order));
        }
    }

    pub(super) fn check_environment(&self, id: ObjectId) -> Result<()> {
        let is_environment = matches!(*self.state.object(id)?.contents(), Contents::Environment { .. });
        ensure!(is_environment, WrongKind, "{} is not an environment", self.state.object_name(id));
        Ok(())
    }

    fn create(&mut self, id: ObjectId, symbol: SymbolId, contents: Contents, holder: Option<Place>) -> Result<()> {
        let initializing = Life::Initializing(holder.clone().map(Box::new));
        let is_unfollowed = self.terms.is_fleeting && self.state.runtime().is_some_and(|runtime| runtime.records);
        let life = match is_unfollowed {
            _ if self.is_handled(symbol, &initializing) => initializing,
            true => Life::Fleeting,
            false => Life::Alive,
        };
        let (is_waiting, object) = (life.is_waiting(), Object::new(symbol, life, contents));
        self.record_each([object.clone(), object], |object| Effect::Object(id, Some(object.into())));
        if is_waiting {
            self.notes.due(self.state.due(id));
        }
        holder.map_or(Ok(()), |holder| self.write(holder, Value::Object(id)))
    }
}
