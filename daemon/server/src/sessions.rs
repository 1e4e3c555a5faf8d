//! The requests that concern sessions as wholes.

use std::sync::Arc;

use stillframe_engine::{Session, Settings};
use stillframe_expr::Patience;
use stillframe_proto as pb;

use crate::{
    decode,
    failure::{Failure, Result},
    journal::{self, Cut, Journal},
    paging::Window,
    registry::{Birth, Registry},
    resident::{Live, Record, Resident},
    text::prefix,
};

const LONGEST_ID: usize = 128;

pub fn create(registry: &Registry, request: pb::CreateSessionRequest) -> Result<pb::CreateSessionResponse> {
    let (_, session) = create_with(registry, request, described)?;
    Ok(pb::CreateSessionResponse { session: Some(session) })
}

/// No one else can use the session until `prepare` has run.
pub fn create_with<T>(
    registry: &Registry,
    request: pb::CreateSessionRequest,
    prepare: impl FnOnce(&Record, &mut Live) -> Result<T>,
) -> Result<(Arc<Resident>, T)> {
    let pb::CreateSessionRequest { name, profile, settings, take_name, ephemeral, parent, program } = request;
    let (profile, settings) = (decode::profile(profile)?, decode::settings(settings, Settings::default()));
    let fill = |folder| {
        let mut session = Session::new(profile, settings, registry.allowance.limits);
        let journal = Journal::begin(folder, registry.allowance.clone(), &mut session).map_err(Failure::storage)?;
        Ok((session, journal))
    };
    // A child may outlive its parent's session, and is then no less of a session.
    let parent = registry.describe(&parent).map_or_else(|_| prefix(&parent, LONGEST_ID).into(), |parent| parent.id);
    registry.add(Birth { name, take_name, ephemeral, parent, program, is_kept: false }, fill, prepare)
}

/// Prepares nothing.
pub fn described(record: &Record, live: &mut Live) -> Result<pb::Session> {
    Ok(live.describe(record))
}

pub fn fork(registry: &Registry, request: pb::ForkSessionRequest) -> Result<pb::ForkSessionResponse> {
    let original = registry.find(&request.session)?;
    let live = original.lock();
    let (revision, snapshot, history) =
        (live.revision_or_present(request.revision)?, live.snapshot()?, live.journal.reader());
    let (bytes, ephemeral) = (live.session.state().bytes(), !live.journal.folder.is_stored());
    let program = live.journal.folder.head().program;
    drop(live);
    if !ephemeral && history.stored_bytes() > registry.room_to_keep() {
        return Err(Failure::storage(journal::Error::NoRoom("--max-disk-bytes")));
    }
    let fill = |folder| {
        let _room = registry.memory.claim(bytes + if ephemeral { history.stored_bytes() } else { 0 })?;
        let cut = Cut::at(revision, snapshot.session.past(&Patience::default()));
        cut.and_then(|cut| history.fork(&cut, &folder, &registry.allowance)).map_err(Failure::storage)
    };
    let (_, session) = registry.add(
        Birth { name: request.name, ephemeral, program, is_kept: true, ..Birth::default() },
        fill,
        described,
    )?;
    Ok(pb::ForkSessionResponse { session: Some(session) })
}

pub fn get(registry: &Registry, request: pb::GetSessionRequest) -> Result<pb::GetSessionResponse> {
    Ok(pb::GetSessionResponse { session: Some(registry.describe(&request.session)?) })
}

pub fn list(registry: &Registry, request: pb::ListSessionsRequest) -> Result<pb::ListSessionsResponse> {
    let window = Window::from(request.page);
    let first = if window.start == 0 { u64::MAX } else { window.start };
    let (sessions, next) = window.fill(registry.list(first, window.limit + 1));
    Ok(pb::ListSessionsResponse { sessions, next })
}

pub fn keep(registry: &Registry, request: pb::KeepSessionRequest) -> Result<pb::KeepSessionResponse> {
    Ok(pb::KeepSessionResponse { session: Some(registry.keep(&request.session, !request.undo)?) })
}

pub fn close(registry: &Registry, request: pb::CloseSessionRequest) -> Result<pb::CloseSessionResponse> {
    registry.close(&request.session).map(|()| pb::CloseSessionResponse {})
}

pub fn grant_writer(registry: &Registry, request: pb::GrantWriterRequest) -> Result<pb::GrantWriterResponse> {
    let (writer, receipt) = registry.find(&request.session)?.lock().grant_writer(request.mirror)?;
    let (first_id, last_id) = writer.ids().into_inner();
    Ok(pb::GrantWriterResponse { receipt: Some(receipt), writer: writer.0, first_id, last_id })
}
