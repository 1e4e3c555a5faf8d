//! Export and import: an archive as a stream of messages. Neither side ever holds the whole file.

use std::io::{self, BufWriter, Read, Write};

use stillframe_proto::{self as pb, Reason};
use tokio::{
    runtime::Handle,
    sync::mpsc,
    task::{block_in_place, spawn_blocking},
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use crate::{
    failure::{Failure, Result},
    journal::{self, archive},
    registry::{Birth, Registry},
};

const PIECE_BYTES: usize = 1 << 20;

type Outgoing = Result<pb::ExportSessionResponse, Status>;

pub fn export(registry: &Registry, request: pb::ExportSessionRequest) -> Result<ReceiverStream<Outgoing>> {
    let hosted = registry.find(&request.session)?;
    let (name, session) = (hosted.record.name.clone(), block_in_place(|| hosted.copy(request.revision))?);
    let (pieces, receiver) = mpsc::channel(2);
    spawn_blocking(move || {
        let mut file = BufWriter::with_capacity(PIECE_BYTES, Download(&pieces));
        if let Err(cause) = archive::write(&mut file, &name, &session) {
            _ = pieces.blocking_send(Err(Failure::storage(cause).into()));
        }
    });
    Ok(ReceiverStream::new(receiver))
}

pub async fn import(
    registry: &Registry,
    mut pieces: Streaming<pb::ImportSessionRequest>,
) -> Result<pb::ImportSessionResponse, Status> {
    let pb::ImportSessionRequest { data, name, ephemeral } = pieces.message().await?.unwrap_or_default();
    block_in_place(|| {
        let mut file = Upload { piece: io::Cursor::new(data), pieces };
        let (exported_as, session) = archive::read(&mut file, registry.limits).map_err(|cause| {
            let reason =
                if matches!(cause, journal::Error::TooLarge(_)) { Reason::LimitExceeded } else { Reason::BadArchive };
            Failure::new(reason, format!("the file cannot be imported, as {cause}"))
        })?;
        let birth = Birth { name: if name.is_empty() { exported_as } else { name }, take_name: false, ephemeral };
        let (_, session) = registry.add(birth, session, |record, live| Ok(live.describe(record)))?;
        Ok(pb::ImportSessionResponse { session: Some(session) })
    })
}

struct Download<'a>(&'a mpsc::Sender<Outgoing>);

impl Write for Download<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let data = bytes[..bytes.len().min(PIECE_BYTES)].to_vec();
        let count = data.len();
        self.0.blocking_send(Ok(pb::ExportSessionResponse { data })).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Upload {
    piece: io::Cursor<Vec<u8>>,
    pieces: Streaming<pb::ImportSessionRequest>,
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            let Some(next) = Handle::current().block_on(self.pieces.message()).map_err(io::Error::other)? else {
                break;
            };
            self.piece = io::Cursor::new(next.data);
        }
        self.piece.read(buffer)
    }
}
