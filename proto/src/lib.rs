//! The `stillframe.v1` contract: its messages, its gRPC stubs, and how a client finds the daemon.

#[doc(hidden)]
pub mod codec;
mod conveniences;
pub mod home;
#[doc(hidden)]
pub mod node;
pub mod words;

#[allow(clippy::large_enum_variant)]
mod generated {
    tonic::include_proto!("stillframe.v1");
}
pub use generated::*;

/// The contract as an encoded `FileDescriptorSet`, for reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The same without its comments, which are most of it.
#[doc(hidden)]
pub const BARE_DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("bare-descriptors");

/// The largest message that a daemon accepts unless told otherwise, in bytes.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The domain of every `ErrorInfo` that the daemon sends.
pub const ERROR_DOMAIN: &str = "stillframe";

/// The `ErrorInfo` metadata key that holds the index of the operation that failed.
pub const OPERATION_KEY: &str = "operation";

/// How the names of exported module files end.
pub const MODULE_FILE_EXTENSION: &str = "sfm";

/// Calls `$with!` on every operation that can travel in a batch, as `Variant(Request, Response)`.
#[doc(hidden)]
#[macro_export]
macro_rules! operations {
    ($with:ident) => {
        $with! {
            ConfigureSession(ConfigureSessionRequest, ConfigureSessionResponse),
            ResetSession(ResetSessionRequest, ResetSessionResponse),
            Define(DefineRequest, DefineResponse),
            Redefine(RedefineRequest, RedefineResponse),
            Undefine(UndefineRequest, UndefineResponse),
            ReplaceModule(ReplaceModuleRequest, ReplaceModuleResponse),
            UnloadModule(UnloadModuleRequest, UnloadModuleResponse),
            ComposeClass(ComposeClassRequest, ComposeClassResponse),
            Resolve(ResolveRequest, ResolveResponse),
            GetValue(GetValueRequest, GetValueResponse),
            SetValue(SetValueRequest, SetValueResponse),
            DeleteValue(DeleteValueRequest, DeleteValueResponse),
            ResizeArray(ResizeArrayRequest, ResizeArrayResponse),
            Hold(HoldRequest, HoldResponse),
            Release(ReleaseRequest, ReleaseResponse),
            CreateFrame(CreateFrameRequest, CreateFrameResponse),
            DeclareLocal(DeclareLocalRequest, DeclareLocalResponse),
            PushFrame(PushFrameRequest, PushFrameResponse),
            DiscardFrame(DiscardFrameRequest, DiscardFrameResponse),
            PopFrame(PopFrameRequest, PopFrameResponse),
            AdvanceFrame(AdvanceFrameRequest, AdvanceFrameResponse),
            CreateStack(CreateStackRequest, CreateStackResponse),
            DestroyStack(DestroyStackRequest, DestroyStackResponse),
            CreateObject(CreateObjectRequest, CreateObjectResponse),
            Instantiate(InstantiateRequest, InstantiateResponse),
            DestroyObject(DestroyObjectRequest, DestroyObjectResponse),
            Confirm(ConfirmRequest, ConfirmResponse),
            SpliceList(SpliceListRequest, SpliceListResponse),
            RaiseEvent(RaiseEventRequest, RaiseEventResponse),
            SweepHeap(SweepHeapRequest, SweepHeapResponse),
            Capture(CaptureRequest, CaptureResponse),
            SetContent(SetContentRequest, SetContentResponse),
            RestartFrame(RestartFrameRequest, RestartFrameResponse),
            Annotate(AnnotateRequest, AnnotateResponse),
            ClearAnnotation(ClearAnnotationRequest, ClearAnnotationResponse),
            Rescope(RescopeRequest, RescopeResponse),
        }
    };
}
