//! Shows the machine's values to the debugger, and lets it evaluate, assign and record.

use std::{ops::Range, rc::Rc};

use stillframe_client::{
    proto::Purpose,
    runtime::{Description, Identity, Inspector, Mutation, Recorded, Slot},
};

use crate::{
    machine::{Machine, Task},
    value::{Table, Value},
};

impl Inspector for Machine<'_> {
    type Scope = Table;
    type Value = Value;

    fn variables(&mut self, scope: &Table) -> Vec<(String, Value)> {
        scope.borrow().clone().into_iter().collect()
    }

    fn describe(&mut self, value: &Value) -> Description {
        let named = |type_name| Description::new(type_name, value.to_string());
        match value {
            Value::Number(_) => named("number"),
            Value::Truth(_) => named("truth"),
            Value::List(items) => Description { length: Some(items.borrow().len()), ..named("list") },
            Value::Record(_) => Description { has_fields: true, ..named("record") },
        }
    }

    fn fields(&mut self, owner: &Value) -> Vec<(String, Value)> {
        if let Value::Record(fields) = owner { self.variables(fields) } else { Vec::new() }
    }

    fn items(&mut self, owner: &Value, range: Range<usize>) -> Vec<(String, Value)> {
        let Value::List(items) = owner else { return Vec::new() };
        range.map(|index| (format!("[{index}]"), items.borrow()[index].clone())).collect()
    }

    fn evaluate(&mut self, scope: Option<&Table>, text: &str, purpose: Purpose) -> Result<Option<Value>, String> {
        let (words, locals): (Vec<_>, _) = (text.split_whitespace().collect(), scope.cloned().unwrap_or_default());
        if purpose == Purpose::Repl && matches!(words[..], [_, "=", ..] | ["call" | "print", ..]) {
            let mut task = Task::default();
            self.execute(&words, &locals, &mut task)?;
            return self.resume(&mut task).map(|()| None);
        }
        self.environment(&locals).evaluate(&words).map(Some)
    }

    fn assign(&mut self, slot: Slot<Table, Value>, value: Value) -> Result<Value, String> {
        let mutation = match slot {
            Slot::Variable(table, name) => {
                table.borrow_mut().insert(name.into(), value.clone());
                Mutation::Variable(table, name, Some(&value))
            }
            Slot::Field(record @ Value::Record(fields), name) => {
                fields.borrow_mut().insert(name.into(), value.clone());
                Mutation::Field(record, name, Some(&value))
            }
            Slot::Item(list @ Value::List(items), index) => {
                *items.borrow_mut().get_mut(index).ok_or("the list has no such item")? = value.clone();
                Mutation::Item(list, index, &value)
            }
            Slot::Expression(scope, path) => {
                return self.store(&scope.cloned().unwrap_or_default(), path, value.clone()).map(|()| value);
            }
            _ => return Err("that value has no parts".into()),
        };
        self.debugger.clone().changed(mutation, self);
        Ok(value)
    }

    fn record(&mut self, value: &Value) -> Recorded {
        match value {
            Value::Number(number) => Recorded::Value((*number).into()),
            Value::Truth(truth) => Recorded::Value((*truth).into()),
            Value::List(items) => Recorded::List(Identity::of(items)),
            Value::Record(fields) => Recorded::Instance(Identity::of(fields)),
        }
    }

    fn is_same_scope(&self, one: &Table, other: &Table) -> bool {
        Rc::ptr_eq(one, other)
    }
}
