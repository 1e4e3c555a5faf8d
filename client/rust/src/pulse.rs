//! Telling a daemon that is busy from one that is frozen, by asking about its health on another connection.

use std::{fmt, sync::Arc, time::Duration};

use tokio::{
    sync::Mutex,
    time::{Instant, sleep, timeout},
};
use tonic::service::interceptor::InterceptedService;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::{Error, Target, client::Headers, connector};

/// How long a wait lasts before each question.
pub(crate) const INTERVAL: Duration = Duration::from_secs(1);
/// How long the daemon has to answer one.
const PATIENCE: Duration = Duration::from_secs(3);

/// What came of a question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Answer,
    /// A daemon that is stopping takes no connection, and still finishes its calls.
    Refusal,
    Silence,
}

#[derive(Clone)]
pub(crate) struct Pulse {
    target: Arc<Target>,
    /// Calls that wait at the same time share a question.
    last: Arc<Mutex<Option<(Instant, Sign)>>>,
}

impl Pulse {
    pub fn of(target: Target) -> Self {
        Self { target: target.into(), last: Arc::default() }
    }

    pub async fn take(&self, headers: Headers) -> Sign {
        let mut last = self.last.lock().await;
        if let Some((_, sign)) = last.filter(|(when, _)| when.elapsed() < INTERVAL / 2) {
            return sign;
        }
        let sign = self.take_within(PATIENCE, headers).await;
        last.insert((Instant::now(), sign)).1
    }

    pub async fn take_within(&self, patience: Duration, headers: Headers) -> Sign {
        let ask = async {
            let channel = connector::connect(Target::clone(&self.target)).await?;
            let mut health = HealthClient::new(InterceptedService::new(channel, headers));
            Ok::<_, Error>(health.check(HealthCheckRequest::default()).await?)
        };
        match timeout(patience, Box::pin(ask)).await {
            Ok(Err(error)) if error.is_absence() => Sign::Refusal,
            Ok(_) => Sign::Answer,
            Err(_) => Sign::Silence,
        }
    }

    /// Waits for as long as the work takes, unless the daemon falls silent.
    pub async fn watch<T>(&self, headers: Headers, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let silence = async {
            sleep(INTERVAL).await;
            while self.take(headers.clone()).await != Sign::Silence {
                sleep(INTERVAL).await;
            }
        };
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = silence => Err(self.silent()),
        }
    }

    pub fn silent(&self) -> Error {
        Error::Silent { address: self.target.address.clone() }
    }
}

impl fmt::Debug for Pulse {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Pulse").field(&self.target.address).finish()
    }
}
