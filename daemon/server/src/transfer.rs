//! Export and import: an archive or module files as a stream of messages. Neither side ever holds a whole file.

use std::{
    io::{self, BufWriter, Read, Write},
    time::Duration,
};

use stillframe_engine::{Limits, Session};
use stillframe_proto::{self as pb, Reason, node};
use tokio::{
    runtime::Handle,
    sync::mpsc,
    task::{block_in_place, spawn_blocking},
    time::timeout,
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use crate::{
    failure::{Failure, Result},
    journal::{self, archive, module_file},
    module_files::{Import, Layout},
    quota::Claim,
    registry::{Birth, Registry},
};

const PIECE_BYTES: usize = 1 << 20;
/// How long a client has to send or take a piece. It holds a thread meanwhile.
const PATIENCE: Duration = Duration::from_secs(60);

type Outgoing = Result<pb::ExportSessionResponse, Status>;

pub fn export(registry: &Registry, request: pb::ExportSessionRequest) -> Result<ReceiverStream<Outgoing>> {
    let (hosted, turn) = (registry.find(&request.session)?, registry.transfers.claim(1)?);
    let (name, session) = (hosted.record.name.clone(), block_in_place(|| hosted.copy(request.revision))?);
    let (pieces, receiver) = mpsc::channel(3);
    // A client that has stalled must not take the end of its stream for the end of the file.
    let last_word = pieces.clone().try_reserve_owned();
    spawn_blocking(move || {
        let download =
            |file: &str| BufWriter::with_capacity(PIECE_BYTES, Download { file: file.into(), pieces: &pieces });
        let written = if request.modules {
            let layout = Layout::of(session.state(), &name);
            layout.names().iter().map(|name| download(name)).enumerate().try_for_each(|(index, mut file)| {
                layout.file(index).try_for_each(|bytes| file.write_all(&bytes))?;
                Ok(file.flush()?)
            })
        } else {
            archive::write(&mut download(""), &name, &session)
        };
        if let (Err(cause), Ok(last_word)) = (written, last_word) {
            last_word.send(Err(Status::aborted(format!("the export was cut short: {cause}"))));
        }
        drop(turn);
    });
    Ok(ReceiverStream::new(receiver))
}

pub async fn import(
    registry: &Registry,
    mut pieces: Streaming<pb::ImportSessionRequest>,
) -> Result<pb::ImportSessionResponse, Status> {
    let _turn = registry.transfers.claim(1)?;
    let pb::ImportSessionRequest { data, name, ephemeral, file } = next_piece(&mut pieces).await?.unwrap_or_default();
    block_in_place(|| {
        let (piece, memory) = (io::Cursor::new(data), registry.memory.record(0));
        let mut upload = Upload { file, piece, next_file: None, pieces, memory, bytes: 0, failure: None };
        let outcome = read(&mut upload, registry.limits());
        let (exported_as, session) = upload.failure.map_or_else(|| Ok(outcome?), Err)?;
        drop(upload.memory);
        let name = if node::split(&name).1.is_empty() { name + &exported_as } else { name };
        let birth = Birth { name, take_name: false, ephemeral };
        let (_, session) = registry.add(birth, session, |record, live| Ok(live.describe(record)))?;
        Ok(pb::ImportSessionResponse { session: Some(session) })
    })
}

async fn next_piece(
    pieces: &mut Streaming<pb::ImportSessionRequest>,
) -> Result<Option<pb::ImportSessionRequest>, Status> {
    let stalled = |_| Status::aborted(format!("no piece of the import came for {} seconds", PATIENCE.as_secs()));
    timeout(PATIENCE, pieces.message()).await.map_err(stalled)?
}

/// The first file's signature tells an archive from a set of module files.
fn read(upload: &mut Upload, limits: Limits) -> Result<(String, Session)> {
    let name = upload.name();
    let refusal = |cause: journal::Error| {
        let is_too_large = matches!(cause, journal::Error::TooLarge(_));
        let reason = if is_too_large { Reason::LimitExceeded } else { Reason::BadArchive };
        Failure::new(reason, format!("{name} cannot be imported, as {cause}"))
    };
    let mut signature = Vec::new();
    let peeked = upload.by_ref().take(module_file::SIGNATURE.len() as u64).read_to_end(&mut signature);
    peeked.map_err(|cause| refusal(cause.into()))?;
    if signature != module_file::SIGNATURE {
        let imported = archive::read(&mut signature.chain(&mut *upload), limits).map_err(refusal)?;
        let is_alone = upload.read(&mut [0]).is_ok() && !upload.start_next_file();
        let not_alone = || refusal(journal::Error::Foreign("it is a whole session, and other files follow it"));
        return is_alone.then_some(imported).ok_or_else(not_alone);
    }
    let mut import = Import::new(limits);
    import.read(&name, signature.chain(&mut *upload))?;
    while upload.start_next_file() {
        import.read(&upload.name(), &mut *upload)?;
    }
    import.finish()
}

struct Download<'a> {
    file: String,
    pieces: &'a mpsc::Sender<Outgoing>,
}

impl Write for Download<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let data = bytes[..bytes.len().min(PIECE_BYTES)].to_vec();
        let count = data.len();
        let piece = pb::ExportSessionResponse { data, file: self.file.clone() };
        Handle::current().block_on(self.pieces.send_timeout(Ok(piece), PATIENCE)).map_err(io::Error::other)?;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads to the end of one file.
struct Upload {
    file: String,
    piece: io::Cursor<Vec<u8>>,
    /// The first piece of the next file, once it has come.
    next_file: Option<pb::ImportSessionRequest>,
    pieces: Streaming<pb::ImportSessionRequest>,
    /// What has come stands in for the session that it is becoming.
    memory: Claim,
    bytes: u64,
    /// Why no more came, which is no fault of the file.
    failure: Option<Status>,
}

impl Upload {
    fn receive(&mut self) -> Result<Option<pb::ImportSessionRequest>, Status> {
        let next = Handle::current().block_on(next_piece(&mut self.pieces))?;
        self.bytes += next.as_ref().map_or(0, |next| next.data.len() as u64);
        self.memory.grow_to(self.bytes)?;
        Ok(next)
    }

    fn name(&self) -> String {
        if self.file.is_empty() { "the file".into() } else { self.file.clone() }
    }

    fn start_next_file(&mut self) -> bool {
        self.next_file.take().map(|next| (self.file, self.piece) = (next.file, io::Cursor::new(next.data))).is_some()
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.next_file.is_none() && self.piece.position() == self.piece.get_ref().len() as u64 {
            match self.receive().map_err(|status| io::Error::other(self.failure.insert(status).clone()))? {
                Some(next) if next.file.is_empty() || next.file == self.file => self.piece = io::Cursor::new(next.data),
                Some(next) => self.next_file = Some(next),
                None => break,
            }
        }
        self.piece.read(buffer)
    }
}
