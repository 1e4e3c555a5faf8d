//! Stores that put back the value which their place held. They change nothing, but the value has a new origin.

use stillframe_core::{Batch, Packed};

use super::{Body, Change, Fields, Part, Scribe, entries::Digest, objects::Contents, values::Reach};
use crate::interpreter::{Handle, Obj, Owned};

/// Where an instruction stores.
pub(super) enum Target {
    Field(Owned),
    /// An index, if its key is one.
    Item(Option<i64>, Digest),
}

impl Target {
    #[inline]
    pub fn of(change: Change) -> Option<Self> {
        match change {
            Change::Attribute(name) => Some(Self::Field(name.keep())),
            Change::SetItem(key) => Some(Self::Item(key.int(), Digest::of(key))),
            _ => None,
        }
    }
}

impl<'py> Scribe<'_, 'py> {
    pub(super) fn repeat(&mut self, handle: Handle, target: &Target) -> Option<()> {
        let (owner, shadow) = (self.heap.registry.object(self.py, handle)?, &self.heap.shadows[handle.slot()]);
        let (id, py) = (shadow.id, self.py);
        let object = match (shadow.body.clone(), target) {
            (Body::Namespace(modules), Target::Field(name)) => {
                self.repeat_in_modules(handle, &modules, owner, name.get(py));
                return None;
            }
            (Body::Object(object), _) => object,
            _ => return None,
        };
        let object = &mut *object.try_borrow_mut().ok()?;
        match (target, &mut object.contents) {
            (Target::Field(name), _) => {
                let member = object.layout.members.iter().find(|it| it.0.is(name.get(py)));
                let value = member.map_or_else(|| owner.stored_as(name.get(py)), |it| owner.member(it.1));
                self.repeat_field(id, &object.fields, name.get(py), value)
            }
            (&Target::Item(_, key), Contents::Entries(entries)) => self.repeat_entry(id, entries, owner, key),
            (&Target::Item(Some(index), _), Contents::Row(row)) => {
                let index = usize::try_from(if index < 0 { index + row.len() as i64 } else { index }).ok()?;
                let item = object
                    .layout
                    .item(owner, index)
                    .filter(|it| row.get(index).is_some_and(|part| self.is_same(part, Some(it.into()))))?;
                self.resend((&item).into(), |batch, packed| batch.store_item(id, index, packed));
                Some(())
            }
            _ => None,
        }
    }

    pub(super) fn repeat_field(
        &mut self,
        owner: u64,
        fields: &Fields,
        name: Obj,
        value: Option<Obj<'py>>,
    ) -> Option<()> {
        let (name, value) = (self.name(name)?, value?);
        // What is only printed may have been stored in another style.
        let part = fields.get(name).filter(|it| !matches!(it, Part::Printed(..)))?;
        self.is_same(part, Some(value))
            .then(|| self.resend(value, |batch, packed| batch.store_named(owner, name, packed)))
    }

    pub(super) fn resend(&mut self, value: Obj<'py>, store: impl FnOnce(&mut Batch, Packed)) {
        let (_, packed) = self.pack(&value.own(), Reach::Shallow);
        let batch = self.batch();
        batch.repeat_store();
        store(batch, packed);
    }
}
