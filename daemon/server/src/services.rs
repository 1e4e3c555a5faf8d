//! The table of RPCs, and what serves each.

use std::sync::Arc;

use stillframe_proto as pb;
use tonic::{Request, Response, Status};

use crate::{batch, failure::Result, queries, registry::Registry, sessions};

#[derive(Clone)]
pub struct Services {
    pub registry: Arc<Registry>,
}

impl Services {
    /// A request may take long or wait for its session's lock, so other tasks are moved off its thread. It never
    /// awaits, so a caller that hangs up cannot stop it halfway.
    fn serve<Q, A>(
        &self,
        request: Request<Q>,
        handle: impl FnOnce(&Registry, Q) -> Result<A>,
    ) -> Result<Response<A>, Status> {
        Ok(Response::new(tokio::task::block_in_place(|| handle(&self.registry, request.into_inner()))?))
    }
}

macro_rules! service {
    ($module:ident::$service:ident; $($method:ident($request:ident) -> $response:ident = $handle:expr;)*) => {
        #[tonic::async_trait]
        impl pb::$module::$service for Services {$(
            async fn $method(&self, request: Request<pb::$request>) -> Result<Response<pb::$response>, Status> {
                self.serve(request, $handle)
            }
        )*}
    };
}

macro_rules! operation {
    () => {
        |registry, request| {
            let (mut response, receipt) = batch::apply_one(&*registry.find(&request.session)?, request)?;
            response.receipt = Some(receipt);
            Ok(response)
        }
    };
}

macro_rules! query {
    () => {
        |registry, request| {
            let (mut response, revision) = queries::answer(&*registry.find(&request.session)?, request.at, request)?;
            response.revision = revision;
            Ok(response)
        }
    };
}

service! {
    session_service_server::SessionService;
    create_session(CreateSessionRequest) -> CreateSessionResponse = sessions::create;
    get_session(GetSessionRequest) -> GetSessionResponse = sessions::get;
    list_sessions(ListSessionsRequest) -> ListSessionsResponse = sessions::list;
    configure_session(ConfigureSessionRequest) -> ConfigureSessionResponse = operation!();
    reset_session(ResetSessionRequest) -> ResetSessionResponse = operation!();
    close_session(CloseSessionRequest) -> CloseSessionResponse = sessions::close;
    grant_writer(GrantWriterRequest) -> GrantWriterResponse = sessions::grant_writer;
    apply(ApplyRequest) -> ApplyResponse = batch::apply;
}

service! {
    symbol_service_server::SymbolService;
    define(DefineRequest) -> DefineResponse = operation!();
    redefine(RedefineRequest) -> RedefineResponse = operation!();
    undefine(UndefineRequest) -> UndefineResponse = operation!();
    replace_module(ReplaceModuleRequest) -> ReplaceModuleResponse = operation!();
    unload_module(UnloadModuleRequest) -> UnloadModuleResponse = operation!();
    get_symbol(GetSymbolRequest) -> GetSymbolResponse = query!();
    list_members(ListMembersRequest) -> ListMembersResponse = query!();
    get_scope(GetScopeRequest) -> GetScopeResponse = query!();
    get_source(GetSourceRequest) -> GetSourceResponse = query!();
    list_diagnostics(ListDiagnosticsRequest) -> ListDiagnosticsResponse = query!();
    resolve(ResolveRequest) -> ResolveResponse = query!();
    compose_class(ComposeClassRequest) -> ComposeClassResponse = operation!();
    get_class(GetClassRequest) -> GetClassResponse = query!();
    get_value(GetValueRequest) -> GetValueResponse = query!();
    set_value(SetValueRequest) -> SetValueResponse = operation!();
    delete_value(DeleteValueRequest) -> DeleteValueResponse = operation!();
    resize_array(ResizeArrayRequest) -> ResizeArrayResponse = operation!();
    list_variables(ListVariablesRequest) -> ListVariablesResponse = query!();
}

service! {
    frame_service_server::FrameService;
    create_frame(CreateFrameRequest) -> CreateFrameResponse = operation!();
    declare_local(DeclareLocalRequest) -> DeclareLocalResponse = operation!();
    push_frame(PushFrameRequest) -> PushFrameResponse = operation!();
    discard_frame(DiscardFrameRequest) -> DiscardFrameResponse = operation!();
    pop_frame(PopFrameRequest) -> PopFrameResponse = operation!();
    advance_frame(AdvanceFrameRequest) -> AdvanceFrameResponse = operation!();
    get_frame(GetFrameRequest) -> GetFrameResponse = query!();
    list_frames(ListFramesRequest) -> ListFramesResponse = query!();
    create_stack(CreateStackRequest) -> CreateStackResponse = operation!();
    destroy_stack(DestroyStackRequest) -> DestroyStackResponse = operation!();
    list_stacks(ListStacksRequest) -> ListStacksResponse = query!();
}

service! {
    heap_service_server::HeapService;
    create_object(CreateObjectRequest) -> CreateObjectResponse = operation!();
    instantiate(InstantiateRequest) -> InstantiateResponse = operation!();
    get_object(GetObjectRequest) -> GetObjectResponse = query!();
    list_objects(ListObjectsRequest) -> ListObjectsResponse = query!();
    destroy_object(DestroyObjectRequest) -> DestroyObjectResponse = operation!();
    splice_list(SpliceListRequest) -> SpliceListResponse = operation!();
    hold(HoldRequest) -> HoldResponse = operation!();
    release(ReleaseRequest) -> ReleaseResponse = operation!();
    dispatch(DispatchRequest) -> DispatchResponse = query!();
    raise_event(RaiseEventRequest) -> RaiseEventResponse = operation!();
    list_due(ListDueRequest) -> ListDueResponse = query!();
    confirm(ConfirmRequest) -> ConfirmResponse = operation!();
    explain_object(ExplainObjectRequest) -> ExplainObjectResponse = query!();
    survey_heap(SurveyHeapRequest) -> SurveyHeapResponse = query!();
    sweep_heap(SweepHeapRequest) -> SweepHeapResponse = operation!();
}
