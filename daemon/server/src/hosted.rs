//! One session as the daemon holds it. Nothing waits on the network while it has the session's lock.

use std::{collections::HashMap, time::SystemTime};

use parking_lot::{Mutex, MutexGuard};
use stillframe_engine::{Batch, Position, Session, State, Transaction, WriterId};
use stillframe_proto as pb;
use tokio::task::block_in_place;
use uuid::Uuid;

use crate::{debug::Control, encode, failure::Result};

pub struct Hosted {
    pub id: Uuid,
    pub name: String,
    /// Counts sessions from 1, in the order of creation.
    pub serial: u64,
    pub created: SystemTime,
    live: Mutex<Live>,
}

pub struct Live {
    pub session: Session,
    pub control: Control,
    /// Each writer's latest sequence number and answer, for a retry.
    pub answers: HashMap<WriterId, (u64, pb::ApplyResponse)>,
}

impl Hosted {
    pub fn new(name: String, serial: u64, session: Session) -> Self {
        let live = Mutex::new(Live { session, control: Control::default(), answers: HashMap::new() });
        Self { id: Uuid::new_v4(), name, serial, created: SystemTime::now(), live }
    }

    /// A long batch may hold the lock, so other tasks are moved off a thread that has to wait for it.
    pub fn lock(&self) -> MutexGuard<'_, Live> {
        self.live.try_lock().unwrap_or_else(|| block_in_place(|| self.live.lock()))
    }

    /// The present, or a position in the past. It is read outside the lock, so no reader holds up a writer.
    pub fn view(&self, at: Option<pb::Position>) -> Result<State> {
        let snapshot = self.lock().session.snapshot();
        Ok(match at {
            None => snapshot.at(None),
            Some(pb::Position { revision, step }) => block_in_place(|| snapshot.at(Some(Position { revision, step }))),
        }?)
    }
}

impl Live {
    /// Every write to a session comes through here.
    pub fn transact<T>(
        &mut self,
        batch: Batch,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, pb::Receipt)> {
        let mut transaction = self.session.begin(batch)?;
        let answer = work(&mut transaction)?;
        let receipt = transaction.commit()?;
        if receipt.changed_symbols && !batch.dry_run {
            self.control.symbols_changed(self.session.state());
        }
        Ok((answer, encode::receipt(receipt)))
    }

    pub fn grant_writer(&mut self, mirror: bool) -> Result<(WriterId, pb::Receipt)> {
        self.transact(Batch::default(), |transaction| Ok(transaction.grant_writer(mirror)?))
    }
}
