//! Reading and decoding a runtime's next requests, while the one before is applied.

use std::{pin::pin, sync::Arc};

use prost::Message;
use stillframe_proto as pb;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tonic::{Status, Streaming};

use crate::resident::runner::Outbox;

/// Only the latest request counts against the daemon's memory, so no more than this is read ahead.
const MOST_AHEAD: usize = 2;
const MOST_BYTES_AHEAD: usize = 512 << 10;

pub enum Arrival {
    /// With its length on the wire.
    Request(Box<pb::RunRequest>, usize, OwnedSemaphorePermit),
    /// The runtime has closed its side, or the call has failed.
    End(Result<(), Status>),
    /// The session has let go of the runtime.
    Broken,
}

/// It reads only while half of the outbox is free.
pub fn read_ahead(
    mut requests: Streaming<pb::RunRequest>,
    outbox: Outbox,
    broken: impl Future<Output = ()> + Send + 'static,
) -> mpsc::Receiver<Arrival> {
    let ((sender, arrivals), room) = (mpsc::channel(MOST_AHEAD), Arc::new(Semaphore::new(MOST_BYTES_AHEAD)));
    tokio::spawn(async move {
        let mut broken = pin!(broken);
        loop {
            let next = async {
                // A runtime that has closed its side may no longer read, and what it sent still counts.
                drop(outbox.reserve_many(outbox.max_capacity() / 2).await);
                requests.message().await
            };
            let request = tokio::select! {
                biased;
                request = next => match request {
                    Ok(Some(request)) => request,
                    end => return sender.send(Arrival::End(end.map(drop))).await.ok(),
                },
                () = &mut broken => return sender.send(Arrival::Broken).await.ok(),
                () = sender.closed() => return None,
            };
            let length = request.encoded_len();
            let share = room.clone().acquire_many_owned(length.min(MOST_BYTES_AHEAD) as u32).await.ok()?;
            sender.send(Arrival::Request(Box::new(request), length, share)).await.ok()?;
            drop(room.acquire().await);
        }
    });
    arrivals
}
