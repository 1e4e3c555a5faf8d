//! Starting and stopping the daemon.

mod connections;
mod home;
mod listener;
mod monitor;
mod options;
mod routes;
mod socket;
mod tls;

use std::{sync::Arc, time::Duration};

pub use options::Options;
use stillframe_proto::home::{Home, TLS_PREFIX};
use tokio::{
    task::{JoinSet, block_in_place, spawn_blocking},
    time::{Instant, timeout_at},
};
use tonic_health::ServingStatus;

use self::{
    connections::{Connections, Security},
    home::ClaimedHome,
    listener::{ANY_LOOPBACK_PORT, Endpoint},
    monitor::Monitor,
    routes::{Health, routes},
    tls::Tls,
};
use crate::{
    gate::{Gate, Tokens},
    journal::{self, Store},
    registry::Registry,
};

/// The time between flushes of the journal, and between rounds of upkeep.
const BEAT: Duration = Duration::from_secs(1);
/// How long the last answers have to reach their callers. A client that is idle may never acknowledge the goodbye.
const LINGER: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The options contradict each other, or are unsafe.
    #[error("{0}")]
    Usage(String),
    #[error("another daemon is using {0}; stop it, or set STILLFRAME_HOME to another folder")]
    HomeInUse(String),
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: std::io::Error },
    #[error("cannot use the sessions in {home}, as {cause}")]
    Journal { home: String, cause: String },
    #[error("cannot use --tls-cert and --tls-key: {0}")]
    Tls(String),
}

impl StartError {
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_))
    }

    fn journal(home: &ClaimedHome) -> impl FnOnce(journal::Error) -> Self {
        |cause| Self::Journal { home: home.path().display().to_string(), cause: cause.to_string() }
    }

    fn io(action: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action: action.to_string(), cause }
    }
}

/// A running daemon. It needs tokio's multi-thread runtime.
pub struct Daemon {
    /// Where it listens: `HOST:PORT`, `https://HOST:PORT` or `unix:PATH`.
    pub address: String,
    /// Where clients on this machine reach it without TLS.
    pub local_address: String,
    pub monitor_address: Option<String>,
    /// The full one.
    pub token: Option<String>,
    drain: Duration,
    health: Health,
    gate: Arc<Gate>,
    registry: Arc<Registry>,
    listeners: JoinSet<()>,
    chores: JoinSet<()>,
    home: ClaimedHome,
}

impl Daemon {
    /// Listens, and leaves its socket, address and tokens in `home`. Only health and reflection answer until [`Self::recover`].
    pub async fn start(options: Options, home: &Home) -> Result<Self, StartError> {
        let endpoint = Endpoint::of_clients(&options)?;
        let monitor = options.monitor.as_deref().map(Endpoint::parse).transpose()?;
        let tls = options.tls_cert.as_ref().zip(options.tls_key.as_ref());
        let tls = tls.map(|(certificate, key)| Tls::open(certificate, key)).transpose()?;
        let mut home = ClaimedHome::claim(home)?;
        let tokens = (!options.no_auth).then(|| home.tokens(&options)).transpose()?;
        let store = (!options.in_memory).then(|| Store::new(home.path(), options.sync));

        let node = options.node.clone().unwrap_or_default();
        let registry = Arc::new(Registry::new(store, node, &options.limits, options.patience(), options.retention()));
        let (routes, health) = routes().await;
        let token = tokens.as_ref().map(|Tokens { full, .. }| full.clone());
        let gate = Arc::new(Gate::new(registry.clone(), routes, tokens, options.limits));
        let connections = Connections::new(gate.clone(), &options);

        let (mut listeners, mut chores) = (JoinSet::new(), JoinSet::new());
        let mut aliases = Vec::new();
        let mut listen = |endpoint: Endpoint, given: &str, tls: Option<Tls>| {
            let (listener, scheme) = (endpoint.bind()?, if tls.is_some() { TLS_PREFIX } else { "" });
            aliases.extend(listener.aliases(given).iter().map(|alias| format!("{scheme}{alias}")));
            let address = format!("{scheme}{}", listener.address);
            listeners.spawn(connections.clone().serve(listener, tls.map_or(Security::Plain, Security::Tls)));
            Ok::<_, StartError>(address)
        };
        let address = listen(endpoint, &options.listen, tls.clone())?;
        let local_address = match tls {
            // A certificate seldom names the loopback address, and local stubs should need no roots.
            Some(_) => listen(Endpoint::Tcp(ANY_LOOPBACK_PORT), "", None)?,
            None => address.clone(),
        };
        let monitor_address = monitor.map(Endpoint::bind).transpose()?.map(|listener| {
            let address = listener.address.clone();
            let (health, gate, registry) = (health.routes.clone(), gate.clone(), registry.clone());
            chores.spawn(Monitor { health, gate, registry, connections: connections.clone() }.serve(listener));
            address
        });
        if let Some(socket) = home.publish(&local_address, aliases)? {
            listeners.spawn(connections.serve(socket, tls.map_or(Security::Plain, Security::Either)));
        }

        let drain = Duration::from_millis(options.drain_ms.into());
        chores.spawn(every_beat(registry.clone(), Registry::flush));
        chores.spawn(every_beat(registry.clone(), Registry::tend));
        Ok(Self {
            address,
            local_address,
            monitor_address,
            token,
            drain,
            health,
            gate,
            registry,
            listeners,
            chores,
            home,
        })
    }

    /// Lists the stored sessions, and then takes calls. Health says not serving until [`Self::ready`].
    pub async fn recover(&self) -> Result<(), StartError> {
        let registry = self.registry.clone();
        let recovered = spawn_blocking(move || registry.recover()).await;
        recovered
            .unwrap_or_else(|fault| Err(std::io::Error::from(fault).into()))
            .map_err(StartError::journal(&self.home))?;
        self.gate.open();
        Ok(())
    }

    pub async fn ready(&self) {
        self.health.report(ServingStatus::Serving).await;
        tracing::info!(address = self.address, "serving");
    }

    /// Ends every stream, and lets the calls under way finish until the deadline.
    pub async fn stop(mut self) {
        let deadline = Instant::now() + self.drain;
        self.health.report(ServingStatus::NotServing).await;
        self.home.withdraw();
        self.gate.stopping.cancel();
        self.gate.calls.close();
        if timeout_at(deadline, self.gate.calls.wait()).await.is_err() {
            tracing::warn!(calls = self.gate.calls.len(), "cut calls short, as --drain-ms has passed");
        }
        self.health.clear().await;
        let closed = async { while self.listeners.join_next().await.is_some() {} };
        _ = timeout_at(deadline.min(Instant::now() + LINGER), closed).await;
        self.listeners.shutdown().await;
        self.chores.abort_all();
        block_in_place(|| self.registry.flush());
        drop(self.home);
        tracing::info!("stopped");
    }
}

async fn every_beat(registry: Arc<Registry>, chore: impl Fn(&Registry) + Copy + Send + 'static) {
    loop {
        tokio::time::sleep(BEAT).await;
        let registry = registry.clone();
        _ = spawn_blocking(move || chore(&registry)).await;
    }
}
