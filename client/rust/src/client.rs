//! The connection to a daemon.

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{
    Error, Target, connector,
    proto::{debug_service_client::DebugServiceClient, link_service_client::LinkServiceClient, node},
};

pub(crate) type Transport = InterceptedService<Channel, Headers>;

/// A connection to a daemon. Clones share it. If it breaks, the next call connects again.
#[derive(Clone, Debug)]
pub struct Client {
    channel: Channel,
    headers: Headers,
}

impl Client {
    /// Connects to the daemon that [`Target::from_env`] finds.
    pub async fn connect() -> Result<Self, Error> {
        Self::connect_to(Target::from_env()?).await
    }

    /// Connects to this daemon.
    pub async fn connect_to(target: Target) -> Result<Self, Error> {
        let token = target.token.as_deref().map(bearer).transpose()?;
        let node = target.node.as_deref().map(|name| node_header(name).ok_or_else(|| Error::BadNode(name.into())));
        let headers = Headers { token, node: node.transpose()? };
        Ok(Self { channel: connector::connect(target).await?, headers })
    }

    /// Whether the daemon says that it is serving. It is not while it starts or stops.
    pub async fn health(&self) -> Result<bool, Error> {
        let reply = HealthClient::new(self.transport()).check(HealthCheckRequest::default()).await?;
        Ok(reply.get_ref().status() == ServingStatus::Serving)
    }

    /// The connection with its token, for any generated stub.
    pub fn transport(&self) -> InterceptedService<Channel, impl Interceptor + Clone + Send + use<>> {
        self.transport_to("")
    }

    /// A proxy routes its calls to the node that this session's id or name starts with.
    pub(crate) fn transport_to(&self, session: &str) -> Transport {
        let node = node::split(session).0.and_then(node_header).or_else(|| self.headers.node.clone());
        InterceptedService::new(self.channel.clone(), Headers { token: self.headers.token.clone(), node })
    }

    pub(crate) fn debugging(&self, session: &str) -> DebugServiceClient<Transport> {
        DebugServiceClient::new(self.transport_to(session)).max_decoding_message_size(usize::MAX)
    }

    pub(crate) fn links(&self, session: &str) -> LinkServiceClient<Transport> {
        LinkServiceClient::new(self.transport_to(session)).max_decoding_message_size(usize::MAX)
    }
}

fn node_header(name: &str) -> Option<AsciiMetadataValue> {
    name.parse().ok().filter(|_| node::is_name(name))
}

fn bearer(token: &str) -> Result<AsciiMetadataValue, Error> {
    let mut header: AsciiMetadataValue = format!("Bearer {token}").parse().map_err(|_| Error::BadToken)?;
    // Keeps it out of `Debug` output and out of HTTP/2's compression tables.
    header.set_sensitive(true);
    Ok(header)
}

#[derive(Clone, Debug)]
pub(crate) struct Headers {
    token: Option<AsciiMetadataValue>,
    node: Option<AsciiMetadataValue>,
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        for (name, value) in [("authorization", &self.token), (node::HEADER, &self.node)] {
            if let Some(value) = value {
                request.metadata_mut().insert(name, value.clone());
            }
        }
        Ok(request)
    }
}
