//! The table of RPCs, and what serves each.
//!
//! tonic's generated servers would repeat all of its framing for each RPC, which is megabytes. Here the unary ones share
//! one copy, which takes and gives bytes.

use std::{future::ready, sync::Arc};

use futures_util::{TryFutureExt, future::BoxFuture};
use hyper::body::Bytes;
use prost::Message;
use stillframe_proto::{
    self as pb,
    codec::{self, Codec, Encoded},
};
use tokio::task::block_in_place;
use tonic::{Request, Response, Status, Streaming, body::Body, server::Grpc};
use tower::service_fn;

use crate::{
    batch, call::Call, debug, history, links, queries::Query, questions, registry::Registry, sessions, transfer,
};

/// Answers a call of the RPC with this name. The gate has weighed its request already.
pub async fn answer(
    registry: &Arc<Registry>,
    method: &str,
    call: Call,
    request: hyper::Request<Body>,
) -> hyper::Response<Body> {
    macro_rules! stream {
        ($kind:ident, |$message:ident: $type:ty| $answer:expr) => {{
            let service = service_fn(|request: Request<$type>| async move {
                let $message = request.into_inner();
                Ok(Response::new($answer))
            });
            Box::pin(unlimited(Codec::default()).$kind(service, request)).await
        }};
    }
    match method {
        "ExportSession" => stream!(server_streaming, |it: _| transfer::export(registry, it)?),
        "ImportSession" => stream!(client_streaming, |it: Streaming<_>| transfer::import(registry, it).await?),
        "Compile" => stream!(streaming, |it: Streaming<_>| links::compile(registry.clone(), it)),
        "Watch" => stream!(server_streaming, |it: _| links::watch(registry, it)?),
        "Run" => stream!(streaming, |it: Streaming<_>| debug::run(registry.clone(), call, it)),
        "Attach" => stream!(server_streaming, |it: _| debug::attach(registry, it, call.is_onlooker).await?),
        _ => {
            let service = service_fn(|request: Request<Bytes>| {
                unary(registry, method, call, request.into_inner()).map_ok(Response::new)
            });
            unlimited(Encoded).unary(service, request).await
        }
    }
}

fn unlimited<C: tonic::codec::Codec>(codec: C) -> Grpc<C> {
    Grpc::new(codec).max_decoding_message_size(usize::MAX)
}

/// Defines `unary` from lines that read `Method(Request) = how;`.
macro_rules! unary_rpcs {
    ($($method:ident($request:ident) = $how:ident $($handler:path)?;)*) => {
        fn unary<'a>(
            registry: &'a Arc<Registry>,
            method: &str,
            _call: Call,
            bytes: Bytes,
        ) -> BoxFuture<'a, Result<Bytes, Status>> {
            match method {
                $(stringify!($method) => Box::pin(async move {
                    let request: pb::$request = codec::decode(&bytes)?;
                    drop(bytes);
                    Ok(codec::encode(serve!($how $($handler)?, registry, _call, request)))
                }),)*
                _ => Box::pin(ready(Err(Status::unimplemented("the daemon has no such RPC")))),
            }
        }
    };
}

/// Work that may take long goes to another thread, which costs more than a read or a store does.
macro_rules! serve {
    (write, $registry:ident, $call:ident, $request:ident) => {
        serve!(writing is_small = $request.encoded_len() < batch::SMALL_BYTES, $registry, $call, $request)
    };
    (long_write, $registry:ident, $call:ident, $request:ident) => {
        serve!(writing is_small = false, $registry, $call, $request)
    };
    (writing is_small = $is_small:expr, $registry:ident, $call:ident, $request:ident) => {{
        let (resident, is_small) = ($registry.find_free(&$request.session).await?, $is_small);
        let (mut response, receipt) = batch::apply_one($registry, resident, $call, $request, is_small).await?;
        response.receipt = Some(receipt);
        response
    }};
    (read, $registry:ident, $call:ident, $request:ident) => {
        serve!(reading read, $registry, $call, $request)
    };
    (long_read, $registry:ident, $call:ident, $request:ident) => {
        serve!(reading at_length, $registry, $call, $request)
    };
    (reading $run:ident, $registry:ident, $call:ident, $request:ident) => {{
        let state = $registry.find_free(&$request.session).await?.view_for($call, $request.at)?;
        let revision = state.revision();
        let mut response = $call.$run(move |patience| $request.clone().answer(&state.clone().within(patience))).await?;
        response.revision = revision;
        response
    }};
    (question, $registry:ident, $call:ident, $request:ident) => {{
        let resident = $registry.find_free(&$request.session).await?;
        let (mut response, revision) = questions::ask(&resident, $call, $request).await?;
        response.revision = revision;
        response
    }};
    (blocking $handler:path, $registry:ident, $call:ident, $request:ident) => {
        block_in_place(|| $handler($registry, $request))?
    };
    (waiting $handler:path, $registry:ident, $call:ident, $request:ident) => {
        $handler($registry, $request).await?
    };
    (working $handler:path, $registry:ident, $call:ident, $request:ident) => {
        $handler($registry, $call, $request).await?
    };
}

unary_rpcs! {
    CreateSession(CreateSessionRequest) = blocking sessions::create;
    GetSession(GetSessionRequest) = blocking sessions::get;
    ListSessions(ListSessionsRequest) = blocking sessions::list;
    ConfigureSession(ConfigureSessionRequest) = long_write;
    ResetSession(ResetSessionRequest) = long_write;
    KeepSession(KeepSessionRequest) = blocking sessions::keep;
    CloseSession(CloseSessionRequest) = blocking sessions::close;
    GrantWriter(GrantWriterRequest) = blocking sessions::grant_writer;
    Apply(ApplyRequest) = working batch::apply;
    ForkSession(ForkSessionRequest) = blocking sessions::fork;

    Define(DefineRequest) = long_write;
    Redefine(RedefineRequest) = long_write;
    Undefine(UndefineRequest) = long_write;
    ReplaceModule(ReplaceModuleRequest) = working debug::replace_module;
    UnloadModule(UnloadModuleRequest) = long_write;
    GetSymbol(GetSymbolRequest) = read;
    ListMembers(ListMembersRequest) = read;
    GetScope(GetScopeRequest) = read;
    GetSource(GetSourceRequest) = read;
    ListDiagnostics(ListDiagnosticsRequest) = long_read;
    Resolve(ResolveRequest) = read;
    ComposeClass(ComposeClassRequest) = long_write;
    GetClass(GetClassRequest) = long_read;
    GetValue(GetValueRequest) = read;
    SetValue(SetValueRequest) = write;
    DeleteValue(DeleteValueRequest) = write;
    ResizeArray(ResizeArrayRequest) = long_write;
    ListVariables(ListVariablesRequest) = working debug::list_variables;

    CreateFrame(CreateFrameRequest) = write;
    DeclareLocal(DeclareLocalRequest) = write;
    PushFrame(PushFrameRequest) = write;
    DiscardFrame(DiscardFrameRequest) = write;
    PopFrame(PopFrameRequest) = write;
    AdvanceFrame(AdvanceFrameRequest) = write;
    RestartFrame(RestartFrameRequest) = long_write;
    GetFrame(GetFrameRequest) = working debug::get_frame;
    ListFrames(ListFramesRequest) = working debug::list_frames;
    CreateStack(CreateStackRequest) = write;
    DestroyStack(DestroyStackRequest) = long_write;
    ListStacks(ListStacksRequest) = read;

    CreateObject(CreateObjectRequest) = write;
    Instantiate(InstantiateRequest) = write;
    GetObject(GetObjectRequest) = read;
    ListObjects(ListObjectsRequest) = read;
    DestroyObject(DestroyObjectRequest) = write;
    SpliceList(SpliceListRequest) = long_write;
    Hold(HoldRequest) = write;
    Release(ReleaseRequest) = write;
    Dispatch(DispatchRequest) = read;
    RaiseEvent(RaiseEventRequest) = write;
    ListDue(ListDueRequest) = read;
    Confirm(ConfirmRequest) = write;
    ExplainObject(ExplainObjectRequest) = long_read;
    SurveyHeap(SurveyHeapRequest) = long_read;
    SweepHeap(SweepHeapRequest) = long_write;
    Capture(CaptureRequest) = long_write;

    GetContent(GetContentRequest) = read;
    SetContent(SetContentRequest) = long_write;
    Force(ForceRequest) = waiting links::force;
    Subscribe(SubscribeRequest) = blocking links::subscribe;
    PlanAccess(PlanAccessRequest) = blocking links::plan_access;
    Annotate(AnnotateRequest) = long_write;
    ClearAnnotation(ClearAnnotationRequest) = long_write;
    Rescope(RescopeRequest) = long_write;
    ListUsers(ListUsersRequest) = long_read;
    SuggestMoves(SuggestMovesRequest) = long_read;

    Seek(SeekRequest) = working history::seek;
    ListWrites(ListWritesRequest) = working history::list_writes;
    GetFailure(GetFailureRequest) = question;
    TraceLine(TraceLineRequest) = question;
    ListSteps(ListStepsRequest) = question;
    ListCalls(ListCallsRequest) = question;
    FindOrigin(FindOriginRequest) = question;
    CountLines(CountLinesRequest) = question;
    ListOutput(ListOutputRequest) = question;
    GetTimeline(GetTimelineRequest) = question;
    Locate(LocateRequest) = question;

    SetBreakpoints(SetBreakpointsRequest) = working debug::set_breakpoints;
    ConfigureDebugger(ConfigureDebuggerRequest) = waiting debug::configure;
    Detach(DetachRequest) = waiting debug::detach;
    Resume(ResumeRequest) = waiting debug::resume;
    Pause(PauseRequest) = waiting debug::pause;
    Terminate(TerminateRequest) = waiting debug::terminate;
    Evaluate(EvaluateRequest) = working debug::evaluate;
    Assign(AssignRequest) = working debug::assign;
    Complete(CompleteRequest) = working debug::complete;
}
