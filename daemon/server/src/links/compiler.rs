//! A compiler's stream, and the calls that wait for it.

use std::{sync::Arc, time::Duration};

use stillframe_engine::Terms;
use stillframe_proto::{self as pb, Reason, compile_request, compile_response::Kind};
use tokio::{sync::mpsc, task::block_in_place, time::Instant};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use crate::{
    decode, encode,
    failure::{Failure, Result, isolated},
    registry::Registry,
    resident::{
        Live, Resident,
        tickets::{Outbox, Ticket},
    },
};

/// How many tickets and verdicts may wait for a compiler to read them.
const BACKLOG: usize = 1024;

/// Tries a request until no stub is in its way. Each is compiled outside the session's lock.
pub async fn compiling<R: Clone, T>(
    resident: &Resident,
    patience: Duration,
    asker: Option<u64>,
    request: R,
    attempt: impl Fn(&mut Live, R) -> Result<T>,
) -> Result<T> {
    loop {
        let compiled = {
            let live = &mut *resident.lock();
            if !live.tickets.has_compiler() {
                return attempt(live, request);
            }
            let failure = match attempt(live, request.clone()) {
                Err(failure) => failure,
                answer => return answer,
            };
            // One that only the failed batch made a stub cannot be compiled.
            let state = live.session.state();
            let stub = failure.stub.and_then(|id| state.symbol(id).ok());
            let Some(stub) = stub.filter(|stub| state.check_compiled(stub, true).is_err()) else { return Err(failure) };
            let compiled = live.tickets.request(state, stub, asker, Instant::now() + patience)?;
            async move { compiled.await.map_err(|cause| Failure { operation: failure.operation, ..cause }) }
        };
        compiled.await?;
    }
}

pub async fn force(registry: &Registry, request: pb::ForceRequest) -> Result<pb::ForceResponse> {
    let (resident, asker) = (registry.find(&request.session)?, decode::nonzero(request.ticket));
    compiling(&resident, registry.patience.callback, asker, request.symbol, |live, symbol| {
        let state = live.session.state();
        let symbol = decode::referent(state, symbol)?;
        state.check_compiled(symbol, live.tickets.has_compiler())?;
        Ok(pb::ForceResponse {
            revision: state.revision(),
            reference: Some(encode::reference(state, symbol)),
            content: Some(encode::content(state.content(symbol)?)),
        })
    })
    .await
}

/// Answers at once, since some clients send nothing until the call has begun.
pub fn compile(
    registry: Arc<Registry>,
    mut requests: Streaming<pb::CompileRequest>,
) -> ReceiverStream<Result<pb::CompileResponse, Status>> {
    let (outbox, receiver) = mpsc::channel(BACKLOG);
    tokio::spawn(async move {
        let resident = match connect(&registry, requests.message().await.ok().flatten(), outbox.clone()) {
            Ok(resident) => resident,
            Err(failure) => return drop(outbox.send(Err(failure.into())).await),
        };
        // The stream ends when the session lets go of its outbox.
        let outbox = { outbox }.downgrade();
        if let (Err(status), Some(outbox)) = (isolated(listen(&resident, requests)).await, outbox.upgrade()) {
            _ = outbox.try_send(Err(status));
        }
        resident.lock().tickets.disconnect();
    });
    ReceiverStream::new(receiver)
}

async fn listen(resident: &Resident, mut requests: Streaming<pb::CompileRequest>) -> Result<(), Status> {
    while let Some(pb::CompileRequest { kind }) = requests.message().await? {
        let Some(compile_request::Kind::Compiled(compiled)) = kind else {
            return Err(Failure::bad_request("after its first message, a compiler sends only `compiled`").into());
        };
        block_in_place(|| judge(&mut resident.lock(), compiled));
    }
    Ok(())
}

fn connect(registry: &Registry, first: Option<pb::CompileRequest>, outbox: Outbox) -> Result<Arc<Resident>> {
    let Some(compile_request::Kind::Hello(pb::CompilerHello { session })) = first.and_then(|first| first.kind) else {
        return Err(Failure::bad_request("a compiler's first message is `hello`"));
    };
    let resident = registry.find(&session)?;
    let mut live = resident.lock();
    live.tickets.connect(outbox)?;
    live.tickets.send(Kind::Welcome(pb::CompilerWelcome { session: resident.record.handle.clone() }));
    drop(live);
    Ok(resident)
}

fn judge(live: &mut Live, compiled: pb::Compiled) {
    let mut verdict = pb::Verdict { ticket: compiled.ticket, ..Default::default() };
    let outcome = live.tickets.redeem(compiled.ticket).and_then(|ticket| {
        install(live, &ticket, compiled).map_err(|failure| {
            let failure =
                Failure { message: format!("`{}` did not compile: {}", ticket.path, failure.message), ..failure };
            ticket.fail(failure.clone());
            failure
        })
    });
    if let Err(Failure { reason, message, .. }) = outcome {
        (verdict.reason, verdict.message) = (reason.into(), message);
    }
    live.tickets.send(Kind::Verdict(verdict));
}

fn install(live: &mut Live, ticket: &Ticket, pb::Compiled { content, error, .. }: pb::Compiled) -> Result<()> {
    if !error.is_empty() {
        return Err(Failure::new(Reason::CompileFailed, error));
    }
    let code = decode::content(content.unwrap_or_default())?;
    live.transact(Terms::default(), |transaction| Ok(transaction.install(ticket.stub, code)?)).map(drop)
}
