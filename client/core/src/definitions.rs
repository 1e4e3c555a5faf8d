//! Symbols for the classes and functions that no source declares.

use foldhash::HashMap;
use stillframe_proto::{DefineRequest, Definition};

use crate::{Batch, text::name_for};

/// They are defined when first needed, in modules that have no source. The second of a name is in the second.
#[derive(Default)]
pub struct Definitions {
    modules: Vec<u64>,
    /// The id of each, by its name and then by the identity that tells it from others of that name.
    ids: HashMap<String, HashMap<u64, u64>>,
}

impl Definitions {
    pub fn class(&mut self, name: &str, identity: u64, batch: &mut Batch) -> u64 {
        self.symbol(name, identity, Definition::class, batch)
    }

    pub fn function(&mut self, name: &str, batch: &mut Batch) -> u64 {
        self.symbol(&format!("{name}()"), 0, Definition::function, batch)
    }

    fn symbol(&mut self, name: &str, identity: u64, kind: fn(String) -> Definition, batch: &mut Batch) -> u64 {
        let name = name_for(name);
        let namesakes = self.ids.entry(name.clone()).or_default();
        let place = namesakes.len();
        *namesakes.entry(identity).or_insert_with(|| {
            if place == self.modules.len() {
                let module = if place == 0 { "<definitions>".into() } else { format!("<definitions {}>", place + 1) };
                self.modules.push(define(None, Definition::module(module), batch));
            }
            define(Some(self.modules[place]), kind(name), batch)
        })
    }
}

fn define(parent: Option<u64>, definition: Definition, batch: &mut Batch) -> u64 {
    let id = batch.new_id();
    let (parent, definition) = (parent.map(Into::into), Some(Definition { id, ..definition }));
    batch.add(DefineRequest { parent, definition, ..Default::default() });
    id
}
