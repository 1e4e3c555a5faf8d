//! Starting and stopping the daemon.

mod home;
mod listener;
mod options;
mod token;

use std::{sync::Arc, time::Duration};

pub use options::Options;
use stillframe_proto::{
    DESCRIPTORS, MAX_MESSAGE_BYTES, debug_service_server::DebugServiceServer, frame_service_server::FrameServiceServer,
    heap_service_server::HeapServiceServer, history_service_server::HistoryServiceServer, home::Home,
    link_service_server::LinkServiceServer, session_service_server::SessionServiceServer,
    symbol_service_server::SymbolServiceServer,
};
use tokio::{
    sync::oneshot,
    task::{JoinHandle, JoinSet, block_in_place, spawn_blocking},
};
use tonic::{
    server::NamedService,
    service::{Routes, interceptor::InterceptedService},
};
use tonic_health::{ServingStatus, server::HealthReporter};

use self::{home::ClaimedHome, listener::Endpoint, token::Guard};
use crate::{journal::Database, registry::Registry, services::Services};

/// How long calls under way get to finish. An idle or stalled connection would otherwise hold the daemon forever.
const DRAIN: Duration = Duration::from_millis(500);
/// The time between flushes of the journal, and between rounds of upkeep.
const BEAT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The options contradict each other, or are unsafe.
    #[error("{0}")]
    Usage(String),
    #[error("another daemon is using {0}; stop it, or set STILLFRAME_HOME to another folder")]
    HomeInUse(String),
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: std::io::Error },
    #[error("cannot use the journal {file}, as {cause}")]
    Journal { file: String, cause: String },
    #[error("cannot describe the contract: {0}")]
    Reflection(#[from] tonic_reflection::server::Error),
}

impl StartError {
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_))
    }

    fn io(action: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action: action.to_string(), cause }
    }
}

/// A running daemon. It needs tokio's multi-thread runtime.
pub struct Daemon {
    address: String,
    token: Option<String>,
    health: HealthReporter,
    /// Those that health reports on. The empty name is the daemon as a whole.
    service_names: Vec<&'static str>,
    shutdown: oneshot::Sender<()>,
    server: JoinHandle<()>,
    registry: Arc<Registry>,
    chores: JoinSet<()>,
    home: ClaimedHome,
}

impl Daemon {
    /// Binds, leaves its address and token in `home`, and recovers the sessions that are stored there.
    /// Health says not serving until [`Self::ready`].
    pub async fn start(options: Options, home: &Home) -> Result<Self, StartError> {
        let endpoint = Endpoint::parse(&options)?;
        let home = ClaimedHome::claim(home)?;
        let token = if options.no_auth { None } else { Some(options.token.clone().map_or_else(|| home.token(), Ok)?) };
        let file = home.journal_file();
        let unusable = |cause: crate::journal::Error| StartError::Journal {
            file: file.display().to_string(),
            cause: cause.to_string(),
        };
        let database =
            (!options.in_memory).then(|| Database::open(&file, options.sync)).transpose().map_err(unusable)?;
        let registry = Arc::new(Registry::new(database, options.limits(), options.patience()));
        let listener = endpoint.bind()?;

        let guard = Guard::new(token.as_deref());
        let (health, health_service) = tonic_health::server::health_reporter();
        let (routes, service_names) =
            routes(Routes::new(health_service), Services { registry: registry.clone() }, &guard)?;
        report(&health, &service_names, ServingStatus::NotServing).await;
        let address = listener.address.clone();
        home.publish(&address)?;
        let (shutdown, stopped) = oneshot::channel();
        let server = tokio::spawn(listener.serve(routes, async { _ = stopped.await }));

        block_in_place(|| registry.recover()).map_err(unusable)?;
        guard.open();
        let (mut chores, retention) = (JoinSet::new(), options.retention());
        chores.spawn(every_beat(registry.clone(), Registry::flush));
        chores.spawn(every_beat(registry.clone(), move |registry| registry.tend(retention)));
        Ok(Self { address, token, health, service_names, shutdown, server, registry, chores, home })
    }

    /// `HOST:PORT` or `unix:PATH`, as a client on this machine would dial it.
    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    pub async fn ready(&self) {
        report(&self.health, &self.service_names, ServingStatus::Serving).await;
        tracing::info!(address = self.address, "serving");
    }

    /// Lets calls under way finish, for a short while.
    pub async fn stop(mut self) {
        report(&self.health, &self.service_names, ServingStatus::NotServing).await;
        for name in &self.service_names {
            // Ends the streams that watch it.
            self.health.clear_service_status(name).await;
        }
        _ = self.shutdown.send(());
        if tokio::time::timeout(DRAIN, &mut self.server).await.is_err() {
            self.server.abort();
            _ = self.server.await;
        }
        self.chores.abort_all();
        block_in_place(|| self.registry.flush());
        drop(self.home);
        tracing::info!("stopped");
    }
}

/// Adds reflection and the guarded services, and lists the names that health reports on.
fn routes(open: Routes, services: Services, guard: &Guard) -> Result<(Routes, Vec<&'static str>), StartError> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let mut routes = open.add_service(reflection().build_v1()?).add_service(reflection().build_v1alpha()?);
    let mut names = vec![""];
    macro_rules! add_guarded {
        ($($server:ident),*) => {$(
            let server = $server::new(services.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
            routes = routes.add_service(InterceptedService::new(server, guard.clone()));
            names.push($server::<Services>::NAME);
        )*};
    }
    add_guarded!(
        SessionServiceServer,
        SymbolServiceServer,
        FrameServiceServer,
        HeapServiceServer,
        LinkServiceServer,
        HistoryServiceServer,
        DebugServiceServer
    );
    Ok((routes, names))
}

async fn every_beat(registry: Arc<Registry>, chore: impl Fn(&Registry) + Copy + Send + 'static) {
    loop {
        tokio::time::sleep(BEAT).await;
        let registry = registry.clone();
        _ = spawn_blocking(move || chore(&registry)).await;
    }
}

async fn report(health: &HealthReporter, names: &[&str], status: ServingStatus) {
    for name in names {
        health.set_service_status(name, status).await;
    }
}
