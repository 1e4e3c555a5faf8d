//! The replies of an open stream.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use hyper::{
    HeaderMap,
    body::{self, Bytes, Frame},
};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::{Status, body::Body};

use crate::quota::Claim;

/// It counts against the limits while it lasts, and ends when the daemon stops.
pub struct Stream {
    body: Body,
    stopping: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
    _claims: [Claim; 2],
}

impl Stream {
    pub fn new(body: Body, stopping: Option<CancellationToken>, claims: [Claim; 2]) -> Self {
        Self { body, stopping: stopping.map(|token| Box::pin(token.cancelled_owned())), _claims: claims }
    }
}

/// It has no reason, as a broken connection has none: clients wait for the next daemon in the same way.
pub fn stopping() -> Status {
    Status::unavailable("the daemon is stopping")
}

impl body::Body for Stream {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        // This comes first, so that no debugger takes the end of its runtime's stream for the end of the program.
        if self.stopping.take_if(|stopping| stopping.as_mut().poll(context).is_ready()).is_some() {
            self.body = Body::empty();
            let mut trailers = HeaderMap::new();
            return Poll::Ready(Some(stopping().add_header(&mut trailers).map(|()| Frame::trailers(trailers))));
        }
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
