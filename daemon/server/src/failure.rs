//! A failed request, and the gRPC status that reports it.

use std::{any::Any, collections::HashMap, panic::AssertUnwindSafe};

use futures_util::FutureExt;
use stillframe_engine as engine;
use stillframe_proto::{ERROR_DOMAIN, OPERATION_KEY, Reason};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::journal::Error;

/// A status travels in headers, which clients cap near 8 KiB, and holds its message twice, escaped.
const LONGEST_MESSAGE: usize = 1000;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub reason: Reason,
    pub message: String,
    /// The index of the operation at fault.
    pub operation: Option<usize>,
    /// What must be compiled before the request can succeed.
    pub stub: Option<engine::SymbolId>,
}

impl Failure {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), operation: None, stub: None }
    }

    pub fn storage(cause: Error) -> Self {
        match cause {
            Error::Engine(error) => error.into(),
            Error::NoRoom(_) => Self::new(Reason::LimitExceeded, format!("nothing was changed, as {cause}")),
            Error::Damaged(_) => Self::new(Reason::Damaged, format!("the session cannot be read, as {cause}")),
            _ => {
                tracing::error!(%cause, "cannot write the journal");
                Self::new(
                    Reason::StorageFailed,
                    format!("nothing was changed, as the journal cannot be written: {cause}"),
                )
            }
        }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(Reason::BadRequest, message)
    }
}

/// Turns a panic into a failure. A session whose lock it held is [read again](crate::resident::Resident::is_broken).
pub async fn isolated<T, E: From<Failure>>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let fault = || Failure::new(Reason::Internal, "the daemon has a fault, which its log locates; please report it");
    // The engine unwinds with an error when it meets an object that it cannot read.
    let failure =
        |panic: Box<dyn Any + Send>| panic.downcast::<engine::Error>().map_or_else(|_| fault(), |it| (*it).into());
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(failure(panic).into()))
}

impl From<Failure> for Status {
    fn from(Failure { reason, message, operation, .. }: Failure) -> Self {
        let metadata = HashMap::from_iter(operation.map(|index| (OPERATION_KEY.to_owned(), index.to_string())));
        let details = ErrorDetails::with_error_info(reason.name(), ERROR_DOMAIN, metadata);
        Self::with_error_details(code(reason), crate::text::prefix(&message, LONGEST_MESSAGE), details)
    }
}

fn code(reason: Reason) -> Code {
    use Reason::*;
    match reason {
        BadToken => Code::Unauthenticated,
        ReadOnly => Code::PermissionDenied,
        Internal => Code::Internal,
        SessionNotFound | SymbolNotFound | FrameNotFound | StackNotFound | ObjectNotFound | TemporaryNotFound
        | UnboundName => Code::NotFound,
        DebuggerNotFound | WatcherNotFound | NoContent | SymbolRetired => Code::NotFound,
        CompileFailed | CompilerUnavailable | StubCycle | ClassSealed => Code::FailedPrecondition,
        StillReferenced | TypeNotVisible | NameCaptured => Code::FailedPrecondition,
        NoRuntime | RuntimeError | WrongNode => Code::FailedPrecondition,
        StorageFailed | Recovering => Code::Unavailable,
        Damaged => Code::DataLoss,
        RuntimeTimeout | OutOfTime => Code::DeadlineExceeded,
        NameTaken | AlreadyDefined | NameCollision => Code::AlreadyExists,
        RevisionMismatch | OutOfSequence | StaleTicket => Code::Aborted,
        LimitExceeded | StackOverflow => Code::ResourceExhausted,
        OutOfBounds | Overflow | PositionNotKept => Code::OutOfRange,
        Mirrored | WrongState | ObjectHeld | ObjectNotSet | NoValue | NeedsRuntime => Code::FailedPrecondition,
        NotCaptured | Withheld | NotRecorded => Code::FailedPrecondition,
        _ => Code::InvalidArgument,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_contract_gives_each_reason_its_code() {
        let contract = include_str!("../../../proto/stillframe/v1/reason.proto");
        let values = contract.split_once("enum Reason {").unwrap().1.trim_end_matches(['}', '\n']);
        for value in values.split_terminator(";\n") {
            let (comment, name) = value.rsplit_once("REASON_").unwrap();
            let reason = Reason::from_name(name.split(' ').next().unwrap()).unwrap();
            let stated =
                comment.split_once("Code: `").map_or("INVALID_ARGUMENT", |(_, it)| it.split('`').next().unwrap());
            assert_eq!(stated.replace('_', ""), format!("{:?}", code(reason)).to_uppercase(), "{reason:?}");
        }
    }
}
