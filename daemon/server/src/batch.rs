//! Running operations against a session: one from a unary call, or many from a batch.

use stillframe_engine::{Batch, Transaction, WriterId};
use stillframe_proto::{self as pb, operation, operation_result};
use tokio::task::block_in_place;

use crate::{
    failure::{Failure, Result},
    hosted::{Hosted, Live},
    links::compiling,
    operations::Operation,
    registry::Registry,
};

/// A request this small, such as a store or the batch of one step, is quicker than moving other tasks off its thread.
pub const SMALL_BYTES: usize = 16 << 10;
/// But where references are counted, any store may free the whole heap.
const FEW_OBJECTS: usize = 1_000;

/// Moves other tasks off this thread for the work, unless it is sure to be brief.
pub fn working<T>(live: &mut Live, is_small: bool, work: impl FnOnce(&mut Live) -> T) -> T {
    let state = live.session.state();
    let may_cascade = state.profile().reference_counts && state.object_count() > FEW_OBJECTS;
    if is_small && !may_cascade { work(live) } else { block_in_place(|| work(live)) }
}

/// Runs one operation as a batch of its own.
pub async fn apply_one<O: Operation + Clone>(
    registry: &Registry,
    hosted: &Hosted,
    operation: O,
    is_small: bool,
) -> Result<(O::Response, pb::Receipt)> {
    let attempt = |live: &mut Live, operation: O| {
        let run = |transaction: &mut Transaction| step(transaction, 0, |it| operation.run(it));
        working(live, is_small, |live| live.transact(Batch::default(), run))
    };
    compiling(hosted, registry.patience.callback, None, operation, attempt).await
}

/// Runs a batch, all or none, and once however often it is sent.
pub async fn apply(registry: &Registry, request: pb::ApplyRequest) -> Result<pb::ApplyResponse> {
    let hosted = registry.find_free(&request.session).await?;
    let attempt = |live: &mut Live, request| block_in_place(|| apply_once(live, request));
    compiling(&hosted, registry.patience.callback, None, request, attempt).await
}

fn apply_once(live: &mut Live, request: pb::ApplyRequest) -> Result<pb::ApplyResponse> {
    let pb::ApplyRequest { session, operations, expected_revision, writer, sequence, dry_run, afresh } = request;
    let batch = Batch { writer: WriterId(writer), sequence, expected_revision, dry_run, afresh, ..Batch::default() };
    if live.session.has_applied(&batch) {
        let receipt = Some(pb::Receipt { revision: live.session.state().revision(), ..Default::default() });
        let answer = live.answer_to(&batch).cloned().unwrap_or(pb::ApplyResponse { receipt, ..Default::default() });
        return Ok(pb::ApplyResponse { repeated: true, ..answer });
    }
    let (results, receipt) = live.transact(batch, |transaction| {
        let mut results = Results::default();
        for (index, operation) in operations.into_iter().enumerate() {
            step(transaction, index, |it| results.push(run(operation, &session, it)?))?;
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
