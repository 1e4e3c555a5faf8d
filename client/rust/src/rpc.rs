//! The table of RPCs, and a method of [`Client`] for each.

use crate::{Client, Error, proto::*};

/// A connection that a proxy has retired is only found out by the next call. One below this size is then sent again.
const MOST_SPARE_BYTES: usize = 64 << 10;

/// The request message of a unary RPC.
pub trait Rpc {
    /// What the daemon answers.
    type Response;

    /// Makes the call.
    fn send(self, client: &Client) -> impl Future<Output = Result<Self::Response, Error>> + Send;
}

/// A request that is about one session.
pub trait SessionRpc: Rpc {
    /// The field that names the session.
    fn session(&mut self) -> &mut String;
}

/// What says which node a request is for.
trait Routed {
    fn route(&self) -> &str;
}

impl Routed for CreateSessionRequest {
    fn route(&self) -> &str {
        &self.name
    }
}

impl Routed for ListSessionsRequest {
    fn route(&self) -> &str {
        ""
    }
}

macro_rules! rpcs {
    ($($stub:ty { $($method:ident($request:ident) -> $response:ident;)* })*) => {$($(
        impl Client {
            #[doc = concat!("Sends a [`", stringify!($request), "`].")]
            pub async fn $method(&self, request: $request) -> Result<$response, Error> {
                let mut stub = <$stub>::new(self.transport_to(request.route())).max_decoding_message_size(usize::MAX);
                let spare = (prost::Message::encoded_len(&request) < MOST_SPARE_BYTES).then(|| request.clone());
                match (stub.$method(request).await.map_err(Error::from), spare) {
                    (Err(error), Some(spare)) if error.was_never_sent() => Ok(stub.$method(spare).await?.into_inner()),
                    (outcome, _) => Ok(outcome?.into_inner()),
                }
            }
        }

        impl Rpc for $request {
            type Response = $response;

            async fn send(self, client: &Client) -> Result<$response, Error> {
                client.$method(self).await
            }
        }
    )*)*};
}

macro_rules! session_rpcs {
    ($($stub:ty { $($method:ident($request:ident) -> $response:ident;)* })*) => {
        rpcs! { $($stub { $($method($request) -> $response;)* })* }

        $($(impl SessionRpc for $request {
            fn session(&mut self) -> &mut String {
                &mut self.session
            }
        }

        impl Routed for $request {
            fn route(&self) -> &str {
                &self.session
            }
        })*)*
    };
}

rpcs! {
    session_service_client::SessionServiceClient<_> {
        create_session(CreateSessionRequest) -> CreateSessionResponse;
        list_sessions(ListSessionsRequest) -> ListSessionsResponse;
    }
}

session_rpcs! {
    session_service_client::SessionServiceClient<_> {
        get_session(GetSessionRequest) -> GetSessionResponse;
        configure_session(ConfigureSessionRequest) -> ConfigureSessionResponse;
        reset_session(ResetSessionRequest) -> ResetSessionResponse;
        close_session(CloseSessionRequest) -> CloseSessionResponse;
        grant_writer(GrantWriterRequest) -> GrantWriterResponse;
        apply(ApplyRequest) -> ApplyResponse;
        fork_session(ForkSessionRequest) -> ForkSessionResponse;
    }
    symbol_service_client::SymbolServiceClient<_> {
        define(DefineRequest) -> DefineResponse;
        redefine(RedefineRequest) -> RedefineResponse;
        undefine(UndefineRequest) -> UndefineResponse;
        replace_module(ReplaceModuleRequest) -> ReplaceModuleResponse;
        unload_module(UnloadModuleRequest) -> UnloadModuleResponse;
        get_symbol(GetSymbolRequest) -> GetSymbolResponse;
        list_members(ListMembersRequest) -> ListMembersResponse;
        get_scope(GetScopeRequest) -> GetScopeResponse;
        get_source(GetSourceRequest) -> GetSourceResponse;
        list_diagnostics(ListDiagnosticsRequest) -> ListDiagnosticsResponse;
        resolve(ResolveRequest) -> ResolveResponse;
        compose_class(ComposeClassRequest) -> ComposeClassResponse;
        get_class(GetClassRequest) -> GetClassResponse;
        get_value(GetValueRequest) -> GetValueResponse;
        set_value(SetValueRequest) -> SetValueResponse;
        delete_value(DeleteValueRequest) -> DeleteValueResponse;
        resize_array(ResizeArrayRequest) -> ResizeArrayResponse;
        list_variables(ListVariablesRequest) -> ListVariablesResponse;
    }
    frame_service_client::FrameServiceClient<_> {
        create_frame(CreateFrameRequest) -> CreateFrameResponse;
        declare_local(DeclareLocalRequest) -> DeclareLocalResponse;
        push_frame(PushFrameRequest) -> PushFrameResponse;
        discard_frame(DiscardFrameRequest) -> DiscardFrameResponse;
        pop_frame(PopFrameRequest) -> PopFrameResponse;
        advance_frame(AdvanceFrameRequest) -> AdvanceFrameResponse;
        get_frame(GetFrameRequest) -> GetFrameResponse;
        list_frames(ListFramesRequest) -> ListFramesResponse;
        create_stack(CreateStackRequest) -> CreateStackResponse;
        destroy_stack(DestroyStackRequest) -> DestroyStackResponse;
        list_stacks(ListStacksRequest) -> ListStacksResponse;
    }
    heap_service_client::HeapServiceClient<_> {
        create_object(CreateObjectRequest) -> CreateObjectResponse;
        instantiate(InstantiateRequest) -> InstantiateResponse;
        get_object(GetObjectRequest) -> GetObjectResponse;
        list_objects(ListObjectsRequest) -> ListObjectsResponse;
        destroy_object(DestroyObjectRequest) -> DestroyObjectResponse;
        splice_list(SpliceListRequest) -> SpliceListResponse;
        hold(HoldRequest) -> HoldResponse;
        release(ReleaseRequest) -> ReleaseResponse;
        dispatch(DispatchRequest) -> DispatchResponse;
        raise_event(RaiseEventRequest) -> RaiseEventResponse;
        list_due(ListDueRequest) -> ListDueResponse;
        confirm(ConfirmRequest) -> ConfirmResponse;
        explain_object(ExplainObjectRequest) -> ExplainObjectResponse;
        survey_heap(SurveyHeapRequest) -> SurveyHeapResponse;
        sweep_heap(SweepHeapRequest) -> SweepHeapResponse;
        capture(CaptureRequest) -> CaptureResponse;
    }
    link_service_client::LinkServiceClient<_> {
        get_content(GetContentRequest) -> GetContentResponse;
        set_content(SetContentRequest) -> SetContentResponse;
        force(ForceRequest) -> ForceResponse;
        restart_frame(RestartFrameRequest) -> RestartFrameResponse;
        subscribe(SubscribeRequest) -> SubscribeResponse;
        plan_access(PlanAccessRequest) -> PlanAccessResponse;
        annotate(AnnotateRequest) -> AnnotateResponse;
        clear_annotation(ClearAnnotationRequest) -> ClearAnnotationResponse;
        rescope(RescopeRequest) -> RescopeResponse;
        list_users(ListUsersRequest) -> ListUsersResponse;
        suggest_moves(SuggestMovesRequest) -> SuggestMovesResponse;
    }
    history_service_client::HistoryServiceClient<_> {
        seek(SeekRequest) -> SeekResponse;
        list_writes(ListWritesRequest) -> ListWritesResponse;
    }
    debug_service_client::DebugServiceClient<_> {
        set_breakpoints(SetBreakpointsRequest) -> SetBreakpointsResponse;
        configure_debugger(ConfigureDebuggerRequest) -> ConfigureDebuggerResponse;
        detach(DetachRequest) -> DetachResponse;
        resume(ResumeRequest) -> ResumeResponse;
        pause(PauseRequest) -> PauseResponse;
        terminate(TerminateRequest) -> TerminateResponse;
        evaluate(EvaluateRequest) -> EvaluateResponse;
        assign(AssignRequest) -> AssignResponse;
        complete(CompleteRequest) -> CompleteResponse;
    }
}
