//! Symbols for the classes and functions that no source declares.

use foldhash::HashMap;
use stillframe_proto::{DefineRequest, Definition};

use crate::{Batch, text::name_for};

/// They are defined when first needed, in modules that have no source. The second of a name is in the second.
#[derive(Default)]
pub struct Definitions {
    modules: Vec<u64>,
    by_name: HashMap<String, Namesakes>,
}

#[derive(Default)]
struct Namesakes {
    ids: Vec<u64>,
    /// Which of those each has, by the identity that tells it from the others.
    places: HashMap<u64, usize>,
}

impl Definitions {
    pub fn class(&mut self, name: &str, identity: u64, batch: &mut Batch) -> u64 {
        self.symbol(name, identity, Definition::class, batch)
    }

    pub fn function(&mut self, name: &str, batch: &mut Batch) -> u64 {
        self.symbol(&format!("{name}()"), 0, Definition::function, batch)
    }

    /// No value refers to any of them now, so each can stand for another of its name.
    pub(crate) fn free_all(&mut self) {
        self.by_name.values_mut().for_each(|namesakes| namesakes.places.clear());
    }

    fn symbol(&mut self, name: &str, identity: u64, kind: fn(String) -> Definition, batch: &mut Batch) -> u64 {
        let name = name_for(name);
        let Namesakes { ids, places } = self.by_name.entry(name.clone()).or_default();
        let next = places.len();
        let place = *places.entry(identity).or_insert(next);
        if place == self.modules.len() {
            let module = if place == 0 { "<definitions>".into() } else { format!("<definitions {}>", place + 1) };
            self.modules.push(define(None, Definition::module(module), batch));
        }
        if place == ids.len() {
            ids.push(define(Some(self.modules[place]), kind(name), batch));
        }
        ids[place]
    }
}

fn define(parent: Option<u64>, definition: Definition, batch: &mut Batch) -> u64 {
    let id = batch.new_id();
    let (parent, definition) = (parent.map(Into::into), Some(Definition { id, ..definition }));
    batch.add(DefineRequest { parent, definition, ..Default::default() });
    id
}
