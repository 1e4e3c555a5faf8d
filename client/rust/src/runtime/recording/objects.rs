//! The objects that a recording has put in the session.

use foldhash::HashMap;

use crate::runtime::{Batch, Identity, recorded::Key};

const FIRST_SWEEP: usize = 1024;

#[derive(Default)]
pub(super) struct Objects {
    ids: HashMap<Key, (u64, Identity)>,
    /// How many the last sweep left.
    survivors: usize,
}

impl Objects {
    pub fn id_of(&self, identity: &Identity) -> Option<u64> {
        self.ids.get(&identity.key).map(|(id, _)| *id)
    }

    pub fn insert(&mut self, identity: Identity, id: u64) {
        self.ids.insert(identity.key, (id, identity));
    }

    pub fn free(&mut self, identity: &Identity, batch: &mut Batch) {
        if let Some((id, _)) = self.ids.remove(&identity.key) {
            batch.destroy(id);
        }
    }

    /// Frees the counted objects that have gone, each time that there are twice as many.
    pub fn sweep(&mut self, batch: &mut Batch) {
        if self.ids.len() >= FIRST_SWEEP.max(2 * self.survivors) {
            self.ids.extract_if(|_, (_, identity)| identity.has_gone()).for_each(|(_, (id, _))| batch.destroy(id));
            self.survivors = self.ids.len();
        }
    }
}
