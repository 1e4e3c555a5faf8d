use std::{
    io::{self, Read},
    sync::Arc,
};

use stillframe_proto::{self as pb, Reason, node};
use tokio::{runtime::Handle, task::block_in_place, time::timeout};
use tonic::{Status, Streaming};

use super::PATIENCE;
use crate::{
    failure::{Failure, Result},
    journal::{self, Folder, Journal, archive::Archive, module_file},
    module_files::Import,
    quota::Claim,
    registry::{Birth, Registry},
    sessions::described,
};

pub async fn import(
    registry: &Registry,
    mut pieces: Streaming<pb::ImportSessionRequest>,
) -> Result<pb::ImportSessionResponse, Status> {
    let _turn = registry.transfers.claim(1)?;
    let pb::ImportSessionRequest { data, name, ephemeral, file } = next_piece(&mut pieces).await?.unwrap_or_default();
    block_in_place(|| {
        let (piece, memory) = (io::Cursor::new(data), None);
        let mut upload = Upload { file, piece, next_file: None, pieces, memory, failure: None };
        let birth = |exported_as: &str| {
            let name = if node::split(&name).1.is_empty() { name.clone() + exported_as } else { name.clone() };
            Birth { name, ephemeral, is_kept: true, ..Birth::default() }
        };
        let outcome = read(&mut upload, registry, birth);
        Ok(pb::ImportSessionResponse { session: Some(upload.failure.map_or_else(|| Ok(outcome?), Err)?) })
    })
}

async fn next_piece(
    pieces: &mut Streaming<pb::ImportSessionRequest>,
) -> Result<Option<pb::ImportSessionRequest>, Status> {
    let stalled = |_| Status::aborted(format!("no piece of the import came for {} seconds", PATIENCE.as_secs()));
    timeout(PATIENCE, pieces.message()).await.map_err(stalled)?
}

/// The first file's signature tells an archive from a set of module files.
fn read(upload: &mut Upload, registry: &Registry, birth: impl FnOnce(&str) -> Birth) -> Result<pb::Session> {
    let mut signature = Vec::new();
    let peeked = upload.by_ref().take(module_file::SIGNATURE.len() as u64).read_to_end(&mut signature);
    peeked.map_err(|cause| refusal(&upload.name(), cause.into()))?;
    match signature == module_file::SIGNATURE {
        true => read_modules(&signature, upload, registry, birth),
        false => read_archive(&signature, upload, registry, birth),
    }
}

fn read_archive(
    start: &[u8],
    upload: &mut Upload,
    registry: &Registry,
    birth: impl FnOnce(&str) -> Birth,
) -> Result<pb::Session> {
    let name = upload.name();
    let archive = Archive::open(&mut start.chain(&mut *upload)).map_err(|cause| refusal(&name, cause))?;
    let birth = Birth { program: archive.title.program.clone(), ..birth(&archive.title.name) };
    let fill = |folder: Arc<Folder>| {
        let (mut memory, room) =
            (registry.memory.record(0), if folder.is_stored() { registry.room_to_keep() } else { u64::MAX });
        let admit = |in_memory, stored| match memory.grow_to(in_memory) {
            Err(_) => Err(journal::Error::NoRoom("--max-memory-bytes")),
            Ok(()) => (stored <= room).then_some(()).ok_or(journal::Error::NoRoom("--max-disk-bytes")),
        };
        let imported =
            archive.read(upload, folder, registry.allowance.clone(), admit).map_err(|it| refusal(&name, it))?;
        let is_alone = upload.read(&mut [0]).is_ok() && !upload.start_next_file();
        let not_alone = || refusal(&name, journal::Error::Foreign("it is a whole session, and other files follow it"));
        is_alone.then_some(imported).ok_or_else(not_alone)
    };
    Ok(registry.add(birth, fill, described)?.1)
}

fn read_modules(
    start: &[u8],
    upload: &mut Upload,
    registry: &Registry,
    birth: impl FnOnce(&str) -> Birth,
) -> Result<pb::Session> {
    let mut import = Import::new(registry.allowance.limits);
    upload.memory = Some(registry.memory.record(0));
    import.read(&upload.name(), start.chain(&mut *upload))?;
    while upload.start_next_file() {
        import.read(&upload.name(), &mut *upload)?;
    }
    let (exported_as, mut session) = import.finish()?;
    upload.memory = None;
    let fill = |folder| {
        let journal = Journal::begin(folder, registry.allowance.clone(), &mut session).map_err(Failure::storage)?;
        Ok((session, journal))
    };
    Ok(registry.add(birth(&exported_as), fill, described)?.1)
}

fn refusal(file: &str, cause: journal::Error) -> Failure {
    let reason = match cause {
        journal::Error::TooLarge(_) | journal::Error::NoRoom(_) => Reason::LimitExceeded,
        journal::Error::Io(_) => Reason::StorageFailed,
        _ => Reason::BadArchive,
    };
    Failure::new(reason, format!("{file} cannot be imported, as {cause}"))
}

/// Reads to the end of one file.
struct Upload {
    file: String,
    piece: io::Cursor<Vec<u8>>,
    /// The first piece of the next file, once it has come.
    next_file: Option<pb::ImportSessionRequest>,
    pieces: Streaming<pb::ImportSessionRequest>,
    /// What has come of module files stands in for the session that they are becoming.
    memory: Option<Claim>,
    /// Why no more came, which is no fault of the file.
    failure: Option<Status>,
}

impl Upload {
    fn receive(&mut self) -> Result<Option<pb::ImportSessionRequest>, Status> {
        let next = Handle::current().block_on(next_piece(&mut self.pieces))?;
        if let Some((memory, next)) = self.memory.as_mut().zip(next.as_ref()) {
            memory.grow_to(memory.amount() + next.data.len() as u64)?;
        }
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
