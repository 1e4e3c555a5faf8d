use std::io::{self, BufWriter, Write};

use stillframe_engine::Position;
use stillframe_expr::Patience;
use stillframe_proto as pb;
use tokio::{
    runtime::Handle,
    sync::mpsc,
    task::{block_in_place, spawn_blocking},
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::PATIENCE;
use crate::{
    failure::{Failure, Result},
    journal::{Cut, Error, archive},
    module_files::Layout,
    registry::Registry,
};

const PIECE_BYTES: usize = 1 << 20;

type Outgoing = Result<pb::ExportSessionResponse, Status>;

pub fn export(registry: &Registry, request: pb::ExportSessionRequest) -> Result<ReceiverStream<Outgoing>> {
    let (resident, turn) = (registry.find(&request.session)?, registry.transfers.claim(1)?);
    let live = resident.lock();
    let title = archive::Title { name: resident.record.name.clone(), program: live.journal.folder.head().program };
    let (revision, snapshot, history) =
        (live.revision_or_present(request.revision)?, live.snapshot()?, live.journal.reader());
    drop(live);
    let first = if request.modules { revision } else { snapshot.session.history.oldest_revision() };
    let first = Position { revision: first, step: None };
    let state = block_in_place(|| snapshot.session.past(&Patience::default()).state_at(first))?;
    let (pieces, receiver) = mpsc::channel(3);
    // A client that has stalled must not take the end of its stream for the end of the file.
    let last_word = pieces.clone().try_reserve_owned();
    spawn_blocking(move || {
        let download =
            |file: &str| BufWriter::with_capacity(PIECE_BYTES, Download { file: file.into(), pieces: &pieces });
        let written = if request.modules {
            let layout = Layout::of(&state, &title.name);
            layout.names().iter().map(|name| download(name)).enumerate().try_for_each(|(index, mut file)| {
                layout.file(index).try_for_each(|bytes| file.write_all(&bytes))?;
                Ok(file.flush()?)
            })
        } else {
            Cut::at(revision, snapshot.session.past(&Patience::default()))
                .and_then(|cut| archive::write(&mut download(""), &title, &state, &history, &cut))
        };
        if let (Err(cause), Ok(last_word)) = (written, last_word) {
            last_word.send(Err(match cause {
                Error::Engine(error) => Failure::from(error).into(),
                cause => Status::aborted(format!("the export was cut short: {cause}")),
            }));
        }
        // So far the session has been in use, and could neither expire nor give way.
        drop((turn, resident));
    });
    Ok(ReceiverStream::new(receiver))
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
