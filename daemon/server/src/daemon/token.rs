use std::sync::Arc;

use stillframe_proto::Reason;
use subtle::ConstantTimeEq;
use tonic::{Request, Status, service::Interceptor};

use crate::failure::Failure;

/// Refuses a call that lacks the token.
#[derive(Clone)]
pub struct Guard {
    token: Option<Arc<str>>,
}

impl Guard {
    pub fn new(token: Option<&str>) -> Self {
        Self { token: token.map(Arc::from) }
    }
}

impl Interceptor for Guard {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let Some(token) = &self.token else { return Ok(request) };
        let header = request.metadata().get("authorization").and_then(|header| header.to_str().ok());
        match header.and_then(|header| header.split_once(' ')) {
            Some((scheme, given))
                if scheme.eq_ignore_ascii_case("Bearer") && given.as_bytes().ct_eq(token.as_bytes()).into() =>
            {
                Ok(request)
            }
            _ => {
                let cure = "send `authorization: Bearer TOKEN`, with what `stillframe token` prints";
                Err(Failure::new(Reason::BadToken, format!("the token is missing or wrong; {cure}")).into())
            }
        }
    }
}

pub fn generate() -> std::io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
