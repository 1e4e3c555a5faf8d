//! Stores to a class's attributes, calls through a value's context, and changes to a class's bases.

use std::sync::Arc;

use arcstr::ArcStr;

use super::{Argument, Call, Operand, Transaction};
use crate::{Result, model::*};

const MOST_ANCESTORS: usize = 256;

impl Transaction<'_> {
    /// The attribute that a store to a class reaches. Rebinding a method's name creates nothing new.
    pub(super) fn attribute_for_store(&mut self, class: &Symbol, name: ArcStr) -> Result<Arc<Symbol>> {
        if let Some(attribute) = self.state.member(class.id, &name, Kind::Attribute) {
            return Ok(attribute.clone());
        }
        let is_sealed = self.state.profile.seals_classes && class.accrued().composed;
        let is_method = self.state.named(class.id, &name).any(|member| member.kind.is_procedure());
        ensure!(
            !is_sealed || is_method,
            ClassSealed,
            "{} is composed; define `{name}` to add it",
            self.state.title(class)
        );
        self.define_implicit(class.id, Kind::Attribute, name)
    }

    /// The value as a class's attribute holds it. Any other variable takes it as it is.
    pub(super) fn for_static(&mut self, variable: SymbolId, value: Option<Value>) -> Option<Value> {
        let Some(class) = self.state.symbols.get(variable).filter(|it| it.kind == Kind::Attribute).map(|it| it.parent)
        else {
            return value;
        };
        let binds = self.state.profile.binds_methods && self.state.mirror.is_none();
        let value = value.map(|value| match &value {
            Value::Callable(function) if binds && function.context.is_none() => {
                value.in_context(CallContext::Owner(class))
            }
            _ => value,
        });
        // Plans depend on these kinds of value, and whoever watches one hears only of changes to symbols.
        _ = self.accrue(variable, |Accrued { held, .. }| match value.as_ref().map(Value::method_of) {
            None => held.clear(),
            Some(kind) if !held.contains(&kind) => held.push(kind),
            Some(_) => {}
        });
        value
    }

    /// Fills in a call from its callee, whose context supplies the receiver.
    pub(super) fn through_callee(&mut self, callee: Operand, mut call: Call) -> Result<Call> {
        let Callable { procedure, environment, context, .. } = match self.fetch(callee)? {
            Value::Callable(callable) => Arc::unwrap_or_clone(callable),
            other => return Err(error!(TypeMismatch, "{} cannot be called", self.state.brief(&other))),
        };
        let (method, binds) = (self.state.referent(procedure)?.clone(), self.state.profile.binds_methods);
        let receiver = match context {
            Some(CallContext::Receiver(object)) => Some(Value::Object(object)),
            Some(CallContext::Owner(class)) if binds => {
                let first =
                    call.arguments.first().is_some_and(|it| it.name.is_none()).then(|| call.arguments.remove(0));
                let first = first.and_then(|first| first.operand).map(|operand| self.fetch(operand)).transpose()?;
                let class_path = self.state.path_of(class).unwrap_or_default();
                let is_compatible = first.as_ref().is_some_and(|first| self.state.is_compatible(first, class));
                ensure!(
                    is_compatible,
                    IncompatibleReceiver,
                    "the first argument of {} must be an instance of `{class_path}`",
                    self.state.title(&method)
                );
                first
            }
            _ => None,
        };
        let receiver = receiver.map(Operand::Value);
        if binds && receiver.is_some() && !self.state.parameters(procedure).is_empty() {
            call.arguments.insert(0, Argument { name: None, operand: receiver.clone() });
        }
        Ok(Call { procedure, environment, receiver, ..call })
    }

    pub(super) fn check_bases(&self, class: &Symbol) -> Result<()> {
        ensure!(class.kind == Kind::Class || class.bases().is_empty(), WrongKind, "only a class has bases");
        let too_many = || error!(LimitExceeded, "a class has at most {MOST_ANCESTORS} ancestors");
        if class.bases().len() > MOST_ANCESTORS {
            return Err(too_many());
        }
        for base in class.bases() {
            self.state.class(*base)?;
            ensure!(!self.state.derives(*base, class.id), Circular, "`{}` cannot derive from itself", class.name);
        }
        if self.state.ancestry(class.id).len() > 1 + MOST_ANCESTORS { Err(too_many()) } else { Ok(()) }
    }

    /// Releases the fields that these classes' objects no longer inherit.
    pub(super) fn shed_fields(&mut self, classes: Vec<SymbolId>) {
        let state = &*self.state;
        let mut lost = Vec::new();
        for class in classes {
            let is_lost =
                |field: &SymbolId| state.class_around(*field).is_none_or(|owner| !state.derives(class, owner));
            for (id, object) in state.objects(Some(class), ObjectId::MIN) {
                lost.extend(object.fields().map(|(field, _)| field).filter(is_lost).map(|it| Cell::Field(id, it)));
            }
            self.notes.migrated.insert(class);
        }
        lost.into_iter().for_each(|cell| self.put_in_cell(cell, None));
    }
}
