//! The port for probes and for Prometheus. It needs no token or TLS, and so tells nothing of any session.

use std::{convert::Infallible, sync::Arc, time::Duration};

use hyper::{Request, Response, StatusCode, body::Incoming, header::CONTENT_TYPE, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use tokio::{task::JoinSet, time::timeout};
use tonic::{body::Body, service::Routes};
use tower::ServiceExt;

use super::{connections::Connections, listener::Listener};
use crate::{gate::Gate, metrics::Metrics, registry::Registry};

/// A probe or a scrape is brief, and its sender connects again.
const LIFETIME: Duration = Duration::from_secs(30);
const MOST_CONNECTIONS: usize = 256;

pub struct Monitor {
    pub health: Routes,
    pub gate: Arc<Gate>,
    pub registry: Arc<Registry>,
    pub connections: Arc<Connections>,
}

impl Monitor {
    pub async fn serve(self, listener: Listener) {
        let (monitor, mut open) = (Arc::new(self), JoinSet::new());
        loop {
            let socket = listener.accept().await;
            while open.try_join_next().is_some() {}
            // Those that linger must not keep a probe out.
            if open.len() >= MOST_CONNECTIONS {
                open = JoinSet::new();
            }
            let monitor = monitor.clone();
            let service = service_fn(move |request| monitor.clone().answer(request));
            open.spawn(async move {
                let http = auto::Builder::new(TokioExecutor::new());
                _ = timeout(LIFETIME, http.serve_connection(TokioIo::new(socket), service)).await;
            });
        }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
        let response = match request.uri().path() {
            "/metrics" => Response::builder().header(CONTENT_TYPE, Metrics::CONTENT_TYPE).body(Body::new(self.page())),
            path if path.starts_with("/grpc.") => return self.health.clone().oneshot(request).await,
            _ => Response::builder().status(StatusCode::NOT_FOUND).body(Body::empty()),
        };
        Ok(response.unwrap_or_default())
    }

    fn page(&self) -> String {
        let (memory, census) = (&self.registry.memory, self.registry.census());
        self.gate.metrics.page([
            ("sessions", "Sessions, in memory or not", self.registry.sessions.used()),
            ("sessions_in_memory", "Sessions that are in memory", census.in_memory),
            ("sessions_damaged", "Sessions that cannot be read", census.damaged),
            ("memory_bytes", "What counts against --max-memory-bytes", memory.used()),
            ("memory_limit_bytes", "The value of --max-memory-bytes", memory.most),
            ("history_bytes", "The part of that memory which is history", census.history_bytes),
            ("journal_bytes", "What counts against --max-disk-bytes", self.registry.disk_bytes()),
            ("connections", "Open connections", self.connections.admitted.used()),
            ("streams", "Open streams", self.gate.streams.used()),
        ])
    }
}
