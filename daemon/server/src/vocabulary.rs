//! The enums that the engine and the contract both have, each paired once.

use stillframe_engine::{self as engine, Modifiers};
use stillframe_proto as pb;

use crate::failure::{Failure, Result};

/// A function from an enum to one whose variants have the same names.
macro_rules! same_names {
    ($function:ident: $from:ty => $to:ty { $($variant:ident),* $(,)? }) => {
        pub fn $function(value: $from) -> $to {
            match value {
                $(<$from>::$variant => <$to>::$variant,)*
            }
        }
    };
    ($function:ident, $inverse:ident: $from:ty => $to:ty { $($variant:ident),* $(,)? }) => {
        same_names!($function: $from => $to { $($variant),* });
        same_names!(_, $inverse: $from => $to { $($variant),* });
    };
    (_, $inverse:ident: $from:ty => $to:ty { $($variant:ident),* $(,)? }) => {
        /// `None` for the unspecified value.
        pub fn $inverse(number: i32) -> Result<Option<$from>> {
            Ok(match known::<$to>(number)? {
                <$to>::Unspecified => None,
                $(<$to>::$variant => Some(<$from>::$variant),)*
            })
        }
    };
}

/// Refuses a number that this version of the contract does not have, where a getter would give the default.
#[inline(always)]
pub fn known<E: TryFrom<i32>>(number: i32) -> Result<E> {
    E::try_from(number).map_err(|_| unknown(number, std::any::type_name::<E>()))
}

#[cold]
fn unknown(number: i32, path: &str) -> Failure {
    Failure::bad_request(format!("{number} is not a known {}", path.rsplit("::").next().unwrap_or_default()))
}

same_names!(kind, parse_kind: engine::Kind => pb::SymbolKind {
    Project, Module, Class, Variable, Constant, Enum, EnumMember, Type, Field, Sub, Function, PropertyGet, PropertyLet,
    PropertySet, Declare, Event, Parameter, Local, PredeclaredInstance, ConditionalConstant, Attribute,
});
same_names!(access, parse_access: engine::Access => pb::Access { Private, Friend, Public });
same_names!(compare, parse_compare: engine::Compare => pb::Compare { Binary, Text, Database });
same_names!(allocation: engine::Allocation => pb::Allocation { None, Global, Module, Instance, Local });
same_names!(fate: engine::Fate => pb::Fate { Added, Removed, Kept, Reset, Migrated, Stale });
same_names!(due_kind: engine::DueKind => pb::DueKind { Initialize, Terminate, Handler });
same_names!(content_kind, parse_content_kind: engine::ContentKind => pb::ContentKind { Code, Stub, Source });
same_names!(annotation_kind, parse_annotation_kind: engine::AnnotationKind => pb::AnnotationKind { Globalize, Filize });
same_names!(_, parse_term_kind: engine::TermKind => pb::TermKind {
    Made, Place, Call, Display, Part, Each, AnyItem, Collection, Choice, Import,
});
same_names!(_, parse_flow_kind: engine::FlowKind => pb::FlowKind { Store, Add, Return, Yield });
same_names!(passage: engine::questions::Passage => pb::Passage { Stored, Passed, Returned, Seen });
same_names!(instruction: engine::Instruction => pb::Instruction {
    StoreName, StoreAddress, StoreAddressContext, StoreAttr, StoreAttrIndex, LoadName, LoadAttr, LoadAddress,
    LoadAddressContext, LoadAddressContextCond, LoadAttrIndex, LoadAttrIndexContext, LoadAttrIndexContextCond,
});
same_names!(tier: engine::Tier => pb::Tier {
    Local, Enclosing, Module, Project, ProjectMember, LibraryModule, LibraryMember, Global, Qualified,
});
same_names!(reason: engine::Reason => pb::Reason {
    BadRequest, RevisionMismatch, BadId, OutOfSequence, Mirrored, PositionNotKept, LimitExceeded, StackOverflow,
    SymbolNotFound, AlreadyDefined, WrongKind, UnboundName, AmbiguousName, Syntax, TypeMismatch, Overflow,
    DivisionByZero, OutOfBounds, NotAssignable, NoValue, ObjectNotSet, NeedsRuntime, FrameNotFound, StackNotFound,
    WrongState, BadArguments, ObjectNotFound, ObjectHeld, TemporaryNotFound, ConstantRequired, Circular, EmptyRange,
    BadType, ArgumentRequired, InconsistentProperty, BadInterface, MissingMember, SignatureMismatch, BadEvent,
    NoContent, SymbolRetired, CompileFailed, CompilerUnavailable, ClassSealed, IncompatibleReceiver, WrongScope,
    BadAnnotation, UnknownFile, ConflictingAnnotations, NameCollision, StillReferenced, TypeNotVisible,
    NameCaptured, Raises, OutOfTime, NotCaptured, Withheld, Damaged, StorageFailed,
});

const MODIFIERS: [(Modifiers, pb::Modifier); 15] = [
    (Modifiers::STATIC, pb::Modifier::Static),
    (Modifiers::AS_NEW, pb::Modifier::AsNew),
    (Modifiers::WITH_EVENTS, pb::Modifier::WithEvents),
    (Modifiers::BY_VAL, pb::Modifier::ByVal),
    (Modifiers::BY_REF, pb::Modifier::ByRef),
    (Modifiers::OPTIONAL, pb::Modifier::Optional),
    (Modifiers::PARAM_ARRAY, pb::Modifier::ParamArray),
    (Modifiers::DEFAULT_MEMBER, pb::Modifier::DefaultMember),
    (Modifiers::PREDECLARED, pb::Modifier::Predeclared),
    (Modifiers::EXPOSED, pb::Modifier::Exposed),
    (Modifiers::GLOBAL_NAMESPACE, pb::Modifier::GlobalNamespace),
    (Modifiers::DOCUMENT, pb::Modifier::Document),
    (Modifiers::PRIVATE_MODULE, pb::Modifier::PrivateModule),
    (Modifiers::LIBRARY, pb::Modifier::Library),
    (Modifiers::SUPERSEDED, pb::Modifier::Superseded),
];

pub fn modifiers(set: Modifiers) -> Vec<i32> {
    MODIFIERS.iter().filter(|(flag, _)| set.contains(*flag)).map(|(_, modifier)| (*modifier).into()).collect()
}

pub fn parse_modifiers(numbers: &[i32]) -> Result<Modifiers> {
    let flag = |number: &i32| {
        let pair = MODIFIERS.iter().find(|(_, modifier)| i32::from(*modifier) == *number);
        pair.map(|(flag, _)| *flag).ok_or_else(|| Failure::bad_request(format!("{number} is not a known Modifier")))
    };
    numbers.iter().map(flag).collect()
}

impl From<stillframe_engine::Error> for Failure {
    fn from(error: stillframe_engine::Error) -> Self {
        Self { stub: error.stub, ..Self::new(reason(error.reason), error.message.as_str()) }
    }
}
