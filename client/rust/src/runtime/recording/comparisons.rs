//! Recording an interpreter that cannot report its stores. Before each statement, every variable is compared with a
//! picture of what the session has.

use std::mem;

use foldhash::HashMap;
use stillframe_core::text::{LONGEST_NAME, clip};

use super::{
    ledger::{Cause, Tape},
    picture::{Picture, Turn},
};
use crate::{proto::Value, runtime::Inspector};

pub(super) struct Comparer<'a, I: Inspector> {
    pub tape: &'a Tape<'a, I::Scope>,
    pub inspector: &'a mut I,
}

impl<I: Inspector<Scope: Clone>> Comparer<'_, I> {
    /// Sends every variable that has changed, then the frames that are new, with their arguments.
    pub fn catch_up(&mut self, cause: Cause) -> Option<()> {
        let (unsent, mut before) =
            self.tape.with(|_, ledger| (mem::take(&mut ledger.unsent), mem::take(&mut ledger.pictures)))?;
        for (owner, scope) in self.tape.owners() {
            let cause = unsent.iter().find(|unsent| unsent.owner == owner).map_or(cause, |unsent| unsent.cause);
            self.compare(owner, &scope, cause, before.remove(&owner).unwrap_or_default())?;
        }
        let of_ended_frames = before.into_values().flat_map(HashMap::into_values);
        self.tape.with(|mirror, ledger| {
            of_ended_frames.chain(ledger.results.drain(..)).for_each(|picture| picture.destroy(&mut mirror.batch))
        })?;
        self.tape.send_stacks()?;
        let is_new = |(owner, _): &(u64, _)| !self.tape.ledger.borrow().pictures.contains_key(owner);
        let entered = Vec::from_iter(self.tape.owners().into_iter().filter(is_new));
        entered.into_iter().try_for_each(|(frame, scope)| self.compare(frame, &scope, cause, HashMap::default()))
    }

    /// The session's form of a value that no variable holds, which lasts until the next statement.
    pub fn lend(&mut self, value: &I::Value) -> Option<Value> {
        let mut picture = Picture::of(value, self.inspector);
        self.tape.with(|mirror, ledger| {
            let sent = picture.send(&mut mirror.batch);
            ledger.results.push(picture);
            sent
        })
    }

    /// The program's value for one of the session's sketches.
    pub fn find(&mut self, wanted: u64) -> Option<I::Value> {
        let (owner, variable, route) = self.tape.ledger.borrow().pictures.iter().find_map(|(&owner, variables)| {
            variables.iter().find_map(|(name, picture)| Some((owner, name.clone(), picture.route_to(wanted)?)))
        })?;
        let (_, scope) = self.tape.owners().into_iter().find(|(id, _)| *id == owner)?;
        let root = named(self.inspector.variables(&scope), &variable)?;
        route.into_iter().rev().try_fold(root, |value, turn| match turn {
            Turn::Field(name) => named(self.inspector.fields(&value), &name),
            Turn::Item(position) => {
                self.inspector.describe(&value).length.filter(|&length| position < length)?;
                self.inspector.items(&value, position..position + 1).pop().map(|(_, item)| item)
            }
        })
    }

    fn compare(&mut self, owner: u64, scope: &I::Scope, cause: Cause, mut old: HashMap<String, Picture>) -> Option<()> {
        let mut new = HashMap::default();
        for (name, value) in self.inspector.variables(scope) {
            let (name, picture) = (clip(name, LONGEST_NAME), Picture::of(&value, self.inspector));
            let kept = match old.remove(&name) {
                Some(same) if same.is_like(&picture) => same,
                before => self.store(owner, &name, cause, picture, before)?,
            };
            new.insert(name, kept);
        }
        self.tape.ledger.borrow_mut().pictures.insert(owner, new);
        old.into_iter().try_for_each(|(name, gone)| {
            self.tape.write(owner, &name, cause, |batch| {
                batch.delete(owner, &name);
                gone.destroy(batch);
            })
        })
    }

    fn store(&self, owner: u64, name: &str, cause: Cause, mut new: Picture, old: Option<Picture>) -> Option<Picture> {
        let value = self.tape.with(|mirror, _| new.send(&mut mirror.batch))?;
        self.tape.write(owner, name, cause, |batch| {
            batch.store(owner, name, value);
            old.inspect(|old| old.destroy(batch));
            new
        })
    }
}

fn named<V>(parts: Vec<(String, V)>, wanted: &str) -> Option<V> {
    parts.into_iter().find_map(|(name, value)| (clip(name, LONGEST_NAME) == wanted).then_some(value))
}
