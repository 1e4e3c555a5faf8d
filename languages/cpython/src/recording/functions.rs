//! Functions and methods as values.

use stillframe_client::proto::{Callable, ObjectRef, Opaque, callable::Context};
use stillframe_core::Packed;

use super::{Scribe, values::Reach};
use crate::{
    interpreter::Obj,
    showing::{address_text, qualified_name},
};

const MOST_CACHED: usize = 4096;

impl<'py> Scribe<'_, 'py> {
    pub(super) fn pack_function(&mut self, value: Obj<'py>, reach: Reach) -> Packed {
        let receiver = self.receiver(value, reach);
        let key = (super::values::hash((value.address(), receiver)) as usize, self.print(value));
        if let Some(packed) = self.heap.functions.get(&key) {
            return packed.clone();
        }
        let text = match value.receiver() {
            Some(bound) => format!("<bound method {} of {}>", qualified_name(value), address_text(bound)),
            None => value.repr_as(value.kind()).unwrap_or_default(),
        };
        let packed = self.callable(value, receiver, Opaque { type_name: value.kind().name().into(), text });
        if self.heap.functions.len() >= MOST_CACHED {
            self.heap.functions.clear();
        }
        self.heap.functions.insert(key, packed.clone());
        packed
    }

    /// The object that a method is bound to, if that can be followed.
    pub(super) fn receiver(&mut self, method: Obj<'py>, reach: Reach) -> Option<u64> {
        let receiver = method.receiver().filter(|it| !it.is_scalar() && !it.is_class() && it.receiver().is_none())?;
        if let (_, Packed::Object(id)) = self.pack(&receiver.own(), reach) { Some(id) } else { None }
    }

    pub(super) fn callable(&mut self, value: Obj, receiver: Option<u64>, shown: Opaque) -> Packed {
        let code = value.method().map_or(value, |(function, _)| function).function().map(|(code, _)| code);
        let mirror = &mut **self.mirror;
        let procedure = match code.and_then(|code| self.language.routine(code, mirror)) {
            Some(routine) => mirror.sources.symbol(routine, &mut mirror.batch),
            None => mirror.definitions.function(&qualified_name(value), &mut mirror.batch),
        };
        let context = receiver.map(|id| Context::Receiver(ObjectRef { id, ..Default::default() }));
        let callable = Callable { procedure: Some(procedure.into()), context, shown: Some(shown), environment: 0 };
        Packed::repeated(callable)
    }
}
