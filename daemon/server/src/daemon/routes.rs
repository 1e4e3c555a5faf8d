//! The services that the daemon offers, and what health says of them.

use std::sync::LazyLock;

use stillframe_proto::{
    DESCRIPTORS, debug_service_server::DebugServiceServer, frame_service_server::FrameServiceServer,
    heap_service_server::HeapServiceServer, history_service_server::HistoryServiceServer,
    link_service_server::LinkServiceServer, session_service_server::SessionServiceServer,
    symbol_service_server::SymbolServiceServer,
};
use tonic::{server::NamedService, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::{ServiceExt, service_fn};

use crate::services::Services;

/// The name under which health says only that the daemon runs, recovered or not.
const LIVE: &str = "live";

/// It takes a megabyte, and most daemons are never asked.
static REFLECTION: LazyLock<Routes> = LazyLock::new(|| {
    let builder = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let (v1, v1alpha) = (builder().build_v1(), builder().build_v1alpha());
    Routes::new(v1.expect("the build encoded it")).add_service(v1alpha.expect("the build encoded it"))
});

pub struct Health {
    reporter: HealthReporter,
    /// The empty name is the daemon as a whole.
    names: Vec<&'static str>,
    /// Health alone.
    pub routes: Routes,
}

/// Health says not serving at first.
pub async fn routes(services: Services) -> (Routes, Health) {
    let (reporter, health) = tonic_health::server::health_reporter();
    let mut health = Health { reporter, names: vec![""], routes: Routes::new(health) };
    let mut routes = health.routes.clone();
    macro_rules! add {
        ($($server:ident),*) => {$(
            // The gate has weighed the request already.
            routes = routes.add_service($server::new(services.clone()).max_decoding_message_size(usize::MAX));
            health.names.push($server::<Services>::NAME);
        )*};
    }
    add!(
        SessionServiceServer,
        SymbolServiceServer,
        FrameServiceServer,
        HeapServiceServer,
        LinkServiceServer,
        HistoryServiceServer,
        DebugServiceServer
    );
    health.report(ServingStatus::NotServing).await;
    health.reporter.set_service_status(LIVE, ServingStatus::Serving).await;
    (
        routes.into_axum_router().fallback_service(service_fn(|request| REFLECTION.clone().oneshot(request))).into(),
        health,
    )
}

impl Health {
    pub async fn report(&self, status: ServingStatus) {
        for name in &self.names {
            self.reporter.set_service_status(name, status).await;
        }
    }

    /// Ends the streams that watch it.
    pub async fn clear(&mut self) {
        for name in self.names.iter().chain([&LIVE]) {
            self.reporter.clear_service_status(name).await;
        }
    }
}
