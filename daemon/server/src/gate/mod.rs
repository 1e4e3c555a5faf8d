//! What every call passes on its way to its service: the token, the limits, the metrics and a net for panics.

pub mod contract;
mod stream;
mod token;
pub mod weigher;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use hyper::{Request, Response, StatusCode, body::Incoming, header::CONTENT_TYPE};
use stillframe_proto::Reason;
pub use token::Tokens;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Code, Status, body::Body, service::Routes};
use tower::ServiceExt;

use self::{
    contract::{CONTRACT, Method},
    stream::{Stream, stopping},
    weigher::{Weighed, Weigher},
};
use crate::{
    call::{self, Call, out_of_time},
    failure::{Failure, Result, isolated},
    limits::Limits,
    metrics::Metrics,
    quota::Quota,
    registry::Registry,
    services,
};

pub struct Gate {
    registry: Arc<Registry>,
    /// Health and reflection.
    routes: Routes,
    /// `None` lets everyone in.
    tokens: Option<Tokens>,
    limits: Limits,
    is_open: AtomicBool,
    pub streams: Arc<Quota>,
    pub metrics: Metrics,
    /// The calls whose answers have not begun.
    pub calls: TaskTracker,
    pub stopping: CancellationToken,
}

/// What the calls of one connection share.
#[derive(Clone)]
pub struct Caller {
    pub streams: Arc<Quota>,
    /// Why it may only ask about health.
    pub refusal: Option<Failure>,
}

impl Gate {
    pub fn new(registry: Arc<Registry>, routes: Routes, tokens: Option<Tokens>, limits: Limits) -> Self {
        let (streams, (is_open, calls, stopping)) = (Quota::new(u64::MAX, "streams"), Default::default());
        let (routes, metrics) = (routes.prepare(), Metrics::new());
        Self { registry, routes, tokens, limits, is_open, streams, metrics, calls, stopping }
    }

    /// Until then, the sessions are still being recovered.
    pub fn open(&self) {
        self.is_open.store(true, Ordering::Release);
    }

    pub async fn call(&self, caller: &Caller, request: Request<Incoming>) -> Response<Body> {
        if !request.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"application/grpc")) {
            // gRPC's own failures have the status 200, which another kind of client would take for success.
            let mut refusal = Response::default();
            *refusal.status_mut() = StatusCode::UNSUPPORTED_MEDIA_TYPE;
            return refusal;
        }
        let Some(method) = CONTRACT.methods.get(request.uri().path()) else {
            return Status::unimplemented("the daemon has no such RPC").into_http();
        };
        let (_under_way, start) = (self.calls.token(), Instant::now());
        let response = isolated(self.answer(method, caller, request)).await.unwrap_or_else(Status::into_http);
        let code = response.headers().get(Status::GRPC_STATUS).map_or(Code::Ok, |it| Code::from_bytes(it.as_bytes()));
        let time = start.elapsed();
        self.metrics.count(&method.name, code, time);
        tracing::debug!(method = method.name, ?code, micros = time.as_micros() as u64, "answered");
        response
    }

    async fn answer(
        &self,
        method: &Method,
        caller: &Caller,
        request: Request<Incoming>,
    ) -> Result<Response<Body>, Status> {
        let is_onlooker = method.is_guarded && self.admit(method, caller, &request)?;
        let (deadline, most_work) =
            (call::deadline(request.headers()), Duration::from_millis(self.limits.max_work_ms.into()));
        let weigher = Weigher::new(method.request, &self.limits, self.registry.memory.record(0));
        let request = request.map(|body| Body::new(Weighed { body, weigher }));
        let answer = self.route(method, Call { is_onlooker, deadline, most_work }, request);
        let answer = async {
            match deadline {
                Some(deadline) => tokio::time::timeout_at(deadline.into(), answer).await.map_err(|_| out_of_time()),
                None => Ok(answer.await),
            }
        };
        if !method.is_stream {
            return Ok(answer.await?);
        }
        let claims = [caller.streams.claim(1)?, self.streams.record(1)];
        // Health ends its own streams, once it has told them.
        let cut = method.is_guarded.then(|| self.stopping.clone());
        let response = match &cut {
            Some(cut) => cut.run_until_cancelled(answer).await.ok_or_else(stopping)?,
            None => answer.await,
        }?;
        Ok(response.map(|body| Body::new(Stream::new(body, cut, deadline, claims))))
    }

    async fn route(&self, method: &Method, call: Call, request: Request<Body>) -> Response<Body> {
        if method.is_guarded {
            return services::answer(&self.registry, &method.name, call, request).await;
        }
        let Ok(response) = self.routes.clone().oneshot(request).await;
        response
    }

    /// Says whether the caller has only the read-only token.
    fn admit(&self, method: &Method, caller: &Caller, request: &Request<Incoming>) -> Result<bool> {
        let is_onlooker = self.tokens.as_ref().map_or(Ok(false), |tokens| tokens.is_read_only(request.headers()))?;
        if is_onlooker && !method.is_read {
            let message = format!("{} needs the full token, and this one is read-only", method.name);
            return Err(Failure::new(Reason::ReadOnly, message));
        }
        if !self.is_open.load(Ordering::Acquire) {
            return Err(Failure::new(Reason::Recovering, "the daemon is still reading its sessions; try again"));
        }
        caller.refusal.clone().map_or(Ok(is_onlooker), Err)
    }
}
