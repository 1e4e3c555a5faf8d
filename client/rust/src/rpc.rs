//! The table of unary RPCs, and calling one.

use prost::{Message, bytes::Bytes};
use tonic::{Request, Status, client::Grpc, codegen::http::uri::PathAndQuery};

use crate::{Client, Error, client::Transport, proto::*};

/// The request message of a unary RPC.
pub trait Rpc: Message {
    /// What the daemon answers.
    type Response: Message + Default;

    #[doc(hidden)]
    const PATH: &str;

    /// What says which node it is for.
    #[doc(hidden)]
    fn route(&self) -> &str;
}

/// A request that is about one session.
pub trait SessionRpc: Rpc {
    #[doc(hidden)]
    fn session(&mut self) -> &mut String;
}

impl Client {
    /// Sends the request of any unary RPC, and returns its response.
    pub async fn call<R: Rpc>(&self, request: R) -> Result<R::Response, Error> {
        let (transport, headers) = (self.transport_to(request.route()), self.headers_to(request.route()));
        Ok(codec::decode(&self.pulse.watch(headers, exchange(transport, R::PATH, codec::encode(request))).await?)?)
    }
}

async fn exchange(transport: Transport, path: &'static str, request: Bytes) -> Result<Bytes, Error> {
    let mut grpc = Grpc::new(transport).max_decoding_message_size(usize::MAX);
    match attempt(&mut grpc, path, request.clone()).await {
        // A connection that a proxy has retired is only found out by the next call.
        Err(error) if error.was_never_sent() => attempt(&mut grpc, path, request).await,
        outcome => outcome,
    }
}

async fn attempt(grpc: &mut Grpc<Transport>, path: &'static str, request: Bytes) -> Result<Bytes, Error> {
    grpc.ready().await.map_err(|cause| Status::from_error(cause.into()))?;
    Ok(grpc.unary(Request::new(request), PathAndQuery::from_static(path), codec::Encoded).await?.into_inner())
}

impl Rpc for CreateSessionRequest {
    type Response = CreateSessionResponse;
    const PATH: &str = "/stillframe.v1.SessionService/CreateSession";

    fn route(&self) -> &str {
        &self.name
    }
}

impl Rpc for ListSessionsRequest {
    type Response = ListSessionsResponse;
    const PATH: &str = "/stillframe.v1.SessionService/ListSessions";

    fn route(&self) -> &str {
        ""
    }
}

macro_rules! session_rpcs {
    ($($service:ident { $($method:ident($request:ident) -> $response:ident;)* })*) => {$($(
        impl Rpc for $request {
            type Response = $response;
            const PATH: &str = concat!("/stillframe.v1.", stringify!($service), "/", stringify!($method));

            fn route(&self) -> &str {
                &self.session
            }
        }

        impl SessionRpc for $request {
            fn session(&mut self) -> &mut String {
                &mut self.session
            }
        }
    )*)*};
}

session_rpcs! {
    SessionService {
        GetSession(GetSessionRequest) -> GetSessionResponse;
        ConfigureSession(ConfigureSessionRequest) -> ConfigureSessionResponse;
        ResetSession(ResetSessionRequest) -> ResetSessionResponse;
        KeepSession(KeepSessionRequest) -> KeepSessionResponse;
        CloseSession(CloseSessionRequest) -> CloseSessionResponse;
        GrantWriter(GrantWriterRequest) -> GrantWriterResponse;
        Apply(ApplyRequest) -> ApplyResponse;
        ForkSession(ForkSessionRequest) -> ForkSessionResponse;
    }
    SymbolService {
        Define(DefineRequest) -> DefineResponse;
        Redefine(RedefineRequest) -> RedefineResponse;
        Undefine(UndefineRequest) -> UndefineResponse;
        ReplaceModule(ReplaceModuleRequest) -> ReplaceModuleResponse;
        UnloadModule(UnloadModuleRequest) -> UnloadModuleResponse;
        GetSymbol(GetSymbolRequest) -> GetSymbolResponse;
        ListMembers(ListMembersRequest) -> ListMembersResponse;
        GetScope(GetScopeRequest) -> GetScopeResponse;
        GetSource(GetSourceRequest) -> GetSourceResponse;
        ListDiagnostics(ListDiagnosticsRequest) -> ListDiagnosticsResponse;
        Resolve(ResolveRequest) -> ResolveResponse;
        ComposeClass(ComposeClassRequest) -> ComposeClassResponse;
        GetClass(GetClassRequest) -> GetClassResponse;
        GetValue(GetValueRequest) -> GetValueResponse;
        SetValue(SetValueRequest) -> SetValueResponse;
        DeleteValue(DeleteValueRequest) -> DeleteValueResponse;
        ResizeArray(ResizeArrayRequest) -> ResizeArrayResponse;
        ListVariables(ListVariablesRequest) -> ListVariablesResponse;
    }
    FrameService {
        CreateFrame(CreateFrameRequest) -> CreateFrameResponse;
        DeclareLocal(DeclareLocalRequest) -> DeclareLocalResponse;
        PushFrame(PushFrameRequest) -> PushFrameResponse;
        DiscardFrame(DiscardFrameRequest) -> DiscardFrameResponse;
        PopFrame(PopFrameRequest) -> PopFrameResponse;
        AdvanceFrame(AdvanceFrameRequest) -> AdvanceFrameResponse;
        RestartFrame(RestartFrameRequest) -> RestartFrameResponse;
        GetFrame(GetFrameRequest) -> GetFrameResponse;
        ListFrames(ListFramesRequest) -> ListFramesResponse;
        CreateStack(CreateStackRequest) -> CreateStackResponse;
        DestroyStack(DestroyStackRequest) -> DestroyStackResponse;
        ListStacks(ListStacksRequest) -> ListStacksResponse;
    }
    HeapService {
        CreateObject(CreateObjectRequest) -> CreateObjectResponse;
        Instantiate(InstantiateRequest) -> InstantiateResponse;
        GetObject(GetObjectRequest) -> GetObjectResponse;
        ListObjects(ListObjectsRequest) -> ListObjectsResponse;
        DestroyObject(DestroyObjectRequest) -> DestroyObjectResponse;
        SpliceList(SpliceListRequest) -> SpliceListResponse;
        Hold(HoldRequest) -> HoldResponse;
        Release(ReleaseRequest) -> ReleaseResponse;
        Dispatch(DispatchRequest) -> DispatchResponse;
        RaiseEvent(RaiseEventRequest) -> RaiseEventResponse;
        ListDue(ListDueRequest) -> ListDueResponse;
        Confirm(ConfirmRequest) -> ConfirmResponse;
        ExplainObject(ExplainObjectRequest) -> ExplainObjectResponse;
        SurveyHeap(SurveyHeapRequest) -> SurveyHeapResponse;
        SweepHeap(SweepHeapRequest) -> SweepHeapResponse;
        Capture(CaptureRequest) -> CaptureResponse;
    }
    LinkService {
        GetContent(GetContentRequest) -> GetContentResponse;
        SetContent(SetContentRequest) -> SetContentResponse;
        Force(ForceRequest) -> ForceResponse;
        Subscribe(SubscribeRequest) -> SubscribeResponse;
        PlanAccess(PlanAccessRequest) -> PlanAccessResponse;
        Annotate(AnnotateRequest) -> AnnotateResponse;
        ClearAnnotation(ClearAnnotationRequest) -> ClearAnnotationResponse;
        Rescope(RescopeRequest) -> RescopeResponse;
        ListUsers(ListUsersRequest) -> ListUsersResponse;
        SuggestMoves(SuggestMovesRequest) -> SuggestMovesResponse;
    }
    HistoryService {
        Seek(SeekRequest) -> SeekResponse;
        ListWrites(ListWritesRequest) -> ListWritesResponse;
        GetFailure(GetFailureRequest) -> GetFailureResponse;
        TraceLine(TraceLineRequest) -> TraceLineResponse;
        ListSteps(ListStepsRequest) -> ListStepsResponse;
        ListCalls(ListCallsRequest) -> ListCallsResponse;
        FindOrigin(FindOriginRequest) -> FindOriginResponse;
        CountLines(CountLinesRequest) -> CountLinesResponse;
        ListOutput(ListOutputRequest) -> ListOutputResponse;
        GetTimeline(GetTimelineRequest) -> GetTimelineResponse;
        Locate(LocateRequest) -> LocateResponse;
    }
    DebugService {
        SetBreakpoints(SetBreakpointsRequest) -> SetBreakpointsResponse;
        ConfigureDebugger(ConfigureDebuggerRequest) -> ConfigureDebuggerResponse;
        Detach(DetachRequest) -> DetachResponse;
        Resume(ResumeRequest) -> ResumeResponse;
        Pause(PauseRequest) -> PauseResponse;
        Terminate(TerminateRequest) -> TerminateResponse;
        Evaluate(EvaluateRequest) -> EvaluateResponse;
        Assign(AssignRequest) -> AssignResponse;
        Complete(CompleteRequest) -> CompleteResponse;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_has_each_unary_rpc_under_its_service() {
        let (contract, table) = (include_str!("../../../proto/stillframe/v1/services.proto"), include_str!("rpc.rs"));
        for service in contract.split("\nservice ").skip(1) {
            let name = service.split(' ').next().unwrap();
            let listed = table.split_once(&format!("    {name} {{")).unwrap().1.split('}').next().unwrap();
            let rpcs =
                service.lines().filter_map(|line| line.strip_prefix("  rpc ")).filter(|it| !it.contains("stream "));
            for method in rpcs.filter_map(|rpc| rpc.split('(').next()) {
                assert!(
                    listed.contains(&format!(" {method}(")) || table.contains(&format!("{name}/{method}\"")),
                    "{method}"
                );
            }
        }
    }
}
