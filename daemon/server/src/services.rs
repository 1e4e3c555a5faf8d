//! The table of RPCs, and what serves each.

use std::sync::Arc;

use stillframe_proto as pb;
use tokio::task::block_in_place;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::{
    batch, call::Call, debug, history, links, queries::Query, questions, registry::Registry, sessions, transfer,
};

#[derive(Clone)]
pub struct Services {
    pub registry: Arc<Registry>,
}

/// Implements a service from lines that read `method(Request) -> Response = how;`, then any items in braces.
macro_rules! service {
    (
        $module:ident::$service:ident;
        $($method:ident($request:ident) -> $response:ident = $how:ident $($handler:path)?;)*
        $({ $($streams:tt)* })?
    ) => {
        #[tonic::async_trait]
        impl pb::$module::$service for Services {
            $(async fn $method(&self, request: Request<pb::$request>) -> Result<Response<pb::$response>, Status> {
                let (registry, _call, request) = (&self.registry, Call::of(&request), request.into_inner());
                Ok(Response::new(serve!($how $($handler)?, registry, _call, request)))
            })*
            $($($streams)*)?
        }
    };
}

/// Work that may take long goes to another thread, which costs more than a read or a store does.
macro_rules! serve {
    (write, $registry:ident, $call:ident, $request:ident) => {
        serve!(writing is_small = prost::Message::encoded_len(&$request) < batch::SMALL_BYTES, $registry, $call, $request)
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

service! {
    session_service_server::SessionService;
    create_session(CreateSessionRequest) -> CreateSessionResponse = blocking sessions::create;
    get_session(GetSessionRequest) -> GetSessionResponse = blocking sessions::get;
    list_sessions(ListSessionsRequest) -> ListSessionsResponse = blocking sessions::list;
    configure_session(ConfigureSessionRequest) -> ConfigureSessionResponse = long_write;
    reset_session(ResetSessionRequest) -> ResetSessionResponse = long_write;
    keep_session(KeepSessionRequest) -> KeepSessionResponse = blocking sessions::keep;
    close_session(CloseSessionRequest) -> CloseSessionResponse = blocking sessions::close;
    grant_writer(GrantWriterRequest) -> GrantWriterResponse = blocking sessions::grant_writer;
    apply(ApplyRequest) -> ApplyResponse = working batch::apply;
    fork_session(ForkSessionRequest) -> ForkSessionResponse = blocking sessions::fork;
    {
        type ExportSessionStream = ReceiverStream<Result<pb::ExportSessionResponse, Status>>;

        async fn export_session(
            &self,
            request: Request<pb::ExportSessionRequest>,
        ) -> Result<Response<Self::ExportSessionStream>, Status> {
            Ok(Response::new(transfer::export(&self.registry, request.into_inner())?))
        }

        async fn import_session(
            &self,
            request: Request<Streaming<pb::ImportSessionRequest>>,
        ) -> Result<Response<pb::ImportSessionResponse>, Status> {
            transfer::import(&self.registry, request.into_inner()).await.map(Response::new)
        }
    }
}

service! {
    symbol_service_server::SymbolService;
    define(DefineRequest) -> DefineResponse = long_write;
    redefine(RedefineRequest) -> RedefineResponse = long_write;
    undefine(UndefineRequest) -> UndefineResponse = long_write;
    replace_module(ReplaceModuleRequest) -> ReplaceModuleResponse = working debug::replace_module;
    unload_module(UnloadModuleRequest) -> UnloadModuleResponse = long_write;
    get_symbol(GetSymbolRequest) -> GetSymbolResponse = read;
    list_members(ListMembersRequest) -> ListMembersResponse = read;
    get_scope(GetScopeRequest) -> GetScopeResponse = read;
    get_source(GetSourceRequest) -> GetSourceResponse = read;
    list_diagnostics(ListDiagnosticsRequest) -> ListDiagnosticsResponse = long_read;
    resolve(ResolveRequest) -> ResolveResponse = read;
    compose_class(ComposeClassRequest) -> ComposeClassResponse = long_write;
    get_class(GetClassRequest) -> GetClassResponse = long_read;
    get_value(GetValueRequest) -> GetValueResponse = read;
    set_value(SetValueRequest) -> SetValueResponse = write;
    delete_value(DeleteValueRequest) -> DeleteValueResponse = write;
    resize_array(ResizeArrayRequest) -> ResizeArrayResponse = long_write;
    list_variables(ListVariablesRequest) -> ListVariablesResponse = working debug::list_variables;
}

service! {
    frame_service_server::FrameService;
    create_frame(CreateFrameRequest) -> CreateFrameResponse = write;
    declare_local(DeclareLocalRequest) -> DeclareLocalResponse = write;
    push_frame(PushFrameRequest) -> PushFrameResponse = write;
    discard_frame(DiscardFrameRequest) -> DiscardFrameResponse = write;
    pop_frame(PopFrameRequest) -> PopFrameResponse = write;
    advance_frame(AdvanceFrameRequest) -> AdvanceFrameResponse = write;
    restart_frame(RestartFrameRequest) -> RestartFrameResponse = long_write;
    get_frame(GetFrameRequest) -> GetFrameResponse = working debug::get_frame;
    list_frames(ListFramesRequest) -> ListFramesResponse = working debug::list_frames;
    create_stack(CreateStackRequest) -> CreateStackResponse = write;
    destroy_stack(DestroyStackRequest) -> DestroyStackResponse = long_write;
    list_stacks(ListStacksRequest) -> ListStacksResponse = read;
}

service! {
    heap_service_server::HeapService;
    create_object(CreateObjectRequest) -> CreateObjectResponse = write;
    instantiate(InstantiateRequest) -> InstantiateResponse = write;
    get_object(GetObjectRequest) -> GetObjectResponse = read;
    list_objects(ListObjectsRequest) -> ListObjectsResponse = read;
    destroy_object(DestroyObjectRequest) -> DestroyObjectResponse = write;
    splice_list(SpliceListRequest) -> SpliceListResponse = long_write;
    hold(HoldRequest) -> HoldResponse = write;
    release(ReleaseRequest) -> ReleaseResponse = write;
    dispatch(DispatchRequest) -> DispatchResponse = read;
    raise_event(RaiseEventRequest) -> RaiseEventResponse = write;
    list_due(ListDueRequest) -> ListDueResponse = read;
    confirm(ConfirmRequest) -> ConfirmResponse = write;
    explain_object(ExplainObjectRequest) -> ExplainObjectResponse = long_read;
    survey_heap(SurveyHeapRequest) -> SurveyHeapResponse = long_read;
    sweep_heap(SweepHeapRequest) -> SweepHeapResponse = long_write;
    capture(CaptureRequest) -> CaptureResponse = long_write;
}

service! {
    link_service_server::LinkService;
    get_content(GetContentRequest) -> GetContentResponse = read;
    set_content(SetContentRequest) -> SetContentResponse = long_write;
    force(ForceRequest) -> ForceResponse = waiting links::force;
    subscribe(SubscribeRequest) -> SubscribeResponse = blocking links::subscribe;
    plan_access(PlanAccessRequest) -> PlanAccessResponse = blocking links::plan_access;
    annotate(AnnotateRequest) -> AnnotateResponse = long_write;
    clear_annotation(ClearAnnotationRequest) -> ClearAnnotationResponse = long_write;
    rescope(RescopeRequest) -> RescopeResponse = long_write;
    list_users(ListUsersRequest) -> ListUsersResponse = long_read;
    suggest_moves(SuggestMovesRequest) -> SuggestMovesResponse = long_read;
    {
        type CompileStream = ReceiverStream<Result<pb::CompileResponse, Status>>;
        type WatchStream = ReceiverStream<Result<pb::WatchResponse, Status>>;

        async fn compile(
            &self,
            request: Request<Streaming<pb::CompileRequest>>,
        ) -> Result<Response<Self::CompileStream>, Status> {
            Ok(Response::new(links::compile(self.registry.clone(), request.into_inner())))
        }

        async fn watch(&self, request: Request<pb::WatchRequest>) -> Result<Response<Self::WatchStream>, Status> {
            Ok(Response::new(links::watch(&self.registry, request.into_inner())?))
        }
    }
}

service! {
    history_service_server::HistoryService;
    seek(SeekRequest) -> SeekResponse = working history::seek;
    list_writes(ListWritesRequest) -> ListWritesResponse = working history::list_writes;
    get_failure(GetFailureRequest) -> GetFailureResponse = question;
    trace_line(TraceLineRequest) -> TraceLineResponse = question;
    list_steps(ListStepsRequest) -> ListStepsResponse = question;
    list_calls(ListCallsRequest) -> ListCallsResponse = question;
    find_origin(FindOriginRequest) -> FindOriginResponse = question;
    count_lines(CountLinesRequest) -> CountLinesResponse = question;
    list_output(ListOutputRequest) -> ListOutputResponse = question;
    get_timeline(GetTimelineRequest) -> GetTimelineResponse = question;
    locate(LocateRequest) -> LocateResponse = question;
}

service! {
    debug_service_server::DebugService;
    set_breakpoints(SetBreakpointsRequest) -> SetBreakpointsResponse = working debug::set_breakpoints;
    configure_debugger(ConfigureDebuggerRequest) -> ConfigureDebuggerResponse = waiting debug::configure;
    detach(DetachRequest) -> DetachResponse = waiting debug::detach;
    resume(ResumeRequest) -> ResumeResponse = waiting debug::resume;
    pause(PauseRequest) -> PauseResponse = waiting debug::pause;
    terminate(TerminateRequest) -> TerminateResponse = waiting debug::terminate;
    evaluate(EvaluateRequest) -> EvaluateResponse = working debug::evaluate;
    assign(AssignRequest) -> AssignResponse = working debug::assign;
    complete(CompleteRequest) -> CompleteResponse = working debug::complete;
    {
        type RunStream = ReceiverStream<Result<pb::RunResponse, Status>>;
        type AttachStream = ReceiverStream<Result<pb::AttachResponse, Status>>;

        async fn run(&self, request: Request<Streaming<pb::RunRequest>>) -> Result<Response<Self::RunStream>, Status> {
            Ok(Response::new(debug::run(self.registry.clone(), Call::of(&request), request.into_inner())))
        }

        async fn attach(&self, request: Request<pb::AttachRequest>) -> Result<Response<Self::AttachStream>, Status> {
            let is_onlooker = Call::of(&request).is_onlooker;
            Ok(Response::new(debug::attach(&self.registry, request.into_inner(), is_onlooker).await?))
        }
    }
}
