//! The connection to a daemon.

use std::time::Duration;

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, Endpoint},
};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{
    Error, Target, connector,
    proto::{
        MAX_MESSAGE_BYTES, debug_service_client::DebugServiceClient, home::UNIX_PREFIX,
        link_service_client::LinkServiceClient,
    },
};

type Transport = InterceptedService<Channel, Bearer>;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection to a daemon. Clones share it. If it breaks, the next call connects again.
#[derive(Clone, Debug)]
pub struct Client {
    channel: Channel,
    bearer: Bearer,
}

impl Client {
    /// Connects to the daemon that [`Target::from_env`] finds.
    pub async fn connect() -> Result<Self, Error> {
        Self::connect_to(Target::from_env()?).await
    }

    /// Connects to this daemon.
    pub async fn connect_to(target: Target) -> Result<Self, Error> {
        let Target { address, token, origin, .. } = target.clone();
        let bearer = Bearer(token.as_deref().map(header).transpose()?);
        let Some(endpoint) = endpoint(&address) else { return Err(Error::BadAddress { address, origin }) };
        let connector = tower::service_fn(move |_| connector::open(target.clone()));
        match endpoint.connect_timeout(CONNECT_TIMEOUT).connect_with_connector(connector).await {
            Ok(channel) => Ok(Self { channel, bearer }),
            Err(cause) => Err(Error::NoDaemon { address, origin, cause }),
        }
    }

    /// Whether the daemon says that it is serving. It is not while it starts or stops.
    pub async fn health(&self) -> Result<bool, Error> {
        let reply = HealthClient::new(self.channel.clone()).check(HealthCheckRequest::default()).await?;
        Ok(reply.get_ref().status() == ServingStatus::Serving)
    }

    /// The connection with its token, for any generated stub.
    pub fn transport(&self) -> InterceptedService<Channel, impl Interceptor + Clone + Send + use<>> {
        InterceptedService::new(self.channel.clone(), self.bearer.clone())
    }

    pub(crate) fn debugging(&self) -> DebugServiceClient<Transport> {
        DebugServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn links(&self) -> LinkServiceClient<Transport> {
        LinkServiceClient::with_interceptor(self.channel.clone(), self.bearer.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}

fn endpoint(address: &str) -> Option<Endpoint> {
    if address.starts_with(UNIX_PREFIX) {
        // HTTP/2 wants an authority, and a socket's path is not one.
        return Some(Endpoint::from_static("http://localhost"));
    }
    Endpoint::from_shared(format!("http://{address}")).ok().filter(|endpoint| endpoint.uri().port().is_some())
}

fn header(token: &str) -> Result<AsciiMetadataValue, Error> {
    let mut header: AsciiMetadataValue = format!("Bearer {token}").parse().map_err(|_| Error::BadToken)?;
    // Keeps it out of `Debug` output and out of HTTP/2's compression tables.
    header.set_sensitive(true);
    Ok(header)
}

#[derive(Clone, Debug)]
pub(crate) struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}
