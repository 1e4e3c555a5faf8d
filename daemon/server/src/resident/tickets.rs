//! The stubs that are being compiled, and who waits for each.

use std::collections::{BTreeMap, BTreeSet};

use stillframe_engine::{Commit, State, Symbol, SymbolId};
use stillframe_proto::{self as pb, Reason, compile_response::Kind};
use tokio::{
    sync::{mpsc, watch},
    time::Instant,
};
use tonic::Status;

use crate::{
    encode,
    failure::{Failure, Result},
};

pub type Outbox = mpsc::Sender<Result<pb::CompileResponse, Status>>;

#[derive(Default)]
pub struct Tickets {
    compiler: Option<Outbox>,
    open: BTreeMap<u64, Ticket>,
    last_id: u64,
}

pub struct Ticket {
    pub stub: SymbolId,
    pub path: String,
    deadline: Instant,
    failure: watch::Sender<Option<Failure>>,
    /// The tickets that its compilation waits for.
    awaits: BTreeSet<u64>,
}

impl Ticket {
    /// A ticket that is only dropped tells its waiters to look again.
    pub fn fail(&self, failure: Failure) {
        self.failure.send_replace(Some(failure));
    }

    fn outcome(&self) -> impl Future<Output = Result<()>> + use<> {
        let (mut failure, deadline) = (self.failure.subscribe(), self.deadline);
        let late = self.lateness();
        async move {
            match tokio::time::timeout_at(deadline, failure.wait_for(Option::is_some)).await {
                Ok(failure) => failure.ok().and_then(|failure| failure.clone()).map_or(Ok(()), Err),
                Err(_) => Err(late),
            }
        }
    }

    fn lateness(&self) -> Failure {
        unavailable(&self.path, "did not answer in time; see --callback-timeout-ms")
    }
}

impl Tickets {
    pub fn has_compiler(&self) -> bool {
        self.compiler.is_some()
    }

    pub fn connect(&mut self, compiler: Outbox) -> Result<()> {
        if self.has_compiler() {
            return Err(Failure::new(Reason::WrongState, "the session has a compiler already"));
        }
        self.compiler = Some(compiler);
        Ok(())
    }

    pub fn disconnect(&mut self) {
        self.compiler = None;
        for ticket in std::mem::take(&mut self.open).into_values() {
            ticket.fail(unavailable(&ticket.path, "has gone"));
        }
    }

    /// Says whether there was room. It never waits, as the session's lock is held.
    pub fn send(&self, kind: Kind) -> bool {
        self.compiler.as_ref().is_some_and(|it| it.try_send(Ok(pb::CompileResponse { kind: Some(kind) })).is_ok())
    }

    /// Joins a stub's compilation, or starts it. `asker` is the ticket of a compilation that needs this one.
    pub fn request(
        &mut self,
        state: &State,
        stub: &Symbol,
        asker: Option<u64>,
        deadline: Instant,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.drop_late();
        let id = match self.open.iter().find(|(_, ticket)| ticket.stub == stub.id) {
            Some((id, _)) => *id,
            None => self.issue(state, stub, deadline)?,
        };
        if asker.is_some_and(|asker| self.leads_to(id, asker)) {
            return Err(Failure::new(Reason::StubCycle, format!("compiling `{}` waits on itself", state.path(stub))));
        }
        if let Some(asker) = asker.and_then(|asker| self.open.get_mut(&asker)) {
            asker.awaits.insert(id);
        }
        Ok(self.open[&id].outcome())
    }

    /// Takes out the ticket that an answer is for.
    pub fn redeem(&mut self, id: u64) -> Result<Ticket> {
        self.drop_late();
        self.open.remove(&id).ok_or_else(|| {
            Failure::new(Reason::StaleTicket, format!("ticket {id} is void: it timed out, or the symbols have changed"))
        })
    }

    /// Voids the tickets of symbols that were replaced, and after a move all of them.
    pub fn follow(&mut self, commit: &Commit) {
        for change in commit.symbol_effects().filter(|change| change.is_relinked()) {
            self.open.retain(|_, ticket| ticket.stub != change.id && !change.is_moved());
        }
    }

    fn issue(&mut self, state: &State, stub: &Symbol, deadline: Instant) -> Result<u64> {
        self.last_id += 1;
        let (id, path) = (self.last_id, state.path(stub));
        if !self.send(Kind::Ticket(encode::ticket(state, id, stub))) {
            return Err(unavailable(&path, "has stopped reading"));
        }
        let failure = watch::Sender::new(None);
        self.open.insert(id, Ticket { stub: stub.id, path, deadline, failure, awaits: BTreeSet::new() });
        Ok(id)
    }

    fn drop_late(&mut self) {
        let now = Instant::now();
        self.open.values().filter(|ticket| ticket.deadline <= now).for_each(|ticket| ticket.fail(ticket.lateness()));
        self.open.retain(|_, ticket| ticket.deadline > now);
    }

    fn leads_to(&self, from: u64, to: u64) -> bool {
        let (mut pending, mut seen) = (vec![from], BTreeSet::from([from]));
        while let Some(id) = pending.pop() {
            let awaited = self.open.get(&id).into_iter().flat_map(|ticket| &ticket.awaits);
            pending.extend(awaited.filter(|id| seen.insert(**id)));
        }
        seen.contains(&to)
    }
}

fn unavailable(path: &str, why: &str) -> Failure {
    Failure::new(Reason::CompilerUnavailable, format!("`{path}` is still a stub, as the compiler {why}"))
}
