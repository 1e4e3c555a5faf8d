//! Running operations against a session: one from a unary call, or many from a batch.

use std::sync::Arc;

use stillframe_engine::{Terms, Transaction, WriterId};
use stillframe_expr::Patience;
use stillframe_proto::{self as pb, operation, operation_result};
use tokio::task::block_in_place;

use crate::{
    call::{Call, briefly},
    failure::{Failure, Result},
    links::compiling,
    operations::Operation,
    prefetch::{OPERATIONS_AT_ONCE, prefetch},
    registry::Registry,
    resident::{Live, Resident},
};

/// A request this small, such as a store or the batch of one step, is quicker than moving other tasks off its thread.
pub const SMALL_BYTES: usize = 16 << 10;
/// But where references are counted, any store may free the whole heap.
const FEW_OBJECTS: usize = 1_000;

/// Moves other tasks off this thread for the work, unless it is small and proves brief.
pub fn working<R: Clone, T>(
    live: &mut Live,
    is_small: bool,
    patience: impl FnOnce() -> Patience,
    request: R,
    work: &dyn Fn(&mut Live, R, Patience) -> Result<T>,
) -> Result<T> {
    let state = live.session.state();
    let may_cascade = state.profile().reference_counts && state.object_count() > FEW_OBJECTS;
    match (is_small && !may_cascade).then(|| work(live, request.clone(), briefly())) {
        None | Some(Err(Failure { reason: pb::Reason::OutOfTime, .. })) => {
            block_in_place(|| work(live, request, patience()))
        }
        Some(outcome) => outcome,
    }
}

/// Runs one operation as a batch of its own.
pub async fn apply_one<O: Operation<Response: Send> + Clone + Send + 'static>(
    registry: &Registry,
    resident: Arc<Resident>,
    call: Call,
    operation: O,
    is_small: bool,
) -> Result<(O::Response, pb::Receipt)> {
    let callback = registry.patience.callback;
    let apply = move |patience: Option<Patience>| async move {
        let attempt = |live: &mut Live, operation: O| {
            let patience = || patience.clone().unwrap_or_else(|| call.patience());
            working(live, is_small, patience, operation, &|live, operation, patience| {
                live.transact_within(patience, Terms::default(), |transaction| {
                    step(transaction, 0, |it| operation.run(it))
                })
            })
        };
        compiling(&resident, callback, None, operation, attempt).await
    };
    if is_small { apply(None).await } else { call.apart(|patience| apply(Some(patience))).await }
}

/// Runs a batch, all or none, and once however often it is sent.
pub async fn apply(registry: &Registry, call: Call, request: pb::ApplyRequest) -> Result<pb::ApplyResponse> {
    let (resident, callback) = (registry.find_free(&request.session).await?, registry.patience.callback);
    call.apart(|patience| async move {
        let attempt = |live: &mut Live, request| block_in_place(|| apply_once(live, request, patience.clone()));
        compiling(&resident, callback, None, request, attempt).await
    })
    .await
}

fn apply_once(live: &mut Live, request: pb::ApplyRequest, patience: Patience) -> Result<pb::ApplyResponse> {
    let pb::ApplyRequest { session, operations, expected_revision, writer, sequence, dry_run, afresh } = request;
    let batch = Terms { writer: WriterId(writer), sequence, expected_revision, dry_run, afresh, ..Terms::default() };
    live.present()?;
    if live.session.has_applied(&batch) {
        let receipt = Some(pb::Receipt { revision: live.session.state().revision(), ..Default::default() });
        let answer = live.answer_to(&batch).cloned().unwrap_or(pb::ApplyResponse { receipt, ..Default::default() });
        return Ok(pb::ApplyResponse { repeated: true, ..answer });
    }
    let (results, receipt) = live.transact_within(patience, batch, |transaction| {
        let (mut results, mut operations) = (Results::default(), operations.into_iter());
        while !operations.as_slice().is_empty() {
            prefetch(transaction.symbols(), operations.as_slice());
            for operation in operations.by_ref().take(OPERATIONS_AT_ONCE) {
                step(transaction, results.list.len(), |it| results.push(run(operation, &session, it)?))?;
            }
        }
        Ok(results.list)
    })?;
    let answer = pb::ApplyResponse { receipt: Some(receipt), results, repeated: false };
    if batch.writer != WriterId::DAEMON && !dry_run {
        live.keep_answer(&batch, answer.clone());
    }
    Ok(answer)
}

/// The results of a batch. Small reads can have large answers, so they are weighed as they come.
#[derive(Default)]
pub struct Results {
    pub list: Vec<pb::OperationResult>,
    bytes: usize,
}

impl Results {
    pub fn push(&mut self, result: pb::OperationResult) -> Result<()> {
        self.bytes += prost::Message::encoded_len(&result);
        if self.bytes > pb::MAX_MESSAGE_BYTES {
            let message = format!("the results pass {} bytes; split the batch", pb::MAX_MESSAGE_BYTES);
            return Err(Failure::new(pb::Reason::LimitExceeded, message));
        }
        self.list.push(result);
        Ok(())
    }
}

/// Runs the operation with this index in its batch.
#[inline(always)]
pub fn step<T>(
    transaction: &mut Transaction,
    index: usize,
    run: impl FnOnce(&mut Transaction) -> Result<T>,
) -> Result<T> {
    let outcome = run(transaction).and_then(|response| Ok(transaction.end_step().map(|()| response)?));
    outcome.map_err(|failure| Failure { operation: Some(index), ..failure })
}

pub fn run(operation: pb::Operation, session: &str, transaction: &mut Transaction) -> Result<pb::OperationResult> {
    macro_rules! dispatch {
        ($($variant:ident($request:ident, $response:ident),)*) => {
            match operation.kind {
                $(Some(operation::Kind::$variant(request)) if request.session.is_empty() || request.session == session => {
                    operation_result::Kind::$variant(request.run(transaction)?.into())
                })*
                Some(_) => return Err(Failure::bad_request("leave `session` empty in the operations of a batch")),
                None => return Err(Failure::bad_request("the operation is empty, or unknown to this daemon")),
            }
        };
    }
    Ok(pb::OperationResult { kind: Some(pb::operations!(dispatch)) })
}
