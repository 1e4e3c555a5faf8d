//! Questions about a recording. Each runs on a clone, outside the session's lock.

mod calls;
mod failure;
mod files;
mod lines;
mod origin;
mod output;
mod page;
mod spots;
mod timeline;

use stillframe_engine::{Cursor, Past};
use stillframe_proto::{self as pb, Reason};

use crate::{
    call::Call,
    decode,
    failure::{Failure, Result},
    resident::{Resident, Snapshot},
};

pub trait Question: Send + 'static {
    type Answer: Send + 'static;

    fn answer(self, recording: Recording) -> Result<Self::Answer>;
}

#[derive(Clone, Copy)]
pub struct Recording<'a> {
    past: Past<'a>,
    snapshot: &'a Snapshot,
    /// Its runtime is connected, or may yet be.
    is_running: bool,
}

/// Gives the answer, and the revision that was read.
pub async fn ask<Q: Question>(resident: &Resident, call: Call, question: Q) -> Result<(Q::Answer, u64)> {
    let (snapshot, is_running) = {
        let live = resident.lock();
        (live.snapshot()?, !live.control.has_ended())
    };
    call.at_length(move |patience| {
        let past = snapshot.session.past(&patience);
        if !past.is_recorded()? {
            return Err(not_recorded(past));
        }
        Ok((question.answer(Recording { past, snapshot: &snapshot, is_running })?, past.present.revision()))
    })
    .await
}

fn not_recorded(past: Past) -> Failure {
    let runtime = past.present.runtime();
    let cure = match runtime {
        None => "Ask about the session of a program that was run with recording on",
        Some(_) => "Run the program again with `--record`, or with STILLFRAME_RECORD=1",
    };
    let cause = runtime.and_then(|it| it.exit.as_ref()).map(|exit| &exit.cause).filter(|cause| !cause.is_empty());
    let ending = cause.map(|cause| format!(". It ended with {cause}")).unwrap_or_default();
    Failure::new(Reason::NotRecorded, format!("the session was not recorded, so it has no past to ask. {cure}{ending}"))
}

impl Recording<'_> {
    fn cursor(self, at: Option<pb::Position>) -> Result<Cursor> {
        let present = pb::Position { revision: self.past.present.revision(), step: None };
        self.snapshot.cursor(decode::position(at.unwrap_or(present)), self.past.patience)
    }

    /// What to say of a list that may lack its first entries.
    fn lost_start(self) -> String {
        match self.past.history.oldest_revision() {
            0 => String::new(),
            oldest => format!("History begins at revision {oldest}. What came before that is not known."),
        }
    }
}
