use arcstr::ArcStr;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused operation, or what is wrong with a declaration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub reason: Reason,
    pub message: ArcStr,
    /// With [`Reason::UnboundName`], the name.
    pub unbound: Option<ArcStr>,
    /// With [`Reason::CompilerUnavailable`], the stub to compile.
    pub stub: Option<crate::SymbolId>,
}

/// The contract's `reason.proto` says what each one means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    BadRequest,
    RevisionMismatch,
    BadId,
    OutOfSequence,
    Mirrored,
    PositionNotKept,
    LimitExceeded,
    StackOverflow,
    SymbolNotFound,
    AlreadyDefined,
    WrongKind,
    UnboundName,
    AmbiguousName,
    Syntax,
    TypeMismatch,
    Overflow,
    DivisionByZero,
    OutOfBounds,
    NotAssignable,
    NoValue,
    ObjectNotSet,
    NeedsRuntime,
    FrameNotFound,
    StackNotFound,
    WrongState,
    BadArguments,
    ObjectNotFound,
    ObjectHeld,
    TemporaryNotFound,
    ConstantRequired,
    Circular,
    EmptyRange,
    BadType,
    ArgumentRequired,
    InconsistentProperty,
    BadInterface,
    MissingMember,
    SignatureMismatch,
    BadEvent,
    NoContent,
    SymbolRetired,
    CompileFailed,
    CompilerUnavailable,
    ClassSealed,
    IncompatibleReceiver,
    WrongScope,
    BadAnnotation,
    UnknownFile,
    ConflictingAnnotations,
    NameCollision,
    StillReferenced,
    TypeNotVisible,
    NameCaptured,
    Raises,
    OutOfTime,
    NotCaptured,
    Withheld,
    Damaged,
    StorageFailed,
}

/// An [`Error`] with this reason and a formatted message.
macro_rules! error {
    ($reason:ident, $($message:tt)+) => { $crate::Error::new($crate::Reason::$reason, format!($($message)+)) };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err(error!($($error)+));
        }
    };
}

impl Error {
    pub fn new(reason: Reason, message: impl Into<ArcStr>) -> Self {
        Self { reason, message: message.into(), unbound: None, stub: None }
    }

    pub(crate) fn unbound(name: &str) -> Self {
        Self { unbound: Some(name.into()), ..error!(UnboundName, "`{name}` is not defined, or not visible from here") }
    }

    /// Says what the error is about, ahead of its message.
    pub(crate) fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message).into(), ..self }
    }
}

impl From<stillframe_expr::Error> for Error {
    fn from(error: stillframe_expr::Error) -> Self {
        use stillframe_expr::Error as Failure;
        let reason = match &error {
            Failure::Unbound(name) => return Self::unbound(name),
            Failure::TooDeep(_) => {
                return Self::new(Reason::LimitExceeded, format!("{error} (--max-expression-depth)"));
            }
            Failure::Syntax { .. } => Reason::Syntax,
            Failure::TypeMismatch(_) => Reason::TypeMismatch,
            Failure::Overflow(_) => Reason::Overflow,
            Failure::DivisionByZero => Reason::DivisionByZero,
            Failure::TooLarge(_) => Reason::LimitExceeded,
            Failure::Raises(_) => Reason::Raises,
            Failure::Refused(_) => Reason::NeedsRuntime,
            Failure::NotCaptured => Reason::NotCaptured,
            Failure::Withheld => Reason::Withheld,
            Failure::Abandoned => Reason::OutOfTime,
        };
        Self::new(reason, error.to_string())
    }
}
