//! Builders for places, and for the calls that pass them.

use crate::{Argument, Call, Indices, Operand, Place, Step, SymbolRef, Value, argument, operand, place::Origin, step};

impl Place {
    /// Starts from a project, module or procedure.
    pub fn scope(scope: impl Into<SymbolRef>) -> Self {
        Origin::Scope(scope.into()).into()
    }

    /// Starts from a frame.
    pub fn frame(id: u64) -> Self {
        Origin::Frame(id).into()
    }

    /// Starts from an object.
    pub fn object(id: u64) -> Self {
        Origin::Object(id).into()
    }

    /// Starts from a temporary.
    pub fn temporary(id: u64) -> Self {
        Origin::Temporary(id).into()
    }

    /// An expression whose names are looked up from the origin.
    pub fn expression(self, expression: impl Into<String>) -> Self {
        Self { expression: expression.into(), ..self }
    }

    /// Steps into a variable or field.
    pub fn member(self, name: impl Into<String>) -> Self {
        self.step(step::Into::Member(name.into()))
    }

    /// Steps into an array's element or a list's item.
    pub fn index(self, indices: impl Into<Vec<i64>>) -> Self {
        self.step(step::Into::Index(Indices { indices: indices.into() }))
    }

    /// Steps into a map's entry.
    pub fn key(self, key: impl Into<Value>) -> Self {
        self.step(step::Into::Key(Box::new(key.into())))
    }

    fn step(mut self, into: step::Into) -> Self {
        self.path.push(Step { into: Some(into) });
        self
    }
}

impl From<Origin> for Place {
    fn from(origin: Origin) -> Self {
        Self { origin: Some(origin), ..Default::default() }
    }
}

/// An expression in the default scope.
impl From<&str> for Place {
    fn from(expression: &str) -> Self {
        Self::default().expression(expression)
    }
}

impl<T: Into<Value>> From<T> for Operand {
    fn from(value: T) -> Self {
        Self { from: Some(operand::From::Value(value.into())) }
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        Self { from: Some(operand::From::Place(place)) }
    }
}

impl Argument {
    /// An argument for the parameter of this name.
    pub fn named(name: impl Into<String>, operand: impl Into<Operand>) -> Self {
        let from = operand.into().from.map(|from| match from {
            operand::From::Value(value) => argument::From::Value(value),
            operand::From::Place(place) => argument::From::Place(place),
        });
        Self { name: name.into(), from }
    }
}

impl Call {
    /// A call with no arguments, on the main stack.
    pub fn to(procedure: impl Into<SymbolRef>) -> Self {
        Self { procedure: Some(procedure.into()), ..Default::default() }
    }

    /// Sets the object that the procedure runs on.
    pub fn on(self, receiver: impl Into<Operand>) -> Self {
        Self { receiver: Some(receiver.into()), ..self }
    }

    /// Adds the next positional argument.
    pub fn pass(self, operand: impl Into<Operand>) -> Self {
        self.pass_named("", operand)
    }

    /// Adds a named argument.
    pub fn pass_named(mut self, name: impl Into<String>, operand: impl Into<Operand>) -> Self {
        self.arguments.push(Argument::named(name, operand));
        self
    }
}
