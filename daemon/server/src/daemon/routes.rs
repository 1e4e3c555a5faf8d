//! The standard services: reflection, and what health says of the daemon's own.

use std::sync::LazyLock;

use stillframe_proto::DESCRIPTORS;
use tonic::service::Routes;
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::{ServiceExt, service_fn};

use crate::gate::contract::CONTRACT;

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
pub async fn routes() -> (Routes, Health) {
    let (reporter, health) = tonic_health::server::health_reporter();
    let names = CONTRACT.services.iter().map(String::as_str).chain([""]).collect();
    let health = Health { reporter, names, routes: Routes::new(health) };
    let routes = health.routes.clone();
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
