use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use stillframe_proto::Reason;
use subtle::ConstantTimeEq;
use tonic::{Request, Status, service::Interceptor};

use crate::failure::Failure;

/// Refuses a call that lacks the token, or that comes before the daemon has its sessions back.
#[derive(Clone)]
pub struct Guard {
    token: Option<Arc<str>>,
    is_open: Arc<AtomicBool>,
}

impl Guard {
    pub fn new(token: Option<&str>) -> Self {
        Self { token: token.map(Arc::from), is_open: Arc::default() }
    }

    pub fn open(&self) {
        self.is_open.store(true, Ordering::Release);
    }
}

impl Interceptor for Guard {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        if !self.is_open.load(Ordering::Acquire) {
            return Err(Failure::new(Reason::Recovering, "the daemon is still reading its sessions; try again").into());
        }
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
